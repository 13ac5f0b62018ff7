"""How faithful and how fast the analogy engine is, on one core. Times are CPU times.

python scripts/benchmark_analogy.py DATA/sme [fidelity] [concepts] [speed] [retrieval] [learning]
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

# `tests` is not installed with the package.
sys.path.append(str(Path(__file__).resolve().parents[1]))

from relsage.analogy import (
    Case,
    CaseBatch,
    CaseLibrary,
    Pools,
    SageSettings,
    match,
    match_scores,
)
from tests.analogy import blocks
from tests.analogy.suites import SUITES, Pairs, read_suite


def rate(work: Callable[[], object], count: int, seconds: float = 0.7) -> float:
    """How many things a second `work` does, if it does `count` a call."""
    work()
    start, calls = time.process_time(), 0
    while (elapsed := time.process_time() - start) < seconds:
        work()
        calls += 1
    return calls * count / elapsed


def fidelity(folder: Path) -> None:
    print(f"{'suite':24}{'pairs':>6}{'top score equal':>17}{'mean ratio':>12}")
    for suite in SUITES:
        pairs, results, settings = read_suite(folder, suite)
        ours = match_scores([b for b, _ in pairs], [t for _, t in pairs], settings)
        theirs = np.array([result["score"] for result in results])
        equal = np.isclose(ours, theirs, rtol=1e-5, atol=0).sum()
        print(f"{suite:24}{len(pairs):6}{equal:17}{ours.mean() / theirs.mean():12.4f}")


def match_all(pairs: Pairs) -> None:
    for base, target in pairs:
        match(base, target)


def match_and_infer(pairs: Pairs) -> None:
    for base, target in pairs:
        for mapping in match(base, target):
            _ = mapping.inferences


def speed(folder: Path) -> None:
    print(f"{'pairs a second':16}{'match':>10}{'+ inferences':>14}{'match_scores':>14}")
    for suite, repeats in (("small", 300), ("medium", 30), ("large", 10), ("thermo", 30)):
        pairs = read_suite(folder, suite)[0]
        bases, targets = (CaseBatch.of(side) for side in zip(*pairs, strict=True))
        rows = np.tile(np.arange(len(pairs)).repeat(2).reshape(-1, 2), (repeats, 1))
        alone, inferring = (
            rate(partial(f, pairs), len(pairs)) for f in (match_all, match_and_infer)
        )
        batched = rate(partial(match_scores, bases, targets, pairs=rows, threads=1), len(rows))
        print(f"{suite:16}{alone:10,.0f}{inferring:14,.0f}{batched:14,.0f}")


def random_cases(rng: np.random.Generator, count: int, facts: int, functors: int = 21) -> CaseBatch:
    """Half attributes and half relations, with an entity for every six facts."""
    entities, relations, total = max(2, facts // 6), functors * 2 // 7, count * facts
    binary, first = rng.random(total) < 0.5, rng.integers(entities, size=total)
    second = (first + rng.integers(1, entities, size=total)) % entities
    functor = np.where(
        binary, rng.integers(relations, size=total), rng.integers(relations, functors, size=total)
    )
    rows = np.column_stack([functor, first, np.where(binary, second, -1)])
    names = [f"p{n}" for n in range(functors)], [f"e{n}" for n in range(entities)]
    return CaseBatch.from_arrays(rows, np.full(count, facts), *names)


def milliseconds(call: Callable[[Case], object], cases: list[Case]) -> str:
    call(cases[0])
    times = []
    for case in cases:
        start = time.process_time()
        call(case)
        times.append(1000 * (time.process_time() - start))
    return f"{np.mean(times):.2f} ms (worst {max(times):.2f})"


def concepts(_: Path) -> None:
    for count in 3, 10, 40:
        print(f"from {count} examples of each: {blocks.accuracy(count, draws=40):.1%} right")


def retrieve_among(functors: int) -> None:
    rng, library = np.random.default_rng(0), CaseLibrary()
    for _ in range(20):
        library.extend(random_cases(rng, 5000, 60, functors))
    probes = random_cases(rng, 200, 60, functors)
    batched = rate(partial(library.retrieve_many, probes, threads=1), len(probes))
    print(f"{len(library):,} cases, {functors} functors: {batched:,.0f} probes a second")
    print(f"  one probe {milliseconds(library.retrieve, list(probes))}")
    print(f"  one addition {milliseconds(library.add, list(probes))}")


def retrieval(_: Path) -> None:
    for functors in (21, 2000):
        retrieve_among(functors)
        print(f"  peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def learning(_: Path) -> None:
    rng = np.random.default_rng(0)
    for count, facts, concepts in ((200_000, 10, 250), (20_000, 60, 70)):
        examples, pools = random_cases(rng, count, facts), Pools(SageSettings(threshold=0.8))
        names = [f"pool {number}" for number in rng.integers(concepts, size=count)]
        Pools().add([examples[0]] * 2, "compile")
        start = time.process_time()
        pools.add(examples, names)
        added = count / (time.process_time() - start)
        retrieved = rate(partial(pools.retrieve, random_cases(rng, 1000, facts), threads=1), 1000)
        print(
            f"{pools!r}, {facts} facts each: {added:,.0f} added, {retrieved:,.0f} probes a second"
        )


def main() -> None:
    parts = {part.__name__: part for part in (fidelity, concepts, speed, retrieval, learning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="pairs of cases with SME v4's results")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    arguments = parser.parse_args()
    if strays := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {min(strays)}")
    for name in arguments.parts or parts:
        parts[name](arguments.folder)


if __name__ == "__main__":
    main()
