"""Decode counts: which families of sets explain them, and what is certain."""

from recover.decoding.decoder import decode, decode_many
from recover.decoding.result import Decoding
from recover.decoding.success import estimate_success

__all__ = ["Decoding", "decode", "decode_many", "estimate_success"]
