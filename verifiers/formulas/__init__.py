"""Obligations as Boolean formulas, which are satisfiable exactly where the condition fails.

Stored proofs refer to these very variables and clauses. Any change to what this package builds
needs a new certificate version, and the old encoding kept for the old one.
"""
