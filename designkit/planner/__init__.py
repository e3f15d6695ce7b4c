"""Choose the smallest design that we know for a claim, and build it."""

from designkit.bounds import Impossible
from designkit.planner.planning import NoKnownRecipe, generate, methods, plan
from designkit.planner.plans import Alternative, Plan

__all__ = ["Alternative", "Impossible", "NoKnownRecipe", "Plan", "generate", "methods", "plan"]
