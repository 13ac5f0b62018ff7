"""The vote's MAC stage: find the items whose labels are most like a pair's.

Items with the same two labels share a cell. Cells stand on three shelves, searched apart so that
none crowds out another: related items, unrelated items, and taught items.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import Indices
from relsage.compiled import compiled, in_slices
from relsage.relations.memory import Memory
from relsage.relations.pairs import UNRELATED

Floats = NDArray[np.float32]

_STEPS = 512  # gaps are sorted by counting, in steps of 1 / _STEPS_PER_GAP
_STEPS_PER_GAP = 250


class Cells(NamedTuple):
    order: Indices  # positions in the pools, cell after cell; `starts` indexes this
    starts: Indices
    subjects: Indices
    objects: Indices
    shelves: Indices  # the first cell of each shelf, and the end
    quotas: Indices  # the items to retrieve from each shelf


class Retrieved(NamedTuple):
    """For each distinct pair of labels, its cells and their gaps from it."""

    counts: Indices
    cells: NDArray[np.int32]  # [label pair, place]
    gaps: Floats  # [label pair, place, role]
    rows: Indices  # the label pair of each probe


def shelve(memory: Memory) -> Cells:
    groups = memory.groups
    shelves = np.where(groups.taught, 2, groups.pool == UNRELATED)
    keys = groups._replace(taught=shelves, pool=np.zeros_like(shelves)).packed()
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    firsts, voters = order[starts], memory.settings.voters
    return Cells(
        order,
        np.append(starts, len(order)),
        groups.subject[firsts],
        groups.object[firsts],
        np.searchsorted(shelves[firsts], np.arange(4)),
        np.array([voters, -(-voters // 3), -(-voters // 3)]),
    )


def retrieve(cells: Cells, gaps: Floats, words: Indices, threads: int | None = None) -> Retrieved:
    """`gaps` is [word, role, label], and `words` is [probe, role]."""
    keys, rows = np.unique(words[:, 0] * len(gaps) + words[:, 1], return_inverse=True)
    room = np.minimum(cells.quotas, np.diff(cells.shelves)).sum()
    counts = np.zeros(len(keys), np.int64)
    found = np.empty((len(keys), room), np.int32)
    found_gaps = np.empty((len(keys), room, 2), np.float32)

    def search(part: slice) -> None:
        _search(cells, gaps, keys[part], counts[part], found[part], found_gaps[part])

    in_slices(search, len(keys), size=256, threads=threads)
    return Retrieved(counts, found, found_gaps, rows)


@compiled
def _search(
    cells: Cells,
    gaps: Floats,
    keys: Indices,
    counts: Indices,
    found: NDArray[np.int32],
    found_gaps: Floats,
) -> None:
    steps = np.empty(len(cells.subjects), np.int32)
    for row in range(len(keys)):
        from_subject, from_object = gaps[keys[row] // len(gaps), 0], gaps[keys[row] % len(gaps), 1]
        for cell in range(len(steps)):
            gap = from_subject[cells.subjects[cell]] + from_object[cells.objects[cell]]
            steps[cell] = min(int(gap * _STEPS_PER_GAP), _STEPS - 1)
        for shelf in range(len(cells.quotas)):
            counts[row] += _take_nearest(cells, shelf, steps, found[row, counts[row] :])
        for place in range(counts[row]):
            found_gaps[row, place, 0] = from_subject[cells.subjects[found[row, place]]]
            found_gaps[row, place, 1] = from_object[cells.objects[found[row, place]]]


@compiled
def _take_nearest(
    cells: Cells, shelf: int, steps: NDArray[np.int32], found: NDArray[np.int32]
) -> int:
    """Take whole cells, nearest first, until they hold the quota of items. Say how many."""
    first, end, quota = cells.shelves[shelf], cells.shelves[shelf + 1], cells.quotas[shelf]
    items_at, cells_at = np.zeros(_STEPS, np.int64), np.zeros(_STEPS, np.int64)
    for cell in range(first, end):
        items_at[steps[cell]] += cells.starts[cell + 1] - cells.starts[cell]
        cells_at[steps[cell]] += 1
    last, items, spare = 0, items_at[0], quota
    while items < quota and last < _STEPS - 1:
        spare -= cells_at[last]
        last += 1
        items += items_at[last]
    count = 0
    for cell in range(first, end):
        if steps[cell] < last or (steps[cell] == last and spare > 0):
            spare -= steps[cell] == last
            found[count] = cell
            count += 1
    return count
