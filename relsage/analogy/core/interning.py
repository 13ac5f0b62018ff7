"""Loading a case into a side of the workspace, adding nodes to it, and storing it."""

from relsage.analogy.core.layout import (
    ENTITY,
    FACT,
    MAX_ARGUMENTS,
    MAX_NODES,
    SYMMETRIC,
    Array,
    Record,
    Stack,
)
from relsage.analogy.core.workspace import OK
from relsage.compiled import entry, inlined, step


@step
def load_case(side: Record, stack: Stack, index: int, skipped: int) -> None:
    """Copy a case in, and chain by functor its nodes that have none of the `skipped` flags."""
    span = stack.spans[index]
    side.size, side.argument_count = span.size, span.argument_count
    for place in range(span.argument_count):
        side.arguments[place] = stack.arguments[span.argument + place]
    for number in range(span.size):
        node = side.nodes[number] = stack.nodes[span.node + number]
        if not node.flags & (skipped | ENTITY):
            side.items[number].previous = side.latest[node.symbol]
            side.latest[node.symbol] = number


@step
def unload_case(side: Record) -> None:
    for number in range(side.size):
        if not side.nodes[number].flags & ENTITY:
            side.latest[side.nodes[number].symbol] = -1


@inlined
def append_node(side: Record, symbol: int, flags: int, arity: int) -> int:
    """Add a node whose arguments are written just past the case's end. -1 if the case is full."""
    if side.size == MAX_NODES or side.argument_count + arity > MAX_ARGUMENTS:
        return -1
    node = side.nodes[side.size]
    node.symbol, node.first, node.arity, node.flags = symbol, side.argument_count, arity, flags
    node.count, node.probability = 0.0, 0.0
    side.argument_count += arity
    side.size += 1
    return int(side.size - 1)


@step
def intern_expression(side: Record, functor: int, flags: int, arity: int) -> int:
    """As `append_node`, but an equal expression serves if there is one."""
    index, end = side.latest[functor], side.argument_count
    while index >= 0:
        node = side.nodes[index]
        if node.arity == arity:
            straight, reverse = True, (flags & SYMMETRIC) != 0
            for position in range(arity):
                argument = side.arguments[node.first + position]
                straight &= argument == side.arguments[end + position]
                reverse &= argument == side.arguments[end + arity - 1 - position]
            if straight or reverse:
                return int(index)
        index = side.items[index].previous
    index = append_node(side, functor, flags, arity)
    if index >= 0:
        side.items[index].previous, side.latest[functor] = side.latest[functor], index
    return int(index)


@step
def store_case(side: Record, stack: Stack, span: Record) -> None:
    """Copy a case out, to where `span` starts, and unload it."""
    span.size, span.argument_count = side.size, side.argument_count
    for number in range(side.size):
        stack.nodes[span.node + number] = side.nodes[number]
    for place in range(side.argument_count):
        stack.arguments[span.argument + place] = side.arguments[place]
    unload_case(side)


@entry
def stack_facts(
    memory: Array, rows: Array, sizes: Array, given: Array, flags: Array, node_of: Array, out: Stack
) -> int:
    """Fill `out` from rows of flat facts. A case that is too large gets a size of -1."""
    side = memory[0].base
    start = node_end = argument_end = 0
    for case in range(len(sizes)):
        side.size = side.argument_count = 0
        span, fits = out.spans[case], True
        for row in range(start, start + sizes[case]):
            functor, arity = rows[row, 0], _write_arguments(side, rows[row], node_of)
            index = intern_expression(side, functor, flags[functor] | FACT, arity)
            if index < 0:
                fits = False
                break
            side.nodes[index].count = side.nodes[index].probability = given[row]
        span.node, span.argument = node_end, argument_end
        store_case(side, out, span)
        if not fits:
            span.size = -1
            break
        start, node_end = start + sizes[case], node_end + side.size
        argument_end += side.argument_count
        for index in range(side.size):
            if side.nodes[index].flags & ENTITY:
                node_of[side.nodes[index].symbol] = -1
    return OK


@inlined
def _write_arguments(side: Record, row: Array, node_of: Array) -> int:
    arity = 0
    while arity + 1 < len(row) and row[arity + 1] >= 0:
        name = row[arity + 1]
        if node_of[name] < 0:
            node_of[name] = append_node(side, name, ENTITY, 0)
        side.arguments[side.argument_count + arity] = node_of[name]
        arity += 1
    return arity
