"""Run the learners on simulated mixtures over many seeds."""

from recover.simulation.families import appendix_f, random_vectors, supports_of, vector_error
from recover.simulation.trials import Outcome, Simulation, simulate

__all__ = [
    "Outcome",
    "Simulation",
    "appendix_f",
    "random_vectors",
    "simulate",
    "supports_of",
    "vector_error",
]
