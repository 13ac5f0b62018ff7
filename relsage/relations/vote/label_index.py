"""Retrieval for the vote: the items whose labels are most like a pair's. It reads no box fact.

Items with the same two labels share a cell. Cells lie in sections that are searched apart, so that
none crowds out another: learned relations, unrelated pairs, and taught relations.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.vote import Items, Shortlists, padded
from relsage.arrays import Indices, Singles, rows_of
from relsage.compiled import compiled, in_slices
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.likeness import Words

_LEARNED, _UNRELATED, _TAUGHT = _SECTIONS = range(3)
_STEPS = 512  # gaps are sorted by counting, in steps of 1 / _STEPS_PER_GAP
_STEPS_PER_GAP = 250
_CELL, _STEP = range(2)  # the rows of `scratch`


class LabelIndex(NamedTuple):
    order: Indices  # positions in the pools, cell after cell; `starts` indexes this
    starts: Indices
    subjects: Indices
    objects: Indices
    sections: Indices  # [section, label]: the first cell with that subject, and then the end
    quotas: Indices  # the items to retrieve from each section

    @classmethod
    def of(cls, pools: RelationPools, members: Indices) -> "LabelIndex":
        groups, labels, voters = (
            rows_of(pools.groups, members),
            len(pools.symbols.labels),
            pools.settings.voters,
        )
        related = np.where(groups.taught, _TAUGHT, _LEARNED)
        sections = np.where(groups.pool == UNRELATED, _UNRELATED, related)
        by_subject = sections * labels + groups.subject
        keys = by_subject * labels + groups.object
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        firsts, bounds = (
            order[starts],
            np.array(_SECTIONS)[:, None] * labels + np.arange(labels + 1),
        )
        return cls(
            members[order],
            np.append(starts, len(order)),
            groups.subject[firsts],
            groups.object[firsts],
            np.searchsorted(by_subject[firsts], bounds),
            np.where(np.array(_SECTIONS) == _LEARNED, voters, -(-voters // 3)),
        )

    def items(self, pools: RelationPools, counts: NDArray[Any], sizes: Indices) -> Items:
        """`counts` and `sizes` are in the index's order."""
        item_pools, parts = pools.groups.pool[self.order], pools.parts_of_pairs()[self.order]
        return Items(padded(counts), sizes.astype(np.float32), item_pools, self.starts, parts)

    def retrieve(self, words: Words, word_pairs: Indices) -> tuple[Shortlists, Indices]:
        """A list for each distinct pair of words, and the number of each pair's list."""
        keys = word_pairs[:, 0] * len(words.gaps) + word_pairs[:, 1]
        keys, rows = np.unique(keys, return_inverse=True)
        room = np.minimum(self.quotas, self.sections[:, -1] - self.sections[:, 0]).sum()
        found = Shortlists(
            np.zeros(len(keys), np.int64),
            np.empty((len(keys), room), np.int32),
            np.empty((len(keys), room, 2), np.float32),
        )

        def search(part: slice) -> None:
            scratch = np.empty((2, len(self.subjects)), np.int32)
            _search(self, words.gaps, words.by_gap, keys, part.start, part.stop, scratch, found)

        in_slices(search, len(keys), size=256)
        return found, rows


@compiled
def _search(
    index: LabelIndex,
    gaps: Singles,
    by_gap: Indices,
    keys: Indices,
    first: int,
    end: int,
    scratch: NDArray[np.int32],
    found: Shortlists,
) -> None:
    for row in range(first, end):
        subject, object_ = divmod(keys[row], len(gaps))
        from_subject, from_object = gaps[subject, 0], gaps[object_, 1]
        for section in range(len(index.quotas)):
            seen, last = _scan(index, section, by_gap[subject], from_subject, from_object, scratch)
            taken = found.cells[row, found.lengths[row] :]
            found.lengths[row] += _take(scratch, seen, last, index.quotas[section], taken)
        for place in range(found.lengths[row]):
            found.gaps[row, place, 0] = from_subject[index.subjects[found.cells[row, place]]]
            found.gaps[row, place, 1] = from_object[index.objects[found.cells[row, place]]]


@compiled
def _scan(
    index: LabelIndex,
    section: int,
    subjects: Indices,
    from_subject: Singles,
    from_object: Singles,
    scratch: NDArray[np.int32],
) -> tuple[int, int]:
    """List near cells and their steps in `scratch`, by `subjects` until no nearer one can follow.

    Says how many are listed, and the last step that is needed to fill the quota of items.
    """
    items_at, last, held, seen = np.zeros(_STEPS, np.int64), _STEPS - 1, 0, 0
    for subject in subjects:
        if int(from_subject[subject] * _STEPS_PER_GAP) > last:
            break
        for cell in range(index.sections[section, subject], index.sections[section, subject + 1]):
            gap = from_subject[subject] + from_object[index.objects[cell]]
            step = min(int(gap * _STEPS_PER_GAP), _STEPS - 1)
            if step <= last:
                scratch[_CELL, seen], scratch[_STEP, seen] = cell, step
                seen += 1
                items_at[step] += index.starts[cell + 1] - index.starts[cell]
                held += index.starts[cell + 1] - index.starts[cell]
        while held - items_at[last] >= index.quotas[section]:
            held -= items_at[last]
            last -= 1
    return seen, last


@compiled
def _take(
    scratch: NDArray[np.int32], seen: int, last: int, quota: int, taken: NDArray[np.int32]
) -> int:
    """Every cell before the last step, then those on it, but no more cells than the quota."""
    count = 0
    for first, end in (0, last), (last, last + 1):
        for place in range(seen):
            if first <= scratch[_STEP, place] < end and count < quota:
                taken[count] = scratch[_CELL, place]
                count += 1
    return count
