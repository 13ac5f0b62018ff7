"""The postponed choice of which arguments of two commutative expressions correspond.

The edges of such a hypothesis lead to its options, in rows that share a base argument. A mapping
is acceptable only while some choice of one option a row is left, so the last choice never fails.
"""

from relsage.analogy.core.layout import wide
from relsage.analogy.core.trail import claim, holds, release
from relsage.analogy.core.workspace import MAX_EFFORT, OPTIONS, Work, fresh_stamp
from relsage.compiled import inlined, step

MAX_RETREATS = 200  # after so many dead ends, the choice counts as impossible
SETTLED, STUCK = -1, -2
ANY = 1 << 30  # options in a row


@step
def choose_options(work: Work, barred: int, most: int) -> bool:
    """Extend the trail, depth first, by an option in each open row that has at most `most`.

    Options with the `barred` flag are passed over.
    """
    depth = retreats = 0
    edge = _open_row(work, barred, most)
    while edge != SETTLED and retreats < MAX_RETREATS and work.effort < MAX_EFFORT:
        if edge == STUCK:
            if depth == 0:
                break
            depth, retreats = depth - 1, retreats + 1
            release(work, work.choices[depth].trail)
            edge = _next_in_row(work, work.choices[depth].edge)
        elif _is_viable(work, work.edges[edge].child, barred):
            work.choices[depth].edge, work.choices[depth].trail = edge, work.used.trail
            depth += 1
            claim(work, work.edges[edge].child)
            edge = _open_row(work, barred, most)
        else:
            edge = _next_in_row(work, edge)
    return edge == SETTLED


@inlined
def can_choose(work: Work, barred: int) -> bool:
    """Whether the trail leaves a choice in every open row. The trail stays as it is."""
    if work.open == 0:
        return True
    length = work.used.trail
    possible = choose_options(work, wide(barred), wide(ANY))
    release(work, length)
    return possible


@inlined
def _next_in_row(work: Work, edge: int) -> int:
    this = work.edges[edge]
    if edge + 1 == work.hypotheses[this.parent].last_edge:
        return STUCK
    following = work.hypotheses[work.edges[edge + 1].child]
    return edge + 1 if following.base == work.hypotheses[this.child].base else STUCK


@inlined
def _is_viable(work: Work, option: int, barred: int) -> bool:
    length = work.used.trail
    work.effort += 5  # claiming and releasing at random costs about so many tests
    viable = not work.hypotheses[option].flags & barred and claim(work, option)
    release(work, length)
    return viable


@step
def _open_row(work: Work, barred: int, most: int) -> int:
    """The first edge of the open row with the fewest viable options, or SETTLED, or STUCK.

    A row with over `most` options counts as settled.
    """
    best, fewest = SETTLED, most + 1
    work.effort += work.used.trail
    for position in range(work.used.trail):
        parent = work.hypotheses[work.trail[position]]
        if not parent.flags & OPTIONS:
            continue
        stamp, unserved = fresh_stamp(work), 0
        row, viable, held = parent.first_edge, 0, False
        for edge in range(parent.first_edge, parent.last_edge):
            option = work.edges[edge].child
            if _is_viable(work, option, barred):
                column = work.target.items[work.hypotheses[option].target]
                unserved -= column.mark != stamp
                column.mark, viable, held = stamp, viable + 1, held or holds(work, option)
            if _next_in_row(work, edge) == STUCK:
                if viable == 0:
                    return STUCK
                if not held and viable < fewest:
                    best, fewest = row, viable
                row, viable, held, unserved = edge + 1, 0, False, unserved + 1
        if unserved:
            return STUCK
    return best
