"""Screens: predicted beside measured figures, and tests beside the classical schemes and HYPER.

python -m benchmarks.screening targets [--batches N]
python -m benchmarks.screening baselines [--hyper FOLDER]
python -m benchmarks.screening stress [--batches N]
"""

import secrets
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

import recover
from benchmarks.assay import measure_screen
from recover.screening.families import classical_schemes

TARGETS = [(384, 0.01, 2, 0.9), (384, 0.01, 4, 0.95), (1000, 0.03, 4, 0.9)]
PREVALENCES = [0.001, 0.003, 0.01, 0.03, 0.05, 0.1]
seed_option = click.option("--seed", default=lambda: secrets.randbelow(10**6), type=int)
batches_option = click.option("--batches", default=1000, help="Of 384 samples at 1%, or as many.")


def _show(rows, headers, seed):
    click.echo(tabulate(rows, headers, tablefmt="github", disable_numparse=True))
    click.echo(f"\nSeed {seed}.")


def _measured(found):
    return [
        f"{found.tests:.1f} ± {found.tests_error:.1f}",
        f"{100 * found.sensitivity:.1f} ± {100 * found.sensitivity_error:.1f}",
        f"{100 * found.specificity:.3f}",
    ]


@click.group()
def main():
    """Unresolved samples count as errors. After ± stands one standard error."""


@main.command()
@batches_option
@seed_option
def targets(batches, seed):
    rows = []
    for n, prevalence, rounds, sensitivity in TARGETS:
        plan = recover.plan_screen(
            n, prevalence, rounds=rounds, min_sensitivity=sensitivity, seed=seed
        )
        count = round(batches * (3.84 / (n * prevalence)) ** 0.75)
        risks = np.full(n, prevalence)
        found = measure_screen(lambda test, plan=plan: plan.run(test).calls, risks, count, seed)
        predicted = plan.expected_tests, 100 * plan.sensitivity, 100 * plan.specificity
        rows.append(
            [f"{n} at {prevalence:.0%}", rounds, "{:.1f}, {:.1f}, {:.3f}".format(*predicted)]
            + [*_measured(found), count]
        )
        click.echo(rows[-1], err=True)
    headers = ["Samples", "Rounds", "Predicted", "Tests", "Sensitivity", "Specificity", "Batches"]
    _show(rows, headers, seed)


@main.command()
@batches_option
@seed_option
def stress(batches, seed):
    """One plan, on labs that break its assumptions."""
    plan = recover.plan_screen(384, 0.01, rounds=3, min_sensitivity=0.9, seed=seed)
    even, clustered = np.full(384, 0.01), np.where(np.arange(384) < 24, 0.16, 1e-6)
    labs = {
        "as planned": (even, {}),
        "prevalence 4%": (4 * even, {}),
        "all positives among 24 neighbours": (clustered, {}),
        "15% false negatives": (even, {"miss": lambda sizes: 0.15}),
        "5% false positives": (even, {"false_positive": 0.05}),
        "a tenth of positives too weak for any pool of 8": (even, {"weak": 0.1}),
    }
    rows = []
    for name, (risks, faults) in labs.items():
        found = measure_screen(lambda test: plan.run(test).calls, risks, batches, seed, **faults)
        rows.append([name, *_measured(found), f"{found.unresolved:.2f}"])
        click.echo(rows[-1], err=True)
    _show(rows, ["Lab", "Tests", "Sensitivity", "Specificity", "Unresolved"], seed)


def _hyper(path, prevalence, random):
    """HYPER's conservative decoder: a sample whose pools are all positive is tested alone."""
    pools = np.load(path).astype(np.float32)
    batches = int(min(20_000, 200 / prevalence))
    truth = random.random((pools.shape[1], batches), np.float32) < prevalence
    positive = random.random((len(pools), batches)) < np.where(pools @ truth > 0, 0.95, 0.01)
    retested = pools.T @ ~positive == 0
    tests = len(pools) + retested.sum() / batches
    sensitivity = 0.95 ** (pools.sum() / pools.shape[1] + 1)
    name = f"HYPER {len(pools)} x {pools.sum() / pools.shape[1]:.0f}"
    return name, 2, tests, sensitivity, 1 - 0.01 * retested[~truth].mean()


def _baselines(prevalence, hyper, seed):
    """Each family's cheapest member, and its cheapest that is 99.9% specific."""
    setting = recover.plan_screen(384, prevalence, effort=0.01).setting
    families = [
        [
            (str(scheme), scheme.rounds, means.tests, means.sensitivity, means.specificity)
            for scheme in schemes
            for means in [scheme.means(setting, setting.risks())]
        ]
        for name, schemes in classical_schemes(setting).items()
        if name != "individual"
    ]
    random = np.random.default_rng(seed)
    for weight in (2, 3) if hyper else ():
        paths = sorted(Path(hyper).glob(f"Design.n-384_m-*_q-{weight}.npy"))
        paths = [path for path in paths if np.load(path).sum(axis=1).max() <= 32]
        families.append([_hyper(path, prevalence, random) for path in paths])
    for family in families:
        family.sort(key=lambda baseline: baseline[2])
        yield from dict.fromkeys([family[0], *[it for it in family if it[4] >= 0.999][:1]])


@main.command()
@click.option("--hyper", help="simulation/designs/hypergraph of dahong67/hyper-group-testing.")
@click.option("--prevalence", "prevalences", type=float, multiple=True, default=PREVALENCES)
@seed_option
def baselines(hyper, prevalences, seed):
    """384 samples. A plan has a baseline's rounds and sensitivity, and its specificity or 99.9%."""
    rows = []
    for prevalence in prevalences:
        for name, rounds, tests, sensitivity, specificity in _baselines(prevalence, hyper, seed):
            plan = recover.plan_screen(
                384,
                prevalence,
                rounds=rounds,
                min_sensitivity=sensitivity,
                min_specificity=min(specificity, 0.999),
                seed=seed,
            )
            rows.append(
                [f"{prevalence:.1%}", name, f"{100 * sensitivity:.1f}", f"{100 * specificity:.2f}"]
                + [
                    f"{tests:.1f}",
                    f"{plan.expected_tests:.1f}",
                    f"{plan.expected_tests / tests:.2f}",
                ]
            )
            click.echo([*rows[-1], plan.figures.scheme[:40], plan.scheme], err=True)
    headers = ["Prevalence", "Rival", "Sensitivity", "Specificity", "Its tests", "Ours", "Ratio"]
    _show(rows, headers, seed)


if __name__ == "__main__":
    main()
