"""The tables of sizes that we compare with, read from a folder that the caller names."""

import csv
from pathlib import Path

Table = dict[tuple[int, int], int]

RECORDS = "published_records.csv"
MOST_COLUMNS, FEWEST_ROWS = "libcfftables_most_columns.csv", "libcfftables_fewest_rows.csv"


def read_table(path: Path, key: str = "rows", value: str = "columns", **only: str) -> Table:
    """``value`` by t and ``key``, for the lines that match ``only``."""
    with path.open(newline="") as stream:
        lines = [line for line in csv.DictReader(stream) if only.items() <= line.items()]
    return {(int(line["t"]), int(line[key])): int(line[value]) for line in lines}
