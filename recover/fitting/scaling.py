"""A table in standard units, so that nothing later depends on the units of a column or of y."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

_CONSTANT = 1e-13  # a spread below this share of a column's size is rounding
_WILD = 10.0  # beyond so many median deviations, a standard deviation reflects only outliers
_SAMPLED_ROWS = 200  # enough to show a strong correlation, or a column of two values
_MOST_SAMPLED = 3000  # columns; comparing all pairs of more would take longer than a fit
_MOST_PICKED = 200  # pairs or columns, of which the clearest are kept


class ScaledTable:
    """Columns of mean square 1, centred if there is an ``intercept``, and then a column of ones.

    So there are n + 1 columns, and the intercept is the coefficient of the last. A column that
    cannot be used, such as the last without an intercept, holds zeros. Sparse input stays sparse:
    its ``_offsets`` are subtracted as it is read. Signs in y are left as they are.
    """

    def __init__(
        self, X: np.ndarray | sparse.sparray, y: np.ndarray, intercept: bool, signs: bool
    ) -> None:
        self.rows, self.n = X.shape
        self.intercept = intercept
        self._offsets = np.zeros(self.n + 1)
        scale = self._scale_sparse if sparse.issparse(X) else self._scale_dense
        self._columns, self.centres, self.scales, varied = scale(X)
        self.usable = np.append(varied, intercept)
        self.y_centre, self.y_scale = (0.0, 1.0) if signs else _units_of(y, intercept)
        self.y = (y - self.y_centre) / self.y_scale

    def _scale_dense(self, X: np.ndarray) -> tuple[np.ndarray, ...]:
        columns = np.full((self.n + 1, self.rows), float(self.intercept))
        body = columns[:-1]
        body[:] = X.T
        sizes = _or_one(np.maximum(body.max(axis=1), -body.min(axis=1)))
        body /= sizes[:, None]  # first, so that no square overflows
        centres = body.mean(axis=1) * self.intercept
        body -= centres[:, None]
        spreads = np.sqrt(np.einsum("ij,ij->i", body, body) / self.rows)
        varied = spreads > _CONSTANT
        spreads[~varied] = np.inf
        body /= spreads[:, None]
        return columns, centres * sizes, spreads * sizes, varied

    def _scale_sparse(self, X: sparse.sparray) -> tuple[np.ndarray, ...]:
        body = sparse.csr_array(X.T, dtype=float, copy=True)
        body.sum_duplicates()
        counts = np.diff(body.indptr)
        owners = np.repeat(np.arange(self.n), counts)
        sizes = _or_one(abs(body).max(axis=1).toarray().ravel())
        body.data /= sizes[owners]
        centres = body.sum(axis=1) / self.rows * self.intercept
        squares = np.bincount(owners, (body.data - centres[owners]) ** 2, self.n)
        spreads = np.sqrt((squares + (self.rows - counts) * centres**2) / self.rows)
        varied = spreads > _CONSTANT
        spreads[~varied] = np.inf
        body.data /= spreads[owners]
        self._offsets[:-1] = centres / spreads
        ones = sparse.csr_array(np.full((1, self.rows), float(self.intercept)))
        return sparse.vstack([body, ones], format="csr"), centres * sizes, spreads * sizes, varied

    def columns(self, chosen: Sequence[int] | np.ndarray) -> np.ndarray:
        """The chosen columns, dense, one a row."""
        if isinstance(self._columns, np.ndarray):
            return self._columns[chosen]
        return self._columns[chosen].toarray() - self._offsets[chosen, None]

    def products(self, vectors: np.ndarray) -> np.ndarray:
        """The product of each of ``vectors``, which have an entry a row, with every column."""
        if isinstance(self._columns, np.ndarray):
            return vectors @ self._columns.T
        return vectors @ self._columns.T - vectors.sum(axis=1, keepdims=True) * self._offsets

    def energies(self, weights: np.ndarray) -> np.ndarray:
        """Like ``products``, with the squares of the columns."""
        if isinstance(self._columns, np.ndarray):
            step = max(1, 2**18 // self.rows)  # blocks of squares that stay in the cache
            blocks = (self._columns[at : at + step] for at in range(0, self.n + 1, step))
            return np.hstack([weights @ (block**2).T for block in blocks])
        total, offsets = weights.sum(axis=1, keepdims=True), self._offsets
        squares = weights @ (self._columns**2).T
        return squares - 2 * offsets * self.products(weights) - total * offsets**2

    def gram(self, chosen: np.ndarray) -> np.ndarray:
        """The products of the chosen columns with each other."""
        columns, offsets = self._columns[chosen], self._offsets[chosen]
        return columns @ columns.T - self.rows * np.outer(offsets, offsets)

    def correlated_pairs(self, least: float) -> np.ndarray:
        """[pair, 2]: columns with their closest one, if they correlate this strongly."""
        partners, strengths = self._partners
        strong = np.argsort(-strengths)[: min(np.count_nonzero(strengths > least), _MOST_PICKED)]
        return np.unique(np.sort(np.column_stack([strong, partners[strong]])), axis=0)

    def two_valued(self, among: np.ndarray) -> list[int]:
        """Those of these columns that have two values."""
        if len(self._sample):
            among = among[(np.diff(np.sort(self._sample[among])) != 0).sum(axis=1) < 2]
        chosen = among[self.usable[among]][:_MOST_PICKED].tolist()
        return [column for column in chosen if len(np.unique(self.columns([column]))) == 2]

    def tamed(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns whose spread comes from a few wild values, and each with those cut back."""
        medians = np.median(self._sample, axis=1, keepdims=True)
        typical = np.median(np.abs(self._sample - medians), axis=1, keepdims=True)
        wild = np.flatnonzero((typical > 0) & (_WILD * typical < 1))[:_MOST_PICKED]
        reach = _WILD / 2 * typical[wild]
        return wild, (self.columns(wild) - medians[wild]).clip(-reach, reach) / reach

    @cached_property
    def _sample(self) -> np.ndarray:
        """Evenly spaced rows of every column, dense; or of none, if there are too many."""
        count, step = self.n * (self.n <= _MOST_SAMPLED), -(-self.rows // _SAMPLED_ROWS)
        sample = self._columns[:count, ::step]
        return (
            sample
            if isinstance(sample, np.ndarray)
            else sample.toarray() - self._offsets[:count, None]
        )

    @cached_property
    def _partners(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's closest other, and the size of their correlation."""
        if len(self._sample) < 2:
            return np.zeros(0, int), np.zeros(0)
        units = self._sample / _or_one(np.linalg.norm(self._sample, axis=1))[:, None]
        sizes = np.abs(units @ units.T)
        np.fill_diagonal(sizes, 0)
        return sizes.argmax(axis=1), sizes.max(axis=1)

    def in_user_units(self, values: np.ndarray) -> np.ndarray:
        """Coefficients, with the intercept last along the last axis, for the table as given."""
        slopes = values[..., :-1] * (self.y_scale / self.scales)
        intercepts = self.y_centre + self.y_scale * values[..., -1] - slopes @ self.centres
        return np.concatenate([slopes, intercepts[..., None]], axis=-1)


def _or_one(sizes: np.ndarray) -> np.ndarray:
    return np.where(sizes > 0, sizes, 1.0)


def _units_of(y: np.ndarray, intercept: bool) -> tuple[float, float]:
    """The mean and the standard deviation, unless a few wild values make up most of them."""
    size = float(np.abs(y).max()) or 1.0
    y = y / size
    mean, median = (y.mean(), np.median(y)) if intercept else (0.0, 0.0)
    spread, typical = np.sqrt(np.mean((y - mean) ** 2)), np.median(np.abs(y - median))
    if spread > _WILD * typical > _CONSTANT:
        return float(median) * size, 2 * float(typical) * size
    return float(mean) * size, (float(spread) if spread > _CONSTANT else 1.0) * size
