"""MAC/FAC over rows of bits: the `reference.cosine` picks a few, and `similarity` scores them."""

import numpy as np

from relsage.analogy.aligned.bits import Bits, popcount
from relsage.arrays import Doubles, Indices
from relsage.compiled import compiled

NO_ITEM = -1


@compiled
def shortlist(
    items: Bits, among: Indices, local_scores: Doubles, probe: Bits, found: Indices, scores: Doubles
) -> None:
    """Fill `found` with MAC's best items, in its order, and `scores` with FAC's similarities."""
    last = len(found) - 1
    for place in range(len(found)):
        found[place], scores[place] = NO_ITEM, -1.0
    for item in among:
        shared = held = 0
        for word in range(len(probe)):
            shared += popcount(items[item, word] & probe[word])
            held += popcount(items[item, word])
        closeness = shared * shared / max(held, 1)  # in the order of the cosine
        if closeness > scores[last]:
            place = last
            while place > 0 and closeness > scores[place - 1]:
                found[place], scores[place] = found[place - 1], scores[place - 1]
                place -= 1
            found[place], scores[place] = item, closeness
    for place in range(len(found)):
        scores[place] = 0.0
        if found[place] != NO_ITEM:
            scores[place] = _similarity(items[found[place]], probe, local_scores)


@compiled
def shortlist_each(
    items: Bits,
    among: Indices,
    local_scores: Doubles,
    probes: Bits,
    found: Indices,
    scores: Doubles,
) -> None:
    for probe in range(len(probes)):
        shortlist(items, among, local_scores, probes[probe], found[probe], scores[probe])


@compiled
def _similarity(item: Bits, probe: Bits, local_scores: Doubles) -> float:
    matched = unmatched = 0.0
    for word in range(len(probe)):
        matched += _total(item[word] & probe[word], word * 64, local_scores)
        unmatched += _total(item[word] ^ probe[word], word * 64, local_scores)
    return 2 * matched / (2 * matched + unmatched) if matched else 0.0


@compiled
def _total(word: np.uint64, first_fact: int, local_scores: Doubles) -> float:
    total = 0.0
    while word:
        below_lowest = word - np.uint64(1)
        total += local_scores[first_fact + popcount(~word & below_lowest)]
        word &= below_lowest
    return total
