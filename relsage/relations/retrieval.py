"""The vote's MAC stage: find the items whose labels are most like a pair's.

Items with the same two labels share a cell. Cells stand on three shelves, searched apart so that
none crowds out another: learned relations, unrelated pairs, and taught relations.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import Indices
from relsage.compiled import compiled, in_slices
from relsage.relations.memory import Memory
from relsage.relations.pairs import UNRELATED
from relsage.relations.weights import Floats

_STEPS = 512  # gaps are sorted by counting, in steps of 1 / _STEPS_PER_GAP
_STEPS_PER_GAP = 250


class Cells(NamedTuple):
    order: Indices  # positions in the pools, cell after cell; `starts` indexes this
    starts: Indices
    subjects: Indices
    objects: Indices
    shelves: Indices  # [shelf, label]: the first cell with that subject, and then the shelf's end
    quotas: Indices  # the items to retrieve from each shelf


class Retrieved(NamedTuple):
    """For each distinct pair of labels, its cells and their gaps from it."""

    counts: Indices
    cells: NDArray[np.int32]  # [label pair, place]
    gaps: Floats  # [label pair, place, role]
    rows: Indices  # the label pair of each probe


def shelve(memory: Memory) -> Cells:
    groups, labels, voters = memory.groups, len(memory.symbols.labels), memory.settings.voters
    shelves = np.where(groups.pool == UNRELATED, 1, 2 * groups.taught)
    by_subject = shelves * labels + groups.subject
    keys = by_subject * labels + groups.object
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    firsts = order[starts]
    return Cells(
        order,
        np.append(starts, len(order)),
        groups.subject[firsts],
        groups.object[firsts],
        np.searchsorted(by_subject[firsts], np.arange(3)[:, None] * labels + np.arange(labels + 1)),
        np.array([voters, -(-voters // 3), -(-voters // 3)]),
    )


def retrieve(cells: Cells, gaps: Floats, words: Indices) -> Retrieved:
    """`gaps` is [word, role, label], and `words` is [probe, role]."""
    keys, rows = np.unique(words[:, 0] * len(gaps) + words[:, 1], return_inverse=True)
    room = np.minimum(cells.quotas, cells.shelves[:, -1] - cells.shelves[:, 0]).sum()
    found = Retrieved(
        np.zeros(len(keys), np.int64),
        np.empty((len(keys), room), np.int32),
        np.empty((len(keys), room, 2), np.float32),
        rows,
    )
    nearest = np.argsort(gaps[:, 0], axis=1, kind="stable")

    def search(part: slice) -> None:
        scratch = np.empty((2, len(cells.subjects)), np.int32)
        _search(cells, gaps, nearest, keys, part.start, part.stop, scratch, found)

    in_slices(search, len(keys), size=256)
    return found


@compiled
def _search(
    cells: Cells,
    gaps: Floats,
    nearest: Indices,
    keys: Indices,
    first: int,
    end: int,
    scratch: NDArray[np.int32],
    found: Retrieved,
) -> None:
    for row in range(first, end):
        subject, object_ = divmod(keys[row], len(gaps))
        from_subject, from_object = gaps[subject, 0], gaps[object_, 1]
        for shelf in range(len(cells.quotas)):
            seen, last = _scan(cells, shelf, nearest[subject], from_subject, from_object, scratch)
            taken = found.cells[row, found.counts[row] :]
            found.counts[row] += _take(scratch, seen, last, cells.quotas[shelf], taken)
        for place in range(found.counts[row]):
            found.gaps[row, place, 0] = from_subject[cells.subjects[found.cells[row, place]]]
            found.gaps[row, place, 1] = from_object[cells.objects[found.cells[row, place]]]


@compiled
def _scan(
    cells: Cells,
    shelf: int,
    subjects: Indices,
    from_subject: Floats,
    from_object: Floats,
    scratch: NDArray[np.int32],
) -> tuple[int, int]:
    """List near cells and their steps in `scratch`, by `subjects` until no nearer one can follow.

    Says how many are listed, and the last step that is needed to fill the quota of items.
    """
    items_at, last, held, seen = np.zeros(_STEPS, np.int64), _STEPS - 1, 0, 0
    for subject in subjects:
        if int(from_subject[subject] * _STEPS_PER_GAP) > last:
            break
        for cell in range(cells.shelves[shelf, subject], cells.shelves[shelf, subject + 1]):
            gap = from_subject[subject] + from_object[cells.objects[cell]]
            step = min(int(gap * _STEPS_PER_GAP), _STEPS - 1)
            if step <= last:
                scratch[0, seen], scratch[1, seen] = cell, step
                seen += 1
                items_at[step] += cells.starts[cell + 1] - cells.starts[cell]
                held += cells.starts[cell + 1] - cells.starts[cell]
        while held - items_at[last] >= cells.quotas[shelf]:
            held -= items_at[last]
            last -= 1
    return seen, last


@compiled
def _take(
    scratch: NDArray[np.int32], seen: int, last: int, quota: int, taken: NDArray[np.int32]
) -> int:
    """Every cell before the last step, then those on it, but no more cells than the quota."""
    count = 0
    for on_last in range(2):
        for place in range(seen):
            step = scratch[1, place]
            if (step == last if on_last else step < last) and count < quota:
                taken[count] = scratch[0, place]
                count += 1
    return count
