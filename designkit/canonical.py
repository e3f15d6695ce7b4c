"""Canonical forms, isomorphisms and automorphism groups, by BLISS on the incidence graph.

Two designs are isomorphic if permuting the rows and the columns of one gives the other. Labels play
no part. BLISS (Junttila and Kaski, 2007) comes with igraph.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from designkit.design import Design
from designkit.design_like import DesignLike, as_design
from verifiers.matrix import Matrix, as_binary, column_weights

if TYPE_CHECKING:
    import igraph

# Split the first largest cell that is joined to most others: the quickest on regular designs.
_HEURISTIC = "flm"


class Isomorphism(Struct, frozen=True):
    """Row i of one matrix is row ``rows[i]`` of the other, and column j is column ``columns[j]``.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.isomorphism([[1, 1], [0, 1]], [[1, 0], [1, 1]])
    Isomorphism(rows=(1, 0), columns=(1, 0))
    """

    rows: tuple[int, ...]
    columns: tuple[int, ...]


class Automorphisms(Struct, frozen=True):
    """The group of a design's isomorphisms with itself.

    Attributes
    ----------
    order : int
        The number of its elements. Swapping two equal rows, or two equal columns, is one.
    generators : tuple of Isomorphism
        Elements that generate it.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.automorphisms([[1, 0], [0, 1]])
    Automorphisms(order=2, generators=(Isomorphism(rows=(1, 0), columns=(1, 0)),))
    """

    order: int
    generators: tuple[Isomorphism, ...]


def canonical_form(design: DesignLike) -> Design:
    """The design with its rows and columns in an order that isomorphic designs share.

    The order may change with the release of igraph, so compare forms, but do not store them as
    keys.

    Parameters
    ----------
    design : DesignLike
        A design, a matrix or a catalog name.

    Returns
    -------
    Design
        Each row and column keeps its label.

    Raises
    ------
    InputError
        If ``design`` is not a design.

    Examples
    --------
    >>> import designkit as dk
    >>> one, other = dk.canonical_form([[1, 1], [0, 1]]), dk.canonical_form([[1, 0], [1, 1]])
    >>> one.digest == other.digest
    True
    """
    design = as_design(design)
    rows, columns = _canonical_orders(design.matrix)
    return Design(
        design.matrix[rows][:, columns],
        row_labels=[design.row_labels[row] for row in rows],
        column_labels=[design.column_labels[column] for column in columns],
    )


def isomorphism(first: DesignLike, second: DesignLike) -> Isomorphism | None:
    """Permutations that turn one design into the other.

    Parameters
    ----------
    first, second : DesignLike
        Designs, matrices or catalog names.

    Returns
    -------
    Isomorphism or None
        It has been checked on the matrices. None, if there is none, rests on BLISS.

    Raises
    ------
    InputError
        If either is not a design.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.isomorphism([[1, 1], [0, 0]], [[0, 0], [1, 1]]).rows
    (1, 0)
    """
    one, other = as_design(first).matrix, as_design(second).matrix
    if one.shape != other.shape or one.nnz != other.nnz:
        return None
    orders = zip(_canonical_orders(one), _canonical_orders(other), strict=True)
    found = Isomorphism(*(tuple(theirs[np.argsort(ours)].tolist()) for ours, theirs in orders))
    return found if _maps(found, one, other) else None


def isomorphic(first: DesignLike, second: DesignLike) -> bool:
    """Whether two designs differ only in the order of their rows and columns.

    Parameters
    ----------
    first, second : DesignLike
        Designs, matrices or catalog names.

    Returns
    -------
    bool
        ``isomorphism`` gives the permutations.

    Raises
    ------
    InputError
        If either is not a design.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.isomorphic([[1, 1], [0, 0]], [[1, 0], [1, 0]])
    False
    """
    return isomorphism(first, second) is not None


def automorphisms(design: DesignLike) -> Automorphisms:
    """The permutations of rows and columns that leave a design as it is.

    Parameters
    ----------
    design : DesignLike
        A design, a matrix or a catalog name.

    Returns
    -------
    Automorphisms
        Its generators have been checked on the matrix.

    Raises
    ------
    InputError
        If ``design`` is not a design.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.automorphisms("cff-t2-9x12").order  # the affine plane of order 3
    432
    """
    matrix = as_design(design).matrix
    height, (graph, colours) = matrix.shape[0], _incidence_graph(matrix)
    generators = tuple(
        Isomorphism(tuple(moves[:height]), tuple(vertex - height for vertex in moves[height:]))
        for moves in graph.automorphism_group(_HEURISTIC, colours)
    )
    if not all(_maps(generator, matrix, matrix) for generator in generators):
        raise RuntimeError("BLISS gave a permutation that is no automorphism")
    return Automorphisms(graph.count_automorphisms(_HEURISTIC, colours), generators)


def canonical_ones(ones: np.ndarray, complements: bool) -> np.ndarray:
    """The canonical form of a dense matrix, whose rows may also be complemented if so asked."""
    height = len(ones)
    sides = np.vstack([ones, ~ones]) if complements else ones
    rows, columns = _canonical_orders(as_binary(sides), height * complements)
    first_sides = np.sort(np.unique(rows % height, return_index=True)[1])
    return sides[rows[first_sides]][:, columns]


def _incidence_graph(matrix: Matrix, pairs: int = 0) -> tuple[igraph.Graph, list[int]]:
    """Rows come before columns. Each of the first ``pairs`` rows is joined to its complement."""
    import igraph

    height, width = matrix.shape
    columns = np.repeat(np.arange(height, height + width), column_weights(matrix))
    edges = list(zip(matrix.indices.tolist(), columns.tolist(), strict=True))
    edges += ((row, row + pairs) for row in range(pairs))
    return igraph.Graph(height + width, edges), [0] * height + [1] * width


def _canonical_orders(matrix: Matrix, pairs: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The rows, and the columns, in canonical order."""
    height, (graph, colours) = matrix.shape[0], _incidence_graph(matrix, pairs)
    labelling = graph.canonical_permutation(_HEURISTIC, colours)
    # Releases of igraph differ on which way a labelling points, but always apply their own rightly.
    graph.delete_edges()
    graph.vs["vertex"] = range(len(colours))
    order = np.array(graph.permute_vertices(labelling).vs["vertex"])
    return order[order < height], order[order >= height] - height


def _maps(moves: Isomorphism, one: Matrix, other: Matrix) -> bool:
    return (other[list(moves.rows)][:, list(moves.columns)] != one).nnz == 0
