"""MAC: the cosine of content vectors picks the few items worth matching."""

import math

import numpy as np

from relsage.analogy.core.layout import ENTITY, HIDDEN, UBIQUITOUS, Array, Stack, record, wide
from relsage.analogy.core.store import OWN_ROWS, SHARED_ROWS, Store
from relsage.analogy.core.workspace import BLOCK, OK, Work
from relsage.compiled import entry, inlined, step

FOUND = record(item="i8", cosine="f4")


@step
def _tally(work: Work, stack: Stack, case: int) -> tuple[int, float]:
    """Count a case's functors in `tally`. Returns how many it listed, and 1 / the length."""
    span, listed, squares = stack.spans[case], 0, 0
    for index in range(span.node, span.node + span.size):
        node = stack.nodes[index]
        if not node.flags & (ENTITY | HIDDEN | UBIQUITOUS):
            work.tallied[listed] = node.symbol
            listed += work.tally[node.symbol] == 0
            squares += 2 * work.tally[node.symbol] + 1
            work.tally[node.symbol] += 1
    return listed, 1 / math.sqrt(squares) if squares else 0.0


@inlined
def _rows(functor: int) -> tuple[int, int]:
    if functor < OWN_ROWS:
        return functor, functor
    stride = 1 + functor // SHARED_ROWS * 97 + functor * functor
    return OWN_ROWS + functor % SHARED_ROWS, OWN_ROWS + (functor + stride) % SHARED_ROWS


@step
def update_vector(work: Work, store: Store, item: int, sign: int) -> None:
    """Add an item's functors to its column, or with a sign of -1 take them out."""
    vectors, column = store.vectors, store.entries[item].column
    listed, vectors.scales[column] = _tally(work, store.stack, item)
    for functor in work.tallied[:listed]:
        first, second = _rows(wide(functor))
        vectors.counts[first, column] += sign * work.tally[functor]
        vectors.counts[second, column] += sign * work.tally[functor] * (first != second)
        work.tally[functor] = 0


@inlined
def assign_column(store: Store, item: int) -> None:
    vectors, totals, pool = store.vectors, store.totals[0], store.entries[item].pool
    if vectors.next_columns[pool] % BLOCK == 0:
        vectors.next_columns[pool], vectors.pools[totals.columns] = totals.columns, pool
        totals.columns += BLOCK
    store.entries[item].column = vectors.next_columns[pool]
    vectors.items[vectors.next_columns[pool]] = item
    vectors.next_columns[pool] += 1


@entry
def index_items(memory: Array, store: Store) -> int:
    for item in range(store.totals[0].items):
        assign_column(store, item)
        update_vector(memory[0], store, item, 1)
    return OK


@step
def shortlist(
    work: Work, store: Store, probes: Stack, probe: int, pools: Array, band: float, found: Array
) -> int:
    """Fill `found` with the best items of the chosen pools, best first. Returns how many."""
    vectors, totals = store.vectors, store.totals[0]
    listed, scale = _tally(work, probes, probe)
    count, floor = 0, np.float32(0)
    for start in range(0, totals.columns, BLOCK):
        if not pools[vectors.pools[start]] or not _score_block(work, store, start, listed, floor):
            continue
        for lane in range(BLOCK):
            score, item = work.block[lane], vectors.items[start + lane]
            if score > floor and totals.functors > OWN_ROWS:
                # Shared rows only ever raise a product, so what passed is checked exactly.
                score = _exact_product(work, store.stack, item) * vectors.scales[start + lane]
            if score > floor:
                count = _insert(found, count, item, score)
                floor = np.float32(found[0].cosine * (1 - band) * (1 - 1e-6))
                if count == len(found):
                    floor = max(floor, found[count - 1].cosine)
    while count and found[count - 1].cosine < found[0].cosine * (1 - band) * (1 - 1e-6):
        count -= 1
    for place in range(len(found)):
        found[place].item = found[place].item if place < count else -1
        found[place].cosine = min(found[place].cosine * scale, 1.0) if place < count else 0.0
    for functor in work.tallied[:listed]:
        work.tally[functor] = 0
    return count


@inlined
def _score_block(work: Work, store: Store, start: int, listed: int, floor: np.float32) -> bool:
    """Put the probe's products with a block's unit vectors in `block`. True if any passes."""
    block, scales = work.block, store.vectors.scales[start:]
    for lane in range(BLOCK):
        block[lane] = 0
    for functor in work.tallied[:listed]:
        if functor < store.totals[0].functors:
            first, second = _rows(wide(functor))
            one, other = store.vectors.counts[first, start:], store.vectors.counts[second, start:]
            times = np.float32(work.tally[functor])
            for lane in range(BLOCK):
                block[lane] += times * np.float32(min(one[lane], other[lane]))
    passes = False
    for lane in range(BLOCK):
        block[lane] *= scales[lane]
        passes |= block[lane] > floor
    return passes


@inlined
def _exact_product(work: Work, stack: Stack, item: int) -> np.float32:
    span, product = stack.spans[item], 0
    for index in range(span.node, span.node + span.size):
        if not stack.nodes[index].flags & (ENTITY | HIDDEN | UBIQUITOUS):
            product += work.tally[stack.nodes[index].symbol]
    return np.float32(product)


@inlined
def _insert(found: Array, count: int, item: int, score: float) -> int:
    place = min(count, len(found) - 1)
    while place > 0 and found[place - 1].cosine < score:
        found[place] = found[place - 1]
        place -= 1
    found[place].item, found[place].cosine = item, score
    return min(count + 1, len(found))


@entry
def shortlist_all(
    memory: Array, store: Store, probes: Stack, pools: Array, band: float, found: Array
) -> int:
    """`pools` has a row of choices for each probe, or one for all."""
    for probe in range(len(found)):
        shortlist(memory[0], store, probes, probe, pools[probe % len(pools)], band, found[probe])
    return OK
