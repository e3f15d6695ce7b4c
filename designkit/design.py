"""The design: an immutable, labelled binary matrix that knows where it came from."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy as shallow_copy
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from designkit import display, interchange
from verifiers.claims import Claim
from verifiers.errors import InputError
from verifiers.matrix import Matrix, as_binary, digest

display.register()


class Basis(StrEnum):
    """What a design's claim rests on: ``theorem``, ``computation`` or ``probable``."""

    THEOREM = "theorem"
    COMPUTATION = "computation"
    PROBABLE = "probable"


class Provenance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a design was made or read, and what was claimed of it.

    A file can say anything here, so no proof rests on it. ``symmetries`` are row permutations that
    are said to permute the columns; the verifier checks them before it uses them.

    Attributes
    ----------
    recipe, source : str
        How it was made, and whom that credits.
    claim, basis : optional
        Its property, and what that rests on.
    failure_probability : float, optional
        For a random design that was not verified, at least the chance that the claim fails.
    seed : int, optional
        Of a random construction.

    Examples
    --------
    >>> import designkit as dk
    >>> print(dk.generate(dk.CoverFree(t=1), n=6).provenance.basis)
    theorem
    """

    recipe: str = ""
    source: str = ""
    claim: Claim | None = None
    basis: Basis | None = None
    failure_probability: float | None = None
    seed: int | None = None
    symmetries: tuple[tuple[int, ...], ...] = ()


class Reading(Struct, frozen=True, kw_only=True):
    """How a file was read. ``shape`` is that of the design, after any transposing.

    Attributes
    ----------
    source, layout : str
        The file, and the layout that it was found to have.
    transposed : bool
        Whether its pools were columns.
    row_labels, column_labels : bool
        Whether it labelled the pools, and the samples.
    notes : tuple of str
        What else was noticed or passed over.
    wells : tuple of str
        Each pool's well, if the file gave them.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.load("cff-t2-9x12").reading.layout
    'catalog entry'
    """

    source: str
    layout: str
    shape: tuple[int, int]
    transposed: bool = False
    row_labels: bool = False
    column_labels: bool = False
    notes: tuple[str, ...] = ()
    wells: tuple[str, ...] = ()

    def __str__(self) -> str:
        labelled = {"pools": self.row_labels, "samples": self.column_labels}
        names = " and ".join(axis for axis, has_labels in labelled.items() if has_labels)
        facts = [
            "{} pools x {} samples".format(*self.shape),
            f"{self.layout} with {'samples' if self.transposed else 'pools'} as rows",
            f"{names} labelled" if names else "numbered from 1",
        ]
        return f"Read {self.source}: {'; '.join([*facts, *self.notes])}."


class Design:
    """A binary matrix whose rows are queries (pools) and whose columns are items (samples).

    Parameters
    ----------
    matrix
        Anything like a NumPy or SciPy matrix, a pandas DataFrame, or a networkx graph whose nodes
        have ``bipartite`` 0 (rows) or 1 (columns).
    row_labels, column_labels
        Distinct names. Without them, rows and columns are labelled "1", "2" and so on.
    provenance
        How the design was made. A loaded design also has a ``reading``: how its file was read.
    canonical
        Adopt, unchecked and uncopied, the ``matrix`` of another design.

    Raises
    ------
    InputError
        If an entry is not 0 or 1, or the labels are repeated or too few.

    Examples
    --------
    >>> import designkit as dk
    >>> design = dk.Design([[1, 1, 0], [0, 1, 1]], column_labels=["Ann", "Bo", "Cy"])
    >>> design.shape, design.row_labels
    ((2, 3), ('1', '2'))
    """

    matrix: Matrix
    provenance: Provenance
    reading: Reading | None = None
    _labels: tuple[tuple[str, ...] | None, tuple[str, ...] | None]

    def __init__(
        self,
        matrix: Any,
        row_labels: Iterable[object] | None = None,
        column_labels: Iterable[object] | None = None,
        provenance: Provenance | None = None,
        *,
        canonical: bool = False,
    ) -> None:
        if not canonical:
            entries, own_rows, own_columns = _take_apart(matrix)
            matrix = as_binary(entries)
            row_labels = own_rows if row_labels is None else row_labels
            column_labels = own_columns if column_labels is None else column_labels
        for array in (matrix.data, matrix.indices, matrix.indptr):
            array.flags.writeable = False
        labels = (
            _checked_labels(row_labels, matrix.shape[0], "row"),
            _checked_labels(column_labels, matrix.shape[1], "column"),
        )
        vars(self).update(matrix=matrix, provenance=provenance or Provenance(), _labels=labels)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Design is immutable")

    @property
    def shape(self) -> tuple[int, int]:
        """The rows (pools) and the columns (samples)."""
        return self.matrix.shape

    @property
    def has_row_labels(self) -> bool:
        """False if the rows are only numbered."""
        return self._labels[0] is not None

    @property
    def has_column_labels(self) -> bool:
        """False if the columns are only numbered."""
        return self._labels[1] is not None

    @cached_property
    def row_labels(self) -> Sequence[str]:
        return self._labels[0] or _numbers(self.shape[0])

    @cached_property
    def column_labels(self) -> Sequence[str]:
        return self._labels[1] or _numbers(self.shape[1])

    @cached_property
    def digest(self) -> str:
        """The hash that certificates are bound to. Labels do not enter it."""
        return digest(self.matrix)

    def with_provenance(self, provenance: Provenance) -> "Design":
        """The same matrix and labels, with another account of their origin."""
        return Design(self.matrix, *self._labels, provenance, canonical=True)

    def with_reading(self, reading: Reading) -> "Design":
        """The same design, with an account of how its file was read."""
        design = shallow_copy(self)
        vars(design).update(reading=reading)
        return design

    def transpose(self) -> "Design":
        """Swap rows and columns. Claims do not survive this, so the provenance is dropped."""
        rows, columns = self._labels
        return Design(self.matrix.T, columns, rows)

    def to_numpy(self) -> np.ndarray:
        """A dense int64 copy, so that products of it do not overflow."""
        return self.to_scipy().toarray()

    def to_scipy(self) -> Matrix:
        """A sparse int64 copy."""
        return self.matrix.astype(np.int64)

    def to_pandas(self) -> Any:
        """A dense DataFrame, indexed by the labels."""
        return interchange.to_frame(self.to_numpy(), self.row_labels, self.column_labels)

    def to_networkx(self) -> Any:
        """The incidence graph, on the nodes ``("pool", label)`` and ``("sample", label)``."""
        return interchange.to_graph(self.matrix, self.row_labels, self.column_labels)

    def _repr_html_(self) -> str:
        made = self.provenance
        origin = {
            "stated claim": made.claim
            and f"{made.claim}{f' ({made.basis})' if made.basis else ''}",
            "recipe": made.recipe,
            "source": made.source,
            "reading": self.reading,
        }
        return display.design_html(self.matrix, self.row_labels, self.column_labels, origin)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.to_numpy(), dtype)

    def __eq__(self, other: object) -> bool:
        """Designs are equal if their entries and labels are."""
        return isinstance(other, Design) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self.digest)

    def _key(self) -> tuple[object, ...]:
        return self.digest, self.row_labels, self.column_labels

    def __repr__(self) -> str:
        facts = ["{}x{}".format(*self.shape), self.provenance.claim, self.provenance.recipe]
        return f"<Design {', '.join(str(fact) for fact in facts if fact)}>"


def _take_apart(source: Any) -> tuple[Any, Any, Any]:
    """The entries of ``source``, and the row and column labels that it brings, if any."""
    if isinstance(source, Design):
        return source.matrix, *source._labels
    # Whoever holds a DataFrame or a graph has imported its library, so we never have to.
    if isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        return interchange.from_frame(source)
    if isinstance(source, getattr(sys.modules.get("networkx"), "Graph", ())):
        return interchange.from_graph(source)
    return source, None, None


def _numbers(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def _checked_labels(
    given: Iterable[object] | None, count: int, axis: str
) -> tuple[str, ...] | None:
    if given is None:
        return None
    labels = tuple(map(str, given))
    if len(labels) != count:
        raise InputError(f"{len(labels)} {axis} labels were given for {count} {axis}s")
    if len(set(labels)) < count:
        raise InputError(f"the {axis} label {Counter(labels).most_common(1)[0][0]!r} is repeated")
    return labels
