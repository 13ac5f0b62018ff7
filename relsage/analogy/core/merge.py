"""SME's third stage: the greedy merge of kernels into mappings, and their final scores."""

import numpy as np

from relsage.analogy.core.commutative import ANY, can_choose, choose_options
from relsage.analogy.core.kernels import claim_required
from relsage.analogy.core.layout import ENTITY, HIDDEN, wide
from relsage.analogy.core.results import (
    add_candidate,
    add_mapping,
    add_matched,
    falls_short,
    list_candidates,
    rank_results,
)
from relsage.analogy.core.sorting import best_first, sort_keys
from relsage.analogy.core.trail import claim, holds, release
from relsage.analogy.core.workspace import (
    BARRED,
    BRIEF,
    FULL,
    GROUP,
    MAX_EFFORT,
    OF_FUNCTORS,
    OK,
    POOL,
    ROOTS,
    TOO_HARD,
    USED,
    VALUE,
    Work,
    fresh_stamp,
)
from relsage.compiled import inlined, step


@step
def merge_kernels(work: Work) -> int:
    """Merge the kernels under each root of the base, then those results with one another.

    Returns the first of the candidates that this second merge adds.
    """
    pooled = 0
    for position in range(_order_roots(work)):
        root = work.keys[ROOTS, position] & VALUE
        count, rivals = _kernels_under(work, root)
        first = work.used.candidates
        if not rivals:
            sort_keys(work, GROUP, count)
            _greedy(work, GROUP, count, -1.0, count)
            count = list_candidates(work, first)
        if not _has_room(work, pooled + count):
            return 0
        for place in range(count):
            work.keys[POOL, pooled + place] = work.keys[GROUP, place]
        pooled += count
    sort_keys(work, POOL, pooled)
    claim_required(work)
    first = work.used.candidates
    _greedy(work, POOL, pooled, work.rules.cutoff, work.rules.max_mappings)
    return int(first)


@inlined
def _order_roots(work: Work) -> int:
    """Give each base node its kernels, and list the roots by the last kernel under them."""
    items, stamp, count = work.base.items, fresh_stamp(work), 0
    for kernel in range(work.used.candidates - 1, -1, -1):
        item = items[work.hypotheses[work.candidates[kernel].root].base]
        work.candidates[kernel].sibling, item.kernel = item.kernel, kernel
        item.newest = max(item.newest, kernel)
    for index in range(work.base.size):
        node = work.base.nodes[index]
        if node.flags & HIDDEN:
            continue
        for place in range(node.first, node.first + node.arity):
            argument = items[work.base.arguments[place]]
            argument.mark = stamp
            items[index].newest = max(items[index].newest, argument.newest)
    for index in range(work.base.size - 1, -1, -1):
        is_root = items[index].mark != stamp and not work.base.nodes[index].flags & ENTITY
        if is_root and items[index].newest >= 0:
            work.keys[ROOTS, count] = items[index].newest << 32 | index
            count += 1
    sort_keys(work, ROOTS, count)
    return count


@inlined
def _kernels_under(work: Work, root: int) -> tuple[int, bool]:
    """List a root's kernels, oldest first. If all pair the root itself, no two can merge."""
    stamp, count, rivals = fresh_stamp(work), 0, True
    work.keys[BRIEF, 0], waiting = root, 1
    while waiting > 0:
        waiting -= 1
        index = work.keys[BRIEF, waiting]
        kernel, node = work.base.items[index].kernel, work.base.nodes[index]
        work.effort += node.arity
        while kernel >= 0:
            work.keys[GROUP, count] = kernel << 32 | kernel
            count, rivals = count + 1, rivals and index == root
            kernel = work.candidates[kernel].sibling
        for place in range(node.first, node.first + node.arity):
            argument = work.base.items[work.base.arguments[place]]
            if argument.mark != stamp and argument.newest >= 0:
                argument.mark = stamp
                work.keys[BRIEF, waiting] = work.base.arguments[place]
                waiting += 1
    if not rivals:
        sort_keys(work, GROUP, count)
    for place in range(count):
        kernel = work.keys[GROUP, place] & VALUE
        work.keys[GROUP, place] = best_first(work.candidates[kernel].score, kernel)
    return count, rivals


@step
def _greedy(work: Work, row: int, count: int, cutoff: float, rounds: int) -> None:
    """Add a candidate a round: the best of a sorted row, with all later ones that fit.

    Each round also takes back the kernels of earlier rounds that fit. A negative cutoff is none.
    """
    keys = work.keys
    floor, used, best = work.used.trail, 0, -np.inf
    for _ in range(rounds):
        if count == 0 or not _has_room(work, used):
            break
        stamp, first, left = fresh_stamp(work), work.used.parts, 0
        for position in range(count):
            if not _absorb(work, keys[row, position] & VALUE, stamp):
                keys[row, left] = keys[row, position]
                left += 1
        if left == count:
            break
        count, gathered = left, work.used.parts - first
        for position in range(gathered):
            keys[BRIEF, position] = work.parts[first + position] << 32
        sort_keys(work, BRIEF, gathered)
        for position in range(used):
            _absorb(work, keys[USED, position], stamp)
        for position in range(gathered):
            keys[USED, used + position] = keys[BRIEF, position] >> 32
        used += gathered
        score = _steering_score(work)
        release(work, floor)
        if falls_short(score, best, cutoff):
            break
        best = max(best, score)
        add_candidate(work, score, first)


@inlined
def _has_room(work: Work, used: int) -> bool:
    most = len(work.trail)
    if max(work.used.candidates, used) + most > len(work.candidates):
        work.status = FULL
    if work.used.parts + most > len(work.parts):
        work.status = FULL
    if work.effort > MAX_EFFORT:
        work.status = TOO_HARD
    return bool(work.status == OK)


@step
def _absorb(work: Work, index: int, stamp: int) -> bool:
    """Add a candidate's kernels to the trail and to the parts of this round, if all fit."""
    candidate = work.candidates[index]
    length, fits = work.used.trail, True
    for part in range(candidate.first, candidate.last):
        fits = fits and claim(work, work.candidates[work.parts[part]].root)
    if not (fits and can_choose(work, BARRED)):
        release(work, length)
        return False
    for part in range(candidate.first, candidate.last):
        kernel = work.candidates[work.parts[part]]
        if kernel.mark != stamp:
            kernel.mark = stamp
            work.parts[work.used.parts] = work.parts[part]
            work.used.parts += 1
    return True


@inlined
def _steering_score(work: Work) -> float:
    """Of the trail, with one choice of its commutative arguments that are still open."""
    if work.open:
        choose_options(work, wide(BARRED), wide(ANY))
    total = 0.0
    for position in range(work.used.trail):
        total += work.hypotheses[work.trail[position]].steering
    return float(np.float32(total))


@step
def write_mappings(work: Work, first: int) -> None:
    """Turn the candidates from `first` on into mappings, best first by their final scores."""
    count, floor = rank_results(work, first), work.used.trail
    at_least = 1 if floor else 0  # required pairs make a mapping even where nothing else matches
    for position in range(max(count, at_least)):
        if count:
            result = work.candidates[work.keys[GROUP, position] & VALUE]
            for part in range(result.first, result.last):
                claim(work, work.candidates[work.parts[part]].root)
        if work.open and not choose_options(work, wide(BARRED), wide(ANY)):
            work.status = TOO_HARD
        if work.used.matched + work.used.trail > len(work.matched):
            work.status = FULL
            return
        start = work.used.matched
        add_mapping(work, _final_pass(work), start)
        release(work, floor)


@inlined
def _final_pass(work: Work) -> float:
    """Score the trail from its own hypotheses alone, and write them to `matched`."""
    total = 0.0
    for position in range(work.used.trail):
        index = work.trail[position]
        work.hypotheses[index].final = work.hypotheses[index].local
        work.keys[BRIEF, position] = -index << 32 | index
    sort_keys(work, BRIEF, work.used.trail)
    for position in range(work.used.trail):
        parent = work.hypotheses[work.keys[BRIEF, position] & VALUE]
        for edge in range(parent.first_edge, parent.last_edge):
            if holds(work, work.edges[edge].child):
                child = work.hypotheses[work.edges[edge].child]
                child.final += work.rules.trickle_down * child.damping * parent.final
        if not parent.flags & OF_FUNCTORS:
            total += add_matched(
                work, parent.base, parent.target, parent.flags, parent.local, parent.final
            )
    return total
