"""The compiled matcher as a whole, and the scores that normalize its result."""

from relsage.analogy.core.copies import add_copy, find_copy, may_be_copies
from relsage.analogy.core.flat import match_flat
from relsage.analogy.core.hypotheses import propose, require_pairs
from relsage.analogy.core.interning import load_case, unload_case
from relsage.analogy.core.kernels import find_kernels, trickle_down
from relsage.analogy.core.layout import ENTITY, FACT, HIDDEN, Array, Stack, probability_factor, wide
from relsage.analogy.core.merge import merge_kernels, write_mappings
from relsage.analogy.core.seeds import find_link, list_seeds
from relsage.analogy.core.workspace import MAX_EFFORT, NOT_FLAT, OK, TOO_HARD, Work
from relsage.compiled import entry, inlined, step


@entry
def match_pairs(
    memory: Array, general: bool | None, bases: Stack, targets: Stack, pairs: Array, scores: Array
) -> int:
    """Score each (base, target) row of `pairs`. The last one's mappings stay in memory."""
    work = memory[0]
    for row in range(work.done, len(pairs)):
        begin_match(work, bases, pairs[row, 0], targets, pairs[row, 1])
        # Not a step of its own: each level of calls above the matcher takes seconds to compile.
        if work.status == OK and not match_flat(work):
            if general is None:
                work.status = NOT_FLAT
            else:
                match_in_general(work)
        end_match(work, bases, pairs[row, 0])
        if work.status != OK:
            break
        scores[row], work.done = best_score(work), row + 1
    return int(work.status)


@inlined
def begin_match(work: Work, bases: Stack, base: int, targets: Stack, target: int) -> None:
    used = work.used
    used.candidates = used.parts = used.mappings = used.matched = 0
    work.status = OK
    load_case(work.base, bases, base, HIDDEN)
    load_case(work.target, targets, target, HIDDEN)
    list_seeds(work)


@inlined
def end_match(work: Work, bases: Stack, base: int) -> None:
    if work.status == OK and may_be_copies(work):
        whole = self_score(work, bases, base)
        if best_score(work) < whole * (1 - 1e-12) and find_copy(work):
            add_copy(work, whole)
    unload_case(work.base)
    unload_case(work.target)


@inlined
def best_score(work: Work) -> float:
    return float(work.mappings[0].score) if work.used.mappings else 0.0


@step
def match_in_general(work: Work) -> None:
    """From the seeds to `work.mappings`, unless `work.status` says why not."""
    _reset(work)
    require_pairs(work)
    for seed in range(work.used.seeds):
        propose(work, wide(work.seeds[seed].base), wide(work.seeds[seed].target))
    if work.status == OK:
        trickle_down(work)
        find_kernels(work)
    first = merge_kernels(work) if work.status == OK else 0
    if work.status == OK:
        write_mappings(work, first)
    if work.effort >= MAX_EFFORT:
        work.status = TOO_HARD
    for index in range(work.used.hypotheses):
        work.table[work.hypotheses[index].slot] = 0


@step
def _reset(work: Work) -> None:
    used = work.used
    used.hypotheses = used.edges = used.members = used.trail = used.required = 0
    work.open = work.effort = 0
    slots = 16
    while slots < min(4 * work.base.size * work.target.size, len(work.table)):
        slots *= 2
    work.mask = slots - 1
    for index in range(2 * work.base.size):
        item = work.base.items[index]
        item.holder = item.kernel = item.newest = -1
    for index in range(2 * work.target.size):
        work.target.items[index].holder = -1


@entry
def self_score_all(memory: Array, stack: Stack, cases: Array, scores: Array) -> int:
    for row in range(len(cases)):
        scores[row] = self_score(memory[0], stack, cases[row])
    return OK


@step
def self_score(work: Work, stack: Stack, case: int) -> float:
    """What a case would score against itself, worked out without matching."""
    span, items, rules, total = stack.spans[case], work.base.items, work.rules, 0.0
    for index in range(span.size):
        items[index].weight = 0.0
    for index in range(span.size - 1, -1, -1):
        node = stack.nodes[span.node + index]
        if not node.flags & (ENTITY | HIDDEN):
            link = find_link(work, wide(node.symbol), wide(node.symbol))
            local = work.links[link].score if link >= 0 else rules.same_functor
            factor = probability_factor(rules.probability, node, node) if node.flags & FACT else 1.0
            items[index].weight += local * factor
            for place in range(node.first, node.first + node.arity):
                argument = items[stack.arguments[span.argument + place]]
                argument.weight += rules.trickle_down * items[index].weight
        total += items[index].weight
    return total
