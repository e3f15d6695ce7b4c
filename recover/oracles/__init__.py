"""Simulated mixtures. Only they know the hidden vectors; learners see answers alone."""

from recover.oracles.adversary import Attack
from recover.oracles.oracle import Oracle

__all__ = ["Attack", "Oracle"]
