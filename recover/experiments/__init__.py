"""Learn a mixture from an oracle outside Python, through a folder of queries and answers."""

from recover.experiments.steps import Standing, plan, solve

__all__ = ["Standing", "plan", "solve"]
