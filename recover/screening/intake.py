"""Which round and plate a file of results belongs to, and what it says of their pools.

Names of pools or plates, in the file or in its name, settle it. A file without them is for the
round that awaits results, unless it says just what an earlier one did.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from designkit.design import Design
from designkit.files import opening
from designkit.formats import ControlError, Results, load_results
from designkit.formats.cells import some
from designkit.formats.sheets import SUFFIXES, read_sheets
from designkit.formats.table import read_rows
from designkit.formats.wells import plate_wells
from recover.screening.bench import NAME
from recover.screening.folder import ScreenFolder
from recover.screening.records import WITHDRAWAL, Kept, ScreenRound
from verifiers.errors import InputError


class _Mention(NamedTuple):
    """A pool or a plate that a file names."""

    round: int
    tag: str
    is_plate: bool
    number: int


def _mentions(*texts: str) -> set[_Mention]:
    found = NAME.findall("\n".join(texts))
    return {
        _Mention(int(r), tag.lower(), bool(word), int(number)) for r, tag, word, number in found
    }


def _cells(path: Path, sheet: str | None) -> list[str]:
    is_workbook = path.suffix.lower() in SUFFIXES
    tables = read_sheets(path, sheet, "--sheet").values() if is_workbook else [read_rows(path)]
    return [cell for rows in tables for row in rows for cell in row.cells]


class Intake:
    """``reading`` has keywords for ``load_results``; the rest are options of ``solve``."""

    def __init__(
        self,
        folder: ScreenFolder,
        reading: Mapping[str, Any],
        number: int | None,
        plate: int | None,
        shared: bool,
    ) -> None:
        if number is not None and not 1 <= number <= len(folder.rounds):
            raise InputError(f"there is no round {number}; the last is {len(folder.rounds)}")
        self.folder, self.reading, self.number, self.plate = folder, reading, number, plate
        self.shared = shared
        self.new: dict[tuple[int, int], Kept] = {}
        self.notes: list[str] = []

    def take(self, path: Path) -> None:
        """Add the file's results to ``new``."""
        with opening(path):
            own, digest = self._own_mentions(path), hashlib.sha256(path.read_bytes()).hexdigest()
            if not own and self.number is None and self._is_known(path, digest):
                return
            planned = self._round(own)
            plate = self._plate(planned, own)
            found, reading = self._read(path, planned, plate)
            if plate and not self.shared and all(mention.is_plate for mention in own):
                self._refuse_positives_in_empty_wells(path, planned, plate)
            self._refuse_blanks(found)
            if fresh := [replace(it, digest=digest) for it in found if self._is_new(planned, it)]:
                self.new |= {(kept.round, kept.plate): kept for kept in fresh}
            self.notes.append(reading if fresh else f"{path} was read before.")

    def _is_known(self, path: Path, digest: str) -> bool:
        if known := self._known(path):
            self.notes.append(
                f"{path} says just what {known.source} said of round {known.round}, and is "
                "skipped; give --round if it is another round's."
            )
        elif same := [kept.round for kept in self.folder.kept if kept.digest == digest]:
            raise InputError(
                f"it was read for round {same[-1]}, with other options; give --round {same[-1]} to "
                "read it anew"
            )
        return known is not None

    def _refuse_positives_in_empty_wells(
        self, path: Path, planned: ScreenRound, plate: int
    ) -> None:
        """A positive in a well that the plan leaves empty gives away another plate's export."""
        on, names = self.folder.plates(planned)[plate - 1], self.folder.names(planned)
        used = {*on.wells, *on.controls}
        empty = [well for well in plate_wells(self.folder.screen.bench.plate) if well not in used]
        labels = [*names, *(f"empty well {well}" for well in empty)]
        wells = on.wells | {well: row for row, well in enumerate(empty, len(names))}
        placing = {"wells": wells, "controls": on.controls, "partial": True}
        unplanned = []
        with suppress(InputError):  # what else is in those wells need not be readable
            design = Design(np.ones((len(labels), 1), np.int8), labels)
            found = load_results(path, design, **{**self.reading, **placing})
            unplanned = [
                empty[it - len(names)] for it in found.rows[found.counts > 0] if it >= len(names)
            ]
        if unplanned:
            raise InputError(
                f"it has positives in wells that {on.name} leaves empty ({some(unplanned, 4)}), so "
                "it is another plate's export; give --shared-plate if other work filled them"
            )

    def _refuse_blanks(self, found: list[Kept]) -> None:
        """People type only the positives, and a round planned from that would be huge."""
        results = {result for kept in found for result in kept.results}
        if results == {1, None} and self.reading.get("missing") in (None, (), []):
            raise InputError(
                "it has positive and missing results, but no negative; give --negative '' if a "
                "blank is negative, or --missing '' if those tests failed"
            )

    def _own_mentions(self, path: Path) -> set[_Mention]:
        mentions = _mentions(path.name)
        with suppress(InputError):  # not every format of results is a table
            mentions |= _mentions(*_cells(path, self.reading.get("sheet")))
        tags = {(planned.number, planned.tag) for planned in self.folder.rounds}
        own = {mention for mention in mentions if mention[:2] in tags}
        if mentions and not own:
            raise InputError(_of_another_plan(min(mentions), self.folder.rounds[-1]))
        return own

    def _known(self, path: Path) -> Kept | None:
        for planned in self.folder.rounds:
            answered = self.folder.answered(planned)
            answered.pop(WITHDRAWAL, None)
            for plate in [*answered, None] if len(answered) > 1 else answered:
                if self.plate in (None, plate):
                    with suppress(InputError):
                        found = self._read(path, planned, plate)[0]
                        if all(it.says_the_same(answered.get(it.plate)) for it in found):
                            return answered[found[0].plate]
        return None

    def _round(self, own: set[_Mention]) -> ScreenRound:
        named = {mention.round for mention in own}
        if self.number is not None and named and self.number not in named:
            raise InputError(f"it names pools of round {max(named)}, not of round {self.number}")
        planned = self.folder.rounds[(self.number or max(named, default=0)) - 1]
        if WITHDRAWAL in self.folder.answered(planned):
            raise InputError(f"it is for round {planned.number}, which was withdrawn")
        return planned

    def _plate(self, planned: ScreenRound, own: set[_Mention]) -> int | None:
        """The plate's number from 1, or None if the file must name pools of the whole round."""
        plates = self.folder.plates(planned)
        own = {mention for mention in own if mention.round == planned.number}
        pools = {mention.number - 1 for mention in own if not mention.is_plate}
        named = [
            number
            for number, plate in enumerate(plates, 1)
            if not pools.isdisjoint(plate.wells.values())
            or _Mention(planned.number, planned.tag, True, number) in own
        ]
        if self.plate is not None:
            if self.plate not in (named or range(1, len(plates) + 1)):
                why = f"it names plate {named[0]}" if named else f"the round has {len(plates)}"
                raise InputError(f"it is not for plate {self.plate}: {why}")
            return self.plate
        return 1 if len(plates) == 1 else named[0] if len(named) == 1 else None

    def _read(self, path: Path, planned: ScreenRound, plate: int | None) -> tuple[list[Kept], str]:
        """The results of each plate that the file covers, and how it was read."""
        folder, plates = self.folder, self.folder.plates(planned)
        design = Design(planned.matrix(folder.screen.setting.n), folder.names(planned))
        on = None if plate is None else plates[plate - 1]
        placing = {"wells": on.wells, "controls": on.controls} if on else {}
        try:
            results = load_results(path, design, **{**self.reading, **placing})
        except ControlError as error:
            raise ControlError(f"{error} (or is it another plate's export?)") from None
        except InputError as error:
            if on:
                raise
            raise InputError(
                f"{error}. Round {planned.number} has {len(plates)} plates: if this is one of "
                "them, give --plate; if it holds several, add --where"
            ) from None
        foreign = {it for it in _mentions(*results.names) if it.tag != planned.tag}
        if foreign:
            raise InputError(_of_another_plan(min(foreign), planned))
        if (results.counts > 1).any():
            raise InputError("it has results above 1; give --ct CUTOFF, or --above X for signals")
        return _by_plate(results, planned, [it.wells for it in plates], path.name), results.reading

    def _is_new(self, planned: ScreenRound, kept: Kept) -> bool:
        if twin := self.new.get((kept.round, kept.plate)):
            if kept.says_the_same(twin):
                return False
            raise InputError(f"it is for the same plate as {twin.source}, and says otherwise")
        earlier = self.folder.answered(planned).get(kept.plate)
        if earlier and self.number is None and not kept.says_the_same(earlier):
            raise InputError(
                f"round {kept.round} already has other results, from {earlier.source}; "
                f"give --round {kept.round} to replace them"
            )
        return not kept.says_the_same(earlier)


def _of_another_plan(mention: _Mention, planned: ScreenRound) -> str:
    return (
        f"these are results of another plan or round: it names r{mention.round}-{mention.tag}, "
        f"and this round is r{planned.number}-{planned.tag}"
    )


def _by_plate(
    results: Results, planned: ScreenRound, wells: list[dict[str, int]], source: str
) -> list[Kept]:
    ct = np.where(results.counts == 1, np.nan if results.ct is None else results.ct, np.nan)
    parts = (np.isin(results.rows, list(on.values())) for on in wells)
    return [
        Kept(
            round=planned.number,
            tag=planned.tag,
            plate=plate,
            source=source,
            controls_checked="controls that hold" in results.reading,
            pools=results.rows[part].tolist(),
            results=[None if np.isnan(it) else 1 if it else 0 for it in results.counts[part]],
            ct=[value if np.isfinite(value) else None for value in ct[part].tolist()],
            cutoff=results.cutoff,
        )
        for plate, part in enumerate(parts, 1)
        if part.any()
    ]
