"""How many hidden supports meet a set: [GMP21] Algorithms 6 and 7, and [P21] Lemma 1."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from designkit.design_like import DesignLike, as_design
from designkit.seeds import Seed, as_generator
from recover.learning.asking import Ask, CheckedAsk, checked_ask, repeated_rows
from recover.models import CLASSIFIERS, MLC, MLR, Model, checked_model, real_number
from recover.papers.scales import Scale, chance_of_at_least
from verifiers.deadline import Deadline, Progress
from verifiers.errors import whole_number
from verifiers.matrix import MatrixLike

GAIN = 4.2
"""Keeps the bias of a regression's count below 1/4."""
LOUD = 6.0
"""An answer of so many standard deviations is not noise."""


def queries_per_repeat(model: Model) -> int:
    """A classifier is asked both x and -x."""
    return 2 if isinstance(model, MLC) else 1


def tolerated_share(components: int) -> float:
    """An adversary who flips at most this share of a row's answers does not spoil its count."""
    return 1 / (16 * components)


def _scale(components: int, model: Model) -> Scale:
    """The level is the number of vectors that a row misses."""
    components = whole_number("components", components)
    alone = components == 1
    if isinstance(model := checked_model(model), MLC):
        tampered = tolerated_share(components) if model.adversarial else 0
        step = (0.5 - (model.flip or 0.0)) / components
        certain = alone and not (model.flip or model.adversarial)
        return Scale(0.5, step, components, tampered=tampered, certain=certain)
    if not model.sigma:
        return Scale(0, 1 / components, components, certain=alone)
    missed, met = (math.erf(1 / math.sqrt(8 * (1 + gain**2))) for gain in (0, GAIN * components))
    return Scale(0, missed / components, components, leak=met / components)


def count_error(components: int, repeats: int, model: Model = CLASSIFIERS) -> float:
    """The most that one count can be wrong with, from exact binomial tails.

    Under an adversary, this holds for rows in which at most 1/(16 components) is flipped.

    Parameters
    ----------
    components : int
        The number of hidden vectors.
    repeats : int
        The batch size T.
    model : MLC or MLR
        The kind of answer and its noise, which is taken as exact.

    Returns
    -------
    float

    Raises
    ------
    InputError
        If an argument is malformed.

    Examples
    --------
    >>> import recover
    >>> round(recover.papers.count_error(2, repeats=50), 3)
    0.006
    """
    trials = whole_number("repeats", repeats) * queries_per_repeat(model)
    return _scale(components, model).error(trials)


def count_repeats(
    components: int, failure: float, model: Model = CLASSIFIERS, rows: int = 1
) -> int:
    """The batch size T at which any of ``rows`` counts is wrong with probability ``failure``.

    Parameters
    ----------
    components : int
        The number of hidden vectors.
    failure : float
        The chance allowed that any count is wrong.
    model : MLC or MLR
        The kind of answer and its noise, which is taken as exact.
    rows : int
        The number of counts.

    Returns
    -------
    int

    Raises
    ------
    InputError
        If an argument is out of range, or the noise is too strong.

    Examples
    --------
    >>> import recover
    >>> repeats = recover.papers.count_repeats(2, failure=0.01)
    >>> recover.papers.count_error(2, repeats) <= 0.01
    True
    """
    error = real_number("failure", failure, below=1, positive=True) / whole_number("rows", rows)
    return _scale(components, model).batches(error, queries_per_repeat(model))


def estimate_counts(
    ask: Ask,
    design: DesignLike,
    components: int,
    repeats: int,
    model: Model = CLASSIFIERS,
    *,
    seed: Seed = 0,
) -> np.ndarray:
    """For each row of ``design``, the number of supports that it meets, not yet rounded.

    Parameters
    ----------
    ask : callable
        The oracle.
    design : DesignLike
        Its rows are the sets to count.
    components : int
        The number of hidden vectors.
    repeats : int
        The batch size T.
    model : MLC or MLR
        The kind of answer and its noise, which is taken as exact.
    seed : int or numpy.random.Generator

    Returns
    -------
    numpy.ndarray

    Raises
    ------
    InputError
        If an argument or an answer is malformed.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> ask = recover.Oracle([[1, 0, 0], [-1, 2, 0]])
    >>> recover.papers.estimate_counts(ask, np.eye(3), 2, repeats=500).round().tolist()
    [2.0, 1.0, 0.0]
    """
    return tally(ask, design, components, repeats, model, seed).estimates


class Tally(NamedTuple):
    """For each row, the share of its ``trials`` that point to a missed vector.

    ``loud`` counts a regression's answers that are far above the noise.
    """

    rates: np.ndarray
    trials: int
    scale: Scale
    loud: np.ndarray

    @property
    def estimates(self) -> np.ndarray:
        return self.scale.top - self.scale.read(self.rates)

    @property
    def error(self) -> float:
        """The most that one rounded estimate can be wrong with."""
        return self.scale.error(self.trials)

    def fit(self, counts: np.ndarray, spoiled: int = 0) -> float:
        """The p-value of these true ``counts``, if an adversary spoils at most so many rows.

        Rounding hides a wrong number of components, so the rates are tested as well.
        """
        wrong = int((rounded(self.estimates) != counts).sum())
        by_rows = float(chance_of_at_least(wrong - spoiled, len(counts), self.error))
        if self.scale.tampered:
            return by_rows
        by_rates = self.scale.fit(self.rates, self.scale.top - counts, self.trials)
        return min(1.0, 2 * by_rows, 2 * by_rates)


def tally(
    ask: Ask,
    design: DesignLike,
    components: int,
    repeats: int,
    model: Model,
    seed: Seed,
    deadline: Deadline | None = None,
    progress: Progress | None = None,
) -> Tally:
    scale, repeats = _scale(components, model), whole_number("repeats", repeats)
    ask, matrix = checked_ask(ask, model), sparse.csr_array(as_design(design).matrix)
    random = as_generator(seed)
    hits, loud = np.zeros((2, matrix.shape[0]))
    # A classifier is asked the same values again and again; a regression, fresh ones each time.
    copies = 1 if isinstance(model, MLC) else repeats
    for rows in repeated_rows(2 * np.diff(matrix.indptr), copies):
        pattern = matrix[rows]
        if isinstance(model, MLC):
            queries = _with_values(pattern, 1 - random.random(pattern.nnz))
            hits[rows] = _positive_answers(ask, queries, repeats, deadline)
        else:
            values = _spread(components, model) * random.standard_normal(pattern.nnz)
            answers = ask.sum_answers(_with_values(pattern, values), 1, deadline)
            np.add.at(hits, rows, np.abs(answers) <= (model.sigma or 0.0) / 2)
            np.add.at(loud, rows, np.abs(answers) > (model.sigma or 0.0) * LOUD)
        if progress:
            progress(int(rows[-1]) + 1, len(hits))
    trials = repeats * queries_per_repeat(model)
    return Tally(hits / trials, trials, scale, loud)


def piercing_numbers(
    ask: Ask,
    design: DesignLike,
    components: int,
    model: Model = CLASSIFIERS,
    *,
    failure: float = 0.01,
    seed: Seed = 0,
) -> np.ndarray:
    """How many supports each row meets. All are right, except with probability ``failure``.

    Parameters
    ----------
    ask : callable
        The oracle.
    design : DesignLike
        Its rows are the sets to count.
    components : int
        The number of hidden vectors.
    model : MLC or MLR
        The kind of answer and its noise, which is taken as exact.
    failure : float
        The chance allowed that any count is wrong.
    seed : int or numpy.random.Generator

    Returns
    -------
    numpy.ndarray

    Raises
    ------
    InputError
        If an argument or an answer is malformed.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> ask = recover.Oracle([[1, 0, 0], [-1, 2, 0]])
    >>> recover.papers.piercing_numbers(ask, np.eye(3), 2).tolist()
    [2, 1, 0]
    """
    design = as_design(design)
    repeats = count_repeats(components, failure, model, design.shape[0])
    return rounded(estimate_counts(ask, design, components, repeats, model, seed=seed))


def nzcount(
    ask: Ask, queries: MatrixLike, components: int, flip: float = 0.0, *, failure: float = 0.01
) -> np.ndarray:
    """For each real query, how many classifiers have a non-zero product with it.

    Unlike a piercing number, this misses a vector whose entries cancel.

    Parameters
    ----------
    ask : callable
        The oracle.
    queries : array_like
        One a row.
    components : int
        The number of hidden vectors.
    flip : float
        The chance that an answer is flipped.
    failure : float
        The chance allowed that any count is wrong.

    Returns
    -------
    numpy.ndarray

    Raises
    ------
    InputError
        If an argument or an answer is malformed.

    Examples
    --------
    >>> import recover
    >>> ask = recover.Oracle([[1, 0, 0], [-1, 2, 0]])
    >>> recover.papers.nzcount(ask, [[2, 1, 0], [1, 1, 0]], 2).tolist()
    [1, 2]
    """
    model = MLC(flip)
    queries = sparse.csr_array(queries if sparse.issparse(queries) else np.atleast_2d(queries))
    repeats = count_repeats(components, failure, model, queries.shape[0])
    hits = _positive_answers(checked_ask(ask, model), queries, repeats, None)
    return rounded(components - _scale(components, model).read(hits / (2 * repeats)))


def rounded(estimates: np.ndarray) -> np.ndarray:
    return np.rint(estimates).astype(np.int64)


def _positive_answers(
    ask: CheckedAsk, queries: sparse.csr_array, repeats: int, deadline: Deadline | None
) -> np.ndarray:
    """Ask x and then -x. Only a vector whose product is 0 answers +1 to both."""
    pairs = queries[np.arange(2 * queries.shape[0]) // 2]
    signs = np.repeat(np.resize([1.0, -1.0], pairs.shape[0]), np.diff(pairs.indptr))
    sums = ask.sum_answers(_with_values(pairs, pairs.data * signs), repeats, deadline)
    return repeats + (sums[::2] + sums[1::2]) / 2


def _with_values(pattern: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, pattern.indices, pattern.indptr), shape=pattern.shape)


def _spread(components: int, model: MLR) -> float:
    """The standard deviation of a regression's query entries, gamma in the paper."""
    return GAIN * components * model.sigma / (model.min_magnitude or 1) if model.sigma else 1.0
