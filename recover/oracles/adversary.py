"""An adversary who knows the vectors, reads each batch of queries, and flips signs on a budget."""

from enum import StrEnum
from typing import Any

import numpy as np
from scipy import sparse

from verifiers.errors import InputError


class Attack(StrEnum):
    """Where the flips go. A row is a run of queries on the same coordinates."""

    COUNTS = "counts"
    """Spoil as many rows as possible, each by the fewest flips that change its rounded count."""
    ROWS = "rows"
    """Rewrite whole rows, so that those which meet a support seem to meet none."""
    DECOY = "decoy"
    """Answer as if the first vector lacked its first non-zero entry."""


class Adversary:
    """Earns ``share`` of a flip for each query, and saves what it cannot use yet."""

    def __init__(self, columns: np.ndarray, share: float, attack: Attack | str) -> None:
        if attack not in list(Attack):
            raise InputError(f"attack must be one of {', '.join(Attack)}, not {attack!r}")
        self.spent = 0
        self._asked = 0
        self._share = share
        self._attack = Attack(attack)
        self._decoy = columns[:, 0].copy()
        self._decoy[np.flatnonzero(self._decoy)[:1]] = 0
        self._fingerprints = np.random.default_rng(0).random(len(columns))

    def answer(self, queries: Any, signs: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """The +1 answers to each query, which met each vector as often as ``picks`` says."""
        positives, repeats = (picks * signs).sum(axis=1), picks.sum(axis=1)
        self._asked += int(repeats.sum())
        if not len(positives):
            return positives
        starts = self._row_starts(queries)
        if self._attack is Attack.DECOY:
            changes = picks[:, 0] * ((queries @ self._decoy >= 0).astype(int) - signs[:, 0])
        elif self._attack is Attack.ROWS:
            changes = repeats - positives
        else:
            changes = _miscounting_changes(positives, repeats, starts, signs.shape[1])
        bought = self._buy(np.add.reduceat(np.abs(changes), starts))
        return positives + changes * np.repeat(bought, np.diff(starts, append=len(positives)))

    def _row_starts(self, queries: Any) -> np.ndarray:
        fingerprints = sparse.csr_array(queries).astype(bool) @ self._fingerprints
        return np.flatnonzero(np.diff(fingerprints, prepend=-1))

    def _buy(self, prices: np.ndarray) -> np.ndarray:
        """Choose the cheapest rows that the savings pay for."""
        order = np.argsort(prices, kind="stable")
        bought = np.empty(len(prices), bool)
        bought[order] = np.cumsum(prices[order]) <= int(self._share * self._asked) - self.spent
        self.spent += int(prices[bought].sum())
        return bought


def _miscounting_changes(
    positives: np.ndarray, repeats: np.ndarray, starts: np.ndarray, components: int
) -> np.ndarray:
    """For each query, its part of the least change that takes its row across a rounding edge."""
    sizes, totals = np.add.reduceat(repeats, starts), np.add.reduceat(positives, starts)
    missed = np.clip(np.rint(components * (2 * totals / sizes - 1)), 0, components)
    upper_edge = sizes * (1 + (missed + 0.5) / components) / 2
    lower_edge = sizes * (1 + (missed - 0.5) / components) / 2
    rise = np.where(missed < components, np.floor(upper_edge) + 1 - totals, np.inf)
    fall = np.where(missed > 0, totals - np.ceil(lower_edge) + 1, np.inf)

    lengths = np.diff(starts, append=len(positives))
    rising = np.repeat(rise <= fall, lengths)
    room = np.where(rising, repeats - positives, positives)
    room_before = np.cumsum(room) - room
    room_before -= np.repeat(room_before[starts], lengths)
    flips = np.clip(np.repeat(np.minimum(rise, fall), lengths) - room_before, 0, room)
    return np.where(rising, flips, -flips).astype(np.int64)
