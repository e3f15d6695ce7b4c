"""Run the sampler on a table: to find a regression's mode, and to draw from around any mode.

Chains see only a shortlist of the columns, which one product with the whole table chooses anew for
each block of sweeps. So a sweep costs the same for 100 columns as for 100,000.
"""

import math
from dataclasses import replace

import numpy as np

from recover.fitting.newton import Mode
from recover.fitting.priors import prior_near
from recover.fitting.selection import Additions
from recover.fitting.task import NOISY, FitTask
from recover.likelihood import tuning
from recover.likelihood.chain import Sampler
from recover.likelihood.conjugate import Trace, run_conjugate
from recover.likelihood.data import Data
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.priors import Prior, Slab
from verifiers.deadline import Deadline

# These were chosen on simulated tables with barely enough rows. The success rate is flat near each.
_SHORTLIST = 36  # columns besides those held
_BLOCK = 12  # sweeps for each shortlist
_PATIENCE = 24  # blocks without a gain; a chain finds a faint signal early or hardly ever
_GAIN = 8.0  # in the log likelihood; above its swings at equilibrium
_MOVES = 6  # on each support in a sweep; together they cost about what the tableau does
_EAGER_SIZE = 30  # coefficients that the eager prior expects of a component
_EAGER_CONCENTRATION = 40.0  # with free weights, one broad component would take all the rows
_EAGER_SLAB = 0.22  # for 20 coefficients that explain y together
_LEAST_ROOM = 10  # coefficients that a component may have while exploring
_NARROW = 16  # columns, up to which coefficients cost so little that the eager prior is about true
_ROWS_EACH = 30  # for each parameter, in a sample of the rows
_DRAWN_ROWS = 20_000  # rows times sweeps; more rows make the posterior normal, and draws idle


def explore(task: FitTask, start: Parameters, interest: np.ndarray, patience: float) -> Parameters:
    """Where a regression's chain gets to, under a prior eager for coefficients and then the true.

    ``interest`` is on the scale of a squared z-score for each column, and guides the shortlists.
    """
    table, state, best, idle = task.table, start, -math.inf, 0
    if table.n <= _NARROW:
        return _explore_narrow(task, start)
    blocks = max(1, patience * _PATIENCE)
    alike = blocks > 2 and start.noise.min() > NOISY and task.random.random() < 0.75
    while not task.deadline.expired:
        alike, settling = alike and idle < blocks - 1 and state.noise.min() > NOISY, idle >= blocks
        prior = prior_near(task, state) if settling else _eager(task, state, alike)
        listed = _shortlist(task, state, interest + 0.5 * task.random.gumbel(size=table.n))
        model, columns = (
            BayesianModel(task.observation, prior),
            table.columns(np.append(listed, table.n)),
        )
        moves = _moves(task, state, len(listed))
        run = run_conjugate(model, columns, table.y, _on(state, listed), _BLOCK, moves, task.random)
        state = _spread_out(run.trace.state(-1), listed, table.n)
        if settling:
            break
        if len(listed) < table.n:
            lengths = np.einsum("ij,ij->i", run.slopes, run.slopes)[:, None] + 1e-300
            fresh = (table.products(run.slopes)[:, :-1] ** 2 / lengths).max(axis=0)
            fresh[listed] += 20 * run.trace.inclusion[..., :-1].sum(axis=(0, 1)) / _BLOCK
            interest = 0.8 * interest + 0.2 * fresh
        # Each coefficient buys some likelihood by chance alone.
        height = run.log_likelihoods[_BLOCK // 2 :].mean() - 2 * np.count_nonzero(
            state.coefficients
        )
        best, idle = (height, 0) if height > best + _GAIN else (best, idle + 1)
    return state


def _explore_narrow(task: FitTask, start: Parameters) -> Parameters:
    """With every column in view one run is enough, and on a sample if there are rows to spare."""
    table, enough = task.table, _ROWS_EACH * start.components * (task.table.n + 3)
    columns, y = table.columns(np.arange(table.n + 1)), table.y
    if table.rows > 2 * enough:
        rows = task.random.choice(table.rows, enough, replace=False)
        columns, y = np.take(columns, rows, axis=1), y[rows]
    model, moves = (
        BayesianModel(task.observation, _eager(task, start)),
        _moves(task, start, table.n),
    )
    run = run_conjugate(model, columns, y, start, 2 * _BLOCK, moves, task.random)
    # On a small table the chain leaves the mode, so its best draw is taken and not its last.
    return run.trace.state(1 + int(run.log_likelihoods[1:].argmax()))


def draw_around(task: FitTask, mode: Mode, added: Additions) -> tuple[np.ndarray, Trace]:
    """A shortlist of columns, and draws from the posterior on them."""
    table, start = task.table, mode.parameters
    # A column is listed if it might be added, or is like enough to replace a held one.
    appeal = np.maximum(added.odds, np.where(added.apart < 0.5, -10 * added.apart, -np.inf))
    appeal = appeal.max(axis=0)
    listed = _shortlist(task, start, appeal)
    listed = listed[(appeal[listed] > -6) | start.coefficients[:, listed].any(axis=0)]
    model = BayesianModel(task.observation, prior_near(task, start))
    columns, start = table.columns(np.append(listed, table.n)), _on(start, listed)
    sweeps = int(np.clip(_DRAWN_ROWS // table.rows, 8, 200) * max(1, task.effort))
    if task.noisy:
        sweeps = 3 * max(sweeps, 16) if len(listed) > 2 * len(start.columns) else sweeps
        return listed, _draw_regressions(task, model, columns, start, sweeps)
    return listed, _draw_classifiers(task, model, columns, start, max(sweeps, 48))


def _draw_regressions(
    task: FitTask, model: BayesianModel, columns: np.ndarray, start: Parameters, sweeps: int
) -> Trace:
    """On few rows components may merge or trade places, and then a draw no longer describes this
    fit. So only those count in which each component is nearest to its own start."""
    moves, gram = _moves(task, start, len(columns) - 1), columns @ columns.T / task.table.rows
    kept: list[Trace] = []
    while len(kept) < 4 and sum(len(trace.noise) for trace in kept) < 0.7 * sweeps:
        run = run_conjugate(model, columns, task.table.y, start, sweeps, moves, task.random)
        gaps, noise = run.trace.values[:, :, None] - start.values, run.trace.noise[..., None]
        distances = (gaps @ gram * gaps).sum(axis=3) / (noise**2 + start.noise**2)
        nearest = (distances + np.log(noise / start.noise) ** 2).argmin(axis=2)
        near = (nearest == np.arange(start.components)).all(axis=1)
        near[:4] = False, True, True, True  # never the start itself, and never nothing
        kept.append(Trace(*(array[near] for array in run.trace)))
    return Trace(*map(np.concatenate, zip(*kept, strict=True)))


def _draw_classifiers(
    task: FitTask, model: BayesianModel, columns: np.ndarray, start: Parameters, sweeps: int
) -> Trace:
    only = np.tile(np.arange(len(columns) - 1), (start.components, 1))
    if task.supports is not None:
        only = np.where(start.coefficients != 0, only, -1)
        model = replace(model, prior=model.prior._replace(new=1e3, shared=1e3))
    sampler = Sampler(model, Data.of(columns[:-1].T, task.table.y), task.random, Deadline())
    draws = sampler.chain(start, only).draw(sweeps // tuning.BLOCK)
    values = np.zeros((len(draws.values), start.components, len(columns)))
    values[..., draws.columns], values[..., -1] = draws.values, draws.intercepts
    outliers = draws.outliers[:, None]
    shares = np.hstack([(1 - outliers) * draws.weights, outliers])
    inclusion = np.column_stack([draws.inclusion, np.ones(start.components)])
    return Trace(values, shares, draws.noise, inclusion[None])


def _eager(task: FitTask, state: Parameters, alike: bool = False) -> Prior:
    """If ``alike``, the components can differ in little but their coefficients. Until one is found,
    free weights, noise and intercepts only let them share the rows out by the size of y."""
    table, prior = task.table, prior_near(task, state)
    odds = math.log(min(1.0, _EAGER_SIZE / table.n))
    # More coefficients than this would let a component fit its rows by chance.
    room = int(table.rows * max(state.weights.min(), 0.3 / state.components) / 6)
    eager = prior._replace(
        new=odds,
        shared=max(odds, min(prior.shared, 0.0)),
        slab=Slab.normal(_EAGER_SLAB) if alike else prior.slab,
        sparsity=min(task.sparsity, max(room, _LEAST_ROOM)),
        concentration=min(_EAGER_CONCENTRATION, table.rows / 6),
    )
    if not alike:
        return eager
    return eager._replace(
        shared=odds, concentration=300.0, noise_spread=0.15, intercept_slab=Slab.normal(0.05)
    )


def _moves(task: FitTask, state: Parameters, width: int) -> int:
    if task.supports is not None:
        return 0
    return min(width, _MOVES + int(np.count_nonzero(state.coefficients)) // (3 * state.components))


def _shortlist(task: FitTask, state: Parameters, appeal: np.ndarray) -> np.ndarray:
    """The held columns, and the most appealing others."""
    held, usable = state.coefficients.any(axis=0), task.table.usable[:-1]
    if task.supports is not None:
        return np.flatnonzero(held)
    if (length := np.count_nonzero(held) + _SHORTLIST) >= np.count_nonzero(usable):
        return np.flatnonzero(usable)
    keys = np.where(held, -np.inf, np.where(usable, -np.maximum(appeal, -1e300), np.inf))
    return np.sort(np.argpartition(keys, length)[:length])


def _on(parameters: Parameters, columns: np.ndarray) -> Parameters:
    return replace(parameters, coefficients=parameters.coefficients[:, columns])


def _spread_out(parameters: Parameters, columns: np.ndarray, n: int) -> Parameters:
    coefficients = np.zeros((parameters.components, n))
    coefficients[:, columns] = parameters.coefficients
    return replace(parameters, coefficients=coefficients)
