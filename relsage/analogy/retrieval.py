"""MAC/FAC for a batch of probes."""

from typing import NamedTuple

import numpy as np

from relsage.analogy.core.layout import Array, Rules, Stack
from relsage.analogy.core.mac import FOUND, shortlist_all
from relsage.analogy.core.normalize import normalize_all
from relsage.analogy.core.running import run
from relsage.analogy.core.store import Store
from relsage.analogy.generalizing import ROUNDING
from relsage.analogy.settings import RetrievalSettings, normalization_number
from relsage.analogy.sme import score_pairs, score_selves
from relsage.compiled import in_slices


class Retrieved(NamedTuple):
    """A row for each probe, the most similar item first. Rows are padded with -1, or with 0."""

    items: Array
    pools: Array  # indices into `Pools.names`
    scores: Array  # of SME's best mapping, with the item as base and the probe as target
    similarities: Array  # the scores, normalized
    item_self_scores: Array
    probe_self_scores: Array  # one for each probe
    cosines: Array  # MAC's scores


def retrieve(
    store: Store,
    probes: Stack,
    pools: Array,
    rules: Rules,
    settings: RetrievalSettings,
    threads: int | None,
) -> Retrieved:
    found = _shortlist(store, probes, pools, rules, settings, threads)
    listed = found["item"] >= 0
    items, rows = found["item"][listed], np.nonzero(listed)[0]
    scores = score_pairs(store.stack, probes, np.column_stack([items, rows]), rules, threads)
    distinct, positions = np.unique(items, return_inverse=True)
    theirs = score_selves(store.stack, distinct, rules)[positions]
    own = score_selves(probes, np.arange(len(found)), rules)
    similarities = np.empty(len(items))
    normalize_all(
        normalization_number(settings.normalization), scores, theirs, own[rows], similarities
    )

    ranks = np.full(found.shape, -np.inf)
    ranks[listed] = similarities
    order = np.argsort(-ranks.round(12), axis=1, kind="stable")
    best = ranks.max(axis=1, keepdims=True)
    floor = best - (settings.band + 1e-9) * np.abs(best) if settings.band < 1 else -np.inf
    kept = (listed & (ranks >= floor))[listed]

    def arrange(values: Array, padding: int) -> Array:
        table = np.full(found.shape, padding, values.dtype)
        table[listed] = np.where(kept, values, padding)
        return np.take_along_axis(table, order, axis=1)

    return Retrieved(
        arrange(items, -1),
        arrange(store.entries["pool"][items], -1),
        arrange(scores, 0),
        arrange(similarities, 0),
        arrange(theirs, 0),
        own,
        arrange(found["cosine"][listed], 0),
    )


def best_pools(
    store: Store, count: int, probes: Stack, rules: Rules, settings: RetrievalSettings
) -> Array:
    """MAC/FAC in each of `count` pools: the one with the most similar item, or -1."""
    best, highest = np.full(len(probes.spans), -1), np.zeros(len(probes.spans))
    for pool in range(count):
        found = retrieve(store, probes, np.arange(count)[None] == pool, rules, settings, None)
        better = found.similarities[:, 0] > highest + ROUNDING
        best[better], highest[better] = pool, found.similarities[better, 0]
    return best


def _shortlist(
    store: Store,
    probes: Stack,
    pools: Array,
    rules: Rules,
    settings: RetrievalSettings,
    threads: int | None,
) -> Array:
    found = np.zeros((len(probes.spans), settings.top), FOUND)

    def search(part: slice) -> None:
        some, chosen = (
            probes._replace(spans=probes.spans[part]),
            pools[part] if len(pools) > 1 else pools,
        )
        run(shortlist_all, rules, store, some, chosen, float(settings.band), found[part])

    in_slices(search, len(found), size=max(8, len(found) // 32), threads=threads)
    return found
