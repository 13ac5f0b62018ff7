"""Words that say how many."""

import re
from collections.abc import Callable
from typing import NamedTuple

_NAMES = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {name: number for number, name in enumerate(_NAMES.split())} | {"twenty": 20}
_NUMBER = rf"(\d{{1,9}}|{'|'.join(_NUMBERS)})"
_SEVERAL = 3
_GROUPS = "group|crowd|herd|flock|bunch|lot|row|number|pile|stack"


class Count(NamedTuple):
    least: int = 1
    most: int | None = None
    is_all: bool = False


# Each pattern, and its count from the numbers in it.
_PATTERNS: dict[str, Callable[..., Count]] = {
    rf"(?:between )?{_NUMBER} (?:to|or|and) {_NUMBER}": lambda a, b: Count(min(a, b), max(a, b)),
    rf"(?:at most|no more than|not more than|up to) {_NUMBER}": lambda n: Count(0, n),
    rf"{_NUMBER} or (?:fewer|less)": lambda n: Count(0, n),
    rf"(?:at least|no fewer than|no less than) {_NUMBER}": lambda n: Count(n),
    rf"(?:fewer|less) than {_NUMBER}": lambda n: Count(0, max(n - 1, 0)),
    rf"more than {_NUMBER}": lambda n: Count(n + 1),
    rf"(?:exactly|only|just|precisely) {_NUMBER}": lambda n: Count(n, n),
    r"(?:only |just )?(?:a single|a lone|single)": lambda: Count(1, 1),
    rf"{_NUMBER}(?: or more)?": lambda n: Count(n, None if n else 0),
    r"no": lambda: Count(0, 0),
    r"(?:a )?(?:couple|pair) of(?= \w*(?:skis|glasses|scissors|pants|shorts|jeans))": Count,
    r"(?:a )?(?:couple|pair) of|multiple": lambda: Count(2),
    rf"(?:an? )?(?:large |small |big )?(?:{_GROUPS})s? of": lambda: Count(_SEVERAL),
    r"several|many|a few": lambda: Count(_SEVERAL),
    r"(?:an? )?(?:slice|piece|kind|type)s? of": Count,
    r"every|each|all(?: of)?": lambda: Count(is_all=True),
}
COUNTING_WORDS = frozenset(re.findall("[a-z]+", " ".join(_PATTERNS)))


def count_at(tokens: list[str], start: int) -> tuple[Count, int]:
    """The count that starts there, and its length in words: 0 if there is none."""
    text = " ".join(tokens[start : start + 6]) + " "
    for pattern, count in _PATTERNS.items():
        if found := re.match(f"(?:{pattern})(?= )", text):
            numbers = (int(_NUMBERS.get(word, word)) for word in found.groups())
            return count(*numbers), len(found[0].split())
    return Count(), 0
