"""The best item of one pool for each part of a probe, for cases of any width.

An item's evidence is its `reference.cosine` with the part, times its weight. A part may be read
in several ways. Each reading has a weight, and a side: which of the item's two weights applies.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.bits import Bits, popcount
from relsage.arrays import Doubles, Flags, Indices, Singles, aligned_zeros
from relsage.compiled import compiled

SIDES = 2
LANES = 16  # items are padded with empty ones to a multiple of this, so no slow remainder is left
# Scores are whole numbers, so that a maximum can be vectorized and carry its item in the low bits.
_ONE = 1 << 26
_PLACES = 1 << 24

Width = tuple[int, ...]
"""A zero for each word of a case. Its length is known when compiling, so loops unroll."""


class Index(NamedTuple):
    size: int  # the items that are not padding
    columns: Bits  # [word, item]
    norms: Singles  # [item]: 1 / √B
    confusability: Singles  # [side, item]: the highest cosine with any case of another pool
    scaled_weights: Indices  # [side, item]: weight / √B, in units of 1 / (_ONE × _PLACES)

    @classmethod
    def of(cls, items: Bits) -> "Index":
        """Its items are confusable with nothing yet, and weigh nothing until `weighted`."""
        # Aligned, so that no vector of words straddles two cache lines.
        columns = aligned_zeros((items.shape[1], -(-len(items) // LANES) * LANES), np.uint64)
        columns[:, : len(items)] = items.T
        norms = np.bitwise_count(columns).sum(axis=0).clip(1).astype(np.float32) ** np.float32(-0.5)
        shape = SIDES, len(norms)
        return cls(
            len(items), columns, norms, np.zeros(shape, np.float32), np.zeros(shape, np.int64)
        )

    def compared(self, cases: Bits) -> "Index":
        """With its confusability raised by cases of other pools, [case, side, word]."""
        raised = self.confusability.copy()
        _raise_confusability(self.columns, self.norms, cases, raised, (0,) * len(self.columns))
        return self._replace(confusability=raised)

    def weighted(self, base: float, penalty: float) -> "Index":
        """An item's weight is `base`, less `penalty` times its confusability."""
        weights = base - penalty * self.confusability.astype(np.float64)
        return self._replace(
            scaled_weights=(weights * self.norms * _ONE).astype(np.int64) * _PLACES
        )

    def weight(self, item: int, side: int) -> float:
        return int(self.scaled_weights[side, item]) / _PLACES / _ONE / float(self.norms[item])

    def search(self, probes: "Probes", wanted: Flags, means: Doubles, best: Indices) -> None:
        """Set each `wanted` probe's mean (evidence, cosine), and its parts' (item, reading)."""
        width = (0,) * len(self.columns)
        items = self.size, self.columns, self.norms, self.scaled_weights
        _search(*items, *probes, wanted, means, best, width)


class Probes(NamedTuple):
    parts: Bits  # [part, reading, word]
    norms: Doubles  # [part, reading]: 1 / √T
    starts: Indices  # probe p has the parts from starts[p] to starts[p + 1]
    readings: Doubles  # [reading, (weight, side)]; one of no weight is passed over

    @classmethod
    def of(cls, probes: Sequence[Bits], readings: Doubles) -> "Probes":
        parts = np.concatenate(probes)
        norms = _norms(parts.reshape(-1, parts.shape[2])).reshape(parts.shape[:2])
        return cls(parts, norms, np.cumsum([0, *map(len, probes)]), readings)


@compiled
def _search(
    size: int,
    columns: Bits,
    item_norms: Singles,
    scaled_weights: Indices,
    parts: Bits,
    norms: Doubles,
    starts: Indices,
    readings: Doubles,
    wanted: Flags,
    means: Doubles,
    best: Indices,
    width: Width,
) -> None:
    """It takes plain arrays: this is called for every pool, and tuples are slow to pass."""
    for probe in range(len(wanted)):
        if not wanted[probe]:
            continue
        evidence = similarity = 0.0
        for part in range(starts[probe], starts[probe + 1]):
            most, nearest, read, shared = -1.0, 0, 0, 0
            for reading in range(parts.shape[1]):
                if readings[reading, 0] == 0:
                    continue
                side, highest = int(readings[reading, 1]), 0
                for item in range(columns.shape[1]):
                    both = 0
                    for word in range(len(width)):
                        both += popcount(columns[word, item] & parts[part, reading, word])
                    highest = max(highest, both * scaled_weights[side, item] + item)
                found = (highest // _PLACES) / _ONE * readings[reading, 0] * norms[part, reading]
                if found > most:
                    most, nearest, read = found, min(highest % _PLACES, size - 1), reading
            for word in range(len(width)):
                shared += popcount(columns[word, nearest] & parts[part, read, word])
            best[part, 0], best[part, 1] = nearest, read
            evidence += most
            similarity += shared * norms[part, read] * item_norms[nearest]
        count = starts[probe + 1] - starts[probe]
        means[probe, 0], means[probe, 1] = evidence / count, similarity / count


@compiled
def cosines(first: Bits, second: Bits) -> Singles:
    """[first, second]"""
    found = np.empty((len(first), len(second)), np.float32)
    first_norms, second_norms = _norms(first), _norms(second)
    for i in range(len(first)):
        for j in range(len(second)):
            shared = 0
            for word in range(first.shape[1]):
                shared += popcount(first[i, word] & second[j, word])
            found[i, j] = shared * first_norms[i] * second_norms[j]
    return found


@compiled
def _norms(cases: Bits) -> Doubles:
    norms = np.empty(len(cases))
    for case in range(len(cases)):
        size = 0
        for word in range(cases.shape[1]):
            size += popcount(cases[case, word])
        norms[case] = 1 / math.sqrt(max(size, 1))
    return norms


@compiled
def _raise_confusability(
    columns: Bits, norms: Singles, cases: Bits, confusability: Singles, width: Width
) -> None:
    case_norms = _norms(cases.reshape(-1, cases.shape[2])).reshape(cases.shape[:2])
    for side in range(cases.shape[1]):
        highest = confusability[side]
        for other in range(len(cases)):
            case, norm = cases[other, side].copy(), np.float32(case_norms[other, side])
            for item in range(len(norms)):
                shared = 0
                for word in range(len(width)):
                    shared += popcount(columns[word, item] & case[word])
                highest[item] = max(highest[item], np.float32(shared) * norm * norms[item])
