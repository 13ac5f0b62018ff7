"""One pool laid out for retrieval, and the weights of its items.

Every fact has the same local score and every entity a fixed role, so SME's similarity
S / √(BT) is the cosine of two rows of bits: MAC's dot product already gives FAC's answer.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import Bits, Indices, popcount
from relsage.compiled import compiled

WORDS = 4  # in a case; the loops below spell them out, so that they run along many items at once
# Whole numbers, so that a maximum can be vectorized and carry its item in the low bits.
ONE = 1 << 28
PLACES = 1 << 24


class Shelf(NamedTuple):
    """A `side` is 0 for parts read as drawn, and 1 for parts read in a mirror."""

    items: Indices  # positions among the level's items
    columns: Bits  # [word, item]
    norms: NDArray[np.float32]  # [item]: 1 / √B
    rivalry: NDArray[np.float32]  # [side, item]: the closest that another label's part comes
    worth: Indices  # [side, item]: weight / √B, in units of 1 / (ONE * PLACES)


class Probes(NamedTuple):
    cases: Bits  # [part, reading, word]
    owners: Indices  # [part]: its drawing
    sides: Indices  # [reading]
    weights: NDArray[np.float64]  # [reading]


class Found(NamedTuple):
    """The best match of each part in each pool, [label, part]."""

    evidence: NDArray[np.float64]  # similarity × the item's weight × the reading's
    similarity: NDArray[np.float64]
    items: Indices
    readings: Indices


def new_shelf(items: Indices, visible: Bits) -> Shelf:
    """Items that have met no rival yet, and have no worth until `weigh` gives them one."""
    norms = np.bitwise_count(visible).sum(axis=1).clip(1).astype(np.float32) ** np.float32(-0.5)
    rivalry, worth = np.zeros((2, len(items)), np.float32), np.zeros((2, len(items)), np.int64)
    return Shelf(items, np.ascontiguousarray(visible.T), norms, rivalry, worth)


@compiled
def _shared(columns: Bits, item: int, case: tuple[int, int, int, int]) -> int:
    return int(
        popcount(columns[0, item] & case[0])
        + popcount(columns[1, item] & case[1])
        + popcount(columns[2, item] & case[2])
        + popcount(columns[3, item] & case[3])
    )


@compiled
def _opened(words: Bits) -> tuple[tuple[int, int, int, int], float]:
    """A case's words as values that can stay in registers, and 1 / √T."""
    size = popcount(words[0]) + popcount(words[1]) + popcount(words[2]) + popcount(words[3])
    return (words[0], words[1], words[2], words[3]), 1 / math.sqrt(max(size, 1))


@compiled
def challenge(shelf: Shelf, rivals: Bits, owners: Indices, label: int) -> None:
    """Raise each item's rivalry by the parts, [part, side, word], that are not `label`'s own."""
    columns, norms = shelf.columns, shelf.norms
    for side in range(rivals.shape[1]):
        rivalry = shelf.rivalry[side]
        for part in range(len(rivals)):
            if owners[part] != label:
                case, norm = _opened(rivals[part, side])
                for item in range(len(norms)):
                    closeness = np.float32(_shared(columns, item, case)) * np.float32(norm)
                    rivalry[item] = max(rivalry[item], closeness * norms[item])


@compiled
def weigh(shelf: Shelf, base: float, telling: float) -> None:
    """An item's weight is `base`, less `telling` times its rivalry."""
    for side in range(2):
        for item in range(len(shelf.norms)):
            weight = base - telling * shelf.rivalry[side, item]
            shelf.worth[side, item] = int(weight * shelf.norms[item] * ONE) * PLACES


def weight_of(shelf: Shelf, item: int, side: int) -> float:
    place = shelf.items.searchsorted(item)
    return int(shelf.worth[side, place]) / PLACES / ONE / float(shelf.norms[place])


@compiled
def search(
    shelf: Shelf, label: int, probes: Probes, wanted: NDArray[np.bool_], found: Found
) -> None:
    """Fill in `found[label]` for the parts of the drawings that want it, [label, drawing]."""
    columns = shelf.columns
    for part in range(len(probes.cases)):
        if not wanted[label, probes.owners[part]]:
            continue
        most = -1.0
        for reading in range(probes.cases.shape[1]):
            case, norm = _opened(probes.cases[part, reading])
            worth, best = shelf.worth[probes.sides[reading]], 0
            for item in range(len(worth)):
                best = max(best, _shared(columns, item, case) * worth[item] + item)
            evidence = best // PLACES / ONE * norm * probes.weights[reading]
            if evidence > most:
                most, place = evidence, best % PLACES
                similarity = _shared(columns, place, case) * norm * shelf.norms[place]
                found.evidence[label, part], found.similarity[label, part] = most, similarity
                found.items[label, part], found.readings[label, part] = shelf.items[place], reading
