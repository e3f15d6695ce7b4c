"""The two integer conditions that every claim reduces to. Engines know only these."""

from msgspec import Struct


class Cover(Struct, frozen=True):
    """Any ``r`` columns share at least ``margin`` rows that any ``t`` other columns miss."""

    r: int
    t: int
    margin: int

    def capped(self, columns: int) -> "Cover":
        """Lower ``t`` to the columns there are, so that a narrow matrix is not passed vacuously."""
        return Cover(self.r, min(self.t, columns - self.r), self.margin)


class Distance(Struct, frozen=True):
    """Distinct families give counts that differ in at least ``distance`` rows.

    A family is a multiset of ``components`` sets of at most ``sparsity`` columns. A row's count
    is the number of those sets that it meets. Sets are non-empty unless ``allow_empty``.
    """

    components: int
    sparsity: int
    distance: int
    allow_empty: bool = False


Condition = Cover | Distance
