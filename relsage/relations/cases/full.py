"""A pair's full case: the paper's rough facts, and the geons of whichever ends have masks."""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from relsage.analogy import CaseBatch, Functor, Vocabulary
from relsage.arrays import Indices
from relsage.qualitative import geons
from relsage.qualitative.pair_definitions import ROLES
from relsage.qualitative.pair_facts import PAPER, FactTable, category_fact
from relsage.relations.cases.pairs import Pairs
from relsage.relations.settings import RelationSettings
from relsage.scene import Mask

VOCABULARY = Vocabulary([Functor("connected", symmetric=True)])
SEGMENTS = {f"{role}-{n + 1}": role for role in ROLES for n in range(geons.MAX_SEGMENTS)}

# The papers' word for two boxes and for two segments is the same, and so is the functor.
_FUNCTORS = list(dict.fromkeys([*(fact.functor for fact in PAPER), "isSegment", *geons.WORDING]))
_ENTITIES = [*ROLES, *SEGMENTS]
_NUMBERS = {name: n for table in (_FUNCTORS, _ENTITIES) for n, name in enumerate(table)}
_ROUGH = FactTable(PAPER)
_ROUGH_ROWS = np.array(
    [[*(_NUMBERS[name] for name in (fact.functor, *fact.arguments)), -1][:3] for fact in PAPER]
)


def full_cases(pairs: Pairs, categories: Sequence[str], settings: RelationSettings) -> CaseBatch:
    """`categories` stand for `pairs.words`. Graded facts bring attributes beyond the paper's."""
    rough, further = _ROUGH.state(pairs.things, pairs.ends), "graded" in settings.facts
    times = settings.category_weight  # a category is stated so often, under as many functors
    labels, masks = pairs.things.labels.tolist(), pairs.masks
    ends = {
        (thing, role): np.vstack(
            [
                *((len(_FUNCTORS) + labels[thing] * times + n, role, -1) for n in range(times)),
                _segment_rows(masks[thing], role, further),
            ]
        )
        for role in range(2)
        for thing in np.unique(pairs.ends[:, role]).tolist()
    }
    pieces = [
        rows
        for holds, (subject, object_) in zip(rough, pairs.ends.tolist(), strict=True)
        for rows in (_ROUGH_ROWS[holds], ends[subject, 0], ends[object_, 1])
    ]
    rows, sizes = np.concatenate(pieces), np.reshape(list(map(len, pieces)), (-1, 3)).sum(axis=1)
    named = [category_fact(word, ROLES[0]).functor for word in categories]
    repeated = [f"{n + 1}-{functor}" if n else functor for functor in named for n in range(times)]
    functors, numbers = np.unique(_FUNCTORS + repeated, return_inverse=True)
    rows[:, 0] = numbers[rows[:, 0]]
    return CaseBatch.from_arrays(rows, sizes, functors.tolist(), _ENTITIES, vocabulary=VOCABULARY)


def signature(pairs: Pairs, pair: int) -> int | None:
    """Equal for pairs whose ends have the same geons, and None for a pair without masks."""
    masks = [pairs.masks[thing] for thing in pairs.ends[pair]]
    facts = [_geons(mask) for mask in masks]
    return zlib.crc32(repr(facts).encode()) if any(masks) else None


def shape_wording(fact: Sequence[object], labels: Sequence[str]) -> str | None:
    """A fact about segments in English. `labels` name its arguments."""
    wording = geons.WORDING.get(str(fact[0]))
    return wording.format(*labels) if wording and fact[1] not in ROLES else None


@lru_cache(maxsize=4096)  # twice the objects in a scene, so that none is encoded again
def _geons(mask: Mask | None) -> tuple[geons.Fact, ...]:
    return () if mask is None else geons.encode_mask(mask).facts


def _segment_rows(mask: Mask | None, role: int, further: bool) -> Indices:
    facts = [fact for fact in _geons(mask) if further or fact[0] in geons.PAPER_FUNCTORS]
    first = len(ROLES) + role * geons.MAX_SEGMENTS
    rows = [[_NUMBERS["isSegment"], first + n, role] for n in sorted({fact[1] for fact in facts})]
    rows += [
        [_NUMBERS[functor], *(first + int(n) for n in ends), -1][:3] for functor, *ends in facts
    ]
    return np.array(rows, np.int64).reshape(-1, 3)
