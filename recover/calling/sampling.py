"""From a model to its posterior: by enumeration where that is possible, else by several chains.

The chains are independent, so their spread measures the error of their mean. While that error is
large they are run again, longer. What error is left widens each probability's bounds.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from recover.calling.model import ResultModel, Summary
from verifiers.compiled import stop_flag
from verifiers.deadline import Deadline, cores, run_until

# Enough for their spread to estimate the error of their mean.
CHAINS = 8
# A large plate gets this many sweeps, whatever they cost: fewer do not finish the annealing.
_FEWEST_SWEEPS = 400
# A tiny plate would otherwise spend its whole budget on digits that change no call.
_MOST_SWEEPS = 20_000
# The first run takes this share of the budget, and settles most plates.
_PILOT = 0.2
# The chains agree if each log odds is known to about this, or each probability to the next.
_RELATIVE_ERROR, _ABSOLUTE_ERROR = 0.1, 5e-4
# Work of fewer nanoseconds than this is not worth starting threads for.
_THREADED = 20e6


@dataclass(frozen=True, eq=False)
class Posterior:
    """The mean of the chains' summaries, and bounds that allow for their disagreement."""

    summary: Summary
    low: np.ndarray
    high: np.ndarray
    exact: bool = False
    cut_short: bool = False


def posterior(model: ResultModel, seed: int = 0, deadline: Deadline | None = None) -> Posterior:
    if (summary := model.exact(None)) is None:
        sweeps = sweeps_for(model)
        pilot, deadline = int(_PILOT * sweeps), deadline or Deadline()
        found = sampled(model, pilot, CHAINS, seed, deadline)
        if found.cut_short:
            return found
        if (summary := model.exact(found.summary.probabilities)) is None:
            if _precise(found):
                return found
            longer = sampled(model, sweeps - pilot, CHAINS, seed + 1, deadline)
            return found if longer.cut_short else longer
    return Posterior(summary, summary.probabilities, summary.probabilities, exact=True)


def sweeps_for(model: ResultModel) -> int:
    """The length of each chain that the model's budget allows."""
    return int(np.clip(model.budget / (CHAINS * model.sweep_cost), _FEWEST_SWEEPS, _MOST_SWEEPS))


def sampled(
    model: ResultModel, sweeps: int, chains: int, seed: int, deadline: Deadline | None = None
) -> Posterior:
    """The posterior from at least two chains of a given length."""
    stop, seeds = stop_flag(), np.random.SeedSequence(seed).generate_state(chains).tolist()

    def run(own: list[int]) -> list[Summary]:
        return [model.chain(sweeps, chain_seed, stop) for chain_seed in own]

    if chains * sweeps * model.sweep_cost < _THREADED:
        return _pooled(run(seeds))
    jobs = [partial(run, own.tolist()) for own in np.array_split(seeds, min(cores(), chains))]
    shares = run_until(deadline or Deadline(), jobs, lambda: stop.fill(1))
    found = _pooled([summary for share in shares for summary in share])
    if stop[0]:  # chains that were cut short settle nothing
        return replace(found, low=0 * found.low, high=np.ones_like(found.high), cut_short=True)
    return found


def _pooled(summaries: list[Summary]) -> Posterior:
    fields = zip(*summaries, strict=True)
    mean = Summary._make(None if f[0] is None else sum(f) / len(summaries) for f in fields)
    each = np.array([summary.probabilities for summary in summaries])
    error = 2 * each.std(axis=0, ddof=1) / np.sqrt(len(summaries))
    centre = mean.probabilities
    return Posterior(mean, np.maximum(centre - error, 0), np.minimum(centre + error, 1))


def _precise(found: Posterior) -> bool:
    centre = found.summary.probabilities
    allowed = _ABSOLUTE_ERROR + _RELATIVE_ERROR * centre * (1 - centre)
    return bool((found.high - found.low <= 2 * allowed).all())
