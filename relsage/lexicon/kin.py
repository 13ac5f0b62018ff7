"""How closely two senses are related, by Lin's measure.

Kinship is the specificity of the narrowest kind that both belong to, over the mean of their own.
A sense is the more specific the fewer kinds of it WordNet has.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from relsage.lexicon.table import Sense, lineage


def kinship(a: Sense, b: Sense) -> float:
    """1 for the same sense, falling to 0 for two that share nothing but being entities."""
    ours, theirs = lineage(a.name), lineage(b.name)
    shared = max(specificity for kind, specificity in ours.items() if kind in theirs)
    return 2 * shared / (ours[a.name] + theirs[b.name])


def kinships(sense: Sense, others: Sequence[Sense | None]) -> NDArray[np.float64]:
    """`kinship` with each of `others`, and 0 for None. Quick when `others` comes again."""
    index = _index(tuple(others))
    kinds = lineage(sense.name)
    shared = np.zeros(len(others))
    for kind in sorted(kinds.keys() & index.members.keys(), key=kinds.__getitem__):
        shared[index.members[kind]] = kinds[kind]
    return 2 * shared / (kinds[sense.name] + index.specificities)


class KinIndex:
    """Some senses, known by their positions, under every kind that they belong to."""

    def __init__(self, senses: Sequence[Sense | None]) -> None:
        own = [lineage(sense.name)[sense.name] if sense else 1.0 for sense in senses]
        self.specificities, members = np.array(own), defaultdict(list)
        for position in sorted(range(len(senses)), key=own.__getitem__):
            for kind in lineage(sense.name) if (sense := senses[position]) else ():
                members[kind].append(position)
        self.members = {kind: np.array(under) for kind, under in members.items()}
        """The least specific first. Those are the closest kin that a sense has through the kind."""
        self._own = own

    def nearest(self, sense: Sense, count: int) -> list[tuple[int, float]]:
        """The positions with the highest `kinship`, and that; of equals, the earlier first."""
        kinds, found = lineage(sense.name), dict[int, float]()
        for kind in sorted(kinds.keys() & self.members.keys(), key=kinds.__getitem__):
            for position in self.members[kind][:count].tolist():
                found[position] = 2 * kinds[kind] / (kinds[sense.name] + self._own[position])
        return sorted(found.items(), key=lambda each: (-each[1], each[0]))[:count]


_index = lru_cache(maxsize=8)(KinIndex)
