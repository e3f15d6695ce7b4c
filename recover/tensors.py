"""Jennrich's algorithm: the factors of a symmetric tensor of order 3.

Any two contractions of the sum of w a (x) a (x) a with random vectors are diagonalised by the same
factors a. So, if those are linearly independent, the eigenvectors of that pencil on the tensor's
range give them. This is Algorithm 8 of Gandikota, Mazumdar and Pal (2021); see docs/papers.md.
"""

import math
from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy import sparse

from designkit.seeds import Seed, as_generator
from recover.models import BrokenAssumption, real_number
from verifiers.errors import InputError, whole_number

MAX_SIDE = 600
"""The most coordinates with non-zero entries. A sparse tensor may have any number of others."""

_ROUNDING = 1e-13  # singular values this far below the largest are lost in rounding
_EXACT = 1e-10  # the relative residual of an exact decomposition
_UNSEEN_NOISE = 5e-3  # allowed where nothing shows how large the noise is
_LARGE_NOISE = 0.2  # a larger relative residual or asymmetry is never put down to noise
_GAP = 2.0  # noise has no such step between neighbouring singular values
_SLICES = 6  # random slices show a large tensor's range at far less cost than all of them
_SMALL_SIDE = 30  # up to this, all slices are used
_PENCILS = 4  # one with close eigenvalues is ill-conditioned, so several are tried
_POLISHING_STEPS = 50  # at most; they stop once nothing changes


class Decomposition(Struct, frozen=True, kw_only=True, eq=False):
    """The tensor is the sum of ``weights[r]`` times the cube of ``factors[:, r]``.

    Each factor's largest entry is +1, so indicators come back as zeros and ones, weighted by their
    multiplicities. The largest terms come first. ``residual`` is the relative error left over.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> cube = 3 * np.einsum("i,j,k->ijk", *[[1, 1, 0]] * 3)
    >>> recover.jennrich(cube).weights.round(6).tolist()
    [3.0]
    """

    factors: np.ndarray
    weights: np.ndarray
    residual: float


class _Fit(NamedTuple):
    """Unit factors and their weights. The other sizes are relative to the tensor's."""

    factors: np.ndarray
    weights: np.ndarray
    residual: float
    misfit: float
    """The part of the residual that lies within the factors' span."""
    weakest: float
    """The tensor's least singular value on that span."""
    largest: float
    """The largest weight."""


def jennrich(
    tensor: np.ndarray | sparse.coo_array,
    seed: Seed = 0,
    *,
    rank: int | None = None,
    tolerance: float | None = None,
) -> Decomposition:
    """Decompose a symmetric n x n x n array whose factors are linearly independent.

    Parameters
    ----------
    tensor : numpy.ndarray or scipy.sparse.coo_array
    seed : int or numpy.random.Generator
    rank : int, optional
        By default it is read from the singular values.
    tolerance : float, optional
        The relative residual to accept; by default, what the noise in the tensor explains.

    Returns
    -------
    Decomposition

    Raises
    ------
    BrokenAssumption
        If no independent factors come that close.
    InputError
        If the tensor is not a symmetric cube of finite numbers.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> cube = 3 * np.einsum("i,j,k->ijk", *[[1, 1, 0]] * 3)
    >>> abs(recover.jennrich(cube).factors[:, 0]).round(6).tolist()
    [1.0, 1.0, 0.0]
    """
    used, cube, n = _used_part(tensor)
    random = as_generator(seed)
    if rank is not None:
        rank = whole_number("rank", rank, maximum=len(used))
    if tolerance is not None:
        tolerance = real_number("tolerance", tolerance)
    if not len(used):
        return Decomposition(factors=np.zeros((n, 0)), weights=np.zeros(0), residual=0.0)
    scale = max(cube.max(), -cube.min())
    if not 1e-50 < scale < 1e50:  # squares would overflow
        found = jennrich(tensor / scale, seed, rank=rank, tolerance=tolerance)
        return Decomposition(
            factors=found.factors, weights=found.weights * scale, residual=found.residual
        )
    basis, spectrum = _sketch(cube, random)
    for size in _ranks_to_try(spectrum) if rank is None else [rank]:
        exact = spectrum[size:].max(initial=0) <= _ROUNDING * spectrum[0]
        fit = _fit(cube, basis[:, :size] if exact else _refined(cube, basis[:, :size]), random)
        if _believable(cube, fit, _is_flat(spectrum[size:]), tolerance):
            return _normalised(fit, used, n)
    if _asymmetry(cube) > _LARGE_NOISE:
        raise InputError("the tensor is not symmetric")
    raise BrokenAssumption(
        "the tensor has no linearly independent factors: they are dependent, or the noise hides "
        "them (a tolerance accepts a looser fit)"
    )


def _used_part(tensor: sparse.coo_array) -> tuple[np.ndarray, np.ndarray, int]:
    """The coordinates with a non-zero entry, the dense tensor on them, and n."""
    try:
        tensor = sparse.coo_array(tensor) if sparse.issparse(tensor) else np.asarray(tensor)
    except ValueError:
        raise InputError("the tensor must be an n x n x n array of real numbers") from None
    if tensor.ndim != 3 or len(set(tensor.shape)) > 1 or tensor.dtype.kind not in "biuf":
        raise InputError(
            f"the tensor must be n x n x n and real, not {tensor.shape} {tensor.dtype}"
        )
    if sparse.issparse(tensor):
        used = np.unique(np.concatenate(tensor.coords))
    else:
        nonzero = tensor != 0
        faces = nonzero.any(axis=0)
        used = np.flatnonzero(nonzero.any(axis=(1, 2)) | faces.any(axis=0) | faces.any(axis=1))
    if len(used) > MAX_SIDE:
        raise InputError(f"the tensor uses {len(used):,} coordinates; the limit is {MAX_SIDE}")
    if sparse.issparse(tensor):
        cube = np.zeros((len(used),) * 3)
        np.add.at(cube, tuple(np.searchsorted(used, tensor.coords)), tensor.data)
    else:
        part = tensor if len(used) == len(tensor) else tensor[np.ix_(used, used, used)]
        # The order of the axes means nothing, so take the one that needs no copy.
        cube = np.ascontiguousarray(part.transpose(np.argsort(part.strides)[::-1]), float)
    if not np.isfinite(cube).all():
        raise InputError("the tensor must be finite")
    return used, cube, tensor.shape[0]


def _sketch(cube: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Singular vectors and values of a few random slices, whose span is that of the factors."""
    side = len(cube)
    slices = cube.reshape(side, -1)
    if side > _SMALL_SIDE:
        slices = random.standard_normal((_SLICES, side)) @ slices
    _, spectrum, basis = np.linalg.svd(np.linalg.qr(slices.reshape(-1, side), mode="r"))
    return basis.T, spectrum


def _ranks_to_try(spectrum: np.ndarray) -> list[int]:
    """The highest first, so that a small factor is not mistaken for noise."""
    floor = _ROUNDING * spectrum[0]
    clipped = np.maximum(spectrum, floor)
    gaps = (np.flatnonzero(clipped[:-1] > _GAP * clipped[1:]) + 1).tolist()[:-4:-1]
    tail = spectrum[gaps[0] :] if gaps else spectrum[:0]
    if gaps and (spectrum[-1] <= floor or (len(tail) > _SMALL_SIDE and _is_flat(tail))):
        return gaps[:1]
    return [len(spectrum), *gaps]


def _is_flat(tail: np.ndarray) -> bool:
    """Whether these singular values look like those of noise."""
    return len(tail) >= 3 and tail[0] <= 3 * tail[-1]


def _refined(cube: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """One step of orthogonal iteration lets all of the tensor correct the sketch's span."""
    narrow = _contract(cube, basis).reshape(len(cube), -1)
    return np.linalg.svd(narrow, full_matrices=False)[0][:, : basis.shape[1]]


def _fit(cube: np.ndarray, basis: np.ndarray, random: np.random.Generator) -> _Fit:
    """Factors in the span of ``basis``."""
    core = np.tensordot(basis, _contract(cube, basis), (0, 0))
    symmetric = _symmetric_part(core)
    inner, weights = _polished(symmetric, _pencil_factors(symmetric, random))
    factors, norm = basis @ inner, float(np.linalg.norm(cube))
    return _Fit(
        factors,
        weights,
        residual=_distance(cube, factors, weights) / norm,
        misfit=_distance(core, inner, weights) / norm,
        weakest=np.linalg.svd(core.reshape(len(core), -1), compute_uv=False)[-1] / norm,
        largest=weights.max() / norm,
    )


def _believable(cube: np.ndarray, fit: _Fit, flat_tail: bool, tolerance: float | None) -> bool:
    """Whether the factors stand clear of the residual, and noise explains that."""
    side, rank = fit.factors.shape
    # A tensor on the edge of a higher rank is fitted ever better by huge terms that cancel.
    if fit.largest * max(fit.residual, 1e-15) ** (1 / 3) > 1:
        return False
    asymmetry = _asymmetry(cube) if fit.residual > _EXACT else 0.0
    entries = side**3 if asymmetry > fit.residual / 2 else math.comb(side + 2, 3)
    spare = max(1, entries - side * rank)
    # With few equations to spare, the residual may by luck be far smaller than the noise.
    luck = 100 ** (1 / spare)
    if fit.weakest < 1.5 * luck * fit.residual * math.sqrt(entries / spare / side):
        return False
    if tolerance is not None or fit.residual <= _EXACT:
        return fit.residual <= max(tolerance or 0, _EXACT)
    if rank < side:
        # Noise falls evenly inside the span and outside. Far more inside means more factors.
        outside = math.sqrt(max(0.0, fit.residual**2 - fit.misfit**2))
        if fit.misfit > 2 * luck * outside * math.sqrt(rank**3 / (side**3 - rank**3)):
            return False
    if flat_tail:
        return fit.residual <= _LARGE_NOISE
    unseen = 0 if (cube == np.rint(cube)).all() else _UNSEEN_NOISE / luck**3
    return fit.residual <= min(_LARGE_NOISE, max(unseen, 1.3 * luck * asymmetry))


def _symmetric_part(cube: np.ndarray) -> np.ndarray:
    return sum(map(cube.transpose, permutations(range(3))), np.zeros(())) / 6


def _asymmetry(cube: np.ndarray) -> float:
    return float(np.linalg.norm(cube - _symmetric_part(cube)) / np.linalg.norm(cube))


def _contract(cube: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Project the last two axes."""
    side = len(cube)
    return basis.T @ (cube.reshape(-1, side) @ basis).reshape(side, side, -1)


def _pencil_factors(core: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The best that a few random pairs of slices give, each factor scaled to carry its weight."""
    candidates = []
    for _ in range(_PENCILS):
        first, second = np.tensordot(random.standard_normal((2, len(core))), core, 1)
        # The eigenvectors of first @ inv(second) are the factors; those of the pencil, their duals.
        vectors = np.linalg.eig(first @ np.linalg.pinv(second))[1]
        factors = vectors.real + vectors.imag
        products = ((core.reshape(len(core), -1) @ _squares(factors)) * factors).sum(axis=0)
        weights = np.linalg.lstsq((factors.T @ factors) ** 3, products)[0]
        candidates.append(factors * np.cbrt(weights))
    return min(candidates, key=lambda factors: _distance(core, factors, 1.0))


def _polished(core: np.ndarray, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Levenberg-Marquardt steps on the squared misfit. Returns unit factors and their weights."""
    misfit, damping = _distance(core, factors, 1.0), 1e-9
    settled = _ROUNDING / 10 * np.linalg.norm(core)
    for _ in range(_POLISHING_STEPS):
        if misfit <= settled or damping > 1e3:
            break
        moved = factors + _step(core, factors, damping)
        trial = _distance(core, moved, 1.0)
        if not trial < misfit:
            damping = max(1e-6, 30 * damping)
            continue
        factors, misfit, gain, damping = moved, trial, 1 - trial / misfit, damping / 10
        if gain < 1e-3:
            break
    lengths = np.maximum(np.linalg.norm(factors, axis=0), 1e-100)
    return factors / lengths, lengths**3


def _step(core: np.ndarray, factors: np.ndarray, damping: float) -> np.ndarray:
    """Solve the damped normal equations by conjugate gradients, without forming their matrix."""
    from scipy.sparse.linalg import LinearOperator, cg

    gram, squares = factors.T @ factors, _squares(factors)
    main = gram**2 + damping * np.diag(np.diag(gram) ** 2)
    inverse = np.linalg.pinv(main, hermitian=True)

    def operator(apply: Callable[[np.ndarray], np.ndarray]) -> LinearOperator:
        shape = (factors.size, factors.size)
        return LinearOperator(shape, lambda x: apply(x.reshape(factors.shape)).ravel(), dtype=float)

    normal = operator(lambda x: x @ main + 2 * factors @ (gram * (x.T @ factors)))
    slope = (core.reshape(len(core), -1) - factors @ squares.T) @ squares
    step = cg(normal, slope.ravel(), rtol=1e-6, maxiter=100, M=operator(lambda x: x @ inverse))[0]
    return step.reshape(factors.shape)


def _squares(factors: np.ndarray) -> np.ndarray:
    return (factors[:, None] * factors).reshape(-1, factors.shape[1])


def _distance(cube: np.ndarray, factors: np.ndarray, weights: np.ndarray | float) -> float:
    difference = (factors * weights) @ _squares(factors).T
    difference -= cube.reshape(len(cube), -1)
    return float(np.linalg.norm(difference))


def _normalised(fit: _Fit, used: np.ndarray, n: int) -> Decomposition:
    order = np.argsort(-fit.weights)
    factors, weights = fit.factors[:, order], fit.weights[order]
    # The first of equally large entries, so that rounding errors do not choose the sign.
    sizes = np.abs(factors)
    peaks = factors[(sizes >= (1 - 1e-9) * sizes.max(axis=0)).argmax(axis=0), range(len(order))]
    full = np.zeros((n, len(order)))
    full[used] = factors / peaks
    return Decomposition(factors=full, weights=weights * peaks**3, residual=fit.residual)
