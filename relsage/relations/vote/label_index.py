"""Retrieval for the vote: the items whose labels are most like a pair's. It reads no box fact.

Items with the same two labels share a cell, and cells with the same two classes of labels a block.
Blocks lie in sections that are searched apart, so that none crowds out another: learned relations,
unrelated pairs, and taught relations.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.vote import Items, Shortlists, padded
from relsage.arrays import Indices, rows_of
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.label_search import SECTIONS, Cells, search
from relsage.relations.vote.likeness import Words

_LEARNED, _UNRELATED, _TAUGHT = range(SECTIONS)


class LabelIndex(NamedTuple):
    order: Indices  # positions in the pools, cell after cell; `starts` indexes this
    starts: Indices
    cells: Cells

    @classmethod
    def of(cls, pools: RelationPools, members: Indices, classes: Indices) -> "LabelIndex":
        """`classes` has each label's."""
        groups, voters = rows_of(pools.groups, members), pools.settings.voters
        related = np.where(groups.taught, _TAUGHT, _LEARNED)
        sections, labels = np.where(groups.pool == UNRELATED, _UNRELATED, related), groups.labels
        class_count = classes.max(initial=0) + 1
        rows = sections * class_count + classes[groups.subject]
        blocks, cells = rows * class_count + classes[groups.object], labels @ [len(classes), 1]
        order = np.lexsort((cells, blocks))
        starts = _run_starts(blocks[order], cells[order])
        firsts = order[starts[:-1]]  # an item of each cell
        block_starts = _run_starts(blocks[firsts])
        leaders = firsts[block_starts[:-1]]  # and of each block
        shared = np.flatnonzero(np.bincount(classes)[classes[labels[firsts]]] > 1)
        keys = (labels[firsts] * 2 + [0, 1] + sections[firsts, None] * 2 * len(classes)).flat[
            shared
        ]
        by_label = np.argsort(keys, kind="stable")
        numbers = (
            labels[firsts],
            np.diff(starts),
            block_starts,
            classes[groups.object[leaders]],
            np.diff(starts[block_starts]),
            rows[leaders].searchsorted(np.arange(SECTIONS * class_count + 1)),
            shared[by_label] // 2,
            keys[by_label].searchsorted(np.arange(SECTIONS * 2 * len(classes) + 1)),
            classes,
            np.where(np.arange(SECTIONS) == _LEARNED, voters, -(-voters // 3)),
        )
        return cls(members[order], starts, Cells._make(n.astype(np.uint32) for n in numbers))

    def most_items(self) -> int:
        """In any one list."""
        return int(np.sort(self.cells.sizes)[-int(self.cells.quotas.sum()) :].sum())

    def items(self, pools: RelationPools, counts: NDArray[Any], sizes: Indices) -> Items:
        """`counts` and `sizes` are in the index's order."""
        item_pools, parts = pools.groups.pool[self.order], pools.parts_of_pairs()[self.order]
        return Items(padded(counts), sizes.astype(np.float32), item_pools, self.starts, parts)

    def retrieve(self, words: Words, word_pairs: Indices) -> tuple[Shortlists, Indices]:
        """A list for each distinct pair of words, and the number of each pair's list."""
        count, nearest = len(words.words), words.nearness.by_gap[word_pairs, 0].astype(np.int64)
        keys = word_pairs[:, 0] * count + word_pairs[:, 1]
        # Lists of like words lie side by side, so that their items are still in the cache.
        keys += (nearest[:, 0] * words.nearness.by_gap.shape[1] + nearest[:, 1]) * count**2
        keys, rows = np.unique(keys, return_inverse=True)
        return search(self.cells, words.nearness, keys % count**2), rows


def _run_starts(*columns: Indices) -> Indices:
    """Where any of the columns changes; and then their end."""
    changes = np.diff(columns, prepend=-1).any(axis=0)
    return np.append(np.flatnonzero(changes), len(changes))
