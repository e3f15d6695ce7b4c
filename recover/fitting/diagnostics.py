"""The reasons for which a fit is "uncertain", each as a clause for its note."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtrs
from scipy.special import ndtri

from recover.fitting.leaps import traded
from recover.fitting.newton import Mode
from recover.fitting.search import CLEAR
from recover.fitting.selection import Additions
from recover.fitting.starts import noisy_components
from recover.fitting.task import FitTask

_COLLINEAR = 1e-8  # the share of a column's variance that the others leave; float32 leaves 1e-14
_MOST_CROSSED = 600  # columns whose whole Gram matrix is worth forming
_SURELY_IN, _SURELY_OUT = 0.9, 0.4  # among thousands of idle columns, a few reach 0.3 by chance
# In noise levels; a skewed law splits into halves up to 4 apart.
_TWIN_SLOPES, _TWIN_SHIFT = 1.0, 4.0
# The level, over all columns left out, and the power of the test that would find a coefficient.
_LEVEL, _POWER = 0.02, 0.99
_NAMED = 4  # columns in one clause


def about_columns(
    task: FitTask, added: Additions, mode: Mode, names: Sequence[str]
) -> Iterator[str]:
    """Columns whose coefficients no number of such rows could identify."""
    table, usable = task.table, task.table.usable[:-1]
    if not usable.all():
        constant = _listed(np.flatnonzero(~usable), names)
        yield f"constant columns say nothing of their coefficients: {constant}"
    if np.ptp(table.y) < 1e-12:
        yield "the target is constant"
    elif task.noisy and mode.parameters.noise.min() > 1e-5:
        values, counts = np.unique(table.y, return_counts=True)
        if counts.max() > max(8, table.rows / 20) and len(values) > table.rows / 2:
            value = round(values[counts.argmax()], 12) * table.y_scale + table.y_centre
            value *= abs(value) > 1e-9 * table.y_scale
            yield f"the target repeats the value {value + 0:.6g} in {counts.max():,} rows"
    if dependent := _dependent_columns(task):
        yield f"collinear columns cannot be told apart: {_listed(dependent, names)}"
        return
    held, sizes = mode.parameters.coefficients != 0, _rows_of(mode)
    for j in np.flatnonzero(sizes > 2 * (held.sum(axis=1) + 1)):
        if len(twins := np.flatnonzero((added.apart[j] < _COLLINEAR) & usable & ~held[j])):
            yield (
                f"on the rows of component {j + 1}, these columns are constant or collinear with "
                f"its own: {_listed(twins, names)}"
            )


def about_rows(task: FitTask, mode: Mode) -> Iterator[str]:
    """Too few rows, in all or in one component."""
    table, sizes = task.table, _rows_of(mode)
    if table.rows < max(_rows_needed(task, mode).sum(), 10):
        yield f"too few rows: {table.rows} cannot bear out {len(mode.scores) - 1} parameters"
        return
    yield from collapsed(task, mode)
    if task.supports is None and ((sizes < table.n) & noisy_components(task, mode)).any():
        yield (
            f"too few rows: much is left unexplained, and with {table.n:,} columns, {table.rows:,} "
            "rows cannot tell noise from components and coefficients that were not found"
        )
    if not mode.definite:
        yield "the likelihood is flat in some direction, so the parameters are not identified"


def collapsed(task: FitTask, mode: Mode) -> Iterator[str]:
    """Components that rest on so few points that the likelihood could grow without bound."""
    for j, (size, least) in enumerate(zip(_rows_of(mode), _rows_needed(task, mode), strict=True)):
        if size < least:
            yield f"component {j + 1} collapses on too few rows, about {size:.0f}"
        elif task.noisy and mode.components > 1:
            distinct = len(np.unique(task.table.y[mode.rows.responsibilities[j] > 0.5]))
            if distinct <= (least / 2 if mode.parameters.noise[j] < 1e-5 else 1):
                yield f"component {j + 1} collapses on rows that repeat the same few values"


def about_twins(task: FitTask, mode: Mode) -> Iterator[str]:
    """Noise that is skewed, heavy-tailed or uneven is fitted well by copies of one component."""
    noise, predictors = mode.parameters.noise, mode.rows.predictors
    for j, other in combinations(range(mode.components * task.noisy), 2):
        gaps = (predictors[j] - predictors[other]) / max(noise[j], noise[other])
        unlike = min(2.0, max(noise[j], noise[other]) / min(noise[j], noise[other]))
        if gaps.std() < _TWIN_SLOPES * unlike and abs(gaps.mean()) < _TWIN_SHIFT:
            yield (
                f"components {j + 1} and {other + 1} lie within each other's noise, and may be one "
                "whose noise is not normal"
            )
            return


def about_trades(task: FitTask, mode: Mode, names: Sequence[str]) -> Iterator[str]:
    """Columns of two values, at which it is open which rows of one belong with the other's."""
    even = {c for c, other in traded(task, mode) if other.evidence > mode.evidence - 1.5 * CLEAR}
    if even:
        yield (
            f"the effects of {_listed(sorted(even), names)} are not identified: at one of two "
            "values, two components could trade their rows and fit as well"
        )


def about_components(evidence: dict[int, float], chosen: int, stated: bool) -> Iterator[str]:
    """``evidence`` holds the log odds of each number of components against the chosen one."""
    rivals = {count: odds for count, odds in evidence.items() if count != chosen}
    if not rivals:
        return
    count = max(rivals, key=lambda count: rivals[count])
    other = f"{count} component{'s' * (count > 1)}"
    if rivals[count] > CLEAR:
        yield f"the rows favour {other} over the {chosen} stated"
    # One component more always fits as well, and a statement settles what the rows leave open.
    elif rivals[count] > -(CLEAR if count < chosen else math.log(3)) and not (
        stated and count > chosen
    ):
        yield f"too few rows to tell {chosen} from {other}"


def about_supports(
    task: FitTask, mode: Mode, added: Additions, inclusion: np.ndarray, names: Sequence[str]
) -> Iterator[str]:
    held = mode.parameters.coefficients != 0
    closed = (held.sum(axis=1) >= task.sparsity) | (task.supports is not None)
    for j in np.flatnonzero(closed & (added.odds.max(axis=1) > CLEAR)):
        wanted = _listed(np.flatnonzero(added.odds[j] > CLEAR), names)
        yield f"component {j + 1} needs more columns than it may have: {wanted}"
    unsure = np.where(held, inclusion < _SURELY_IN, inclusion > _SURELY_OUT)
    for j in np.flatnonzero(unsure.any(axis=1)):
        columns = _listed(np.flatnonzero(unsure[j]), names)
        yield f"the rows do not settle whether component {j + 1} has {columns}"


def about_weak_coefficients(task: FitTask, mode: Mode, added: Additions) -> Iterator[str]:
    """Where one coefficient barely shows, others of its size are likely to have been missed."""
    sizes, is_open = np.abs(mode.parameters.coefficients), np.isfinite(added.odds)
    is_open &= (np.count_nonzero(sizes, axis=1) < task.sparsity)[:, None]
    if task.supports is not None or not (is_open.any() and sizes.any()):
        return
    shows_from = ndtri(_POWER) - ndtri(_LEVEL / 2 / is_open.sum())
    for j in np.flatnonzero(is_open.any(axis=1)):
        error = np.median(added.precisions[j, is_open[j]]) ** -0.5
        if sizes[sizes > 0].min() < shows_from * error:
            yield (
                f"too few rows: in component {j + 1}, a coefficient as weak as the weakest that "
                "was found could have been missed"
            )
            return


def _rows_of(mode: Mode) -> np.ndarray:
    return mode.rows.responsibilities[: mode.components].sum(axis=1)


def _rows_needed(task: FitTask, mode: Mode) -> np.ndarray:
    """Two rows for each of a component's parameters, or five where a row only gives a sign."""
    return (np.bincount(mode.held[0], minlength=mode.components) + 1) * (2 if task.noisy else 5)


def _dependent_columns(task: FitTask) -> list[int]:
    """One set of linearly dependent columns, by pivoted Cholesky. A wide table always has some."""
    table = task.table
    usable = np.flatnonzero(table.usable[:-1])
    if not 1 < len(usable) < min(table.rows - 1, _MOST_CROSSED):
        return []
    gram = table.gram(usable) / table.rows
    factor, order, rank, _ = dpstrf(gram, tol=_COLLINEAR)
    if rank == len(usable):
        return []
    combination = dtrtrs(factor[:rank, :rank], factor[:rank, rank])[0]
    involved = np.append(np.flatnonzero(np.abs(combination) > 1e-3), rank)
    return sorted(usable[order[involved] - 1].tolist())


def _listed(columns: Sequence[int] | np.ndarray, names: Sequence[str]) -> str:
    more = f" and {len(columns) - _NAMED:,} more" if len(columns) > _NAMED else ""
    return ", ".join(names[column] for column in columns[:_NAMED]) + more
