"""Learn the supports, or the vectors, of a mixture from an oracle's answers."""

from recover.learning.asking import Ask, CheckedAsk
from recover.learning.problem import Problem, checked_problem
from recover.learning.results import (
    Certainty,
    Family,
    LearnedSupports,
    LearnedVectors,
    as_family,
)
from recover.learning.supports import DEFAULT_METHOD, METHODS, Method, learn_supports
from recover.learning.vectors import learn_vectors

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "Ask",
    "Certainty",
    "CheckedAsk",
    "Family",
    "LearnedSupports",
    "LearnedVectors",
    "Method",
    "Problem",
    "as_family",
    "checked_problem",
    "learn_supports",
    "learn_vectors",
]
