"""Where a round's pools go on the lab's plates, and what they are called."""

import hashlib
import re
from typing import Literal, NamedTuple

from msgspec import Struct

from designkit.formats.manifest import Manifest
from designkit.formats.wells import parse_well, plate_wells, well_name
from recover.folders import TAG_LETTERS
from verifiers.errors import InputError

NAME = re.compile(
    rf"(?<![a-z0-9])r(\d{{1,2}})-([a-z]{{{TAG_LETTERS}}})-(plate)?(\d+)", re.IGNORECASE
)
"""The name of a pool or a plate: its round, the round's tag, the word for a plate, its number."""

ROBOTS = ("echo", "opentrons")
# An Echo moves whole droplets: of 2.5 nl, or in the model 525 of 25 nl.
_DROPLET = 0.0025
# Moving controls stay among so many wells after the last pool, or the last so many of the plate.
_CONTROL_REACH = 12


class Bench(Struct, frozen=True, kw_only=True):
    """How a lab lays out its plates, and which robot fills them.

    Parameters
    ----------
    plate : int
        The wells of a plate of pools: 24, 48, 96 or 384.
    fill : str
        "rows" or "columns".
    negative_control, positive_control : str
        A well such as "H12" on every plate; "none"; or "moving", for a well near the last pool
        that differs from plate to plate, so that another plate's results seldom pass for its own.
    robot : str, optional
        "echo" or "opentrons", for its own worklist beside the general one.
    source_labware, pool_labware : str
        Opentrons' names for the samples' racks and for the plates of pools.

    Raises
    ------
    InputError
        If a well is not on the plate, or the robot lacks what it needs.

    Examples
    --------
    >>> import recover
    >>> bench = recover.screening.Bench(plate=384, fill="columns", positive_control="P24")
    >>> bench.negative_control
    'moving'
    """

    plate: int = 96
    fill: str = "rows"
    negative_control: str = "moving"
    positive_control: str = "moving"
    robot: str | None = None
    source_labware: str = ""
    pool_labware: str = ""

    def __post_init__(self) -> None:
        wells = plate_wells(self.plate, self.fill)
        fixed = [well for well in self.controls.values() if well != "moving"]
        if unknown := next((well for well in fixed if well not in wells), None):
            raise InputError(
                f"a control goes in a well up to {wells[-1]}, or is 'moving' or 'none', "
                f"not {unknown!r}"
            )
        if len(set(fixed)) < len(fixed):
            raise InputError(f"both controls are in {fixed[0]}")
        if self.robot not in (None, *ROBOTS):
            raise InputError(f"the robot must be {' or '.join(ROBOTS)}, not {self.robot!r}")
        labware = self.source_labware, self.pool_labware
        if self.robot == "opentrons" and not all(re.fullmatch(r"[\w.]+", it) for it in labware):
            raise InputError(
                "an Opentrons worklist needs --source-labware and --pool-labware: load names "
                "such as nest_96_wellplate_2ml_deep"
            )

    @property
    def controls(self) -> dict[Literal["negative", "positive"], str]:
        """The well of each control that is used, or "moving"."""
        kinds: dict[Literal["negative", "positive"], str]
        kinds = {"negative": self.negative_control, "positive": self.positive_control}
        return {
            kind: well_name(*place) if (place := parse_well(text)) else text.lower()
            for kind, text in kinds.items()
            if text.lower() != "none"
        }

    def check(self, manifest: Manifest | None, transfer_volume: float) -> None:
        """Refuse a screen that the robot could not pipette."""
        if self.robot is None:
            return
        if manifest is None:
            raise InputError("a robot needs each sample's well; give --samples MANIFEST")
        for position, name in enumerate(manifest.ids):
            if not parse_well(manifest.place(position)[1]):
                raise InputError(
                    f"a robot needs each sample's well, such as A1, and {name!r} has none; "
                    "give a manifest with a column 'well'"
                )
        droplets = transfer_volume / _DROPLET
        if self.robot == "echo" and not (droplets + 1e-7) % 1 < 1e-6:
            raise InputError("an Echo's transfer volume must be a multiple of 0.0025 ul")


class PoolPlate(NamedTuple):
    """``wells`` gives the round's pool in each well, and ``controls`` the kind of control."""

    name: str
    wells: dict[str, int]
    controls: dict[str, Literal["negative", "positive"]]


def pool_names(number: int, tag: str, count: int) -> list[str]:
    return [f"r{number}-{tag}-{pool + 1:0{len(str(count))}}" for pool in range(count)]


def lay_out(bench: Bench, number: int, tag: str, count: int) -> list[PoolPlate]:
    """The plates of a round of ``count`` pools. Stored plans rely on this never changing."""
    controls, plates = bench.controls, []
    free = [well for well in plate_wells(bench.plate, bench.fill) if well not in controls.values()]
    room = bench.plate - len(controls)
    for first in range(0, count, room):
        name = f"r{number}-{tag}-plate{first // room + 1}"
        pools, draws = (
            range(first, min(first + room, count)),
            hashlib.sha256(name.encode()).digest(),
        )
        spare = free[: len(pools) + _CONTROL_REACH][-_CONTROL_REACH:]
        placed = {
            spare.pop(draw % len(spare)) if well == "moving" else well: kind
            for (kind, well), draw in zip(controls.items(), draws, strict=False)
        }
        wells = dict(zip((well for well in free if well not in placed), pools, strict=False))
        plates.append(PoolPlate(name, wells, placed))
    return plates
