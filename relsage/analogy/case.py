"""A case: facts about entities, held as arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import count
from typing import Any

import numpy as np

from relsage.analogy.core.layout import (
    ENTITY,
    FACT,
    GENERALIZED,
    HIDDEN,
    MAX_ARGUMENTS,
    MAX_DEPTH,
    MAX_NODES,
    NODE,
    SPAN,
    SYMMETRIC,
    Array,
    Stack,
)
from relsage.analogy.display import html_table
from relsage.analogy.lisp import is_lisp, read_forms
from relsage.analogy.sexpr import Expression, Term, brief, place, read_placed
from relsage.analogy.vocabulary import Declared, Vocabulary, as_vocabulary
from relsage.errors import InputError, LimitError

MAX_ARITY = 10_000
MAX_WRITTEN = 1_000_000  # names in one fact, written out; tuples can share their parts
TOO_LARGE = (
    f"a case holds at most {MAX_NODES:,} entities and expressions, with {MAX_ARGUMENTS:,} arguments"
)


class Case:
    """Facts in a fixed order. Equal expressions are one node, and arguments come before parents.

    Make one with `parse` or `from_facts`. It never changes afterwards.
    """

    def __init__(
        self,
        nodes: Array,
        arguments: Array,
        functors: Sequence[str],
        names: Sequence[str],
        declared: Declared,
    ) -> None:
        self.declared = declared
        self.nodes, self.arguments, self.functors, self.names = nodes, arguments, functors, names

    @classmethod
    def parse(cls, text: str, vocabulary: Vocabulary | str | None = None) -> "Case":
        """Read s-expressions. A number before a fact is its probability: `0.8 (red a)`.

        The text may also be that of one of SME's own files, with one case in it.
        """
        if is_lisp(text):
            return only_case(lisp_cases(text, vocabulary))
        builder = _Builder(as_vocabulary(vocabulary))
        number: tuple[str, int] | None = None
        for term, offset in read_placed(text):
            if isinstance(term, str) and number is None:
                number = term, offset
                continue
            given, start = number or (1.0, offset)
            builder.assert_fact(term, given, partial(place, text, start))
            number = None
        if number:
            raise InputError(f"{place(text, number[1])}: {brief(number[0])} is outside any fact")
        return builder.finish()

    @classmethod
    def from_facts(
        cls,
        facts: Iterable[Sequence[Any]],
        probabilities: Iterable[float] | None = None,
        vocabulary: Vocabulary | str | None = None,
    ) -> "Case":
        """Build from nested tuples, such as `("above", "a", "b")`."""
        facts = list(facts)
        given = [1.0] * len(facts) if probabilities is None else list(probabilities)
        if len(given) != len(facts):
            raise InputError(f"{len(facts)} facts came with {len(given)} probabilities")
        builder = _Builder(as_vocabulary(vocabulary))
        for number, (fact, probability) in enumerate(zip(facts, given, strict=True), 1):
            builder.assert_fact(fact, probability, partial("fact {}".format, number))
        return builder.finish()

    @cached_property
    def stack(self) -> Stack:
        span = (0, len(self.nodes), 0, len(self.arguments))
        return Stack(self.nodes, self.arguments, np.array([span], SPAN))

    @cached_property
    def functor_numbers(self) -> dict[str, int]:
        return {functor: number for number, functor in enumerate(self.functors)}

    @cached_property
    def flags(self) -> list[int]:
        return list(self.nodes["flags"].tolist())

    @cached_property
    def children(self) -> list[list[int]]:
        """The arguments of each node, as node numbers."""
        arguments = self.arguments.tolist()
        return [arguments[first : first + arity] for _, first, arity, *_ in self.nodes.tolist()]

    @cached_property
    def terms(self) -> list[Term]:
        """Each node as a name or a nested tuple. Generalized entities are called ?1, ?2, ..."""
        unused = (name for number in count(1) if (name := f"?{number}") not in self.names)
        terms: list[Term] = []
        symbols = self.nodes["symbol"].tolist()
        for symbol, flags, children in zip(symbols, self.flags, self.children, strict=True):
            if flags & ENTITY:
                terms.append(next(unused) if symbol == GENERALIZED else self.names[symbol])
            else:
                terms.append(Expression((self.functors[symbol], *(terms[c] for c in children))))
        return terms

    @cached_property
    def fact_nodes(self) -> list[int]:
        return [node for node, flags in enumerate(self.flags) if flags & FACT]

    @cached_property
    def roots(self) -> dict[int, list[int]]:
        """For each fact that is part of no other, its nodes, arguments first."""
        shown = (
            row for row, flags in zip(self.children, self.flags, strict=True) if not flags & HIDDEN
        )
        nested = {child for row in shown for child in row}
        return {root: self._descendants(root) for root in self.fact_nodes if root not in nested}

    def _descendants(self, root: int) -> list[int]:
        found, waiting = {root}, [root]
        while waiting:
            new = set(self.children[waiting.pop()]) - found
            found |= new
            waiting += new
        return sorted(found)

    @property
    def facts(self) -> list[Expression]:
        return [self.expression(node) for node in self.fact_nodes]

    @property
    def probabilities(self) -> list[float]:
        return list(self.nodes["probability"][self.fact_nodes].tolist())

    @property
    def entities(self) -> list[str]:
        nodes = zip(self.terms, self.flags, strict=True)
        return [term for term, flags in nodes if isinstance(term, str) and not flags & HIDDEN]

    def expression(self, node: int) -> Expression:
        term = self.terms[node]
        assert isinstance(term, Expression)
        return term

    def node_of(self, term: Any) -> int | None:
        """The node of an entity's name, a nested tuple, or an expression written as text."""
        if isinstance(term, str) and term not in self._nodes_by_term and term.startswith("("):
            term = next(read_placed(term)).term
        return self._nodes_by_term.get(str(term) if isinstance(term, int | float) else term)

    @cached_property
    def _nodes_by_term(self) -> dict[Any, int]:
        shown = [(term, n) for n, term in enumerate(self.terms) if not self.flags[n] & HIDDEN]
        twins = [((t[0], *t[:0:-1]), n) for t, n in shown if self.flags[n] & SYMMETRIC]
        return dict([*twins, *shown])

    def __len__(self) -> int:
        return len(self.fact_nodes)

    def __iter__(self) -> Iterator[Expression]:
        return iter(self.facts)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Case):
            return NotImplemented
        return (self.facts, self.probabilities) == (other.facts, other.probabilities)

    def __hash__(self) -> int:
        return hash(tuple(self.facts))

    def __str__(self) -> str:
        rows = zip(self.facts, self.probabilities, strict=True)
        return "\n".join(f"{fact}" if p == 1 else f"{p!r} {fact}" for fact, p in rows)

    def __repr__(self) -> str:
        return f"<Case of {len(self)} facts about {len(self.entities)} entities>"

    def _repr_html_(self) -> str:
        rows = [(f"{p:.2f}", fact) for fact, p in zip(self.facts, self.probabilities, strict=True)]
        return html_table(repr(self)[1:-1], ("probability", "fact"), rows)


def check_case(case: object) -> None:
    if not isinstance(case, Case):
        raise InputError(f"expected a Case (see Case.parse, Case.from_facts), not {brief(case)}")


def lisp_cases(
    text: str, vocabulary: Vocabulary | str | None, microtheory: str | None = None
) -> dict[str, Case]:
    """The descriptions and microtheories in the text of one of SME's files."""
    forms = read_forms(text, microtheory)
    declared = as_vocabulary(vocabulary).with_forms(forms)
    found = [(*description, declared) for description in forms.descriptions]
    for name, facts in forms.microtheories.items():
        found.append((name, facts, None, declared.for_microtheory(facts)))
    cases: dict[str, Case] = {}
    for name, facts, probabilities, own in found:
        try:
            if name in cases:
                raise InputError("two cases have this name")
            cases[name] = Case.from_facts(facts, probabilities, own)
        except InputError as error:
            raise type(error)(f"{brief(name)}: {error}") from None
    return cases


def only_case(cases: dict[str, Case]) -> Case:
    if len(cases) != 1:
        listed = f" ({brief(', '.join(cases))}); read_cases gives them all" if cases else ""
        raise InputError(f"holds {len(cases)} cases, not one{listed}")
    return next(iter(cases.values()))


class _Builder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.rows: list[tuple[int, int, int, int, float, float]] = []
        self.arguments: list[int] = []
        self.depths: list[int] = []
        self.lengths: list[int] = []
        self.functors: dict[str, int] = {}
        self.entities: dict[str, int] = {}
        self.expressions: dict[tuple[Any, ...], int] = {}
        self.facts: dict[int, float] = {}
        # By identity, so that a tuple shared by many parents is walked once.
        self.walked: dict[int, tuple[int, Any]] = {}

    def assert_fact(self, fact: Any, given: Any, where: Callable[[], str]) -> None:
        """A fact asserted twice keeps its first place and its last probability."""
        try:
            probability = _probability(given)
            if not isinstance(fact, tuple | list):
                raise InputError(f"{brief(fact)} is outside any fact")
            self.facts[self._walk(fact)] = probability
        except InputError as error:
            raise type(error)(f"{where()}: {error}") from None

    def _walk(self, fact: Sequence[Any]) -> int:
        path: list[tuple[Sequence[Any], list[int]]] = [(fact, [])]
        while True:
            form, children = path[-1]
            for position in range(len(children) + 1, len(form)):
                argument = form[position]
                if not isinstance(argument, tuple | list):
                    children.append(self._entity(argument))
                elif id(argument) in self.walked:
                    children.append(self.walked[id(argument)][0])
                elif len(path) == MAX_DEPTH:
                    raise LimitError(f"nested over {MAX_DEPTH} deep")
                else:
                    path.append((argument, []))
                    break
            else:
                node = self._expression(form, children)
                path.pop()
                if not path:
                    return node
                self.walked[id(form)] = node, form

    def _entity(self, name: Any) -> int:
        if not isinstance(name, str):
            if not isinstance(name, int | float | np.number):
                raise InputError(f"an argument is a name, a number or a tuple, not {brief(name)}")
            name = str(name)
        if name not in self.entities:
            self.entities[name] = self._append(len(self.entities), ENTITY, [])
        return self.entities[name]

    def _expression(self, form: Sequence[Any], children: list[int]) -> int:
        if not form or not isinstance(functor := form[0], str):
            raise InputError("an expression must start with the name of its functor")
        flags = self.vocabulary.flags.get(functor, 0)
        key = (functor, *(min(children, children[::-1]) if flags & SYMMETRIC else children))
        if key not in self.expressions:
            most = min(self.vocabulary.arities.get(functor, MAX_ARITY), MAX_ARITY)
            if len(children) > most:
                raise InputError(
                    f"{brief(functor)} takes at most {most} arguments, not {len(children)}"
                )
            symbol = self.functors.setdefault(functor, len(self.functors))
            self.expressions[key] = self._append(symbol, flags, children)
        return self.expressions[key]

    def _append(self, symbol: int, flags: int, children: list[int]) -> int:
        depth, length = int(flags != ENTITY), 1
        for child in children:
            depth, length = max(depth, self.depths[child] + 1), length + self.lengths[child]
        if len(self.rows) == MAX_NODES or len(self.arguments) + len(children) > MAX_ARGUMENTS:
            raise LimitError(TOO_LARGE)
        if depth > MAX_DEPTH:
            raise LimitError(f"nested over {MAX_DEPTH} deep")
        if length > MAX_WRITTEN:
            raise LimitError(f"written out, it would have over {MAX_WRITTEN:,} names")
        self.rows.append((symbol, len(self.arguments), len(children), flags, 0.0, 0.0))
        self.arguments += children
        self.depths.append(depth)
        self.lengths.append(length)
        return len(self.rows) - 1

    def finish(self) -> Case:
        above = [0.0] * len(self.rows)
        for node in reversed(range(len(self.rows))):
            symbol, first, arity, flags, _, _ = self.rows[node]
            own = self.facts.get(node)
            if own is None:
                self.rows[node] = symbol, first, arity, flags, 0.0, above[node]
            else:
                self.rows[node] = symbol, first, arity, flags | FACT, own, own
            for child in self.arguments[first : first + arity] if self.walked else ():
                above[child] = max(above[child], above[node], own or 0.0)
        nodes, arguments = np.array(self.rows, NODE), np.array(self.arguments, np.int32)
        return Case(
            nodes, arguments, tuple(self.functors), tuple(self.entities), self.vocabulary.flags
        )


def _probability(given: Any) -> float:
    try:
        probability = float(given)
    except (TypeError, ValueError):
        raise InputError(f"{brief(given)} is neither a fact nor a probability") from None
    if not 0 <= probability <= 1:
        raise InputError(f"a probability lies between 0 and 1, not at {brief(given)}")
    return probability
