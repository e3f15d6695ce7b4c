"""Learn the supports of a mixture from the likelihood of its raw answers."""

from recover.likelihood.learner import learn

__all__ = ["learn"]
