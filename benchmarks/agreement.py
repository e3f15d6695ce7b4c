"""``python -m benchmarks.agreement [CASES]``: every engine against brute force."""

from collections import Counter

import click

from tests.verifiers.cases import check_engines


@click.command()
@click.argument("cases", default=10_000)
def main(cases: int) -> None:
    """Run seeded small cases at the boundary of each claim. A disagreement raises."""
    seen = Counter(check_engines(seed) for seed in range(cases))
    for (kind, status), count in sorted(seen.items()):
        click.echo(f"{kind} {status}: {count}")


main()
