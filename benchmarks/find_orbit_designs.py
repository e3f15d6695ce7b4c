"""Search for the designs in designkit/constructions/orbits.jsonl, or check them.

For one group at a time, a pool of block orbits is drawn. A greedy set cover picks orbits that serve
every choice of columns seen to fail so far, and the verifier then supplies the next such choice.
"""

import math
import time
from itertools import combinations

import click
import numpy as np
from msgspec import json

import designkit as dk
from designkit.constructions.orbits import TABLE, Group, OrbitDesign, orbit_designs
from designkit.constructions.recipe import Job, Need
from designkit.fields import prime_power
from designkit.planner.search import Search
from verifiers.bits import ONE, ZERO, bit
from verifiers.compiled import kernel, lowest_bit
from verifiers.conditions import Cover

GOALS = [Cover(r, t, margin) for r in (2, 3) for t in range(6, r - 1, -1) for margin in (3, 1)]
MOST_CONSTRAINTS = 3000


def groups(points):
    """Large groups first: they are the quickest to search."""
    for kind, q in [("projective", points - 1), ("affine", points), ("affine+1", points - 1)]:
        for index in (1, 2, 3, 4, 6) if prime_power(q) else ():
            small = index > (2 if kind == "projective" or points > 33 else 6)
            if (q - 1) % index == 0 and q - 1 > 2 * index and not small:
                for semilinear in {False, prime_power(q)[1] > 1}:
                    yield Group(kind, q, index, semilinear)


@kernel
def mask_orbit(mask, generators, most):
    """The images of a set of at most 64 points, or none if there are more than ``most``."""
    found, seen, done = [mask], {mask}, 0
    while done < len(found) <= most:
        for move in generators:
            image, rest = ZERO, found[done]
            while rest:
                image |= bit(move[lowest_bit(rest)])
                rest &= rest - ONE
            if image not in seen:
                seen.add(image)
                found.append(image)
        done += 1
    return np.array(found)[: len(found) if len(found) <= most else 0]


def point_orbits(moves):
    labels = np.arange(moves.shape[1])
    while ((merged := np.minimum(labels, labels[moves].min(0))) != labels).any():
        labels = merged
    return labels


def random_elements(generators, random):
    """Powers of random elements, which generate small subgroups more often than others do."""
    element, identity, found = generators[0], np.arange(generators.shape[1]), []
    for step in range(3000):
        element = element[generators[random.integers(len(generators))]]
        if step % 10 == 0:
            powers = [element]
            while (powers[-1] != identity).any():
                powers.append(powers[-1][element])
            divisors = [d for d in range(1, len(powers) + 1) if len(powers) % d == 0]
            found.append(powers[random.choice(divisors[:-1] or divisors) - 1])
    return np.array([identity] * 60 + found)


def orbit_pool(generators, most_rows, random, seconds):
    """Blocks that a random subgroup fixes have short orbits."""
    elements, points = random_elements(generators, random), generators.shape[1]
    pool, tried, end = {}, set(), time.process_time() + seconds
    while time.process_time() < end and len(pool) < 1500:
        labels = point_orbits(elements[random.integers(len(elements), size=2)])
        sizes = np.bincount(labels, minlength=points)
        for _ in range(4 if sizes.max() <= points // 2 else 0):
            order = random.permutation(points)
            chosen = order[sizes[order].cumsum() <= random.integers(3, points // 2 + 1)]
            mask = sum(1 << int(point) for point in np.flatnonzero(np.isin(labels, chosen)))
            if mask.bit_count() > 1 and mask not in tried:
                tried.add(mask)
                if len(masks := mask_orbit(np.uint64(mask), generators, most_rows)):
                    pool[masks.min()] = masks
    return list(pool.values())


def set_representatives(generators, r):
    points, seen, found = generators.shape[1], set(), []
    for chosen in combinations(range(points), r):
        if (mask := sum(1 << point for point in chosen)) not in seen:
            found.append(mask)
            seen.update(mask_orbit(np.uint64(mask), generators, 10**6).tolist())
    return np.array(found, np.uint64)


@kernel
def blocking_set(rows, allowed, depth, margin):
    """At most ``depth`` allowed points that miss fewer than ``margin`` rows, or -1 for none."""
    if len(rows) < margin:
        return ZERO
    gains = np.zeros(64, np.int64)
    for row in rows:
        rest = row & allowed
        while rest:
            gains[lowest_bit(rest)] += 1
            rest &= rest - ONE
    while True:
        point = gains.argmax()
        if len(rows) - gains[point] < margin:
            return bit(point)
        if len(rows) - depth * gains[point] >= margin:
            return ~ZERO
        gains[point] = 0
        allowed &= ~bit(point)
        found = blocking_set(rows[rows & bit(point) == 0], allowed, depth - 1, margin)
        if found != ~ZERO:
            return found | bit(point)


@kernel
def served(rows, owners, orbits, others):
    """How many of each orbit's rows miss ``others``."""
    counts = np.zeros(orbits, np.uint8)
    for at in range(len(rows)):
        if rows[at] & others == 0 and counts[owners[at]] < 9:
            counts[owners[at]] += 1
    return counts


@kernel
def cheap_cover(table, costs, margin, budget, noise):
    """Orbits that serve every constraint at a cost below ``budget``, or none."""
    for attempt in range(len(noise)):
        missing, left = np.full(len(table), margin, np.int64), budget
        chosen = np.zeros(len(costs), np.bool_)
        total = margin * len(table)
        while total > 0:
            gains = np.zeros(len(costs), np.int32)
            for constraint in np.flatnonzero(missing):
                lack = np.uint8(missing[constraint])
                for orbit in range(len(costs)):
                    gains[orbit] += min(table[constraint, orbit], lack)
            best, best_score = -1, 0.0
            for orbit in range(len(costs)):
                if costs[orbit] < left and not chosen[orbit]:
                    progress = -math.log(1 - gains[orbit] / (total + 0.01)) * noise[attempt, orbit]
                    score = (progress + 1e9 * (gains[orbit] == total)) / costs[orbit]
                    if score > best_score:
                        best, best_score = orbit, score
            if best < 0:
                break
            chosen[best], left = True, left - costs[best]
            for constraint in range(len(table)):
                missing[constraint] = max(0, missing[constraint] - table[constraint, best])
            total -= gains[best]
        if total == 0:
            return np.flatnonzero(chosen)
    return np.empty(0, np.int64)


def smallest_union(pool, representatives, points, goal, budget, random, seconds):
    """The orbits of the smallest design found with fewer than ``budget`` rows."""
    widest = 1.25 * points * goal.r / (goal.r + goal.t) + 1
    pool = [o for o in pool if len(o) < budget and goal.r <= int(o[0]).bit_count() <= widest]
    if not pool:
        return []
    costs, rows = np.array([len(orbit) for orbit in pool]), np.concatenate(pool)
    owners = np.repeat(np.arange(len(pool)), costs)
    links = [(rows[held], owners[held]) for s in representatives for held in [rows & s == s]]
    table, count = np.zeros((MOST_CONSTRAINTS, len(pool)), np.uint8), 0
    best, chosen, end = [], [int(costs.argmin())], time.process_time() + seconds
    while len(chosen) and time.process_time() < end and count + len(links) < MOST_CONSTRAINTS:
        design, before = np.concatenate([pool[at] for at in chosen]), count
        for at in random.permutation(len(links)):
            held = representatives[at]
            link = design[design & held == held]
            others = np.uint64(blocking_set(link, ~held, goal.t, goal.margin))
            if others != ~ZERO:
                table[count] = served(*links[at], len(pool), others)
                count += 1
            if count > before + 8 or (count > before and points > 33):
                break
        if count == before:
            best, budget = [pool[at] for at in chosen], len(design)
        noise = random.uniform(0.8, 1.2, (25, len(pool)))
        chosen = cheap_cover(table[:count], costs, goal.margin, budget, noise)
    return best


def as_entry(goal, group, orbits):
    rows, points = np.concatenate(orbits), range(group.points)
    weight = max(int(np.count_nonzero(rows & np.uint64(1 << point))) for point in points)
    blocks = [tuple(p for p in points if int(orbit.min()) >> p & 1) for orbit in orbits]
    return OrbitDesign(goal, len(rows), weight, group, tuple(blocks))


def store(entries):
    """Keep only the entries that no other beats."""

    def merits(entry):
        cover = entry.cover
        return np.array([cover.r, -cover.r, cover.t, cover.margin, entry.group.points, -entry.rows])

    kept = []
    for entry in sorted(entries, key=lambda entry: tuple(-merits(entry))):
        if not any((merits(other) >= merits(entry)).all() for other in kept):
            kept.append(entry)
    partial = TABLE.with_suffix(".partial")
    partial.write_bytes(json.Encoder().encode_lines(kept[::-1]))
    partial.replace(TABLE)
    orbit_designs.cache_clear()


def search_group(group, goals, random, seconds):
    def known_rows(goal):
        return Search().best(Need(goal, group.points)).rows

    goals = [goal for goal in goals if goal.r + goal.t < group.points]
    generators = np.array(group.generators())
    pool = orbit_pool(generators, min(9000, max(map(known_rows, goals))), random, seconds)
    sets = {r: set_representatives(generators, r) for r in {goal.r for goal in goals}}
    for goal in goals:
        known = known_rows(goal)
        if found := smallest_union(pool, sets[goal.r], group.points, goal, known, random, seconds):
            entry = as_entry(goal, group, found)
            click.echo(f"{goal} on {group.points} columns: {known} -> {entry.rows} rows, {group}")
            store([*orbit_designs(), entry])


def check():
    for entry in orbit_designs():
        recipe, cover = entry.recipe(), entry.cover
        provenance = dk.Provenance(symmetries=tuple(map(tuple, recipe.symmetries().tolist())))
        design = dk.Design(recipe.matrix(Job(recipe.columns)), provenance=provenance)
        claim = dk.CoverFree(r=cover.r, t=cover.t, margin=cover.margin)
        verdict = dk.verify(design, claim, time_limit=None)
        click.echo(f"{design.shape} {claim}: {verdict.status} in {verdict.seconds:.2f} s")
        if not verdict:
            raise click.ClickException(f"{entry} does not hold")


@click.command()
@click.argument("points", nargs=-1, type=click.IntRange(8, 64))
@click.option("--seconds", default=0.3, help="CPU time for each group and claim.")
@click.option("-r", "only_r", type=int, help="Search for one r only.")
@click.option("--seed", default=0)
def main(points, seconds, only_r, seed):
    """Search on these numbers of POINTS and update the table. With none, verify the table."""
    random = np.random.default_rng(seed)
    goals = [goal for goal in GOALS if only_r in (None, goal.r)]
    for group in (group for count in points for group in groups(count)):
        search_group(group, goals, random, seconds)
    if not points:
        check()


if __name__ == "__main__":
    main()
