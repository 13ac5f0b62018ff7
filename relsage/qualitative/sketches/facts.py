"""The facts that can be stated of a part. Entities are roles, so a case is a row of bits."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.ink import Points

PART = "part"
_OPPOSITES = {"left": "right", "rising": "falling", "clockwise": "counterclockwise"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


class Fact(NamedTuple):
    functor: str
    roles: tuple[str, ...]
    wording: str
    ladder: str = ""  # the rungs of one graded quantity share this, and are listed weakest first
    salience: float = 0.0  # for the order of telling only

    def __str__(self) -> str:
        return f"({self.functor} {' '.join(self.roles)})"


class Parts(NamedTuple):
    """The parts of one level of a drawing."""

    holds: NDArray[np.bool_]  # [reading, part, fact]; the first reading is the drawing as it is
    kinds: Sequence[str]
    outlines: Sequence[Points] | Points  # in the drawing's frame


def camel(words: str) -> str:
    first, *rest = words.split()
    return first + "".join(word.capitalize() for word in rest)


def gist(facts: Sequence[Fact], chosen: Iterable[int]) -> list[int]:
    """The chosen facts, less those that a higher rung among them implies, most salient first."""
    highest = {facts[fact].ladder or fact: fact for fact in sorted(chosen)}
    return sorted(highest.values(), key=lambda fact: (-facts[fact].salience, fact))


def in_mirror(wording: str) -> str:
    return re.sub(r"\w+", lambda word: _OPPOSITES.get(word[0], word[0]), wording)


def mirror_images(facts: Sequence[Fact]) -> NDArray[np.int64]:
    """For each fact, the one that says the same of the drawing in a mirror."""
    numbers = {fact.wording: number for number, fact in enumerate(facts)}
    return np.array([numbers[in_mirror(fact.wording)] for fact in facts])
