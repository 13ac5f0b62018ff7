"""Where a match starts: the pairs of expressions that may correspond of their own accord."""

from relsage.analogy.core.layout import (
    ENTITY,
    FUNCTION,
    HIDDEN,
    MAX_FUNCTORS,
    UBIQUITOUS,
    probability_factor,
    wide,
)
from relsage.analogy.core.workspace import FULL, VALUE, Work
from relsage.compiled import inlined, step


@step
def list_seeds(work: Work) -> None:
    """In SME v4's order: functors as they first appear in the base, expressions last to first."""
    work.used.seeds = 0
    for index in range(work.base.size):
        node = work.base.nodes[index]
        if node.flags & (ENTITY | HIDDEN) or work.base.items[index].previous >= 0:
            continue
        functor = wide(node.symbol)
        first_link, last_link = _links_of(work, functor)
        base = wide(work.base.latest[functor])
        while base >= 0:
            if work.used.seeds + work.target.size >= len(work.seeds):
                work.status = FULL
                return
            if not node.flags & UBIQUITOUS:
                _seed(work, base, functor)
            for link in range(first_link, last_link):
                if work.links[link].seeds:
                    _seed(work, base, work.links[link].key & VALUE)
            first_own, last_own = _links_of(work, MAX_FUNCTORS + base)
            for link in range(first_own, last_own):
                seed = work.seeds[work.used.seeds]
                seed.base, seed.target = base, work.links[link].key & VALUE
                work.used.seeds += work.links[link].seeds
            base = work.base.items[base].previous


@inlined
def _links_from(work: Work, key: int) -> int:
    """The position of the first link whose key is not below `key`."""
    low, high = 0, work.rules.links
    while low < high:
        middle = (low + high) >> 1
        if work.links[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def find_link(work: Work, base_functor: int, target_functor: int) -> int:
    key = base_functor << 32 | target_functor
    position = _links_from(work, key)
    return position if position < work.rules.links and work.links[position].key == key else -1


@inlined
def _links_of(work: Work, base: int) -> tuple[int, int]:
    return _links_from(work, base << 32), _links_from(work, (base + 1) << 32)


@inlined
def link_between(work: Work, base: int, target: int) -> int:
    """The link for two nodes or, failing that, for their functors; -1 if there is neither."""
    if not work.rules.links:
        return -1
    link = find_link(work, MAX_FUNCTORS + base, target)
    ours, theirs = wide(work.base.nodes[base].symbol), wide(work.target.nodes[target].symbol)
    return link if link >= 0 else find_link(work, ours, theirs)


@inlined
def _seed(work: Work, base: int, target_functor: int) -> None:
    target, count = work.target.latest[target_functor], work.used.seeds
    while target >= 0:
        work.seeds[count].base, work.seeds[count].target = base, target
        count += work.base.nodes[base].arity == work.target.nodes[target].arity
        target = work.target.items[target].previous
    work.used.seeds = count


@inlined
def local_score(work: Work, base: int, target: int) -> tuple[float, float, bool]:
    """The score, the damping, and whether the functors must pair one to one against rivals."""
    rules, ours, theirs = work.rules, work.base.nodes[base], work.target.nodes[target]
    same, functions = ours.symbol == theirs.symbol, (ours.flags & theirs.flags & FUNCTION) != 0
    score, damping = rules.same_functor if same else rules.same_function, 1.0
    binds = functions or rules.ascends
    link = link_between(work, base, target)
    if link >= 0 and (work.links[link].supplied or not functions):
        score, damping = work.links[link].score, work.links[link].damping
        binds = binds and (same or not work.links[link].supplied)
    return score * probability_factor(rules.probability, ours, theirs), damping, binds


@inlined
def is_anchor(work: Work, symbol: int) -> bool:
    return bool(0 <= symbol < work.rules.anchors)
