"""The arrays that hold pooled items, with their content vectors."""

from typing import NamedTuple

import numpy as np

from relsage.analogy.core.layout import MAX_ARGUMENTS, MAX_NODES, NODE, SPAN, Array, Stack, record
from relsage.analogy.core.workspace import BLOCK
from relsage.arrays import grown

# The first functors have a row of the content vectors each. A later one adds to two shared rows,
# and the smaller of those is at least its count.
OWN_ROWS, SHARED_ROWS = 256, 761
ROWS = OWN_ROWS + SHARED_ROWS
SPARE_ITEMS = 1000  # so that a batch seldom stops for room

ENTRY = record(
    pool="i8",
    count="i8",  # of its examples; 0 once removed
    weight="f8",
    column="i8",  # of its content vector
    node_room="i8",  # how far its span can grow in place
    argument_room="i8",
    backed_up="i8",  # the number of the last change that made a backup of it
)
TOTALS = record(items="i8", nodes="i8", arguments="i8", columns="i8", functors="i8")


class Index(NamedTuple):
    """Content vectors, a column each, in blocks of BLOCK columns that belong to one pool."""

    counts: Array  # [row, column]
    scales: Array  # [column]: 1 / the vector's length; 0 if unused
    items: Array  # [column]
    pools: Array  # [column], set at the first of each block
    next_columns: Array  # [pool]; a multiple of BLOCK when the pool needs a new block


class Store(NamedTuple):
    totals: Array  # one TOTALS: how much of the rest is in use
    entries: Array  # [item]
    sources: Array  # [item, example]: the first few examples that went into it
    stack: Stack  # its spans are by item
    vectors: Index


def empty_store(max_sources: int) -> Store:
    stack = Stack(np.zeros(0, NODE), np.zeros(0, np.int32), np.zeros(0, SPAN))
    integers = (np.zeros(0, np.int64) for _ in range(3))
    vectors = Index(np.zeros((ROWS, 0), np.uint16), np.zeros(0, np.float32), *integers)
    sources = np.zeros((0, max_sources), np.int64)
    return Store(np.zeros(1, TOTALS), np.zeros(0, ENTRY), sources, stack, vectors)


def with_room(store: Store, pools: int, columns: int = BLOCK) -> Store:
    """The store, or a larger copy, with room for any one example and for so many columns."""
    items, nodes, arguments, used_columns, functors = store.totals[0].tolist()
    stack = Stack(
        grown(store.stack.nodes, nodes + MAX_NODES),
        grown(store.stack.arguments, arguments + MAX_ARGUMENTS),
        grown(store.stack.spans, items + SPARE_ITEMS),
    )
    counts, *by_column, next_columns = store.vectors
    by_column = [grown(array, used_columns + columns) for array in by_column]
    if len(by_column[0]) > counts.shape[1]:
        # Rows that no functor uses are never touched, and so take up no memory.
        counts = np.zeros((ROWS, len(by_column[0])), np.uint16)
        rows = functors if functors <= OWN_ROWS else ROWS
        counts[:rows, :used_columns] = store.vectors.counts[:rows, :used_columns]
    vectors = Index(counts, by_column[0], by_column[1], by_column[2], grown(next_columns, pools))
    entries, sources = (
        grown(array, items + SPARE_ITEMS) for array in (store.entries, store.sources)
    )
    return Store(store.totals, entries, sources, stack, vectors)
