"""How cases and the rules of a match lie in arrays, for compiled code."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from relsage.compiled import inlined

Array = NDArray[Any]
Record = Any  # one element of a record array; compiled code reads its fields as attributes

# Called on a narrow field before passing it on, since each type of argument is compiled anew.
wide = cast(Callable[[Any], int], np.int64)


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


MAX_NODES = 20_000
MAX_ARGUMENTS = 200_000
MAX_FUNCTORS = 250_000
MAX_LINKS = 1_000_000
MAX_DEPTH = 40  # trickle-down multiplies by 8 a level, and the merge is steered in 32-bit floats

# A node is an entity or an expression. Its arguments are earlier nodes of the same case.
NODE = record(
    symbol="i4",  # index of its functor or, for an entity, of its name (GENERALIZED: it has none)
    first="i4",  # its arguments are arguments[first : first + arity]
    arity="i2",
    flags="i2",
    count="f4",  # how many examples asserted it
    probability="f8",  # a fact's own; otherwise that of the likeliest fact above it
)
GENERALIZED = -1
ENTITY, FACT, HIDDEN, FUNCTION, SYMMETRIC, COMMUTATIVE, UBIQUITOUS = 1, 2, 4, 8, 16, 32, 64

# Where one case lies among many.
SPAN = record(node="i8", size="i8", argument="i8", argument_count="i8")


class Stack(NamedTuple):
    """Many cases, end to end. Indices within a case are counted from its own start."""

    nodes: Array
    arguments: Array
    spans: Array


# What two functors, or two particular nodes, score together in place of the default. Sorted by key.
LINK = record(
    key="i8",  # base << 32 | target; a base node is counted on from MAX_FUNCTORS
    score="f8",
    damping="f8",  # scales what trickles down to the pair
    supplied="?",  # by the caller, not by minimal ascension
    seeds="?",  # whether it adds seeds that would not be there without it
)
NO_PAIRS = np.zeros((0, 2), np.int64)
NO_LINKS = np.zeros(0, LINK)
OFF, DIFFERENCE, UTILITY, PRODUCT = range(4)


RULES = record(
    same_functor="f8",
    same_function="f8",
    trickle_down="f8",
    cutoff="f8",
    max_mappings="i8",
    probability="i8",  # OFF, DIFFERENCE, UTILITY or PRODUCT
    ascends="?",  # whether functors other than functions can have rivals
    identical_functions="?",
    anchors="i8",  # names with an index below this correspond only to themselves
    links="i8",  # how many there are, and likewise of required and excluded pairs
    required="i8",
    excluded="i8",
)


class Rules(NamedTuple):
    """Everything that governs a match. Base and target share their tables of symbols."""

    settings: tuple[float, ...]  # the fields of RULES before `anchors`
    links: Array = NO_LINKS
    anchors: int = 0
    required: Array = NO_PAIRS  # rows of (base node, target node)
    excluded: Array = NO_PAIRS


@inlined
def probability_factor(mode: int, base: Record, target: Record) -> Any:
    """What the probabilities of two expressions multiply their local score by."""
    if mode == DIFFERENCE:
        ours = base.probability if base.flags & FACT else 1.0
        theirs = target.probability if target.flags & FACT else 1.0
        return 1.0 - abs(ours - theirs)
    if mode == UTILITY:
        mean = (base.probability + target.probability) / 2
        return mean * mean
    return base.probability * target.probability if mode == PRODUCT else 1.0
