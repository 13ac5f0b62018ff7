"""The facts that can be stated about a subject and an object, each with its English wording.

Models store facts by name, so a released fact never changes its meaning: add a new one instead.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.qualitative.pair_measures import Indices, Things, measure

SUBJECT, OBJECT = ROLES = ("subject", "object")


class PairFact(NamedTuple):
    """Holds when its measure, of its first argument against the other role, is over `rung`."""

    functor: str
    arguments: tuple[str, ...]
    wording: str  # {0} and {1} stand for the arguments
    measure: str = "always"
    rung: float = 0.0

    @property
    def name(self) -> str:
        return f"({self.functor} {' '.join(self.arguments)})"

    @property
    def ladder(self) -> tuple[str, tuple[str, ...]]:
        """Equal for the rungs of one ladder."""
        return self.measure if self.rung else self.functor, self.arguments

    @property
    def is_role(self) -> bool:
        return self.functor in ("isSubject", "isObject")


_ONE_WAY = (ROLES,)
_BOTH_WAYS = (ROLES, ROLES[::-1])
_EACH = ((SUBJECT,), (OBJECT,))
_Ways = tuple[tuple[str, ...], ...]


def _facts(ways: _Ways, prefix: str = "", **wordings: str) -> Iterator[PairFact]:
    for name, wording in wordings.items():
        yield from (PairFact(prefix + name, arguments, wording, name) for arguments in ways)


def _ladder(name: str, ways: _Ways, rungs: Sequence[float], wording: str) -> Iterator[PairFact]:
    """One fact for each rung that a quantity passes, so that near values share most facts."""
    for arguments in ways:
        for rung in rungs:
            words = wording.replace("#%", f"{rung:.0%}").replace("#", f"{rung:g}")
            yield PairFact(f"{name}-{rung:g}", arguments, words, name, rung)


PAPER = (
    PairFact("isSubject", (SUBJECT,), "{0} is the subject"),
    PairFact("isObject", (OBJECT,), "{0} is the object"),
    *_facts(
        _ONE_WAY,
        "rcc8-",
        DC="{0} and {1} are apart",
        EC="{0} and {1} just touch",
        PO="{0} and {1} partly overlap",
        EQ="{0} and {1} have the same box",
        TPP="{0} is within {1}, at its edge",
        NTPP="{0} is well within {1}",
        TPPi="{1} is within {0}, at its edge",
        NTPPi="{1} is well within {0}",
    ),
    *_facts(
        _BOTH_WAYS,
        above="{0} is wholly above {1}",
        rightOf="{0} is wholly to the right of {1}",
        enclosesHorizontally="{0} spans {1} from side to side",
        enclosesVertically="{0} spans {1} from top to bottom",
        centerAbove="{0} is centered above {1}",
        centerRightOf="{0} is centered to the right of {1}",
    ),
    *_facts(
        _EACH,
        areaTiny="{0} is tiny beside the other",
        areaSmall="{0} is small beside the other",
        areaMedium="{0} is somewhat smaller than the other",
        areaLarge="{0} is the larger, or nearly as large",
    ),
)

_LADDERS: dict[str, tuple[_Ways, Sequence[float], str]] = {
    "inside": (_BOTH_WAYS, (0.1, 0.25, 0.5, 0.75, 0.9, 0.99), "over #% of {0} is inside {1}"),
    "larger": (_BOTH_WAYS, (1.4, 2.5, 5, 10, 30), "{0} is over # times as large as {1}"),
    "taller": (_BOTH_WAYS, (1.25, 1.75, 3, 6), "{0} is over # times as tall as {1}"),
    "wider": (_BOTH_WAYS, (1.25, 2, 3, 6), "{0} is over # times as wide as {1}"),
    "higher": (
        _BOTH_WAYS,
        (0.1, 0.3, 0.55, 0.8, 1.1),
        "{0} is higher than {1} by over #% of their height",
    ),
    "furtherRight": (_BOTH_WAYS, (0.2, 0.7), "{0} is right of {1} by over #% of their width"),
    "sideways": (
        _ONE_WAY,
        (0.1, 0.25, 0.5, 0.8, 1.2),
        "{0} is to one side of {1} by over #% of their width",
    ),
    "topHigher": (
        _BOTH_WAYS,
        (0.05, 0.25, 0.55, 0.85),
        "the top of {0} is above that of {1} by over #% of the taller",
    ),
    "bottomHigher": (
        _BOTH_WAYS,
        (0.05, 0.25, 0.55, 0.85),
        "the bottom of {0} is above that of {1} by over #% of the taller",
    ),
    "endsHigh": (_BOTH_WAYS, (0.25, 0.5, 0.75), "{0} ends over #% of the way up {1}"),
    "endsLow": (_BOTH_WAYS, (0.3, 1.3), "{0} reaches below {1} by over #% of the latter"),
    "steep": (_BOTH_WAYS, (35, 70), "{0} lies over # degrees up from {1}"),
    "sharesWidth": (_ONE_WAY, (0.4, 0.8), "{0} and {1} share over #% of the narrower's width"),
    "sharesHeight": (_ONE_WAY, (0.4, 0.8), "{0} and {1} share over #% of the shorter's height"),
    "gapAcross": (_ONE_WAY, (0.7,), "there is a wide gap sideways between {0} and {1}"),
    "gapDown": (_ONE_WAY, (0.7,), "there is a wide gap in height between {0} and {1}"),
    "apart": (_ONE_WAY, (0.2, 0.8, 2), "{0} and {1} are over # times the smaller's size apart"),
    "tall": (_EACH, (1.25, 2, 2.7), "{0} is over # times as tall as wide"),
    "wide": (_EACH, (1.25, 2, 3), "{0} is over # times as wide as tall"),
}
GRADED = tuple(fact for name, ladder in _LADDERS.items() for fact in _ladder(name, *ladder))

RIVALS = (
    *_facts(
        _BOTH_WAYS,
        nearest="nothing is nearer to {1} than {0}",
        amongNearest="{0} is among the three things nearest to {1}",
        outdoneByTwin="another of the same kind as {0} is nearer to {1}",
    ),
    *_facts(
        _EACH,
        hasTwin="the scene has another of the same kind as {0}",
        insideAnother="{0} is mostly inside some third thing",
    ),
)

FACT_SETS = {"paper": PAPER, "graded": GRADED, "rivals": RIVALS}
FACTS = {fact.name: fact for facts in FACT_SETS.values() for fact in facts}

_ROUNDING = 1e-9  # a value that lies on a rung stays off it at every scale


def category_fact(label: str, role: str) -> PairFact:
    words = label.replace("{", "{{").replace("}", "}}")
    return PairFact(f"isa-{label}", (role,), f"the {role} is labeled {words}")


class FactTable:
    """Some facts, laid out so that all are stated at once."""

    def __init__(self, facts: Sequence[PairFact]) -> None:
        self._measures = list(dict.fromkeys(fact.measure for fact in facts))
        self._columns = np.array([self._measures.index(fact.measure) for fact in facts], np.int64)
        self._ways = np.array([ROLES.index(fact.arguments[0]) for fact in facts], np.int64)
        self._rungs = np.array([[fact.rung + _ROUNDING] for fact in facts])

    def state(self, things: Things, ends: Indices) -> NDArray[np.bool_]:
        """[pair, fact]: which facts hold. `ends` is [pair, role]."""
        both_ways = measure(things, ends.T.ravel(), ends.T[::-1].ravel())
        values = np.array([both_ways[name] for name in self._measures], np.float64)
        by_way = values.reshape(len(values), 2, len(ends))
        return np.ascontiguousarray((by_way[self._columns, self._ways] > self._rungs).T)
