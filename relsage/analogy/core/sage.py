"""SAGE: each example joins the item that it is most like, or becomes an outlier."""

from typing import NamedTuple

from relsage.analogy.core.engine import (
    begin_match,
    best_score,
    end_match,
    match_in_general,
    self_score,
)
from relsage.analogy.core.flat import match_flat
from relsage.analogy.core.interning import (
    append_node,
    intern_expression,
    load_case,
    store_case,
    unload_case,
)
from relsage.analogy.core.layout import (
    ENTITY,
    FACT,
    GENERALIZED,
    HIDDEN,
    MAX_ARGUMENTS,
    MAX_NODES,
    Array,
    Record,
    Stack,
)
from relsage.analogy.core.mac import assign_column, shortlist, update_vector
from relsage.analogy.core.normalize import normalize
from relsage.analogy.core.store import Store
from relsage.analogy.core.workspace import BLOCK, NOT_FLAT, OK, Work, fresh_stamp
from relsage.analogy.generalizing import ROUNDING, is_likely, note_source
from relsage.compiled import entry, inlined, step


class Examples(NamedTuple):
    """Cases to learn, and how."""

    cases: Stack
    pools: Array  # [example]
    sources: Array  # [example]
    merge: bool
    threshold: float
    cutoff: float
    band: float
    normalization: int
    found: Array  # room for a shortlist
    chosen: Array  # [pool], all False
    change: int  # numbers the change that these examples are part of
    old_items: int  # how many items there were before that change
    backup: Store  # those of them that were merged into, as they were; a source is an item's id


@entry
def absorb(memory: Array, general: bool | None, store: Store, batch: Examples, items: Array) -> int:
    """Learn examples from `done` on, while the store has room, and note the item of each."""
    work = memory[0]
    while work.done < len(items) and _has_room(store) and _has_room(batch.backup):
        example, best, highest = work.done, -1, batch.threshold - 2 * ROUNDING
        count = _remind(work, store, batch, example) if batch.merge else 0
        own = self_score(work, batch.cases, example) if count else 0.0
        for place in range(count):
            item = batch.found[place].item
            begin_match(work, store.stack, item, batch.cases, example)
            if work.status == OK and not match_flat(work):
                if general is None:
                    work.status = NOT_FLAT
                else:
                    match_in_general(work)
            end_match(work, store.stack, item)
            if work.status != OK:
                return int(work.status)
            other = self_score(work, store.stack, item)
            similarity = normalize(batch.normalization, best_score(work), other, own)
            if work.used.mappings and similarity > highest + ROUNDING:
                best, highest = item, similarity
                _keep_counterparts(work)
        items[example] = _learn(work, store, batch, example, best)
        work.done += 1
    return OK


@inlined
def _has_room(store: Store) -> bool:
    totals = store.totals[0]
    return bool(
        totals.items < len(store.entries)
        and totals.columns + BLOCK <= len(store.vectors.scales)
        and totals.nodes + MAX_NODES <= len(store.stack.nodes)
        and totals.arguments + MAX_ARGUMENTS <= len(store.stack.arguments)
    )


@inlined
def _remind(work: Work, store: Store, batch: Examples, example: int) -> int:
    batch.chosen[batch.pools[example]] = True
    count = shortlist(work, store, batch.cases, example, batch.chosen, batch.band, batch.found)
    batch.chosen[batch.pools[example]] = False
    return count


@inlined
def _keep_counterparts(work: Work) -> None:
    """Note, for each node of the example, the item's node that the best mapping gives it."""
    for index in range(work.target.size):
        work.counterparts[index] = -1
    for row in range(work.mappings[0].first, work.mappings[0].last):
        work.counterparts[work.matched[row].target] = work.matched[row].base


@step
def _learn(work: Work, store: Store, batch: Examples, example: int, item: int) -> int:
    """Merge an example into an item or, if that is -1, make it a new one."""
    totals, merging = store.totals[0], item >= 0
    if merging:
        if item < batch.old_items and store.entries[item].backed_up != batch.change:
            _back_up(work, store, item, batch.backup)
            store.entries[item].backed_up = batch.change
        update_vector(work, store, item, -1)
        load_case(work.base, store.stack, item, 0)
        load_case(work.target, batch.cases, example, 0)
        _merge_entities(work)
        _merge_expressions(work)
        unload_case(work.target)
        _update_probabilities(work.base, store.entries[item].count + 1, batch.cutoff)
    else:
        item = totals.items
        totals.items += 1
        store.entries[item].pool, store.entries[item].weight = batch.pools[example], 1.0
        assign_column(store, item)
        load_case(work.base, batch.cases, example, 0)
        for node in work.base.nodes[: work.base.size]:
            node.count = node.probability if node.flags & FACT else 0.0
    entry, span, case = store.entries[item], store.stack.spans[item], work.base
    if case.size > entry.node_room or case.argument_count > entry.argument_room:
        # A generalization goes on growing, so it moves to where it has room to spare.
        entry.node_room = min(case.size * (1 + merging), MAX_NODES)
        entry.argument_room = min(case.argument_count * (1 + merging), MAX_ARGUMENTS)
        span.node, span.argument = totals.nodes, totals.arguments
        totals.nodes += entry.node_room
        totals.arguments += entry.argument_room
    store_case(case, store.stack, span)
    update_vector(work, store, item, 1)
    note_source(store.sources, item, entry.count, batch.sources[example])
    entry.count += 1
    return item


@inlined
def _back_up(work: Work, store: Store, item: int, backup: Store) -> None:
    totals = backup.totals[0]
    row, span = totals.items, backup.stack.spans[totals.items]
    backup.sources[row, 0], backup.entries[row].count = item, store.entries[item].count
    span.node, span.argument = totals.nodes, totals.arguments
    load_case(work.base, store.stack, item, 0)
    store_case(work.base, backup.stack, span)
    totals.items += 1
    totals.nodes += span.size
    totals.arguments += span.argument_count


@inlined
def _merge_entities(work: Work) -> None:
    """Aligned entities keep a name only if they share it. The others go by their names."""
    item, example = work.base, work.target
    for index in range(example.size):
        node, counterpart = example.nodes[index], work.counterparts[index]
        if (
            node.flags & ENTITY
            and counterpart >= 0
            and item.nodes[counterpart].symbol != node.symbol
        ):
            item.nodes[counterpart].symbol = GENERALIZED
    for index in range(example.size):
        node = example.nodes[index]
        if node.flags & (ENTITY | HIDDEN) == ENTITY and work.counterparts[index] < 0:
            work.counterparts[index] = _entity_named(item, node.symbol)


@inlined
def _entity_named(case: Record, name: int) -> int:
    if name != GENERALIZED:
        for index in range(case.size):
            if case.nodes[index].flags & ENTITY and case.nodes[index].symbol == name:
                return index
    return append_node(case, name, ENTITY, 0)


@inlined
def _merge_expressions(work: Work) -> None:
    """Count each fact of the example once: where it aligned, or as the mapping rewrites it."""
    item, example, stamp = work.base, work.target, fresh_stamp(work)
    for index in range(example.size):
        node = example.nodes[index]
        if node.flags & (ENTITY | HIDDEN):
            continue
        if work.counterparts[index] < 0:
            complete = True  # it is not, once the item is full
            for position in range(node.arity):
                argument = work.counterparts[example.arguments[node.first + position]]
                item.arguments[item.argument_count + position] = argument
                complete &= argument >= 0
            if complete:
                work.counterparts[index] = intern_expression(
                    item, node.symbol, node.flags, node.arity
                )
        counterpart = work.counterparts[index]
        if node.flags & FACT and counterpart >= 0 and item.items[counterpart].mark != stamp:
            item.items[counterpart].mark = stamp
            item.nodes[counterpart].count += node.probability


@inlined
def _update_probabilities(case: Record, examples: int, cutoff: float) -> None:
    """Hide whatever is neither a likely fact nor part of one. Its count stays."""
    for index in range(case.size):
        case.items[index].weight = 0.0
    for index in range(case.size - 1, -1, -1):
        node, above = case.nodes[index], case.items[index].weight
        own = min(node.count / examples, 1.0)
        likely = is_likely(node.count, examples, cutoff)
        shown = FACT if likely else 0 if above > 0 else HIDDEN
        node.flags = (node.flags & ~(FACT | HIDDEN)) | shown
        node.probability = own if likely else above
        for place in range(node.first, node.first + node.arity):
            argument = case.items[case.arguments[place]]
            argument.weight = max(argument.weight, above, node.probability)
