"""Many cases in one set of arrays, with their functors and names numbered in common."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from relsage.analogy.case import TOO_LARGE, Case, check_case
from relsage.analogy.core.interning import stack_facts
from relsage.analogy.core.layout import ENTITY, GENERALIZED, NODE, SPAN, Array, Stack
from relsage.analogy.core.running import run
from relsage.analogy.settings import DEFAULTS, check_functors
from relsage.analogy.sexpr import brief
from relsage.analogy.vocabulary import Declared, Vocabulary, agreed, as_vocabulary
from relsage.errors import InputError, LimitError

Numbers = dict[str, int]


class CaseBatch:
    """Cases interned once, so that scoring, retrieving and learning stay in compiled code."""

    def __init__(
        self, stack: Stack, functors: Sequence[str], names: Sequence[str], declared: Declared
    ) -> None:
        self.declared = declared
        self.stack, self.functors, self.names = stack, tuple(functors), tuple(names)

    @classmethod
    def of(cls, cases: "CaseBatch | Iterable[Case]") -> "CaseBatch":
        if isinstance(cases, CaseBatch):
            return cases
        if isinstance(cases, Case):
            raise InputError("expected a list of cases, got one case")
        cases = [cases] if isinstance(cases, str) else list(cases)
        for case in cases:
            check_case(case)
        declared = agreed(*((case.functors, case.declared) for case in cases))
        functors: Numbers = {}
        names: Numbers = {}
        spans = spans_of([len(c.nodes) for c in cases], [len(c.arguments) for c in cases])
        nodes = np.zeros(spans["size"].sum(), NODE)
        for case, start in zip(cases, spans["node"].tolist(), strict=True):
            nodes[start : start + len(case.nodes)] = renumbered(case.nodes, case, functors, names)
        arguments = np.concatenate([np.zeros(0, np.int32), *(case.arguments for case in cases)])
        return cls(Stack(nodes, arguments, spans), list(functors), list(names), declared)

    @classmethod
    def from_arrays(
        cls,
        facts: ArrayLike,
        sizes: ArrayLike,
        functors: Sequence[str],
        entities: Sequence[str],
        probabilities: ArrayLike | None = None,
        vocabulary: Vocabulary | str | None = None,
    ) -> "CaseBatch":
        """Flat cases in bulk: the first `sizes[0]` rows of `facts` are the first case, and so on.

        A row is an index into `functors`, then indices into `entities`, padded with -1.
        """
        rows, counts = np.array(facts, np.int64, order="C"), np.array(sizes, np.int64)
        given = np.ones(len(rows)) if probabilities is None else np.array(probabilities, float)
        declared = as_vocabulary(vocabulary)
        _check_arrays(rows, counts, given, functors, entities, declared)
        flags = np.array([declared.flags.get(functor, 0) for functor in functors], np.int16)
        places = int(np.count_nonzero(rows[:, 1:] >= 0))
        stack = Stack(
            np.zeros(len(rows) + min(places, len(counts) * len(entities)), NODE),
            np.zeros(places, np.int32),
            np.zeros(len(counts), SPAN),
        )
        check_functors(len(functors))
        node_of = np.full(len(entities), -1, np.int32)
        run(stack_facts, DEFAULTS.rules({}), rows, counts, given, flags, node_of, stack)
        if (too_large := stack.spans["size"] < 0).any():
            raise LimitError(f"case {too_large.argmax()}: {TOO_LARGE}")
        return cls(
            stack._replace(nodes=stack.nodes[: stack.spans["size"].sum()]),
            functors,
            entities,
            declared.flags,
        )

    def numbered(self, functors: Numbers, names: Numbers) -> Stack:
        """The arrays under other tables of symbols, to which whatever they lack is added."""
        return self.stack._replace(nodes=renumbered(self.stack.nodes, self, functors, names))

    def __len__(self) -> int:
        return len(self.stack.spans)

    def __getitem__(self, index: int) -> Case:
        return extract(self.stack, index, self.functors, self.names, self.declared)

    def __iter__(self) -> Iterator[Case]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<CaseBatch of {len(self)} cases>"


def spans_of(sizes: ArrayLike, argument_counts: ArrayLike) -> Array:
    """The spans of cases that lie end to end."""
    spans = np.zeros(np.size(sizes), SPAN)
    spans["size"], spans["argument_count"] = sizes, argument_counts
    spans["node"] = np.cumsum(spans["size"]) - spans["size"]
    spans["argument"] = np.cumsum(spans["argument_count"]) - spans["argument_count"]
    return spans


def renumbered(nodes: Array, owner: Case | CaseBatch, functors: Numbers, names: Numbers) -> Array:
    """Nodes under other tables of symbols: the same array, where the numbers agree."""
    ours = [functors.setdefault(functor, len(functors)) for functor in owner.functors]
    theirs = [names.setdefault(name, len(names)) for name in owner.names]
    if ours == list(range(len(ours))) and theirs == list(range(len(theirs))):
        return nodes
    table = np.array([*ours, GENERALIZED, *theirs], np.int32)
    nodes = nodes.view(np.uint8).copy().view(NODE)  # much faster than copying records
    nodes["symbol"] = table[nodes["symbol"] + (nodes["flags"] & ENTITY) * np.int32(len(ours) + 1)]
    return nodes


def extract(
    stack: Stack, index: int, functors: Sequence[str], names: Sequence[str], declared: Declared
) -> Case:
    """A copy of one case, with tables of only the symbols that it uses."""
    start, size, argument, argument_count = stack.spans[index].tolist()
    nodes, arguments = (
        stack.nodes[start:][:size].copy(),
        stack.arguments[argument:][:argument_count],
    )
    symbols, is_entity = nodes["symbol"], (nodes["flags"] & ENTITY) > 0
    tables = []
    for chosen, table in ((~is_entity, functors), (is_entity & (symbols >= 0), names)):
        used, symbols[chosen] = np.unique(symbols[chosen], return_inverse=True)
        tables.append(tuple(table[number] for number in used.tolist()))
    return Case(nodes, arguments.copy(), tables[0], tables[1], declared)


def _check_arrays(
    rows: Array,
    sizes: Array,
    probabilities: Array,
    functors: Sequence[str],
    entities: Sequence[str],
    vocabulary: Vocabulary,
) -> None:
    if rows.ndim != 2 or not 1 <= rows.shape[1] <= 1000:
        raise InputError(f"facts must be rows of a functor and its arguments, not {rows.shape}")
    if sizes.ndim != 1 or ((sizes < 0) | (sizes > len(rows))).any() or sizes.sum() != len(rows):
        raise InputError(f"sizes must be counts that add up to the {len(rows)} facts")
    if probabilities.shape != (len(rows),):
        raise InputError(f"{len(rows)} facts came with {probabilities.size} probabilities")
    if len(set(functors)) < len(functors) or len(set(entities)) < len(entities):
        raise InputError("a name is listed twice among the functors or among the entities")
    _refuse(~((probabilities >= 0) & (probabilities <= 1)), "its probability is not within 0 to 1")
    _refuse((rows[:, 0] < 0) | (rows[:, 0] >= len(functors)), "no functor has this index")
    most = np.array([vocabulary.arities.get(functor, rows.shape[1]) for functor in functors])
    for position in range(1, rows.shape[1]):
        column = rows[:, position]
        _refuse((column < -1) | (column >= len(entities)), "no entity has this index")
        _refuse((column >= 0) & (rows[:, position - 1] < 0), "an argument follows the padding")
        if (excess := (column >= 0) & (most[rows[:, 0]] < position)).any():
            _refuse(excess, f"too many arguments for {brief(functors[rows[excess.argmax(), 0]])}")


def _refuse(faulty: Array, reason: str) -> None:
    if faulty.any():
        raise InputError(f"row {faulty.argmax()} of the facts: {reason}")
