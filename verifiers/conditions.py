"""The two integer conditions that every claim reduces to. Engines know only these."""

from msgspec import Struct


class Cover(Struct, frozen=True):
    """Any ``r`` columns share at least ``margin`` rows that any ``t`` other columns miss."""

    r: int
    t: int
    margin: int

    @property
    def rows_needed(self) -> int:
        return self.margin

    def capped(self, columns: int) -> "Cover":
        """Lower ``t`` to the columns there are, so that a narrow matrix is not passed vacuously."""
        return Cover(self.r, min(self.t, columns - self.r), self.margin)


class Distance(Struct, frozen=True):
    """Distinct families give counts that differ in at least ``distance`` rows.

    A family is a multiset of ``components`` sets of at most ``sparsity`` columns. A row's count
    is the number of those sets that it meets. Sets are non-empty unless ``allow_empty``. With
    ``exactly``, which goes with one component, they have exactly ``sparsity`` columns.
    """

    components: int
    sparsity: int
    distance: int
    allow_empty: bool = False
    exactly: bool = False

    @property
    def rows_needed(self) -> int:
        return self.distance

    def sizes(self, columns: int) -> range:
        """The sizes of the sets, on a matrix with this many columns."""
        least = self.sparsity if self.exactly else int(not self.allow_empty)
        return range(least, min(self.sparsity, columns) + 1)

    def sufficient_cover(self) -> Cover:
        """A cover condition that implies this one, given at least ``r + t`` columns.

        Two families hold at most 2 l k columns, and differ in their count on some set of at most
        r = min(k, floor(log2 l) + 1) of them; the rows that isolate that set tell them apart. For
        l = 1 a column of one set need only be kept from the other set.
        """
        if self.components == 1:
            return Cover(1, self.sparsity, self.distance)
        r = min(self.sparsity, self.components.bit_length())
        return Cover(r, 2 * self.components * self.sparsity - r, self.distance)

    def necessary_cover(self) -> Cover | None:
        """A cover condition that this one implies: adding a column to a set must show."""
        if self.exactly or (self.sparsity == 1 and not self.allow_empty):
            return None
        return Cover(1, self.sparsity - 1, self.distance)


Condition = Cover | Distance


def implies(known: Condition, wanted: Condition) -> bool:
    """Whether ``known`` implies ``wanted``, on a matrix wide enough that no ``t`` is capped."""
    if isinstance(known, Cover):
        needed = wanted if isinstance(wanted, Cover) else wanted.sufficient_cover()
        return known.r >= needed.r and known.t >= needed.t and known.margin >= needed.margin
    if isinstance(wanted, Cover):
        necessary = known.necessary_cover()
        return necessary is not None and implies(necessary, wanted)
    return (
        known.components >= wanted.components
        and known.sparsity >= wanted.sparsity
        and known.distance >= wanted.distance
        and known.allow_empty >= wanted.allow_empty
        and (not known.exactly or wanted.exactly or wanted.sparsity == 1)
    )


def serves(known: Condition, columns: int, wanted: Condition) -> bool:
    """Like ``implies``, for one matrix. On few columns a condition promises less than it says."""
    if isinstance(known, Cover):
        return known == wanted or implies(known.capped(columns), wanted)
    return known == wanted or (columns > known.sparsity and implies(known, wanted))
