"""SAGE and MAC/FAC for flat cases whose entities are all fixed by role.

With every entity correspondence required there is nothing to search: a mapping is the facts that
two cases share, and its score the sum of their local scores. So a case is a row of bits, one for
each fact that could be stated, and MAC's dot product is a population count.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from relsage.compiled import compiled, in_slices

Bits = NDArray[np.uint64]
"""Packed cases, [case, word]: fact f is bit f % 64 of word f // 64."""
Indices = NDArray[np.int64]

OUTLIER = -1


class Items(NamedTuple):
    """Generalizations and outliers, a row each."""

    visible: Bits  # the facts at or above the cutoff
    sizes: Indices  # examples merged
    groups: Indices  # an example merges only within its group: its pool, or a part of it
    ids: Indices  # never reused, so they survive removals
    tally_rows: Indices  # where the fact counts are; an OUTLIER's counts are its bits


class _Rules(NamedTuple):
    local_scores: NDArray[np.float64]
    threshold: float
    cutoff: float
    reminded: int


def pack(facts: NDArray[np.bool_]) -> Bits:
    """[case, fact] to [case, word]."""
    packed = np.zeros((len(facts), -(-facts.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-facts.shape[1] // 8)] = np.packbits(facts, axis=1, bitorder="little")
    return packed.view(np.uint64)


def unpack(bits: Bits, fact_count: int) -> NDArray[np.bool_]:
    octets = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=fact_count, bitorder="little").view(np.bool_)


class AlignedPools:
    """Any number of SAGE pools over one list of facts.

    Similarity is SME's 2S / (B + T), a matched fact being worth its local score. MAC passes its
    best `reminded` items to FAC. Ties go to the item that MAC preferred, then to the older.
    """

    def __init__(
        self, local_scores: NDArray[Any], *, threshold: float, cutoff: float, reminded: int = 5
    ) -> None:
        scores = np.array(local_scores, np.float64)
        self._rules = _Rules(scores, float(threshold), float(cutoff), reminded)
        columns = (np.zeros(0, np.int64) for _ in range(4))
        self._items = Items(pack(np.zeros((0, len(scores)), bool)), *columns)
        self._tallies = np.zeros((0, len(scores)), np.uint32)
        self._used = np.zeros(3, np.int64)  # items, tally rows, ids

    def __len__(self) -> int:
        return int(self._used[0])

    @property
    def fact_count(self) -> int:
        return len(self._rules.local_scores)

    @property
    def next_id(self) -> int:
        return int(self._used[2])

    @property
    def items(self) -> Items:
        """Views, good until the next change."""
        return Items(*(column[: len(self)] for column in self._items))  # type: ignore[arg-type]

    def counts(self, items: Indices | slice = slice(None)) -> NDArray[np.uint32]:
        """[item, fact]: how many of the item's examples had the fact, under the cutoff or not."""
        rows = self.items.tally_rows[items]
        counts = unpack(self.items.visible[items], self.fact_count).astype(np.uint32)
        counts[rows != OUTLIER] = self._tallies[rows[rows != OUTLIER]]
        return counts

    def add(self, cases: Bits, groups: Indices, *, merge: bool = True) -> Indices:
        """Merge or keep each case in turn, and say which item it went into."""
        rules = self._rules if merge else self._rules._replace(threshold=np.inf)
        if cases.shape != (len(groups), self._items.visible.shape[1]):
            raise ValueError("cases must be packed, one for each group number")
        self._items = Items(*(_with_room(column, len(self) + len(cases)) for column in self._items))
        self._tallies = _with_room(self._tallies, int(self._used[1]) + len(cases))
        touched, slots = np.unique(groups, return_inverse=True)
        members = np.flatnonzero(np.isin(self.items.groups, touched))
        member_slots = np.searchsorted(touched, self.items.groups[members])
        room = np.bincount(np.concatenate([slots, member_slots]), minlength=len(touched))
        homes = np.empty(len(cases), np.int64)
        _add_cases(
            (self._items, self._tallies, self._used, rules),
            (np.ascontiguousarray(cases), touched.astype(np.int64), slots),
            (members, member_slots, np.cumsum(room) - room),
            homes,
        )
        return homes

    def retrieve(
        self, probes: Bits, among: Indices | None = None, visible: Bits | None = None
    ) -> tuple[Indices, NDArray[np.float64]]:
        """MAC/FAC: [probe, reminded] items and similarities, best first; -1 and 0 fill the rest.

        `visible` stands in for the items' own facts.
        """
        visible = self._items.visible if visible is None else visible
        among = np.arange(len(self)) if among is None else np.ascontiguousarray(among)
        probes = np.ascontiguousarray(probes)
        found = np.empty((len(probes), self._rules.reminded), np.int64)
        scores = np.empty(found.shape)

        def search(part: slice) -> None:
            _retrieve(visible, among, self._rules, probes[part], found[part], scores[part])

        in_slices(search, len(probes), size=64)
        order = np.argsort(-scores, axis=1, kind="stable")
        return np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Remove the other items. Positions change; ids do not."""
        self._items = Items(*(column[kept] for column in self.items))  # type: ignore[arg-type]
        merged = self._items.tally_rows != OUTLIER
        self._tallies = self._tallies[self._items.tally_rows[merged]]
        self._items.tally_rows[merged] = np.arange(len(self._tallies))
        self._used[:2] = len(merged), len(self._tallies)

    def widen(self, local_scores: NDArray[Any]) -> None:
        """Append facts that no example so far has had."""
        scores = np.concatenate([self._rules.local_scores, local_scores])
        self._rules = self._rules._replace(local_scores=scores)
        words = -(-len(scores) // 64) - self._items.visible.shape[1]
        self._items = self._items._replace(
            visible=np.pad(self._items.visible, ((0, 0), (0, words)))
        )
        self._tallies = np.pad(self._tallies[: self._used[1]], ((0, 0), (0, len(local_scores))))

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        """The pools as archive members, whose names start with `name`."""
        items = self.items
        tallies = self._tallies[items.tally_rows[items.sizes > 1]]
        return {
            f"{name}/visible": items.visible,
            f"{name}/sizes": items.sizes,
            f"{name}/groups": items.groups,
            f"{name}/ids": items.ids,
            f"{name}/counts": tallies.astype(np.min_scalar_type(tallies.max(initial=0))),
            f"{name}/next_id": self._used[2:].copy(),
        }

    def restore(self, arrays: Mapping[str, NDArray[Any]], name: str) -> None:
        """Take the items that `to_arrays` wrote. Raises ValueError if they do not fit together."""
        sizes, groups, ids, next_id = (
            arrays[f"{name}/{key}"].astype(np.int64)
            for key in ("sizes", "groups", "ids", "next_id")
        )
        visible = np.ascontiguousarray(arrays[f"{name}/visible"], np.uint64)
        tallies = np.ascontiguousarray(arrays[f"{name}/counts"], np.uint32)
        merged = sizes > 1
        if not (
            sizes.shape == groups.shape == ids.shape == visible.shape[:1]
            and visible.shape[1:] == self._items.visible.shape[1:]
            and tallies.shape == (merged.sum(), self.fact_count)
            and sizes.min(initial=1) >= 1
            and (tallies <= sizes[merged, None]).all()
            and (np.diff(ids) > 0).all()
            and np.array_equal(pack(unpack(visible, self.fact_count)), visible)
        ):
            raise ValueError(f"the pools in {name} do not fit together")
        rows = np.where(merged, np.cumsum(merged) - 1, OUTLIER)
        self._items, self._tallies = Items(visible, sizes, groups, ids, rows), tallies
        self._used[:] = len(sizes), len(tallies), next_id.item()


def _with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    if rows <= len(array):
        return array
    larger = np.zeros((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@intrinsic  # type: ignore[untyped-decorator]
def popcount(context: Any, word: Any) -> Any:
    """The bits set in a uint64, for compiled code."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@compiled
def holds(case: Bits, fact: int) -> bool:
    return bool(case[fact >> 6] >> np.uint64(fact & 63) & np.uint64(1))


@compiled
def _worth(word: np.uint64, first_fact: int, local_scores: NDArray[np.float64]) -> float:
    total = 0.0
    while word:
        below_lowest = word - np.uint64(1)
        total += local_scores[first_fact + popcount(~word & below_lowest)]
        word &= below_lowest
    return total


@compiled
def _remind(
    visible: Bits,
    among: Indices,
    rules: _Rules,
    probe: Bits,
    found: Indices,
    scores: NDArray[np.float64],
) -> None:
    """Fill `found` with MAC's best items, in its order, and `scores` with FAC's similarities."""
    last = len(found) - 1
    for place in range(len(found)):
        found[place], scores[place] = -1, -1.0
    for item in among:
        shared = held = 0
        for word in range(len(probe)):
            shared += popcount(visible[item, word] & probe[word])
            held += popcount(visible[item, word])
        closeness = shared * shared / max(held, 1)  # in the order of the cosine
        if closeness > scores[last]:
            place = last
            while place > 0 and closeness > scores[place - 1]:
                found[place], scores[place] = found[place - 1], scores[place - 1]
                place -= 1
            found[place], scores[place] = item, closeness
    for place in range(len(found)):
        matched = unmatched = 0.0
        for word in range(len(probe) if found[place] >= 0 else 0):
            base = visible[found[place], word]
            matched += _worth(base & probe[word], word * 64, rules.local_scores)
            unmatched += _worth(base ^ probe[word], word * 64, rules.local_scores)
        scores[place] = 2 * matched / (2 * matched + unmatched) if matched else 0.0


@compiled
def _retrieve(
    visible: Bits,
    among: Indices,
    rules: _Rules,
    probes: Bits,
    found: Indices,
    scores: NDArray[np.float64],
) -> None:
    for probe in range(len(probes)):
        _remind(visible, among, rules, probes[probe], found[probe], scores[probe])


@compiled
def _merge(
    items: Items, tallies: NDArray[np.uint32], used: Indices, cutoff: float, item: int, case: Bits
) -> None:
    visible = items.visible[item]
    if items.tally_rows[item] == OUTLIER:
        items.tally_rows[item] = used[1]
        for fact in range(tallies.shape[1]):
            tallies[used[1], fact] = holds(visible, fact)
        used[1] += 1
    items.sizes[item] += 1
    counts = tallies[items.tally_rows[item]]
    needed = max(cutoff * items.sizes[item] - 1e-9, 0.5)
    for word in range(len(visible)):
        shown = np.uint64(0)
        for fact in range(word * 64, min(word * 64 + 64, len(counts))):
            counts[fact] += holds(case, fact)
            shown |= np.uint64(counts[fact] >= needed) << np.uint64(fact & 63)
        visible[word] = shown


@compiled
def _add_cases(
    pools: tuple[Items, NDArray[np.uint32], Indices, _Rules],
    batch: tuple[Bits, Indices, Indices],
    held: tuple[Indices, Indices, Indices],
    homes: Indices,
) -> None:
    """A slot is a group's position among those that the batch touches."""
    items, tallies, used, rules = pools
    cases, slot_groups, slots = batch
    old_items, old_slots, starts = held
    members = np.empty(len(old_items) + len(cases), np.int64)  # slot s: starts[s] to ends[s]
    ends = starts.copy()
    for position in range(len(old_items)):
        members[ends[old_slots[position]]] = old_items[position]
        ends[old_slots[position]] += 1
    found, scores = np.empty(rules.reminded, np.int64), np.empty(rules.reminded)
    for example in range(len(cases)):
        case, slot = cases[example], slots[example]
        _remind(items.visible, members[starts[slot] : ends[slot]], rules, case, found, scores)
        best = 0
        for place in range(len(found)):
            if scores[place] > scores[best]:
                best = place
        item = found[best]
        if item >= 0 and scores[best] >= rules.threshold - 1e-9:
            _merge(items, tallies, used, rules.cutoff, item, case)
        else:
            item = members[ends[slot]] = used[0]
            for word in range(len(case)):
                items.visible[item, word] = case[word]
            items.sizes[item], items.groups[item] = 1, slot_groups[slot]
            items.ids[item], items.tally_rows[item] = used[2], OUTLIER
            ends[slot] += 1
            used[0] += 1
            used[2] += 1
        homes[example] = item
