"""The memory that one thread matches in, and the few operations that every stage shares."""

import mmap
import threading
from collections.abc import Callable

import numpy as np

from relsage.analogy.layout import (
    ENTITY,
    LINK,
    MAX_ARGUMENTS,
    MAX_DEPTH,
    MAX_FUNCTORS,
    MAX_LINKS,
    MAX_NODES,
    NODE,
    RULES,
    Array,
    Record,
    Rules,
    Stack,
    inlined,
    record,
    step,
)
from relsage.errors import InputError, LimitError

MAX_HYPOTHESES = 1 << 20
MAX_EFFORT = 200_000_000  # correspondences tested in one match: about a second

MAX_FLAT_ENTITIES = 64
BLOCK = 128  # content vectors that MAC scores at a time

OK, NOT_FLAT, FULL, TOO_HARD, UNSATISFIABLE = range(5)

# A match hypothesis pairs two items. Its children come before it, and its twins right after.
HYPOTHESIS = record(
    base="i4",
    target="i4",
    flags="i4",
    twins="i4",
    slot="i4",  # in `table`
    first_edge="i4",  # edges[first_edge : last_edge] lead to its children, or its options
    last_edge="i4",
    parent_edge="i4",  # the edge from its newest parent, or -1
    first_member="i4",  # members[first_member : last_member]: itself and all that it entails
    last_member="i4",
    steering="f4",  # its score in the first pass
    local="f8",
    damping="f8",
    final="f8",  # its score within the mapping being scored
)
SOUND, BARRED, OPTIONS, OF_FUNCTORS, BINDS_FUNCTORS, COVERED, LISTED = 1, 2, 4, 8, 16, 32, 64
EDGE = record(parent="i4", child="i4", older="i4")  # older: the child's previous edge, or -1

# An item is a node or, at the case's size plus the index of its last use, a functor.
ITEM = record(
    holder="i4",  # the hypothesis that has it in the mapping under construction, or -1
    previous="i4",  # the previous node with the same functor, or -1
    kernel="i4",  # its first kernel, or -1
    newest="i4",  # the last kernel at or under it, or -1
    mark="i8",
    weight="f8",  # its share of the self-score
    ends=("u1", 2),  # in a flat match, the numbers of its entities
    fed=("i8", 2),  # and for each of those a set of the other side's entities
)
SEED = record(base="i4", target="i4")
FRAME = record(base="i4", target="i4", step="i4")
CHOICE = record(edge="i4", trail="i4")

# The merge's unit: parts[first : last] are its kernels. A kernel is a candidate of one part.
CANDIDATE = record(score="f4", first="i4", last="i4", root="i4", sibling="i4", mark="i8")
MAPPING = record(score="f8", first="i8", last="i8")  # matched[first : last]
MATCHED = record(base="i4", target="i4", flags="i4", local="f8", score="f8")


# In a flat match a kernel pairs two facts, and so ours[end] with theirs[end]. A twist of 1 says
# that the target's arguments are reversed. The older a pairing of entities, the higher its age.
KERNEL = record(
    local="f8", base="i2", target="i2", ours=("u1", 2), theirs=("u1", 2), arity="u1", twist="u1"
)
PAIRING = record(steering="f4", age="i4")

SIDE = record(
    entity_count="i8",
    entities=("i4", MAX_FLAT_ENTITIES),  # in a flat match, the node of each
    size="i8",
    argument_count="i8",
    nodes=(NODE, MAX_NODES),  # a copy of the case being matched
    arguments=("i4", 2 * MAX_ARGUMENTS),  # with room to write a new node's past the end
    items=(ITEM, 2 * MAX_NODES),
    latest=("i4", MAX_FUNCTORS),  # the last node with each functor; all -1 between matches
)
_COUNTED = "seeds hypotheses edges members trail required candidates parts mappings matched"
MAX_CANDIDATES = 2 * MAX_HYPOTHESES

# One record, so that compiled code passes one pointer. Only the pages in use take up memory.
WORK = record(
    status="i8",
    done="i8",  # how many rows of a batch are finished
    effort="i8",
    stamp="i8",  # a mark that no item carries yet
    mask="i8",  # the part of `table` in use
    open="i8",  # commutative hypotheses on the trail
    used=record(**dict.fromkeys(_COUNTED.split(), "i8")),  # how much of each array is filled
    rules=RULES,
    mappings=(MAPPING, 100),
    frames=(FRAME, MAX_DEPTH + 1),
    # A flat match, by base entity.
    bound="i8",  # the set of those that have a counterpart
    partners=("i8", MAX_FLAT_ENTITIES),  # the set of target entities that it may still pair with
    images=("i8", MAX_FLAT_ENTITIES),  # its counterpart
    received=("f8", MAX_FLAT_ENTITIES),  # what trickled down to it
    pairings=(PAIRING, (MAX_FLAT_ENTITIES, MAX_FLAT_ENTITIES)),
    kernels=(KERNEL, MAX_HYPOTHESES),
    # MAC and SAGE.
    block=("f4", BLOCK),
    tally=("i4", MAX_FUNCTORS),  # all 0 between uses
    tallied=("i4", MAX_NODES + 1),
    counterparts=("i4", MAX_NODES),
    # Any match.
    base=SIDE,
    target=SIDE,
    links=(LINK, MAX_LINKS),
    required_nodes=("i8", (MAX_NODES, 2)),
    excluded_nodes=("i8", (MAX_NODES, 2)),
    seeds=(SEED, MAX_HYPOTHESES + 1),  # the last `used.required` are required
    hypotheses=(HYPOTHESIS, MAX_HYPOTHESES),
    table=("i4", 2 * MAX_HYPOTHESES),  # hashes two items to 1 + their first hypothesis
    edges=(EDGE, 3 * MAX_HYPOTHESES),
    members=("i4", 8 * MAX_HYPOTHESES),
    trail=("i4", 2 * MAX_NODES),  # the mapping under construction, in the order of its claims
    choices=(CHOICE, MAX_NODES + 1),
    candidates=(CANDIDATE, MAX_CANDIDATES),
    parts=("i4", 8 * MAX_HYPOTHESES),
    keys=("i8", (6, MAX_CANDIDATES + 300)),  # rows to sort in: rank << 32 | value
    matched=(MATCHED, 10 * MAX_NODES),
)
Work = Record
SPARE, BRIEF, GROUP, ROOTS, POOL, USED = range(6)  # the rows of `keys`
VALUE = 0xFFFFFFFF


class Workspace:
    """One thread's WORK, with the views of it that Python uses."""

    def __init__(self) -> None:
        self.memory = np.frombuffer(mmap.mmap(-1, WORK.itemsize, access=mmap.ACCESS_COPY), WORK)
        for side in ("base", "target"):
            self.memory[side]["latest"] = -1
        self.used, self.mappings = self.memory["used"], self.memory["mappings"][0]
        self.matched, self.done = self.memory["matched"][0], self.memory["done"]
        self._rules: Rules | None = None

    def obey(self, rules: Rules) -> None:
        if rules is self._rules:
            return
        arrays = rules.links, rules.required, rules.excluded
        self.memory["rules"] = (*rules.settings, rules.anchors, *map(len, arrays))
        for name, array in zip(("links", "required_nodes", "excluded_nodes"), arrays, strict=True):
            if len(array):
                self.memory[name][0, : len(array)] = array
        self._rules = rules


_threads = threading.local()


def run(job: Callable[..., int], rules: Rules, *arguments: object) -> Workspace:
    """Call a compiled job that matches nothing, with this thread's memory."""
    space = _borrow(rules)
    return _give_back(space, job(space.memory, *arguments))


def run_matching(
    job: Callable[..., int], rules: Rules, *arguments: object, start: int = 0
) -> Workspace:
    """Call a compiled job that matches the rows of a batch, from `start` on.

    Its second argument is None at first, which leaves the general matcher uncompiled. If it then
    meets a case that is not flat, it is called again, and goes on from row `done`.
    """
    space = _borrow(rules)
    space.done[0] = start
    status = job(space.memory, None, *arguments)
    if status == NOT_FLAT:
        status = job(space.memory, True, *arguments)
    return _give_back(space, status)


def _borrow(rules: Rules) -> Workspace:
    space: Workspace = _threads.__dict__.pop("space", None) or Workspace()
    space.obey(rules)
    return space


def _give_back(space: Workspace, status: int) -> Workspace:
    """After a failure the memory is in no known state, and is dropped."""
    if status == UNSATISFIABLE:
        raise InputError("the required correspondences cannot all hold in one mapping")
    if status == FULL:
        raise LimitError(f"too large to match: the room is for {MAX_HYPOTHESES:,} hypotheses")
    if status == TOO_HARD:
        raise LimitError(f"too tangled to match: over {MAX_EFFORT:,} tests of consistency")
    _threads.space = space
    return space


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
def links_from(work: Work, key: int) -> int:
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
    position = links_from(work, key)
    return position if position < work.rules.links and work.links[position].key == key else -1


@inlined
def fresh_stamp(work: Work) -> int:
    work.stamp += 1
    return int(work.stamp)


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


@inlined
def best_first(score: float, value: int) -> int:
    """A key that sorts by falling score."""
    bits = np.int64(np.float32(score + 0.0).view(np.int32))
    return int((~bits if bits >= 0 else bits & 0x7FFFFFFF) << 32 | value)


@step
def sort_keys(work: Work, row: int, count: int) -> None:
    """Sort the start of a row by rank, keeping the order of equals."""
    keys = work.keys
    if count > 40:
        for shift in range(32, 64, 16):
            _spread_by_byte(keys[row], keys[SPARE], count, shift)
            _spread_by_byte(keys[SPARE], keys[row], count, shift + 8)
        return
    for position in range(1, count):
        key, place = keys[row, position], position
        while place > 0 and keys[row, place - 1] >> 32 > key >> 32:
            keys[row, place] = keys[row, place - 1]
            place -= 1
        keys[row, place] = key


@step
def _spread_by_byte(source: Array, sink: Array, count: int, shift: int) -> None:
    """One pass of a radix sort. The last 256 places of `sink` count the bytes."""
    starts = sink[len(sink) - 256 :]
    sign = 128 if shift == 56 else 0
    for byte in range(256):
        starts[byte] = 0
    for position in range(count):
        starts[(source[position] >> shift & 255) ^ sign] += 1
    total = 0
    for byte in range(256):
        starts[byte], total = total, total + starts[byte]
    for position in range(count):
        byte = (source[position] >> shift & 255) ^ sign
        sink[starts[byte]] = source[position]
        starts[byte] += 1
