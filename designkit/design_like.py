"""What serves in place of a design."""

from typing import TYPE_CHECKING, TypeAlias, Union

from designkit.design import Design
from verifiers.matrix import MatrixLike

if TYPE_CHECKING:
    import networkx
    import pandas

DesignLike: TypeAlias = Union[  # noqa: UP007 (quoted names cannot be joined with |)
    Design, str, MatrixLike, "pandas.DataFrame", "networkx.Graph"
]
"""A design, the name of a catalog entry, a 0/1 matrix, a DataFrame or an incidence graph."""


def as_design(source: DesignLike) -> Design:
    if isinstance(source, str):
        from designkit.store.listing import get

        return get(source)
    return source if isinstance(source, Design) else Design(source)
