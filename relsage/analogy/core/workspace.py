"""The memory that one thread matches in: what each stage writes, and where."""

from relsage.analogy.core.layout import (
    LINK,
    MAX_ARGUMENTS,
    MAX_DEPTH,
    MAX_FUNCTORS,
    MAX_LINKS,
    MAX_NODES,
    NODE,
    RULES,
    Record,
    record,
)
from relsage.compiled import inlined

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
    colors=("i8", MAX_NODES),  # in the search for a copy
    from_parents=("i8", MAX_NODES),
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
    # The search for a copy.
    pins=(SEED, MAX_NODES + 1),
    copied=("i4", MAX_NODES),  # the target node of each base node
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
# The rows of `keys`. Sorting uses SPARE. BRIEF holds nothing across a call to another step. GROUP
# lists the candidates being ranked, ROOTS the base's roots, POOL what is still to be merged, and
# USED the kernels of a merge's earlier rounds.
SPARE, BRIEF, GROUP, ROOTS, POOL, USED = range(6)
VALUE = 0xFFFFFFFF


@inlined
def fresh_stamp(work: Work) -> int:
    work.stamp += 1
    return int(work.stamp)
