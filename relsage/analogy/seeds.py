"""Where a match starts: the pairs of expressions that may correspond of their own accord."""

from relsage.analogy.layout import (
    ENTITY,
    FUNCTION,
    HIDDEN,
    UBIQUITOUS,
    inlined,
    probability_factor,
    step,
    wide,
)
from relsage.analogy.workspace import FULL, VALUE, Work, find_link, links_from


@step
def list_seeds(work: Work) -> None:
    """In SME v4's order: functors as they first appear in the base, expressions last to first."""
    work.used.seeds = 0
    for index in range(work.base.size):
        node = work.base.nodes[index]
        if node.flags & (ENTITY | HIDDEN) or work.base.items[index].previous >= 0:
            continue
        functor = wide(node.symbol)
        first_link, last_link = links_from(work, functor << 32), links_from(work, functor + 1 << 32)
        base = wide(work.base.latest[functor])
        while base >= 0:
            if work.used.seeds + work.target.size >= len(work.seeds):
                work.status = FULL
                return
            if not node.flags & UBIQUITOUS:
                _seed(work, base, functor)
            for link in range(first_link, last_link):
                if work.links[link].supplied and work.links[link].key & VALUE != functor:
                    _seed(work, base, work.links[link].key & VALUE)
            base = work.base.items[base].previous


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
    link = find_link(work, ours.symbol, theirs.symbol)
    if link >= 0 and (work.links[link].supplied or not functions):
        score, damping = work.links[link].score, work.links[link].damping
        binds = binds and (same or not work.links[link].supplied)
    return score * probability_factor(rules.probability, ours, theirs), damping, binds


@inlined
def is_anchor(work: Work, symbol: int) -> bool:
    return bool(0 <= symbol < work.rules.anchors)
