"""A Bayesian model of a mixture's raw answers, its sampler, and the learner built on them.

docs/likelihood.md states the model. From the bottom up:

- The model: ``data``, ``observations``, ``priors``, ``model``.
- The sampler: ``state`` and its moves (``coefficients``, ``exchanges``, ``nuisance``), ``chain``,
  ``draws``, and ``search`` over modes and numbers of components.
- The judgement of a fit: ``checks``, ``variants``, ``unrelated``, ``inference``, ``summary``.
- The learner: ``kinds`` of answer (``classifiers``, ``regressions``, chosen in ``assumptions``),
  ``schedule``, ``queries``, ``rounds``, ``learner``.

``tuning`` holds the constants.
"""
