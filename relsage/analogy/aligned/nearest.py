"""The best item of one pool for each probe, by `reference.cosine` times the item's weight.

A probe may be read in several ways. Each reading has a weight, and a `side`: which of the item's
two weights applies.
"""

import math
from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.bits import Bits, popcount
from relsage.arrays import Doubles, Flags, Indices, Singles
from relsage.compiled import compiled

WORDS = 4  # in a case; the loops below spell them out, so that they run along many items at once
SIDES = 2
# Scores are whole numbers, so that a maximum can be vectorized and carry its item in the low bits.
_ONE = 1 << 28
_PLACES = 1 << 24


class PoolIndex(NamedTuple):
    columns: Bits  # [word, item]
    norms: Singles  # [item]: 1 / √B
    confusability: Singles  # [side, item]: the highest cosine with any case of another pool
    scaled_weights: Indices  # [side, item]: weight / √B, in units of 1 / (_ONE × _PLACES)

    @classmethod
    def of(cls, items: Bits) -> "PoolIndex":
        """Its items are confusable with nothing yet, and weigh nothing until `set_weights`."""
        if items.shape[1] != WORDS:
            raise ValueError(f"a case is {WORDS} words of 64 facts, not {items.shape[1]}")
        norms = np.bitwise_count(items).sum(axis=1).clip(1).astype(np.float32) ** np.float32(-0.5)
        shape = SIDES, len(items)
        columns = np.ascontiguousarray(items.T)
        return cls(columns, norms, np.zeros(shape, np.float32), np.zeros(shape, np.int64))

    def copy(self) -> "PoolIndex":
        """With weights of its own."""
        own = self.confusability.copy(), self.scaled_weights.copy()
        return PoolIndex(self.columns, self.norms, *own)

    def weight(self, item: int, side: int) -> float:
        return int(self.scaled_weights[side, item]) / _PLACES / _ONE / float(self.norms[item])


class Probes(NamedTuple):
    cases: Bits  # [probe, reading, word]
    sides: Indices  # [reading]
    weights: Doubles  # [reading]


class Nearest(NamedTuple):
    """The best match of each probe in each pool, [pool, probe]."""

    evidence: Doubles  # similarity × the item's weight × the reading's
    similarity: Doubles
    items: Indices
    readings: Indices


@compiled
def search(index: PoolIndex, pool: int, probes: Probes, wanted: Flags, found: Nearest) -> None:
    """Fill in `found[pool]` where it is `wanted`, [pool, probe]."""
    columns = index.columns
    for probe in range(len(probes.cases)):
        if not wanted[pool, probe]:
            continue
        most = -1.0
        for reading in range(probes.cases.shape[1]):
            case, norm = _in_registers(probes.cases[probe, reading])
            weights, best = index.scaled_weights[probes.sides[reading]], 0
            for item in range(len(weights)):
                best = max(best, _shared(columns, item, case) * weights[item] + item)
            evidence = (best // _PLACES) / _ONE * norm * probes.weights[reading]
            if evidence > most:
                most, nearest = evidence, best % _PLACES
                similarity = _shared(columns, nearest, case) * norm * index.norms[nearest]
                found.evidence[pool, probe], found.similarity[pool, probe] = most, similarity
                found.items[pool, probe], found.readings[pool, probe] = nearest, reading


@compiled
def raise_confusability(index: PoolIndex, cases: Bits, pools: Indices, own_pool: int) -> None:
    """Compare the items with those of the cases, [case, side, word], that are of other pools."""
    columns, norms = index.columns, index.norms
    for side in range(cases.shape[1]):
        highest = index.confusability[side]
        for other in range(len(cases)):
            if pools[other] != own_pool:
                case, norm = _in_registers(cases[other, side])
                for item in range(len(norms)):
                    closeness = np.float32(_shared(columns, item, case)) * np.float32(norm)
                    highest[item] = max(highest[item], closeness * norms[item])


@compiled
def set_weights(index: PoolIndex, base: float, penalty: float) -> None:
    """An item's weight is `base`, less `penalty` times its confusability."""
    for side in range(SIDES):
        for item in range(len(index.norms)):
            weight = base - penalty * index.confusability[side, item]
            index.scaled_weights[side, item] = int(weight * index.norms[item] * _ONE) * _PLACES


@compiled
def _shared(columns: Bits, item: int, case: tuple[int, int, int, int]) -> int:
    return int(
        popcount(columns[0, item] & case[0])
        + popcount(columns[1, item] & case[1])
        + popcount(columns[2, item] & case[2])
        + popcount(columns[3, item] & case[3])
    )


@compiled
def _in_registers(words: Bits) -> tuple[tuple[int, int, int, int], float]:
    """A case's words as plain values, and 1 / √T."""
    size = popcount(words[0]) + popcount(words[1]) + popcount(words[2]) + popcount(words[3])
    return (words[0], words[1], words[2], words[3]), 1 / math.sqrt(max(size, 1))
