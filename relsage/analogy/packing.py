"""A store as compact arrays, and back. Unpacking checks every index that compiled code follows."""

import numpy as np

from relsage.analogy.batch import spans_of
from relsage.analogy.core.layout import (
    COMMUTATIVE,
    ENTITY,
    FACT,
    GENERALIZED,
    HIDDEN,
    MAX_ARGUMENTS,
    MAX_DEPTH,
    MAX_NODES,
    NODE,
    SYMMETRIC,
    Array,
    Stack,
)
from relsage.analogy.core.store import ENTRY, Store, empty_store, with_room
from relsage.analogy.core.workspace import BLOCK
from relsage.arrays import within
from relsage.errors import check_stored
from relsage.storage.archive import Arrays

NODE_FIELDS = ("symbol", "arity", "flags", "count", "probability")
ITEM_FIELDS = ("pool", "count", "weight")


def pack(store: Store) -> dict[str, Array]:
    count = store.totals["items"][0]
    spans = store.stack.spans[:count]
    nodes = store.stack.nodes[_ranges(spans["node"], spans["size"])]
    return {
        **{f"node_{field}": nodes[field].copy() for field in NODE_FIELDS},
        **{f"item_{field}": store.entries[field][:count].copy() for field in ITEM_FIELDS},
        "item_size": spans["size"].copy(),
        "item_sources": store.sources[:count].copy(),
        "arguments": store.stack.arguments[_ranges(spans["argument"], spans["argument_count"])],
    }


def unpack(arrays: Arrays, functors: int, names: int, pools: int, max_sources: int) -> Store:
    """A store whose content vectors are still to be filled in. Raises ValueError at damage."""
    nodes = _records(arrays, "node", NODE_FIELDS, NODE)
    entries = _records(arrays, "item", ITEM_FIELDS, ENTRY)
    sizes, sources = (
        arrays[f"item_{n}"].astype(np.int64, "C", "safe") for n in ("size", "sources")
    )
    check_stored(
        sizes.shape == entries.shape and sources.shape == (len(sizes), max_sources), "items"
    )
    check_stored(within(entries["pool"], 0, pools) and (entries["count"] >= 0).all(), "items")
    check_stored(within(sizes, 0, MAX_NODES + 1) and sizes.sum() == len(nodes), "sizes")
    _check_nodes(nodes, functors, names)
    stack = _link(nodes, arrays["arguments"].astype(np.int32, "C", "safe"), sizes)
    entries["node_room"], entries["argument_room"] = sizes, stack.spans["argument_count"]
    store = empty_store(max_sources)._replace(entries=entries, sources=sources, stack=stack)
    store.totals[0] = len(entries), len(nodes), len(stack.arguments), 0, functors
    return with_room(store, pools, columns=len(entries) + pools * BLOCK)


def put_back(store: Store, backup: Store) -> None:
    """Give the items in a backup their former cases and counts. An item's room never shrinks."""
    rows = slice(backup.totals["items"][0])
    items, counts, old = backup.sources[rows, 0], backup.entries["count"][rows], backup.stack
    for start, size, field in (
        ("node", "size", "nodes"),
        ("argument", "argument_count", "arguments"),
    ):
        store.stack.spans[size][items] = sizes = old.spans[size][rows]
        places = _ranges(store.stack.spans[start][items], sizes)
        getattr(store.stack, field)[places] = getattr(old, field)[: len(places)]
    store.entries["count"][items] = counts
    store.sources[items] *= np.arange(store.sources.shape[1]) < counts[:, None]


def _ranges(starts: Array, sizes: Array) -> Array:
    indices: Array = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    return indices


def _records(arrays: Arrays, prefix: str, fields: tuple[str, ...], layout: np.dtype) -> Array:
    records = np.zeros(len(arrays[f"{prefix}_{fields[0]}"]), layout)
    for field in fields:
        column = arrays[f"{prefix}_{field}"]
        check_stored(column.shape == records.shape, f"{prefix} {field}s")
        np.copyto(records[field], column, casting="safe")
    return records


def _check_nodes(nodes: Array, functors: int, names: int) -> None:
    flags = nodes["flags"]
    entity, both = (flags & ENTITY) > 0, SYMMETRIC | COMMUTATIVE
    check_stored(within(nodes["symbol"][entity], GENERALIZED, names), "names")
    check_stored(within(nodes["symbol"][~entity], 0, functors), "functors")
    check_stored((nodes["arity"] >= 0).all() and not nodes["arity"][entity].any(), "arities")
    check_stored(
        not (flags[entity] & ~(ENTITY | HIDDEN)).any() and (flags & both != both).all(), "flags"
    )
    check_stored((flags & (FACT | HIDDEN) != FACT | HIDDEN).all(), "flags")
    check_stored((nodes["count"] >= 0).all() and not nodes["count"][entity].any(), "counts")
    check_stored(((nodes["probability"] >= 0) & (nodes["probability"] <= 1)).all(), "probabilities")


def _link(nodes: Array, arguments: Array, sizes: Array) -> Stack:
    """Work out where each case and each node's arguments start, and check the graph."""
    arities = nodes["arity"]
    starts = np.concatenate([[0], np.cumsum(arities, dtype=np.int64)])
    spans = spans_of(sizes, np.diff(starts[np.concatenate([[0], np.cumsum(sizes)])]))
    check_stored(arguments.shape == (starts[-1],), "arguments")
    check_stored(within(spans["argument_count"], 0, MAX_ARGUMENTS + 1), "arguments")
    nodes["first"] = starts[:-1] - np.repeat(spans["argument"], sizes)
    parents = np.repeat(np.arange(len(nodes)), arities)
    children = arguments + np.repeat(spans["node"], spans["argument_count"])
    check_stored((arguments >= 0).all() and (children < parents).all(), "arguments")
    check_stored(not (nodes["flags"][children] & ~nodes["flags"][parents] & HIDDEN).any(), "flags")
    for _ in range(MAX_DEPTH):
        is_deep = np.zeros(len(nodes), bool)
        is_deep[parents] = True
        parents, children = parents[is_deep[children]], children[is_deep[children]]
        if not len(parents):
            break
    check_stored(not len(parents), "nesting")
    return Stack(nodes, arguments, spans)
