"""The facts about a subject and an object that the definitions give, and stating them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Flags, Indices
from relsage.compiled import entry
from relsage.qualitative import pair_definitions
from relsage.qualitative.pair_definitions import OBJECT, SUBJECT, Definition
from relsage.qualitative.pair_measures import BoxPairs, Things

_ROUNDING = 1e-9  # a value that lies on a rung stays off it at every scale


class PairFact(NamedTuple):
    """Holds when its definition's measure, of its first argument against the other role, is over
    `rung`. Without a definition it always holds."""

    functor: str
    arguments: tuple[str, ...]
    wording: str  # {0} and {1} stand for the arguments
    definition: Definition | None = None
    rung: float = 0.0

    @property
    def name(self) -> str:
        return f"({self.functor} {' '.join(self.arguments)})"

    @property
    def ladder(self) -> tuple[str, tuple[str, ...]]:
        """Equal for the rungs of one ladder."""
        return self.definition.name if self.definition else self.functor, self.arguments

    @property
    def is_role(self) -> bool:
        return self.functor in ("isSubject", "isObject")


def _facts(definitions: Iterable[Definition]) -> Iterator[PairFact]:
    for definition in definitions:
        for arguments in definition.ways:
            if not definition.rungs:
                yield PairFact(definition.name, arguments, definition.wording, definition)
            for rung in definition.rungs:
                words = definition.wording.replace("#%", f"{rung:.0%}").replace("#", f"{rung:g}")
                yield PairFact(f"{definition.name}-{rung:g}", arguments, words, definition, rung)


PAPER = (
    PairFact("isSubject", (SUBJECT,), "{0} is the subject"),
    PairFact("isObject", (OBJECT,), "{0} is the object"),
    *_facts(pair_definitions.PAPER),
)
GRADED, RIVALS = tuple(_facts(pair_definitions.GRADED)), tuple(_facts(pair_definitions.RIVALS))
FACT_SETS = {"paper": PAPER, "graded": GRADED, "rivals": RIVALS}
FACTS = {fact.name: fact for facts in FACT_SETS.values() for fact in facts}


def category_fact(label: str, role: str) -> PairFact:
    words = label.replace("{", "{{").replace("}", "}}")
    return PairFact(f"isa-{label}", (role,), f"the {role} is labeled {words}")


class FactTable:
    """Some facts, laid out so that all are stated at once."""

    def __init__(self, facts: Sequence[PairFact]) -> None:
        rows = {each: row for row, each in enumerate({f.definition: None for f in facts})}
        self._definitions = list(rows)
        self._rows = np.array([rows[fact.definition] for fact in facts], np.int64)
        self._reversed = np.array([fact.arguments[0] == OBJECT for fact in facts])
        self._rungs = np.array([fact.rung + _ROUNDING for fact in facts])

    def state(self, things: Things, ends: Indices) -> Flags:
        """[pair, fact]: which facts hold. `ends` is [pair, role]."""
        if ends[::2].tobytes() == ends[1::2, ::-1].tobytes():  # each pair's reverse is beside it
            (firsts, seconds), reverses = ends.T.copy(), np.arange(len(ends)) ^ 1
        else:
            firsts, seconds = ends.T.ravel(), ends.T[::-1].ravel()
            reverses = np.arange(len(ends), len(firsts))
        boxes, always = BoxPairs(things, firsts, seconds), np.ones(len(firsts))
        values = np.array([d.measure(boxes) if d else always for d in self._definitions], float)
        holds = np.empty((len(ends), len(self._rows)), bool)
        _compare(values, self._rows, self._reversed, self._rungs, reverses, holds)
        return holds


@entry
def _compare(
    values: Doubles,
    rows: Indices,
    is_reversed: Flags,
    rungs: Doubles,
    reverses: Indices,
    holds: Flags,
) -> None:
    """`values` is [definition, column]. A pair has its own number's column, and its reverse's."""
    for pair in range(len(holds)):
        for fact in range(len(rows)):
            column = np.uint64(reverses[pair] if is_reversed[fact] else pair)
            holds[pair, fact] = values[np.uint64(rows[fact]), column] > rungs[fact]
