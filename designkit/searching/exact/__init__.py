"""Exact synthesis: a design of a given size, or a proof that there is none."""
