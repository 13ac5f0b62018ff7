"""SAGE over rows of bits."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.bits import Bits, holds, pack, unpack
from relsage.analogy.aligned.shortlist import NO_ITEM, Matching, shortlist, shortlist_each
from relsage.analogy.generalizing import ROUNDING, is_likely, note_source
from relsage.arrays import Doubles, Flags, Indices, grown, joined, rows_of
from relsage.compiled import compiled
from relsage.errors import check_stored

MAX_SOURCES = 3
NO_SOURCE = OUTLIER = -1

Counts = NDArray[np.uint32]


class Items(NamedTuple):
    """Generalizations and outliers, a row each. An item's row is its *position*."""

    visible: Bits  # the facts at or above the cutoff
    sizes: Indices  # examples merged
    groups: Indices  # an example merges only within its group: its pool, or a part of it
    ids: Indices  # ascending and never reused, so they survive removals
    sources: Indices  # [item, example]: the caller's numbers for its first examples, or NO_SOURCE
    count_rows: Indices  # where its facts are counted; an OUTLIER's counts are its bits


class _Rules(NamedTuple):
    matching: Matching
    threshold: float
    cutoff: float
    patience: int  # examples for which a fact outlasts its fall under the cutoff
    reminded: int


class _Members(NamedTuple):
    """The items of the groups that a batch touches: group g has items[starts[g] : ends[g]]."""

    groups: Indices
    items: Indices
    starts: Indices
    ends: Indices


class AlignedPools:
    """Any number of SAGE pools over one list of facts. Only `add` and `widen` change them.

    MAC passes its best `reminded` items to FAC. Ties go to MAC's choice, then to the older item.
    """

    def __init__(
        self,
        local_scores: Doubles,
        *,
        threshold: float,
        cutoff: float,
        patience: int = 0,
        reminded: int = 5,
        unit_vectors: bool = True,
    ) -> None:
        none_heavy = pack(np.zeros((1, len(local_scores)), bool))[0]
        matching = Matching(local_scores, none_heavy, 1.0, unit_vectors)
        self._rules = _Rules(matching, float(threshold), float(cutoff), patience, reminded)
        none = np.zeros(0, np.int64)
        visible = pack(np.zeros((0, self.fact_count), bool))
        self.items = Items(visible, none, none, none, none.reshape(0, MAX_SOURCES), none)
        self._counts: Counts = np.zeros((0, self.fact_count), np.uint32)  # with room to spare
        self.next_id = 0

    def __len__(self) -> int:
        return len(self.items.ids)

    @property
    def fact_count(self) -> int:
        return len(self.local_scores)

    @property
    def local_scores(self) -> Doubles:
        return self._rules.matching.local_scores

    def counts(self, positions: Indices | slice = slice(None)) -> Counts:
        """[item, fact]: how many of the item's examples had the fact, under the cutoff or not."""
        rows = self.items.count_rows[positions]
        counts = unpack(self.items.visible[positions], self.fact_count).astype(np.uint32)
        counts[rows != OUTLIER] = self._counts[rows[rows != OUTLIER]]
        return counts

    def sources(self, position: int) -> list[int]:
        return [source for source in self.items.sources[position].tolist() if source != NO_SOURCE]

    def add(self, cases: Bits, groups: Indices, sources: Indices, *, merge: bool = True) -> Indices:
        """Merge or keep each case in turn, and give the position of the item that it went into."""
        rules = self._rules if merge else self._rules._replace(threshold=np.inf)
        if cases.shape != (len(groups), self.items.visible.shape[1]):
            raise ValueError("cases must be packed, one for each group number")
        before, counted = len(self), int(np.count_nonzero(self.items.count_rows != OUTLIER))
        members, slots = self._members(groups)
        items = Items._make(grown(column, before + len(cases)) for column in self.items)
        self._counts = grown(self._counts, counted + len(cases))
        homes = np.empty(len(cases), np.int64)
        batch = np.ascontiguousarray(cases), slots, sources
        after = _add(items, self._counts, before, counted, rules, members, *batch, homes)
        items.ids[before:after] = self.next_id + np.arange(after - before)
        self.items = rows_of(items, slice(after))
        self.next_id += after - before
        return homes

    def retrieve(
        self, probes: Bits, among: Indices, visible: Bits | None = None, *, by_probe: bool = False
    ) -> tuple[Indices, Doubles]:
        """MAC/FAC: [probe, reminded] positions and similarities, best first, then NO_ITEM and 0.

        `visible` stands in for the items' own facts. MAC's ties go to the earlier in `among`.
        """
        visible = self.items.visible if visible is None else visible
        found = np.empty((len(probes), self._rules.reminded), np.int64)
        scores = np.empty(found.shape)
        matching = self._rules.matching._replace(by_probe=by_probe)
        shortlist_each(visible, among, matching, probes, found, scores)
        order = np.argsort(-scores, axis=1, kind="stable")
        return np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)

    def take(self, chosen: Flags | Indices | None = None, **columns: Any) -> "AlignedPools":
        """A copy of the chosen items, or of all, perhaps with new `groups`, `ids` or `sources`."""
        # `add` replaces the columns, so a copy of all the items may share them.
        items = rows_of(self.items._replace(**columns), slice(None) if chosen is None else chosen)
        return self._holding(items, self._counts[items.count_rows[items.sizes > 1]])

    @staticmethod
    def join(parts: Sequence["AlignedPools"]) -> "AlignedPools":
        """The items of pools that share no id."""
        items = joined(part.items for part in parts)
        counts = [part._counts[part.items.count_rows[part.items.sizes > 1]] for part in parts]
        whole = parts[0]._holding(items, np.concatenate(counts)).take(np.argsort(items.ids))
        whole.next_id = max(part.next_id for part in parts)
        return whole

    def widen(self, local_scores: Doubles, weight: float = 1.0) -> None:
        """Append facts that no example so far has had. All such count as `weight` facts each."""
        matching = self._rules.matching
        scores = np.concatenate([self.local_scores, local_scores * weight])
        heavy = [*unpack(matching.heavy[None], self.fact_count)[0], *[True] * len(local_scores)]
        matching = Matching(scores, pack(np.array([heavy]))[0], float(weight), *matching[3:])
        self._rules = self._rules._replace(matching=matching)
        words = -(-len(scores) // 64) - self.items.visible.shape[1]
        self.items = self.items._replace(visible=np.pad(self.items.visible, ((0, 0), (0, words))))
        counted = np.count_nonzero(self.items.count_rows != OUTLIER)
        self._counts = np.pad(self._counts[:counted], ((0, 0), (0, len(local_scores))))

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        """The pools as archive members whose names start with `name`, but for their sources."""
        items = self.items
        counts = self._counts[items.count_rows[items.sizes > 1]]
        return {
            f"{name}/visible": items.visible,
            f"{name}/sizes": items.sizes,
            f"{name}/groups": items.groups,
            f"{name}/ids": items.ids,
            f"{name}/counts": counts.astype(np.min_scalar_type(counts.max(initial=0))),
            f"{name}/next_id": np.array([self.next_id]),
        }

    def restored(self, arrays: Mapping[str, Any], name: str, sources: Indices) -> "AlignedPools":
        """Pools with these rules and the items that `to_arrays` wrote."""
        sizes, groups, ids, next_id = (
            arrays[f"{name}/{key}"].astype(np.int64)
            for key in ("sizes", "groups", "ids", "next_id")
        )
        visible = np.ascontiguousarray(arrays[f"{name}/visible"], np.uint64)
        counts = np.ascontiguousarray(arrays[f"{name}/counts"], np.uint32)
        check_stored(sizes.shape == groups.shape == ids.shape == visible.shape[:1], "items")
        check_stored(sizes.min(initial=1) >= 1, "sizes")
        check_stored((np.diff(ids, prepend=-1, append=next_id) > 0).all(), "ids")
        check_stored(sources.shape == (len(ids), MAX_SOURCES), "sources")
        check_stored(np.array_equal(pack(unpack(visible, self.fact_count)), visible), "facts")
        check_stored(counts.shape == (np.count_nonzero(sizes > 1), self.fact_count), "counts")
        check_stored((counts <= sizes[sizes > 1, None]).all(), "counts")
        pools = self._holding(Items(visible, sizes, groups, ids, sources, ids), counts)
        pools.next_id = next_id.item()
        return pools

    def _holding(self, items: Items, counts: Counts) -> "AlignedPools":
        """`counts` has a row for each generalization among `items`, in their order."""
        pools, merged = copy.copy(self), items.sizes > 1
        pools.items = items._replace(count_rows=np.where(merged, np.cumsum(merged) - 1, OUTLIER))
        pools._counts = counts
        return pools

    def _members(self, groups: Indices) -> tuple[_Members, Indices]:
        """With room for a new item for each example, and each example's group in it."""
        touched, slots = np.unique(groups, return_inverse=True)
        old = np.flatnonzero(np.isin(self.items.groups, touched))
        old = old[np.argsort(self.items.groups[old], kind="stable")]
        old_slots = np.searchsorted(touched, self.items.groups[old])
        held, coming = np.bincount(old_slots, minlength=len(touched)), np.bincount(slots)
        starts = np.cumsum(held + coming) - held - coming
        items = np.empty(len(old) + len(groups), np.int64)
        items[np.arange(len(old)) + (np.cumsum(coming) - coming)[old_slots]] = old
        return _Members(touched, items, starts, starts + held), slots


@compiled
def _add(
    items: Items,
    counts: Counts,
    item_count: int,
    counted: int,
    rules: _Rules,
    members: _Members,
    cases: Bits,
    slots: Indices,
    sources: Indices,
    homes: Indices,
) -> int:
    """`item_count` rows of `items` and `counted` of `counts` are in use. Returns the former."""
    found, scores = np.empty(rules.reminded, np.int64), np.empty(rules.reminded)
    for example in range(len(cases)):
        case, slot = cases[example], slots[example]
        among = members.items[members.starts[slot] : members.ends[slot]]
        shortlist(items.visible, among, rules.matching, case, found, scores)
        best = 0
        for place in range(len(found)):
            if scores[place] > scores[best]:
                best = place
        item = found[best]
        if item == NO_ITEM or scores[best] < rules.threshold - ROUNDING:
            item = members.items[members.ends[slot]] = item_count
            members.ends[slot] += 1
            item_count += 1
            _start_outlier(items, item, case, members.groups[slot])
        else:
            if items.count_rows[item] == OUTLIER:
                items.count_rows[item] = counted
                _count(counts[counted], items.visible[item])
                counted += 1
            own = counts[items.count_rows[item]]
            _count(own, case)
            judged = max(items.sizes[item] + 1 - rules.patience, 1)
            _show_likely(items.visible[item], own, judged, rules.cutoff)
        note_source(items.sources, item, items.sizes[item], sources[example])
        items.sizes[item] += 1
        homes[example] = item
    return item_count


@compiled
def _start_outlier(items: Items, item: int, case: Bits, group: int) -> None:
    for word in range(len(case)):
        items.visible[item, word] = case[word]
    for place in range(MAX_SOURCES):
        items.sources[item, place] = NO_SOURCE
    items.groups[item], items.count_rows[item] = group, OUTLIER


@compiled
def _count(counts: Counts, case: Bits) -> None:
    for fact in range(len(counts)):
        counts[fact] += holds(case, fact)


@compiled
def _show_likely(visible: Bits, counts: Counts, examples: int, cutoff: float) -> None:
    for word in range(len(visible)):
        shown = np.uint64(0)
        for fact in range(word * 64, min(word * 64 + 64, len(counts))):
            shown |= np.uint64(is_likely(counts[fact], examples, cutoff)) << np.uint64(fact & 63)
        visible[word] = shown
