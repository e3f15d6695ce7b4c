"""Jennrich's algorithm: the factors of a symmetric tensor of order 3."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Struct
from scipy import sparse

from recover.models import BrokenAssumption, real_number
from verifiers.errors import InputError, whole_number

MAX_SIDE = 600
"""The most coordinates with non-zero entries. A sparse tensor may have any number of others."""

_ROUNDING = 1e-13  # singular values this far below the largest are lost in rounding
_EXACT = 1e-9  # the relative residual of an exact decomposition
_SMALL_NOISE = 1e-3  # allowed where no spare dimension shows how large the noise is
_LARGE_NOISE = 0.2
_GAP = 2.5  # noise has no such step between neighbouring singular values
_SLICES = 4
_SMALL_SIDE = 20
_PENCILS = 4
_POLISHING_STEPS = 30


class Decomposition(Struct, frozen=True, kw_only=True, eq=False):
    """The tensor is the sum of ``weights[r]`` times the cube of ``factors[:, r]``.

    Each factor's largest entry is +1, so indicators come back as zeros and ones, weighted by their
    multiplicities. The largest terms come first. ``residual`` is the relative error left over.
    """

    factors: np.ndarray
    weights: np.ndarray
    residual: float


def jennrich(
    tensor: Any, seed: int = 0, *, rank: int | None = None, tolerance: float | None = None
) -> Decomposition:
    """Decompose a symmetric n x n x n NumPy or SciPy COO array whose factors are independent.

    Without ``rank``, it is read from the singular values. ``tolerance`` is the relative residual to
    accept; by default, what the noise in the tensor explains. Raises ``BrokenAssumption`` if no
    independent factors come that close.
    """
    used, cube, n = _used_part(tensor)
    random = np.random.default_rng(whole_number("seed", seed, minimum=0))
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
    for size, exact in _ranks_to_try(spectrum) if rank is None else [(rank, False)]:
        factors, weights, residual, explained = _fit(cube, basis[:, :size], exact, random)
        if residual <= (_EXACT if exact else explained if tolerance is None else tolerance):
            return _normalised(factors, weights, residual, used, n)
    asymmetry = max(np.linalg.norm(cube - cube.swapaxes(axis, 2)) for axis in (0, 1))
    if asymmetry > _LARGE_NOISE * np.linalg.norm(cube):
        raise InputError("the tensor is not symmetric")
    raise BrokenAssumption(
        "the tensor has no linearly independent factors: they are dependent, or it is too noisy"
    )


def _used_part(tensor: Any) -> tuple[np.ndarray, np.ndarray, int]:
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
        cube = np.ascontiguousarray(part, float)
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


def _ranks_to_try(spectrum: np.ndarray) -> Iterator[tuple[int, bool]]:
    """Ranks, each with whether only an exact fit would show it to be right."""
    floor = _ROUNDING * spectrum[0]
    clipped = np.maximum(spectrum, floor)
    gaps = np.flatnonzero(clipped[:-1] > _GAP * clipped[1:]) + 1
    full = spectrum[-1] > 100 * floor
    if full and len(gaps):
        yield len(spectrum), True
    if len(gaps):
        yield int(gaps[-1]), False
    if full:
        yield len(spectrum), False


def _fit(
    cube: np.ndarray, basis: np.ndarray, exact: bool, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Unit factors near the span of ``basis``, weights, the residual, and what noise explains."""
    side, rank = basis.shape
    norm = np.linalg.norm(cube)
    # One step of orthogonal iteration lets all of the tensor correct the sketch's span.
    narrow = _contract(cube, basis)
    basis = np.linalg.svd(narrow.reshape(side, -1), full_matrices=False)[0]
    core = np.tensordot(basis, _contract(cube, basis), (0, 0))
    inner = _pencil_factors(core, random)
    inner, weights, misfit = _polished(core, inner, 0 if exact else _POLISHING_STEPS)
    factors = basis @ inner
    residual = _distance(cube, factors, weights) / norm
    if rank == side:
        return factors, weights, residual, _SMALL_NOISE
    # Noise falls evenly on the core and outside it. A core far worse than that has more factors.
    outside = np.sqrt(max(0.0, residual**2 - (misfit / norm) ** 2))
    inside = 5 * outside * np.sqrt(rank**3 / (side**3 - rank**3))
    return factors, weights, residual, min(_LARGE_NOISE, _EXACT + np.hypot(outside, inside))


def _contract(cube: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Project the last two axes."""
    side = len(cube)
    return basis.T @ (cube.reshape(-1, side) @ basis).reshape(side, side, -1)


def _pencil_factors(core: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Of a few random pairs of slices, use the one whose eigenvalues lie furthest apart."""
    best, widest = np.eye(len(core)), -1.0
    for _ in range(_PENCILS):
        first, second = np.tensordot(random.standard_normal((2, len(core))), core, 1)
        # The eigenvectors of first @ inv(second) are the factors; those of the pencil, their duals.
        values, vectors = np.linalg.eig(first @ np.linalg.pinv(second))
        angles = np.sort(np.arctan(values.real))
        gap = np.diff(angles, append=angles[0] + np.pi).min()
        if gap > widest:
            best, widest = vectors.real + vectors.imag, gap
    return best / np.linalg.norm(best, axis=0)


def _polished(
    core: np.ndarray, factors: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Alternating least squares while it helps. Returns factors, weights and the misfit."""
    unfolded = core.reshape(len(core), -1)

    def weighed(factors: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        products = ((unfolded @ _squares(factors)) * factors).sum(axis=0)
        weights = np.linalg.lstsq((factors.T @ factors) ** 3, products)[0]
        return factors, weights, _distance(core, factors, weights)

    best = weighed(factors)
    for _ in range(steps):
        factors, weights, misfit = best
        target = np.linalg.lstsq((factors.T @ factors) ** 2, (unfolded @ _squares(factors)).T)[0].T
        # All three axes move at once, so each goes half way.
        moved = factors * np.abs(weights) + target * np.sign(weights)
        trial = weighed(moved / np.maximum(np.linalg.norm(moved, axis=0), 1e-300))
        best = min(best, trial, key=lambda fit: fit[2])
        if not trial[2] < 0.99 * misfit:
            break
    return best


def _squares(factors: np.ndarray) -> np.ndarray:
    return (factors[:, None] * factors).reshape(-1, factors.shape[1])


def _distance(cube: np.ndarray, factors: np.ndarray, weights: np.ndarray) -> float:
    difference = (factors * weights) @ _squares(factors).T
    difference -= cube.reshape(len(cube), -1)
    return float(np.linalg.norm(difference))


def _normalised(
    factors: np.ndarray, weights: np.ndarray, residual: float, used: np.ndarray, n: int
) -> Decomposition:
    order = np.argsort(-np.abs(weights))
    factors, weights = factors[:, order], weights[order]
    # The first of equally large entries, so that rounding errors do not choose the sign.
    sizes = np.abs(factors)
    peaks = factors[(sizes >= (1 - _EXACT) * sizes.max(axis=0)).argmax(axis=0), range(len(order))]
    full = np.zeros((n, len(order)))
    full[used] = factors / peaks
    return Decomposition(factors=full, weights=weights * peaks**3, residual=float(residual))
