"""Four concepts that differ in their structure, with colors that mean nothing."""

import random
from statistics import mean

from relsage.analogy import Case, Pools, SageSettings, read_terms

CONCEPTS = {
    "arch": "(on t a) (on t b) (apart a b)",
    "wall": "(on t a) (on t b) (touch a b)",
    "tower": "(on t a) (on a b) (apart t b)",
    "tee": "(on a t) (on b t) (apart a b)",
}
COLORS = ("red", "green", "blue", "white", "black", "yellow")


def examples(count: int, rng: random.Random) -> tuple[list[Case], list[str]]:
    names = list(CONCEPTS) * count
    facts = ([*read_terms(CONCEPTS[n]), *((rng.choice(COLORS), e) for e in "tab")] for n in names)
    return list(map(Case.from_facts, facts)), names


def learned(count: int, rng: random.Random, settings: SageSettings | None = None) -> Pools:
    pools = Pools(settings)
    pools.learn(*examples(count, rng))
    return pools


def accuracy(count: int, draws: int) -> float:
    """From `count` examples of each concept, on 50 more of each."""
    right = []
    for rng in map(random.Random, range(draws)):
        pools, (probes, names) = learned(count, rng), examples(50, rng)
        right += [a == b for a, b in zip(pools.classify(probes), names, strict=True)]
    return mean(right)
