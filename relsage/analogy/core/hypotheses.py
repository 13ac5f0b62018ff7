"""SME's first stage: local match hypotheses, and which of them are structurally sound."""

from relsage.analogy.core.commutative import can_choose
from relsage.analogy.core.layout import COMMUTATIVE, ENTITY, FUNCTION, SYMMETRIC, Record, wide
from relsage.analogy.core.seeds import is_anchor, link_between, local_score
from relsage.analogy.core.sorting import sort_keys
from relsage.analogy.core.trail import claim, claim_one, release
from relsage.analogy.core.workspace import (
    BARRED,
    BINDS_FUNCTORS,
    BRIEF,
    COVERED,
    FULL,
    MAX_EFFORT,
    OF_FUNCTORS,
    OK,
    OPTIONS,
    SOUND,
    TOO_HARD,
    UNSATISFIABLE,
    VALUE,
    Work,
    fresh_stamp,
)
from relsage.compiled import inlined, step


@step
def require_pairs(work: Work) -> None:
    """Seed what every mapping must hold: the pairs asked for, and the anchors."""
    for row in range(work.rules.required):
        _require(work, work.required_nodes[row, 0], work.required_nodes[row, 1])
    if not work.rules.anchors:
        return
    for base in range(work.base.size):
        node = work.base.nodes[base]
        if node.flags & ENTITY and is_anchor(work, node.symbol):
            for target in range(work.target.size):
                other = work.target.nodes[target]
                if other.flags & ENTITY and other.symbol == node.symbol:
                    _require(work, base, target)
                    break


@inlined
def _require(work: Work, base: int, target: int) -> None:
    if work.used.seeds == len(work.seeds):
        work.status = FULL
    elif not _can_align(work, base, target):
        work.status = UNSATISFIABLE
    else:
        work.seeds[work.used.seeds].base, work.seeds[work.used.seeds].target = base, target
        work.used.seeds += 1
        work.used.required += 1


@inlined
def _can_align(work: Work, base: int, target: int) -> bool:
    """Whether two nodes may correspond as arguments of corresponding expressions."""
    ours, theirs = work.base.nodes[base], work.target.nodes[target]
    if (ours.flags | theirs.flags) & ENTITY:
        return bool(ours.flags & theirs.flags & ENTITY)
    if ours.arity != theirs.arity:
        return False
    if ours.symbol == theirs.symbol or ours.flags & theirs.flags & FUNCTION:
        return True
    return link_between(work, base, target) >= 0


@inlined
def _slot(work: Work, base: int, target: int) -> int:
    mask = work.mask
    slot = ((base << 16 | target) * 0x61C8864680B583EB >> 36) & mask
    while work.table[slot]:
        occupant = work.hypotheses[work.table[slot] - 1]
        if occupant.base == base and occupant.target == target:
            break
        slot = (slot + 1) & mask
    return int(slot)


@inlined
def find(work: Work, base: int, target: int) -> int:
    return int(work.table[_slot(work, base, target)] - 1)


@inlined
def _has_room(work: Work, edges: int) -> bool:
    if (
        work.used.hypotheses + 2 > len(work.hypotheses)
        or work.used.edges + edges > len(work.edges)
        or work.used.members + 2 * work.base.size + 1 > len(work.members)
    ):
        work.status = FULL
    elif work.effort > MAX_EFFORT:
        work.status = TOO_HARD
    return bool(work.status == OK)


@step
def _create(work: Work, base: int, target: int, flags: int) -> int:
    index = work.used.hypotheses
    work.used.hypotheses += 1
    new = work.hypotheses[index]
    new.slot = _slot(work, base, target)
    new.base, new.target, new.flags, new.twins = base, target, flags, 0
    new.first_edge = new.last_edge = work.used.edges
    new.first_member = new.last_member = work.used.members
    new.parent_edge, new.local, new.damping = -1, 0.0, 1.0
    if not work.table[new.slot]:
        work.table[new.slot] = index + 1
    work.hypotheses[work.table[new.slot] - 1].twins += 1
    if flags & SOUND:
        work.members[work.used.members] = index
        work.used.members += 1
        new.last_member = work.used.members
    return int(index)


@inlined
def _is_barred(work: Work, base: int, target: int) -> bool:
    rules, ours, theirs = work.rules, work.base.nodes[base], work.target.nodes[target]
    work.effort += rules.excluded
    for row in range(rules.excluded):
        if work.excluded_nodes[row, 0] == base and work.excluded_nodes[row, 1] == target:
            return True
    if ours.symbol == theirs.symbol:
        return False
    if ours.flags & ENTITY:
        return is_anchor(work, ours.symbol) or is_anchor(work, theirs.symbol)
    return bool(rules.identical_functions and ours.flags & FUNCTION)


@inlined
def _argument_pair(work: Work, base: int, target: int, number: int) -> tuple[int, int]:
    """Pairs are numbered straight, then reversed if symmetric; all with all if commutative."""
    ours, theirs = work.base.nodes[base], work.target.nodes[target]
    left = right = number
    if ours.flags & COMMUTATIVE:
        left, right = number // ours.arity, number % ours.arity
    elif number >= ours.arity:
        left, right = number - ours.arity, 2 * ours.arity - 1 - number
    return wide(work.base.arguments[ours.first + left]), wide(
        work.target.arguments[theirs.first + right]
    )


@inlined
def _pair_count(node: Record) -> int:
    ways = node.arity if node.flags & COMMUTATIVE else 2 if node.flags & SYMMETRIC else 1
    return int(node.arity * ways)


@step
def propose(work: Work, base: int, target: int) -> None:
    """Make the hypotheses for two alignable nodes, after those for their arguments."""
    if find(work, base, target) >= 0:
        return
    frame = work.frames[0]
    frame.base, frame.target, frame.step = base, target, 0
    depth = 1
    while depth > 0 and _has_room(work, 0):
        frame = work.frames[depth - 1]
        base, target = wide(frame.base), wide(frame.target)
        node = work.base.nodes[base]
        if frame.step < _pair_count(node):
            left, right = _argument_pair(work, base, target, wide(frame.step))
            frame.step += 1
            work.effort += 1
            if find(work, left, right) < 0 and _can_align(work, left, right):
                below = work.frames[depth]
                below.base, below.target, below.step = left, right, 0
                depth += 1
            continue
        depth -= 1
        flags = BARRED if _is_barred(work, base, target) else 0
        if node.flags & ENTITY:
            _create(work, base, target, flags | SOUND)
        else:
            _pair_expressions(work, base, target, flags)


@inlined
def _pair_expressions(work: Work, base: int, target: int, flags: int) -> None:
    """One hypothesis for each order of the arguments and each combination of their twins."""
    node = work.base.nodes[base]
    local, damping, binds = local_score(work, base, target)
    functors = _pair_functors(work, base, target) if binds else -1
    flags |= (BINDS_FUNCTORS if binds else 0) | (OPTIONS if node.flags & COMMUTATIVE else 0)
    orders = 2 if node.flags & SYMMETRIC else 1
    for start in range(orders):
        ways = 1 if flags & OPTIONS else _combinations(work, base, target, start)
        for way in range(max(ways, 1)):
            if not _has_room(work, node.arity):
                return
            index = _create(work, base, target, flags)
            work.hypotheses[index].local, work.hypotheses[index].damping = local, damping
            if flags & OPTIONS:
                complete = _attach_options(work, index)
            else:
                complete = ways > 0 and _attach_arguments(work, index, start, way, ways)
            if complete and (functors < 0 or claim_one(work, functors)):
                _settle(work, index)
            release(work, 0)


@inlined
def _pair_functors(work: Work, base: int, target: int) -> int:
    left = work.base.size + work.base.latest[work.base.nodes[base].symbol]
    right = work.target.size + work.target.latest[work.target.nodes[target].symbol]
    found = find(work, left, right)
    return found if found >= 0 else _create(work, left, right, OF_FUNCTORS | SOUND)


@inlined
def _combinations(work: Work, base: int, target: int, reverse: int) -> int:
    """In how many ways the arguments pair up in one order: 0 if some cannot align."""
    ways, arity = 1, work.base.nodes[base].arity
    for position in range(arity):
        left, right = _argument_pair(work, base, target, reverse * arity + position)
        child = find(work, left, right)
        ways = min(ways * work.hypotheses[child].twins, 1 << 30) if child >= 0 else 0
    return ways


@inlined
def _attach(work: Work, parent: int, child: int) -> None:
    """Add an edge, once however often an argument is repeated."""
    below = work.hypotheses[child]
    if below.parent_edge < work.hypotheses[parent].first_edge:
        edge = work.edges[work.used.edges]
        edge.parent, edge.child, edge.older = parent, child, below.parent_edge
        below.parent_edge = work.used.edges
        work.used.edges += 1
        work.hypotheses[parent].last_edge = work.used.edges


@inlined
def _attach_arguments(work: Work, index: int, reverse: int, way: int, ways: int) -> bool:
    """Attach and claim one combination of twins. True if they are sound and consistent."""
    parent = work.hypotheses[index]
    arity, sound = work.base.nodes[parent.base].arity, True
    for position in range(arity):
        left, right = _argument_pair(
            work, wide(parent.base), wide(parent.target), reverse * arity + position
        )
        child = find(work, left, right)
        twins = work.hypotheses[child].twins
        if twins > 1:
            ways = max(ways // twins, 1)
            child += way // ways % twins
        _attach(work, index, child)
        parent.flags |= work.hypotheses[child].flags & BARRED
        sound = sound and (work.hypotheses[child].flags & SOUND) != 0 and claim(work, child)
    return sound


@step
def _attach_options(work: Work, index: int) -> bool:
    """Attach every sound option, and claim what all the options of a row have in common."""
    parent = work.hypotheses[index]
    arity, stamp, balance = work.base.nodes[parent.base].arity, fresh_stamp(work), 0
    for row in range(arity):
        first_edge = parent.last_edge
        for column in range(arity):
            left, right = _argument_pair(
                work, wide(parent.base), wide(parent.target), row * arity + column
            )
            balance -= work.target.items[right].mark != stamp
            work.target.items[right].mark = stamp
            first = find(work, left, right)
            if first < 0:
                continue
            for option in range(first, first + work.hypotheses[first].twins):
                if work.hypotheses[option].flags & SOUND and _has_room(work, 1):
                    _attach(work, index, option)
        argument = work.base.items[work.base.arguments[work.base.nodes[parent.base].first + row]]
        if argument.mark != stamp:
            argument.mark, balance = stamp, balance + 1
            if not _claim_common(work, first_edge, parent.last_edge):
                return False
    return balance == 0


@inlined
def _claim_common(work: Work, first_edge: int, last_edge: int) -> bool:
    if first_edge == last_edge:
        return False
    model = work.hypotheses[work.edges[first_edge].child]
    for place in range(model.first_member, model.last_member):
        member, sharers = work.members[place], 1
        for edge in range(first_edge + 1, last_edge):
            option = work.hypotheses[work.edges[edge].child]
            work.effort += option.last_member - option.first_member
            for other in range(option.first_member, option.last_member):
                sharers += work.members[other] == member
        if sharers == last_edge - first_edge and not claim_one(work, member):
            return False
    return True


@inlined
def _settle(work: Work, index: int) -> None:
    """With its descendants on the trail, mark a hypothesis sound and list them, newest first."""
    if not (claim_one(work, index) and can_choose(work, 0)):
        return
    hypothesis = work.hypotheses[index]
    hypothesis.flags |= SOUND
    for edge in range(hypothesis.first_edge, hypothesis.last_edge):
        work.hypotheses[work.edges[edge].child].flags |= COVERED
    for position in range(work.used.trail):
        member = work.trail[work.used.trail - 1 - position]
        work.keys[BRIEF, position] = -member << 32 | member
        hypothesis.flags |= work.hypotheses[member].flags & BARRED
    sort_keys(work, BRIEF, work.used.trail)
    for position in range(work.used.trail):
        work.members[work.used.members + position] = work.keys[BRIEF, position] & VALUE
    work.used.members += work.used.trail
    hypothesis.last_member = work.used.members
