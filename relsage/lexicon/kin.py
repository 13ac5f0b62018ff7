"""How closely two senses are related, by Lin's measure.

Kinship is the specificity of the narrowest kind that both belong to, over the mean of their own.
A sense is the more specific the fewer kinds of it WordNet has.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.lexicon.table import Sense, lineage


class _Index(NamedTuple):
    specificities: NDArray[np.float64]
    members: dict[str, NDArray[np.intp]]  # for each kind, the positions of the senses under it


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


@lru_cache(maxsize=8)
def _index(senses: tuple[Sense | None, ...]) -> _Index:
    specificities = np.ones(len(senses))
    members = defaultdict(list)
    for position, sense in enumerate(senses):
        if sense is not None:
            specificities[position] = lineage(sense.name)[sense.name]
            for kind in lineage(sense.name):
                members[kind].append(position)
    return _Index(specificities, {kind: np.array(under) for kind, under in members.items()})
