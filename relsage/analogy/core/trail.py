"""The mapping under construction: hypotheses claim their items, and are released last first."""

from relsage.analogy.core.workspace import OPTIONS, Work
from relsage.compiled import inlined


@inlined
def holds(work: Work, index: int) -> bool:
    return bool(work.base.items[work.hypotheses[index].base].holder == index)


@inlined
def claim_one(work: Work, index: int) -> bool:
    """Put one hypothesis on the trail, unless a rival has one of its items."""
    hypothesis = work.hypotheses[index]
    base, target = work.base.items[hypothesis.base], work.target.items[hypothesis.target]
    if base.holder >= 0 or target.holder >= 0:
        return bool(base.holder == index)
    base.holder = target.holder = index
    work.trail[work.used.trail] = index
    work.used.trail += 1
    work.open += (hypothesis.flags & OPTIONS) != 0
    return True


@inlined
def claim(work: Work, index: int) -> bool:
    """Claim all that a sound hypothesis entails. After a failure, the caller releases."""
    hypothesis = work.hypotheses[index]
    work.effort += hypothesis.last_member - hypothesis.first_member
    for member in range(hypothesis.first_member, hypothesis.last_member):
        if not claim_one(work, work.members[member]):
            return False
    return True


@inlined
def release(work: Work, length: int) -> None:
    """Cut the trail back to `length`."""
    for position in range(length, work.used.trail):
        hypothesis = work.hypotheses[work.trail[position]]
        work.base.items[hypothesis.base].holder = -1
        work.target.items[hypothesis.target].holder = -1
        work.open -= (hypothesis.flags & OPTIONS) != 0
    work.used.trail = length
