"""The queries of a round: blind, or aimed at what is in doubt.

Screens leave out the known coordinates to find new ones. Probes ask whether one vector has one
coordinate. Audits are rows on which a further vector would stand out most. Blanks have no entry.
"""

import numpy as np
from scipy import sparse

from recover.likelihood import tuning
from recover.likelihood.inference import Belief
from recover.likelihood.kinds import Assumptions, Sizes, ordinary_sizes
from recover.likelihood.model import Parameters
from recover.likelihood.schedule import blind_density
from recover.likelihood.unrelated import mirror_patterns
from recover.likelihood.variants import variants_of

_CELLS = 2**22  # of the dense blocks in which rows are drawn
_LEVELS = 256  # sizes that a random entry can have
_TARGETS = 48  # variants that one round's audits are aimed at
_POOL = 6000  # the most candidates for them


class QueryMaker:
    """Entries have three significant digits, and keep to the problem's limits."""

    def __init__(
        self, assumed: Assumptions, sizes: Sizes, scale: float, random: np.random.Generator
    ) -> None:
        self.assumed, self.sizes, self.scale, self.random = assumed, sizes, scale, random
        self.problem, self.n = assumed.problem, assumed.problem.n
        self.density = blind_density(assumed, sizes)

    def blind(self, count: int, pilot: bool = False) -> sparse.csr_array:
        """A ``pilot`` begins with blanks and nearly blank rows, unless weights are equal."""
        densities = np.full(count, self.density)
        if self.problem.sparsity is None:
            densities *= 2 ** self.random.uniform(-2, 0.7, count)
        if pilot and not self.assumed.equal:
            few = min(tuning.PILOT, count // 4)
            densities[:few] = 1.5 / self.n * (np.arange(few) % 3 > 0)
            if count >= 100:
                densities[few :: round(1 / tuning.BLANKS)] = 0
        return self._scattered(densities.clip(0, 0.6), np.arange(self.n), 1.0, self.assumed.grades)

    def aimed(self, belief: Belief, count: int) -> sparse.csr_array:
        draws, last = belief.draws, belief.draws.last()
        seen = draws.inclusion.sum(axis=0) > tuning.SEEN
        held = np.zeros(draws.inclusion.shape)
        held[:, draws.columns] = draws.held.mean(axis=0)
        inclusion_errors = (
            np.maximum(draws.inclusion_errors, np.minimum(held, 1 - held) / 2) + 1e-12
        )
        shares = self._shares(belief, inclusion_errors, seen)
        screens, probes, audits, blanks = self.random.multinomial(count, shares)
        known, unknown = np.flatnonzero(seen), np.flatnonzero(~seen)
        spread = 2 ** self.random.uniform(-1, 1, screens + audits)
        densities = np.minimum(tuning.DENSEST, tuning.SCREEN_HITS / (belief.unseen + 1) * spread)
        if self.sizes.noisy or self.problem.limits.entries != "signed":
            # Where no vector's product is far from 0, noise drowns a screen.
            audited = round(screens * self.assumed.anchored * seen.any())
            screens, audits = screens - audited, audits + audited
        gain = self.assumed.screen_gain
        parts = [self._scattered(densities[:screens], unknown, gain, self.assumed.grades)]
        if probes:
            parts.append(self._placed(self._probes(belief, known, inclusion_errors, probes), known))
            if self.assumed.hides_tail_size(belief.sampler.data, last):
                parts[-1] += self._dither(parts[-1], unknown)
        if audits:
            outside = self._outer_parts(belief, densities[screens:], unknown)
            inside = self._audits(belief, last, known, outside)
            parts.append(outside + self._placed(inside, known))
        return sparse.vstack([*parts, sparse.csr_array((blanks, self.n))], format="csr")

    def _shares(self, belief: Belief, inclusion_errors: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Of screens, probes, audits and blanks. Each gets the root of what it could settle."""
        if not seen.any():
            return np.array([1 - tuning.BLANKS, 0, 0, tuning.BLANKS])
        outside, inside = inclusion_errors[:, ~seen].sum(), inclusion_errors[:, seen].sum()
        inside += belief.variants is not None and (belief.misfit or not belief.apart)
        rough = belief.unseen > tuning.FEW_UNSEEN
        risk = belief.risk if belief.variants else 0.5 * (not self.assumed.equal and not rough)
        shares = np.sqrt([4 * outside, inside, 4 * max(risk, belief.unexplained > 0), 0])
        shares[3] = tuning.BLANKS * shares.sum() * (self.sizes.noisy or not self.assumed.equal)
        if self._hidden(belief) and not len(mirror_patterns(self.assumed, int((~seen).sum()))):
            shares[2:] += tuning.CALIBRATING_BLANKS * shares[2] * np.array([-1, 1])
        return shares / shares.sum()

    def _outer_parts(
        self, belief: Belief, densities: np.ndarray, unknown: np.ndarray
    ) -> sparse.csr_array:
        """The audits' large entries on ``unknown`` coordinates: random, or mirrored patterns."""
        largest = self.assumed.screen_gain * self.assumed.grades
        rows = self._scattered(densities, unknown, largest / 1.5, 1.5)
        patterns = mirror_patterns(self.assumed, len(unknown))
        if not (self._hidden(belief) and len(patterns)):
            return rows
        # Patterns show that a vector is there, but only random rows can find it.
        mirrored = round(
            len(densities) * (0.8 if (belief.unrelated_risk or 0) < tuning.POINTING else 0.2)
        )
        sides = self._placed(np.r_[patterns, -patterns][:, unknown] * largest * self.scale, unknown)
        chosen = self.random.integers(sides.shape[0], size=mirrored)
        return sparse.vstack([sides[chosen], rows[mirrored:]], format="csr")

    def _hidden(self, belief: Belief) -> bool:
        """Whether flips are what keeps a further vector from being ruled out."""
        last, risk = belief.draws.last(), belief.unrelated_risk or 0
        flips = self.assumed.anchored and self.sizes.outliers > self.problem.min_share / 2
        return bool(flips and not last.tail and risk > (1 - self.problem.confidence) / 10)

    def _probes(
        self, belief: Belief, columns: np.ndarray, inclusion_errors: np.ndarray, count: int
    ) -> np.ndarray:
        """Dense rows on ``columns``, each of which asks whether one vector has one coordinate.

        The target gets the sign that would show it. An anchored probe leaves out the rest of that
        vector, and fixes each other vector's answer by one large entry, its anchor. An anchor's
        sign must be random: one that always gave +1 would hide itself in a vector that shares it.
        """
        draws, random = belief.draws, self.random
        inclusion_errors, rows = inclusion_errors[:, columns], np.arange(count)
        appeal = inclusion_errors.ravel() ** 0.7
        chosen = random.choice(inclusion_errors.size, count, p=appeal / appeal.sum())
        owners, targets = np.divmod(chosen, len(columns))
        entries = self._entries((count, len(columns)), 1.0, 1.5)
        chance = random.random(entries.shape)
        negative = random.random(count) < draws.positive[owners, columns[targets]]
        aimed = np.abs(entries[rows, targets]) * np.where(negative, -1, 1)
        probes = entries * (chance < self.density)
        signed = self.problem.limits.entries == "signed"
        anchored = random.random(count) < self.assumed.anchored * signed
        if anchored.any():
            values = np.zeros((len(draws.values), draws.components, len(columns)))
            _, here, there = np.intersect1d(columns, draws.columns, return_indices=True)
            values[:, :, here] = draws.values[:, :, there]
            picks = random.integers(len(values), size=count)
            free = values[picks, owners] == 0
            free[rows, targets] = False
            # The fewer coefficients are in doubt, the more of them one query can test.
            tests = entries * (
                free & (chance < np.minimum(1, 0.5 / inclusion_errors.sum(axis=1))[owners, None])
            )
            for vector in range(draws.components):
                own = values[picks, vector]
                strength = (
                    np.abs(own)
                    * free
                    * (1 - 1.9 * inclusion_errors[vector])
                    * random.random(own.shape)
                )
                anchors = strength.argmax(axis=1)
                usable = rows[strength[rows, anchors] > 0]
                tests[usable, anchors[usable]] = tuning.ANCHOR * entries[usable, anchors[usable]]
            probes[anchored] = tests[anchored]
        probes[rows, targets] = aimed * (1 + 4 * (self.sizes.noisy & anchored))
        return probes

    def _audits(
        self, belief: Belief, last: Parameters, known: np.ndarray, outside: sparse.csr_array
    ) -> np.ndarray:
        """The part on the ``known`` coordinates: of many random ones, the most informative.

        For classifiers those are rows on which all known vectors agree, but only just.
        """
        count, random, grades = outside.shape[0], self.random, self.assumed.grades
        pool = min(tuning.CANDIDATES * count, _POOL) + _TARGETS
        rows = self._entries((pool, len(known)), 1.0, min(grades, 4))
        rows *= random.random(rows.shape) < random.uniform(0.15, 1, (pool, 1))
        rows *= grades ** random.uniform(-1, 0.6, (pool, 1))
        rows = self.problem.limits.nearest(rows)
        lengths = (rows**2).sum(axis=1) + outside.power(2).sum() / count
        entry = np.abs(outside.data).mean() if outside.nnz else 0.0

        variants = belief.variants or variants_of(last)
        inner = np.isin(variants.columns, known)
        appeal = np.minimum(variants.risks[inner], 1) ** 0.5 + 1e-30
        chosen = np.flatnonzero(inner)
        chosen = random.choice(chosen, _TARGETS, p=appeal / appeal.sum()) if len(chosen) else chosen
        parents, columns = variants.parents[chosen], variants.columns[chosen]
        information = np.zeros((pool, len(chosen) + 4 * last.components))
        for drawn in belief.draws.typical(2):
            mixture = drawn.predict_from(rows @ drawn.coefficients[:, known].T, lengths)
            changes = variants.values[chosen] - drawn.coefficients[parents, columns]
            near = (
                mixture.predictors[:, parents] + rows[:, np.searchsorted(known, columns)] * changes
            )
            # Rivals that have a coordinate of ``outside``, of an ordinary or a small size.
            steps = entry * np.outer(ordinary_sizes(drawn), [1, -1, 0.2, -0.2])
            far = (mixture.predictors[:, :, None] + steps).reshape(pool, -1)
            rivals = np.c_[near, far]
            information += belief.sampler.model.observation.information(
                mixture, rivals, self.problem.min_share
            )
        information /= (
            information.max(axis=0) + 1e-300
        )  # a variant that is hard to see counts as much
        near, far = information[:, : len(chosen)], information[:, len(chosen) :].mean(axis=1)
        outer = variants.risks[~inner].sum() + (
            1 if belief.unrelated_risk is None else belief.unrelated_risk
        )
        scores = far[:, None] * (2 if outer > (1 - self.problem.confidence) / 3 else 0.1)
        scores = scores + (near + near.mean(axis=1, keepdims=True) if len(chosen) else 0)
        scores *= random.uniform(0.9, 1.1, scores.shape)
        best = np.argsort(-scores, axis=0)[
            : max(1, pool // (2 * tuning.CANDIDATES * len(scores.T)))
        ]
        # Some are left to chance, since a few rows, often repeated, can be fitted in many ways.
        aimed = random.random(count) < max(self.assumed.anchored, 0.4)
        return rows[
            np.where(aimed, np.resize(best.ravel(), count), random.integers(pool, size=count))
        ]

    def _dither(self, rows: sparse.csr_array, unknown: np.ndarray) -> sparse.csr_array:
        """A few entries of a tail decide a sign as surely as coefficients. Many act as noise."""
        dither = self._scattered(
            np.full(rows.shape[0], tuning.DENSEST), unknown, 1 / self.scale, 1.5
        )
        sizes = np.diff(dither.indptr)
        factors = tuning.DITHER * np.sqrt(rows.power(2).sum(axis=1) / np.maximum(sizes, 1))
        dither.data = self._allowed(dither.data * factors.repeat(sizes))
        return dither

    def _placed(self, rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
        narrow = sparse.csr_array(rows)
        layout = (
            self._allowed(narrow.data),
            columns[narrow.indices].astype(np.int32),
            narrow.indptr,
        )
        return sparse.csr_array(layout, shape=(len(rows), self.n))

    def _scattered(
        self, densities: np.ndarray, columns: np.ndarray, gain: float, grades: float
    ) -> sparse.csr_array:
        """Independent random entries on these columns, with a density for each row."""
        sizes, places = [np.zeros(1, np.int32)], [np.zeros(0, np.int32)]
        for part in np.array_split(densities, 1 + len(densities) * len(columns) // _CELLS):
            asked = self.random.random((len(part), len(columns)), np.float32) < part[:, None]
            sizes.append(np.count_nonzero(asked, axis=1))
            places.append(columns[np.flatnonzero(asked) % max(len(columns), 1)].astype(np.int32))
        starts, indices = np.concatenate(sizes).cumsum().astype(np.int32), np.concatenate(places)
        layout = (self._entries(len(indices), gain, grades), indices, starts)
        return sparse.csr_array(layout, shape=(len(densities), self.n))

    def _entries(self, shape: int | tuple[int, int], gain: float, grades: float) -> np.ndarray:
        """Random signs, and sizes spread evenly in their logarithm."""
        sizes = gain * self.scale * grades ** np.linspace(-1, 1, _LEVELS)
        levels = self._allowed(np.r_[sizes, -sizes])
        return levels[self.random.integers(len(levels), size=shape, dtype=np.int16)]

    def _allowed(self, entries: np.ndarray) -> np.ndarray:
        digits = 2 - np.floor(np.log10(np.abs(entries)))
        # Dividing by a whole power of ten gives the float nearest to the decimal.
        up, down = 10 ** np.maximum(digits, 0), 10 ** np.maximum(-digits, 0)
        return self.problem.limits.nearest(np.rint(entries * up / down) * down / up)
