"""SME's second stage: the optimistic scores that steer the merge, and the kernels.

These scores are 32-bit, and summed in SME v4's order, because rounding settles ties there.
"""

import numpy as np

from relsage.analogy.core.commutative import ANY, can_choose, choose_options
from relsage.analogy.core.hypotheses import find
from relsage.analogy.core.layout import wide
from relsage.analogy.core.sorting import best_first, sort_keys
from relsage.analogy.core.trail import claim, release
from relsage.analogy.core.workspace import (
    BARRED,
    BRIEF,
    COVERED,
    GROUP,
    LISTED,
    OF_FUNCTORS,
    OPTIONS,
    POOL,
    SOUND,
    UNSATISFIABLE,
    VALUE,
    Work,
    fresh_stamp,
)
from relsage.compiled import inlined, step


@step
def trickle_down(work: Work) -> None:
    """Feed each hypothesis from its best parents, one for each base and target expression."""
    factor = work.rules.trickle_down
    for index in range(work.used.hypotheses - 1, -1, -1):
        child = work.hypotheses[index]
        child.steering = child.local
        if not child.flags & COVERED or factor == 0:
            continue
        stamp = fresh_stamp(work)
        for position in range(_rank_parents(work, child.parent_edge)):
            parent = work.hypotheses[work.keys[BRIEF, position] & VALUE]
            base, target = work.base.items[parent.base], work.target.items[parent.target]
            if base.mark != stamp and target.mark != stamp:
                base.mark = target.mark = stamp
                child.steering += np.float32(factor * child.damping * parent.steering)


@inlined
def _rank_parents(work: Work, edge: int) -> int:
    count = 0
    while edge >= 0:
        parent = work.edges[edge].parent
        if work.hypotheses[parent].flags & SOUND:
            work.keys[BRIEF, count] = best_first(work.hypotheses[parent].steering, parent)
            count += 1
        edge = work.edges[edge].older
    sort_keys(work, BRIEF, count)
    return count


@step
def claim_required(work: Work) -> None:
    """Start the trail with what every mapping must hold. Of twins, the first that fits serves."""
    for position in range(work.used.required):
        seed = work.seeds[work.used.seeds - work.used.required + position]
        first, length, found = (
            find(work, wide(seed.base), wide(seed.target)),
            work.used.trail,
            False,
        )
        for index in range(first, first + work.hypotheses[first].twins):
            usable = work.hypotheses[index].flags & (SOUND | BARRED) == SOUND
            found = usable and claim(work, index) and can_choose(work, BARRED)
            if found:
                break
            release(work, length)
        if not found:
            work.status = UNSATISFIABLE


@step
def find_kernels(work: Work) -> None:
    """Make a candidate of each kernel that agrees with the required and excluded pairs."""
    count = _list_roots(work)
    claim_required(work)
    floor = work.used.trail
    for position in range(count - 1, -1, -1):
        root = work.keys[POOL, position]
        hypothesis = work.hypotheses[root]
        allowed = not hypothesis.flags & BARRED and claim(work, root)
        certain = work.used.trail
        if allowed and (not work.open or choose_options(work, wide(BARRED), wide(ANY))):
            kernel = work.candidates[work.used.candidates]
            kernel.root, kernel.first, kernel.last = root, work.used.parts, work.used.parts + 1
            kernel.score = 0.0
            for member in range(hypothesis.first_member, hypothesis.last_member):
                kernel.score += work.hypotheses[work.members[member]].steering
            # Commutative arguments count though their order is open: some order will be chosen.
            for chosen in range(certain, work.used.trail):
                kernel.score += work.hypotheses[work.trail[chosen]].steering
            work.parts[work.used.parts] = work.used.candidates
            work.used.parts += 1
            work.used.candidates += 1
        release(work, floor)
    release(work, 0)


@inlined
def _list_roots(work: Work) -> int:
    """Sound hypotheses without a sound parent: newest first, or where a broken parent stands."""
    count = 0
    for start in range(work.used.hypotheses - 1, -1, -1):
        work.keys[GROUP, 0], waiting = start, 1
        while waiting > 0:
            waiting -= 1
            index = work.keys[GROUP, waiting]
            hypothesis = work.hypotheses[index]
            if hypothesis.flags & (LISTED | COVERED | OF_FUNCTORS):
                continue
            hypothesis.flags |= LISTED
            if hypothesis.flags & SOUND:
                work.keys[POOL, count] = index
                count += 1
            elif not hypothesis.flags & OPTIONS:
                for edge in range(hypothesis.first_edge, hypothesis.last_edge):
                    work.keys[GROUP, waiting] = work.edges[edge].child
                    waiting += 1
    return count
