"""What users need from the trusted base, so that they import only ``designkit``."""

from verifiers.claims import RUFF, Claim, CoverFree, Resolvable, RobustCoverFree, Separable
from verifiers.errors import InputError
from verifiers.verdict import Status, Verdict

__all__ = [
    "RUFF",
    "Claim",
    "CoverFree",
    "InputError",
    "Resolvable",
    "RobustCoverFree",
    "Separable",
    "Status",
    "Verdict",
]
