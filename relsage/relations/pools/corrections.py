"""A taught example is also a correction: it decides its own case, in its own photo."""

from itertools import combinations

import numpy as np

from relsage.analogy.aligned.bits import Bits, pack
from relsage.arrays import Indices
from relsage.qualitative.pair_facts import RIVALS
from relsage.relations.pools.records import named_sources
from relsage.relations.pools.store import RelationPools


def corrections(pools: RelationPools) -> dict[bytes, list[int]]:
    """The positions of the taught items, oldest first, by `case_keys`."""
    groups = pools.groups
    taught = np.flatnonzero(groups.taught)
    labels = groups.labels[taught]
    found: dict[bytes, list[int]] = {}
    keys = case_keys(pools, pools.rough.items.visible[taught], labels)
    for key, item in zip(keys, taught.tolist(), strict=True):
        found.setdefault(key, []).append(item)
    return found


def case_keys(pools: RelationPools, cases: Bits, labels: Indices) -> list[bytes]:
    """Equal for the same case. Rivals are left out: a pair is itself in any company."""
    rivals = set(RIVALS)
    own = pack(np.array([[fact not in rivals for fact in pools.symbols.facts]]))
    rows = np.hstack([cases & own, pools.group_labels(labels).astype(np.uint64)])
    return [row.tobytes() for row in rows]


def same_shape(pools: RelationPools, item: int, signature: int | None) -> bool:
    """Whether a taught item could be a pair with these geons. No masks match any."""
    return signature is None or _signature(pools, item) in (None, signature)


def same_photo(pools: RelationPools, item: int, name: str) -> bool:
    """Whether a taught item could be from the photo of this file name. No name matches any."""
    own = _photo(pools, item)
    return own == name or not (own and name)


def drop_outdated(pools: RelationPools, new_items: Indices, their_scenes: Indices) -> None:
    """What was just taught replaces whatever an earlier scene taught of the same case."""
    turns = np.full(len(pools.rough), -1)
    turns[new_items] = their_scenes
    kept, item_pools = np.ones(len(pools.rough), bool), pools.groups.pool
    for items in corrections(pools).values():
        for old, new in combinations(items, 2):
            repeated = turns[new] >= 0 and item_pools[old] == item_pools[new]
            if turns[old] < turns[new] or repeated:
                is_same = same_photo(pools, old, _photo(pools, new))
                kept[old] &= not (is_same and same_shape(pools, old, _signature(pools, new)))
    if not kept.all():
        pools.keep(kept)


def _photo(pools: RelationPools, item: int) -> str:
    sources = named_sources(pools.rough.sources(item), pools.images.words)
    return sources[0].image if sources else ""


def _signature(pools: RelationPools, item: int) -> int | None:
    lesson = pools.full and pools.full.records.lessons.get(int(pools.rough.items.ids[item]))
    return lesson.signature if lesson else None
