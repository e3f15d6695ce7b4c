"""The argument behind a decode's status: every family of sets within a cost, by branch and bound.

``exact`` drives it. docs/exact.md says why it misses no family. A certificate of the status is
checked by ``verifiers.decodings``, which shares none of this code.
"""
