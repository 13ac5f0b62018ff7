"""A shortcut through the matcher, with the same results, for the commonest kind of case.

A flat case has at most 64 entities, and its facts have one entity or two different ones as
arguments. Each seed is then a kernel of its own, and sets of entities fit in one word.
"""

import numpy as np

from relsage.analogy.core.layout import COMMUTATIVE, ENTITY, HIDDEN, SYMMETRIC, Record, wide
from relsage.analogy.core.results import (
    add_candidate,
    add_mapping,
    add_matched,
    falls_short,
    rank_results,
)
from relsage.analogy.core.seeds import is_anchor, local_score
from relsage.analogy.core.sorting import best_first, sort_keys
from relsage.analogy.core.workspace import (
    FULL,
    GROUP,
    MAX_FLAT_ENTITIES,
    POOL,
    USED,
    VALUE,
    Work,
    fresh_stamp,
)
from relsage.compiled import inlined, step


@step
def match_flat(work: Work) -> bool:
    """Match the seeded cases, unless they or the rules need the general matcher."""
    if work.rules.required or work.rules.excluded or 2 * work.used.seeds > len(work.kernels):
        return False
    if not (_number_entities(work, work.base) and _number_entities(work, work.target)):
        return False
    count, uniform = _make_kernels(work)
    _trickle_down(work, count, uniform)
    _merge(work, count)
    for position in range(rank_results(work, 0)):
        _write_mapping(work, work.candidates[work.keys[GROUP, position] & VALUE])
    return True


@inlined
def _number_entities(work: Work, side: Record) -> bool:
    """Give each node the numbers of its two entities, or of its only one twice."""
    side.entity_count = 0
    for index in range(side.size):
        node, item = side.nodes[index], side.items[index]
        if node.flags & ENTITY and (not node.flags & HIDDEN or is_anchor(work, node.symbol)):
            if side.entity_count == MAX_FLAT_ENTITIES:
                return False
            item.ends[0], side.entities[side.entity_count] = side.entity_count, index
            side.entity_count += 1
        elif not node.flags & HIDDEN:
            if not 1 <= node.arity <= 2 or node.flags & COMMUTATIVE:
                return False
            first, last = side.arguments[node.first], side.arguments[node.first + node.arity - 1]
            if not (side.nodes[first].flags & ENTITY and side.nodes[last].flags & ENTITY):
                return False
            if node.arity == 2 and first == last:
                return False
            item.ends[0], item.ends[1] = side.items[first].ends[0], side.items[last].ends[0]
            item.fed[0] = item.fed[1] = 0
    return True


@inlined
def _make_kernels(work: Work) -> tuple[int, bool]:
    """Returns how many there are, and whether all have the same local score."""
    for base in range(work.base.entity_count):
        for target in range(work.target.entity_count):
            work.pairings[base, target].steering, work.pairings[base, target].age = 0.0, 0
    count, uniform = 0, True
    for position in range(work.used.seeds):
        base, target = wide(work.seeds[position].base), wide(work.seeds[position].target)
        local = local_score(work, base, target)[0]
        node, ours, theirs = work.base.nodes[base], work.base.items[base], work.target.items[target]
        orders = 2 if node.flags & SYMMETRIC else 1
        for twist in range(orders):
            kernel = work.kernels[count]
            kernel.base, kernel.target, kernel.local = base, target, local
            kernel.arity, kernel.twist = node.arity, twist if node.arity == 2 else 0
            for end in range(2):
                kernel.ours[end], kernel.theirs[end] = ours.ends[end], theirs.ends[end ^ twist]
                pairing = work.pairings[kernel.ours[end], kernel.theirs[end]]
                pairing.age = max(pairing.age, 2 * (len(work.kernels) - count) - end)
            uniform &= local == work.kernels[0].local
            count += 1
    return count, uniform


@inlined
def _trickle_down(work: Work, count: int, uniform: bool) -> None:
    """The first pass. `fed` holds the entities that a fact's argument has been fed against."""
    keys = work.keys
    for position in range(count):
        index = count - 1 - position
        keys[POOL, position] = best_first(work.kernels[index].local, index)
    if not uniform:
        sort_keys(work, POOL, count)
    for position in range(count):
        kernel = work.kernels[keys[POOL, position] & VALUE]
        ours, theirs = work.base.items[kernel.base], work.target.items[kernel.target]
        amount = np.float32(work.rules.trickle_down * np.float32(kernel.local))
        for end in range(2):
            base, target, other = kernel.ours[end], kernel.theirs[end], end ^ kernel.twist
            already = (ours.fed[end] >> target) | (theirs.fed[other] >> base)
            free = ~already & (end < kernel.arity)  # 1 or 0, from the lowest bit
            ours.fed[end] |= free << target
            theirs.fed[other] |= free << base
            work.pairings[base, target].steering += amount * np.float32(free)
    for index in range(count):
        kernel = work.kernels[index]
        first = work.pairings[kernel.ours[0], kernel.theirs[0]]
        last = work.pairings[kernel.ours[1], kernel.theirs[1]]
        # Summed in the general matcher's order, so that it rounds alike.
        newer = first.steering if first.age < last.age else last.steering
        older = last.steering if first.age < last.age else first.steering
        score = np.float32(kernel.local) + newer + older * np.float32(kernel.arity - 1)
        keys[POOL, index] = best_first(score, index)
    sort_keys(work, POOL, count)


@inlined
def _has(entities: int, entity: int) -> int:
    return (entities >> entity) & 1


@inlined
def _bind(work: Work, base: int, target: int) -> float:
    """Make two entities correspond. Returns their steering score, if they did not already."""
    if _has(work.bound, base):
        return 0.0
    for other in range(work.base.entity_count):
        work.partners[other] &= ~(1 << target)
    work.partners[base] = 1 << target
    work.bound |= 1 << base
    return float(work.pairings[base, target].steering)


@inlined
def _name(side: Record, entity: int) -> int:
    return int(side.nodes[side.entities[entity]].symbol)


@step
def _start_mapping(work: Work) -> float:
    """Free every entity but the anchors, and bind those. Returns their steering score."""
    free, total, work.bound = 0, 0.0, 0
    for target in range(work.target.entity_count):
        free |= (not is_anchor(work, _name(work.target, target))) << target
    for base in range(work.base.entity_count):
        name = _name(work.base, base)
        if not is_anchor(work, name):
            work.partners[base] = free
            continue
        work.partners[base] = 0
        for target in range(work.target.entity_count):
            if _name(work.target, target) == name:
                work.partners[base], work.bound = 1 << target, work.bound | (1 << base)
                work.images[base] = target
                total += work.pairings[base, target].steering
    return total


@inlined
def _merge(work: Work, count: int) -> None:
    """The greedy merge. A round runs through the kernels left, then those of earlier rounds."""
    keys, best, taken = work.keys, -np.inf, 0
    for _ in range(work.rules.max_mappings):
        total, stamp, first = _start_mapping(work), fresh_stamp(work), work.used.parts
        anchored, left = work.bound != 0, 0
        for position in range(count):
            key = keys[POOL, position]
            if _fits(work, key & VALUE, stamp):
                total += _absorb(work, key & VALUE, stamp)
            else:
                keys[POOL, left] = key
                left += 1
        gathered, count = count - left, left
        if not gathered and not (anchored and work.used.candidates == 0):
            break
        for position in range(taken):
            if _fits(work, keys[USED, position], stamp):
                total += _absorb(work, keys[USED, position], stamp)
        for position in range(gathered):
            keys[USED, taken + position] = work.parts[first + position]
        taken += gathered
        score = float(np.float32(total))
        if falls_short(score, best, work.rules.cutoff):
            break
        best = max(best, score)
        add_candidate(work, score, first)


@inlined
def _fits(work: Work, index: int, stamp: int) -> bool:
    kernel = work.kernels[index]
    first, last = work.partners[kernel.ours[0]], work.partners[kernel.ours[1]]
    if not (_has(first, kernel.theirs[0]) & _has(last, kernel.theirs[1])):
        return False
    ours, theirs = work.base.items[kernel.base], work.target.items[kernel.target]
    return bool(ours.mark != stamp and theirs.mark != stamp)


@inlined
def _absorb(work: Work, index: int, stamp: int) -> float:
    """Add a kernel that fits. Returns what it adds to the steering score."""
    kernel = work.kernels[index]
    work.base.items[kernel.base].mark = work.target.items[kernel.target].mark = stamp
    work.parts[work.used.parts] = index
    work.used.parts += 1
    first = _bind(work, kernel.ours[0], kernel.theirs[0])
    return first + _bind(work, kernel.ours[1], kernel.theirs[1]) + float(np.float32(kernel.local))


@inlined
def _write_mapping(work: Work, result: Record) -> None:
    start, total = work.used.matched, 0.0
    if start + result.last - result.first + MAX_FLAT_ENTITIES > len(work.matched):
        work.status = FULL
        return
    _start_mapping(work)
    for base in range(work.base.entity_count):
        work.received[base] = 0.0
    for part in range(result.first, result.last):
        kernel = work.kernels[work.parts[part]]
        for end in range(kernel.arity):
            work.bound |= 1 << kernel.ours[end]
            work.images[kernel.ours[end]] = kernel.theirs[end]
            work.received[kernel.ours[end]] += work.rules.trickle_down * kernel.local
        total += add_matched(work, kernel.base, kernel.target, 0, kernel.local, kernel.local)
    for base in range(work.base.entity_count):
        if _has(work.bound, base):
            target = work.target.entities[work.images[base]]
            total += add_matched(
                work, work.base.entities[base], target, 0, 0.0, work.received[base]
            )
    add_mapping(work, total, start)
