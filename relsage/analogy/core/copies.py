"""A case and a renamed, reordered copy of it match in full, which the greedy merge cannot promise.

Each node gets a color: a hash of its functor, then of its arguments' and its parents' colors, until
no more nodes are told apart. Where several still share a color, one is pinned to each like node of
the target in turn. Once all colors differ, equal colors correspond.
"""

import numpy as np

from relsage.analogy.core.layout import (
    COMMUTATIVE,
    ENTITY,
    FACT,
    HIDDEN,
    MAX_FUNCTORS,
    OFF,
    SYMMETRIC,
    Record,
    wide,
)
from relsage.analogy.core.results import add_mapping, add_matched
from relsage.analogy.core.seeds import is_anchor, local_score
from relsage.analogy.core.sorting import sort_keys
from relsage.analogy.core.workspace import GROUP, POOL, VALUE, Work
from relsage.compiled import inlined, step

MAX_COLORINGS = 20_000_000  # of one node, in one search: about a second
_UNLIKE, _ALL_DIFFER = -2, -1


@inlined
def may_be_copies(work: Work) -> bool:
    """A quick test that few other pairs pass. A self-score knows no scores of expressions."""
    links = work.rules.links
    if links and work.links[links - 1].key >> 32 >= MAX_FUNCTORS:
        return False
    return _fingerprint(work, work.base) == _fingerprint(work, work.target)


@step
def find_copy(work: Work) -> bool:
    """Pair all nodes in `copied`, if the cases are copies."""
    depth = work.effort = 0
    work.pins[0].target = -1
    while depth >= 0 and work.effort < MAX_COLORINGS:
        node = _color_both(work, depth)
        if node == _ALL_DIFFER:
            return _obeys_constraints(work)
        pin = work.pins[depth]
        pin.base, pin.target = node, _next_alike(work, node, pin.target) if node >= 0 else -1
        depth += 1 if pin.target >= 0 else -1
        if pin.target >= 0:
            work.pins[depth].target = -1
    return False


@inlined
def add_copy(work: Work, score: float) -> None:
    """Rank it among the mappings. The base's `items` hold their shares of its self-`score`."""
    start = work.used.matched
    if start + work.base.size > len(work.matched):
        start = work.used.matched = work.used.mappings = 0
    for base in range(work.base.size):
        flags, target = work.base.nodes[base].flags, wide(work.copied[base])
        if not flags & HIDDEN:
            local = 0.0 if flags & ENTITY else local_score(work, base, target)[0]
            add_matched(work, base, target, 0, local, work.base.items[base].weight)
    work.used.mappings = min(work.used.mappings, work.rules.max_mappings - 1)
    add_mapping(work, score, start)


@inlined
def _mixed(first: int, second: int) -> int:
    mixed = (first * 0x2545F4914F6CDD1D + second + 1) * 0x61C8864680B583EB
    return (mixed ^ (mixed >> 29)) * 0x3C79AC492BA7B653


@inlined
def _own_color(work: Work, node: Record) -> int:
    named = not node.flags & ENTITY or is_anchor(work, node.symbol)
    kind = wide(node.arity) << 8 | node.flags & (ENTITY | FACT)
    color = _mixed(wide(node.symbol) if named else -1, kind)
    if work.rules.probability != OFF and node.flags & FACT:
        return _mixed(color, wide(np.rint(node.probability * 1e12)))
    return color


@step
def _fingerprint(work: Work, side: Record) -> int:
    total = 0
    for node in side.nodes[: side.size]:
        if not node.flags & HIDDEN:
            total += _own_color(work, node)
    return total


@inlined
def _color_both(work: Work, pinned: int) -> int:
    """A base node that shares its color, or _ALL_DIFFER, or _UNLIKE if the two sides differ."""
    for side in (work.base, work.target):
        for index in range(side.size):
            side.colors[index] = _own_color(work, side.nodes[index])
    for number in range(pinned):
        work.base.colors[work.pins[number].base] = number
        work.target.colors[work.pins[number].target] = number
    before = -1
    while True:
        count = _recolor(work, work.base, wide(GROUP))
        if count != _recolor(work, work.target, wide(POOL)):
            return _UNLIKE
        shared, repeats, last = _ALL_DIFFER, 0, 0
        for place in range(count):
            base, target = work.keys[GROUP, place] & VALUE, work.keys[POOL, place] & VALUE
            if work.base.colors[base] != work.target.colors[target]:
                return _UNLIKE
            if place and work.base.colors[base] == last:
                shared, repeats = base, repeats + 1
            work.copied[base], last = target, work.base.colors[base]
        if repeats == before or work.effort >= MAX_COLORINGS:
            return shared if repeats == before else _UNLIKE
        before = repeats


@step
def _recolor(work: Work, side: Record, row: int) -> int:
    """Pass colors up, then down. List the nodes by color in a row of `keys`, and count them."""
    work.effort += side.size + side.argument_count
    for index in range(side.size):
        node = side.nodes[index]
        side.from_parents[index] = straight = reverse = 0
        for position in range(node.arity):
            color = side.colors[side.arguments[node.first + position]]
            straight += _mixed(color, 0 if node.flags & COMMUTATIVE else position)
            reverse += _mixed(color, node.arity - 1 - position)
        below = min(straight, reverse) if node.flags & SYMMETRIC else straight
        side.colors[index] = _mixed(side.colors[index], below)
    count = 0
    for index in range(side.size - 1, -1, -1):
        node = side.nodes[index]
        if node.flags & HIDDEN:
            continue
        color = side.colors[index] = _mixed(side.colors[index], side.from_parents[index])
        for position in range(node.arity):
            role = min(position, node.arity - 1 - position) if node.flags & SYMMETRIC else position
            argument = side.arguments[node.first + position]
            side.from_parents[argument] += _mixed(color, 0 if node.flags & COMMUTATIVE else role)
        work.keys[row, count] = color << 32 | index
        count += 1
    # A key holds half a color: sort by the lower half, then by the upper.
    sort_keys(work, row, count)
    for place in range(count):
        index = work.keys[row, place] & VALUE
        work.keys[row, place] = side.colors[index] >> 32 << 32 | index
    sort_keys(work, row, count)
    return count


@inlined
def _next_alike(work: Work, base: int, after: int) -> int:
    for target in range(after + 1, work.target.size):
        if work.target.colors[target] == work.base.colors[base]:
            return target
    return -1


@inlined
def _obeys_constraints(work: Work) -> bool:
    for row in range(work.rules.required):
        if work.copied[work.required_nodes[row, 0]] != work.required_nodes[row, 1]:
            return False
    for row in range(work.rules.excluded):
        if work.copied[work.excluded_nodes[row, 0]] == work.excluded_nodes[row, 1]:
            return False
    return True
