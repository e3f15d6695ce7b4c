"""Write docs/sizes.md and its picture, from the planner, the catalog and other people's TABLES."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

import click
from tabulate import tabulate

import designkit as dk
from benchmarks.targets import FEWEST_ROWS, MOST_COLUMNS, RECORDS, Table, read_table
from designkit.bounds import fewest_rows
from designkit.catalog import SHIPPED
from designkit.plots.figures import BLUE, GREEN, INK, RED, Picture

DOCS = Path(__file__).parents[1] / "docs"
FIRST_SCORED_ROWS = 26

PAGE = """\
# Sizes

`python -m benchmarks.sizes TABLES` writes this page. Our figures are those of `designkit generate`,
which draws on [the catalog](catalog.md) and on its own constructions. TABLES is a folder of three
CSV files with the columns `t`, `rows` and `columns`, which are not ours to ship:

- `{most}` and `{fewest}`: what libcfftables builds at
  commit 4bb003c.
- `{records}`: optima from OEIS A286874 and from Mahajan and Chopra (2026, unrefereed), and
  constant-weight codes from A. E. Brouwer's table of 2026-08-18 and from the self-published
  repositories jboisclair1/binary-constant-weight-codes and elder-plinius/V3R1T4S on GitHub.

![Columns against rows for t = 2 to 5](images/sizes.png)

## t-disjunct matrices

Our columns over the published ones, in the cells with at least {first} rows:

{summary}

The published codes have one weight, of at most 7. These entries are such codes too, and exceed the
tables as of the date above:

{codes}

Elsewhere we exceed them with heavier or mixed columns, which those tables do not list.

We match {matched} of the {exact} cells whose optimum is known. Of the {cells} cells in the two
tables of libcfftables we lose {lost}, and in {doubled} we have at least twice its columns.

Below, "bound" is the fewest rows that we can prove our number of columns to need.

{disjunct}

## Resolvable matrices

Each size is rows x columns, and * marks rows proved fewest. The last column is the least factor by
which the entries undercut the rows in Lemma 7 of Polyanskii (2021), at alpha = 0.

{resolvable}

## Other kinds

{others}
"""


def markdown(lines: Iterable[Iterable[object]], headers: list[str]) -> str:
    return tabulate(list(lines), headers, "github", disable_numparse=True)


def lemma_7_rows(claim: dk.Resolvable, columns: int) -> float:
    r, size = min(claim.components, claim.sparsity), 2 * claim.components * claim.sparsity
    chance = (r / size) ** r * (1 - r / size) ** (size - r)
    return (size - 1) * math.log(columns) / -math.log1p(-chance)


def summary(ours: Table, records: Table) -> str:
    ratios = defaultdict(list)
    for (t, rows), columns in records.items():
        if rows >= FIRST_SCORED_ROWS:
            ratios[t].append(ours[t, rows] / columns)
    lines = (
        [t, len(values), f"{geometric_mean(values):.3f}"]
        + [f"{geometric_mean(min(value, 1) for value in values):.3f}", f"{min(values):.3f}"]
        + [sum(value == 1 for value in values), sum(value > 1 for value in values)]
        for t, values in ratios.items()
    )
    means = ["Geometric mean", "Counting no excess"]
    return markdown(lines, ["t", "Cells", *means, "Worst", "Equal", "Exceeded"])


def larger_codes(records: Table) -> str:
    """Codes are named A(length, distance, weight)."""
    found = []
    for entry in dk.catalog.entries(kind="cff", folder=SHIPPED):
        t, weight, overlap = entry.claim.t, entry.max_column_weight, entry.max_overlap
        is_code = entry.min_column_weight == weight == t * (overlap or 0) + 1 <= 7
        record = records.get((t, entry.rows), math.inf)
        if entry.claim == dk.CoverFree(t=t) and is_code and entry.columns > record:
            code = f"A({entry.rows},{2 * (weight - overlap)},{weight})"
            found.append([code, entry.columns, record, entry.name])
    return markdown(found, ["Code", "designkit", "Published", "Entry"])


def disjunct(t: int, ours: Table, records: Table, library: Table) -> str:
    lines = (
        [rows, ours[t, rows], columns, library.get((t, rows), "")]
        + [fewest_rows(dk.CoverFree(t=t), ours[t, rows]).rows]
        for (other, rows), columns in records.items()
        if other == t and columns > rows
    )
    table = markdown(lines, ["Rows", "designkit", "Published", "libcfftables", "Bound"])
    return f"### t = {t}\n\n{table}"


def catalog_tables() -> dict[str, str]:
    by_claim = defaultdict(list)
    for entry in dk.catalog.entries(folder=SHIPPED):
        by_claim[entry.claim].append(entry)
    resolvable, others = [], []
    for claim, entries in by_claim.items():
        sizes = ", ".join(f"{e.rows}x{e.columns}" + "\\*" * e.optimal for e in entries)
        if isinstance(claim, dk.Resolvable):
            factor = min(lemma_7_rows(claim, e.columns) / e.rows for e in entries)
            resolvable.append(
                [claim.components, claim.sparsity, claim.distance, sizes, int(factor)]
            )
        elif claim != dk.CoverFree(t=claim.t):
            others.append([claim, sizes])
    return {
        "resolvable": markdown(resolvable, ["l", "k", "Distance", "Sizes", "Factor"]),
        "others": markdown(others, ["Claim", "Sizes"]),
    }


def most_columns_possible(t: int, rows: int) -> int:
    claim, sizes = dk.CoverFree(t=t), range(2, 10**12)
    return 1 + bisect_right(sizes, rows, key=lambda n: fewest_rows(claim, n).rows)


def draw(ours: Table, records: Table, library: Table) -> None:
    figure = Picture()
    figure.set_size_inches(9, 6.5)
    for t, axes in zip(range(2, 6), figure.subplots(2, 2).flat, strict=True):
        rows = [m for other, m in records if other == t and records[t, m] > m]
        shared = [m for m in rows if (t, m) in library]
        axes.plot(rows, [most_columns_possible(t, m) for m in rows], ":", color=INK, label="bound")
        axes.plot(rows, [ours[t, m] for m in rows], color=BLUE, label="designkit")
        axes.plot(rows, [records[t, m] for m in rows], ".", color=RED, label="published")
        axes.plot(shared, [library[t, m] for m in shared], color=GREEN, label="libcfftables")
        axes.set(title=f"t = {t}", xlabel="rows", ylabel="columns", yscale="log")
        axes.set_ylim(top=8 * ours[t, rows[-1]])
        axes.grid(alpha=0.25)
    figure.axes[0].legend(frameon=False, loc="lower right")
    (DOCS / "images").mkdir(exist_ok=True)
    figure.savefig(DOCS / "images" / "sizes.png", dpi=90)


@click.command(help=__doc__)
@click.argument("tables", type=click.Path(exists=True, file_okay=False, path_type=Path))
def sizes(tables: Path) -> None:
    records, library = read_table(tables / RECORDS), read_table(tables / MOST_COLUMNS)
    exact = read_table(tables / RECORDS, status="exact")
    fewest = read_table(tables / FEWEST_ROWS, "columns", "rows")
    ours = {(t, m): dk.plan(dk.CoverFree(t=t), m=m).columns for t, m in records | library}
    lost = [cell for cell, columns in library.items() if ours[cell] < columns]
    lost += [(t, n) for (t, n), m in fewest.items() if dk.plan(dk.CoverFree(t=t), n=n).rows > m]
    page = PAGE.format(
        most=MOST_COLUMNS,
        fewest=FEWEST_ROWS,
        records=RECORDS,
        first=FIRST_SCORED_ROWS,
        summary=summary(ours, records),
        codes=larger_codes(records),
        matched=sum(ours[cell] == columns for cell, columns in exact.items()),
        exact=len(exact),
        cells=len(library) + len(fewest),
        lost=len(lost) or "none",
        doubled=sum(ours[cell] >= 2 * columns for cell, columns in library.items()),
        disjunct="\n\n".join(disjunct(t, ours, records, library) for t in range(2, 7)),
        **catalog_tables(),
    )
    (DOCS / "sizes.md").write_text(page, "utf-8")
    draw(ours, records, library)


if __name__ == "__main__":
    sizes()
