"""MAC/FAC over rows of bits: `reference.closeness` picks a few, and `similarity` scores them."""

from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.bits import Bits, popcount
from relsage.arrays import Doubles, Indices
from relsage.compiled import compiled

NO_ITEM = -1


class Matching(NamedTuple):
    """How a probe is compared with items."""

    local_scores: Doubles
    heavy: Bits  # [word]: facts that count as `heavy_weight` facts each in MAC
    heavy_weight: float = 1.0
    unit_vectors: bool = True  # MAC's dot product is a cosine
    by_probe: bool = False  # FAC divides by the probe's self-score, not by the mean of both


@compiled
def shortlist(
    items: Bits, among: Indices, matching: Matching, probe: Bits, found: Indices, scores: Doubles
) -> None:
    """Fill `found` with MAC's best items, in its order, and `scores` with FAC's similarities."""
    last, heavy, more = len(found) - 1, matching.heavy, matching.heavy_weight - 1
    for place in range(len(found)):
        found[place], scores[place] = NO_ITEM, -1.0
    for item in among:
        shared = held = shared_heavy = held_heavy = 0
        for word in range(len(probe)):
            shared += popcount(items[item, word] & probe[word])
            held += popcount(items[item, word])
            if more:
                shared_heavy += popcount(items[item, word] & probe[word] & heavy[word])
                held_heavy += popcount(items[item, word] & heavy[word])
        closeness = shared + more * shared_heavy
        if matching.unit_vectors:  # in the order of the cosine
            closeness = closeness * closeness / max(held + more * held_heavy, 1)
        if closeness > scores[last]:
            place = last
            while place > 0 and closeness > scores[place - 1]:
                found[place], scores[place] = found[place - 1], scores[place - 1]
                place -= 1
            found[place], scores[place] = item, closeness
    for place in range(len(found)):
        scores[place] = 0.0
        if found[place] != NO_ITEM:
            scores[place] = _similarity(items[found[place]], probe, matching)


@compiled
def shortlist_each(
    items: Bits, among: Indices, matching: Matching, probes: Bits, found: Indices, scores: Doubles
) -> None:
    for probe in range(len(probes)):
        shortlist(items, among, matching, probes[probe], found[probe], scores[probe])


@compiled
def _similarity(item: Bits, probe: Bits, matching: Matching) -> float:
    matched = unmatched = 0.0
    for word in range(len(probe)):
        differing = probe[word] & ~item[word] if matching.by_probe else probe[word] ^ item[word]
        matched += _total(item[word] & probe[word], word * 64, matching.local_scores)
        unmatched += _total(differing, word * 64, matching.local_scores)
    return matched / (matched + unmatched / (2 - matching.by_probe)) if matched else 0.0


@compiled
def _total(word: np.uint64, first_fact: int, local_scores: Doubles) -> float:
    total = 0.0
    while word:
        below_lowest = word - np.uint64(1)
        total += local_scores[first_fact + popcount(~word & below_lowest)]
        word &= below_lowest
    return total
