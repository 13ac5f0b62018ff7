"""The search of a `LabelIndex` for the cells that are nearest to a pair of words.

A cell's distance is the sum of its two gaps, counted in whole steps. A search takes all the cells
up to the step at which they hold the section's quota of items.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.vote import Shortlists
from relsage.arrays import Indices, Singles
from relsage.compiled import entry, in_slices, inlined
from relsage.relations.vote.likeness import Nearness

SECTIONS = 3
_STEPS = 512
_STEPS_PER_GAP = np.float32(250)
_ONE = np.uint64(1)  # counters are unsigned, so that compiled code need not test for negative ones

Numbers = NDArray[np.uint32]


class Cells(NamedTuple):
    """Each array of starts has one more entry, for the end."""

    labels: Numbers  # [cell, role]
    sizes: Numbers  # [cell]: in items
    block_starts: Numbers  # [block]: its first cell
    block_objects: Numbers  # [block]: the class
    block_sizes: Numbers
    class_starts: Numbers  # [section × class]: the first block with such a subject
    by_label: Numbers  # the cells of each label that shares its class with others
    label_starts: Numbers  # [section × label × role]: into `by_label`
    classes: Numbers  # [label]
    quotas: Numbers  # [section]: the items to retrieve


class _Near(NamedTuple):
    """Room for what a search has met: the cells of the words' own labels, and then blocks."""

    numbers: Numbers
    steps: Numbers
    chosen: Numbers
    gaps: Singles  # [place, role]
    items_at: Numbers  # [step]


def search(cells: Cells, words: Nearness, keys: Indices) -> Shortlists:
    """A list for each key, which is subject × the number of words + object."""
    room, met = min(int(cells.quotas.sum()), len(cells.sizes)), 2 * len(cells.sizes) + 1
    found = Shortlists.room_for(len(keys), len(keys) * room)

    def search_some(part: slice) -> None:
        numbers, steps, chosen = np.empty((3, met), np.uint32)
        near = _Near(numbers, steps, chosen, np.empty((met, 2), "f"), np.empty(_STEPS, "I"))
        _search(cells, words, keys[: part.stop], part.start, part.start * room, near, found)

    in_slices(search_some, len(keys), size=256)
    return found


@entry
def _search(
    cells: Cells,
    words: Nearness,
    keys: Indices,
    first: int,
    end: int,
    near: _Near,
    found: Shortlists,
) -> None:
    """Write the lists from the `first` on, one after another, from the place `end`."""
    class_count = words.gaps.shape[2]
    for row in range(first, len(keys)):
        found.starts[row] = end
        pair = divmod(keys[row], len(words.gaps))
        own = words.own_labels[pair[0]], words.own_labels[pair[1]]
        for section in range(SECTIONS):
            starts = cells.class_starts[section * class_count :]
            if starts[0] < starts[class_count]:
                quota = np.int64(cells.quotas[section])
                singles, held = _meet_own_cells(cells, section, words, pair, own, near)
                met, last = _meet_blocks(cells, starts, words, pair, near, singles, held, quota)
                end = _take(cells, own, near, singles, met, last, quota, found, end)
        found.ends[row] = end


@inlined
def _note(near: _Near, place: np.uint64, number: int, gaps: tuple[float, float], size: int) -> int:
    """Gives its step."""
    step = np.uint32(min(np.int32((gaps[0] + gaps[1]) * _STEPS_PER_GAP), _STEPS - 1))
    near.numbers[place], near.steps[place] = number, step
    near.gaps[place, 0], near.gaps[place, 1] = gaps
    near.items_at[step] += size
    return np.int64(step)


@inlined
def _meet_own_cells(
    cells: Cells,
    section: int,
    words: Nearness,
    pair: tuple[int, int],
    own: tuple[int, int],
    near: _Near,
) -> tuple[np.uint64, int]:
    """Those that are nearer than their blocks. Says how many they are, and their items."""
    for step in range(_STEPS):
        near.items_at[step] = 0
    met, held = np.uint64(0), 0
    for role in range(2):
        if own[role] < 0:
            continue
        key = (section * len(cells.classes) + own[role]) * 2 + role
        for place in range(cells.label_starts[key], cells.label_starts[key + 1]):
            cell = cells.by_label[place]
            subject, object_ = cells.labels[cell, 0], cells.labels[cell, 1]
            subject_gap = words.gaps[pair[0], 0, cells.classes[subject]] * np.float32(
                subject != own[0]
            )
            object_gap = words.gaps[pair[1], 1, cells.classes[object_]] * np.float32(
                object_ != own[1]
            )
            if not (role and subject == own[0]):
                _note(near, met, cell, (subject_gap, object_gap), cells.sizes[cell])
                met, held = met + _ONE, held + cells.sizes[cell]
    return met, held


@inlined
def _meet_blocks(
    cells: Cells,
    starts: Numbers,
    words: Nearness,
    pair: tuple[int, int],
    near: _Near,
    met: np.uint64,
    held: int,
    quota: int,
) -> tuple[np.uint64, int]:
    """Class by class of their subjects, until no nearer one can follow.

    Says how many have been met, and the last step that is needed to fill the quota.
    """
    from_subject, from_object, last = words.gaps[pair[0], 0], words.gaps[pair[1], 1], _STEPS - 1
    for kind in words.by_gap[pair[0]]:
        gap, block, end = from_subject[kind], np.uint64(starts[kind]), np.uint64(starts[kind + 1])
        if np.int32(gap * _STEPS_PER_GAP) > last:
            break
        reach = np.float32(np.inf if last == _STEPS - 1 else (last + 1.01) / _STEPS_PER_GAP - gap)
        first = met
        while block < end:  # without a branch: the next block writes over one that is too far
            near.numbers[met] = block
            met += np.uint64(from_object[cells.block_objects[block]] < reach)
            block += _ONE
        while first < met:
            block = near.numbers[first]
            gaps, size = (gap, from_object[cells.block_objects[block]]), cells.block_sizes[block]
            held += size * (_note(near, first, block, gaps, size) <= last)
            first += _ONE
        while held - near.items_at[last] >= quota:
            held -= near.items_at[last]
            last -= 1
    return met, last


@inlined
def _take(
    cells: Cells,
    own: tuple[int, int],
    near: _Near,
    singles: np.uint64,
    met: np.uint64,
    last: int,
    quota: int,
    found: Shortlists,
    start: int,
) -> int:
    """Every cell before the last step, then those on it, but no more cells than the quota.

    Says where the list now ends.
    """
    chosen, count = near.chosen, np.uint64(0)
    for place in range(met):
        chosen[count] = place
        count += np.uint64(near.steps[place] < last)
    for place in range(met):
        chosen[count] = place
        count += np.uint64(near.steps[place] == last)
    taken, gaps, length = found.cells, found.gaps, np.uint64(start)
    full = length + np.uint64(quota)
    for place in chosen[:count]:
        number = near.numbers[place]
        cell, end = np.uint64(number), np.uint64(number) + _ONE
        if place >= singles:
            cell, end = np.uint64(cells.block_starts[number]), np.uint64(cells.block_starts[end])
        while cell < end and length < full:
            is_own = cells.labels[cell, 0] == own[0] or cells.labels[cell, 1] == own[1]
            if place < singles or not is_own:
                taken[length] = cell
                gaps[length, 0], gaps[length, 1] = near.gaps[place, 0], near.gaps[place, 1]
                length += _ONE
            cell += _ONE
    return np.int64(length)
