"""Permutation groups to prescribe, as arrays with one permutation a line."""
