"""What predicates mean to each other: their forms, synonyms, kinds and inverses."""

import re
import tomllib
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

_FILLERS = {"a", "an", "are", "be", "is", "the"}
_ENDING = re.compile(r"(?<=..)(ies|ied|ying|y|ing|ed|es|e|(?<!s)s)$")
_WHOLE = re.compile(r"[^aeiouy]+(ing|eed)")  # as `swing` and `feed`, whose endings are their own
_IRREGULAR = {
    "has": "have",
    "had": "have",
    "held": "hold",
    "wore": "wear",
    "rode": "ride",
    "ridden": "ride",
    "flown": "fly",
    "flew": "fly",
    "eaten": "eat",
    "ate": "eat",
    "driven": "drive",
    "drove": "drive",
    "thrown": "throw",
    "threw": "throw",
    "fed": "feed",
    "caught": "catch",
    "hung": "hang",
    "slept": "sleep",
    "swung": "swing",
    "ran": "run",
    "lies": "lie",
    "skis": "ski",
    "using": "use",
    "used": "use",
    "uses": "use",
    "lying": "lie",
    "sat": "sit",
    "stood": "stand",
    "worn": "wear",
}


@lru_cache(maxsize=1 << 16)
def stem(predicate: str) -> str:
    """Equal for forms of one verb phrase: `carries` and `carry`, `is sitting on` and `sit on`."""
    words = (_IRREGULAR.get(word, word) for word in predicate.split() if word not in _FILLERS)
    roots = (word if _WHOLE.fullmatch(word) else _ENDING.sub("", word) for word in words)
    return " ".join(re.sub(r"(.)\1$", r"\1", root) for root in roots)


@lru_cache(maxsize=1 << 16)
def meaning(predicate: str) -> str:
    """Equal for a predicate's forms and synonyms: the table's name for it, or else its stem."""
    return _names().get(stem(predicate), stem(predicate))


def is_listed(predicate: str) -> bool:
    return stem(predicate) in _names()


def listed_words() -> list[str]:
    """Those in the table of what predicates mean to each other."""
    table = _table()
    synonyms = (word for own in table["synonyms"].values() for word in own)
    return [*table["places"], *table["kinds"], *table["synonyms"], *synonyms]


def variants_of(word: str, known: Collection[str]) -> list[str]:
    """The other known predicates that are the same one, written another way."""
    return [other for other in known if other != word and meaning(other) == meaning(word)]


@lru_cache(maxsize=1 << 16)
def implied_by(predicate: str) -> frozenset[str]:
    """The meanings that are true whenever this one is, and say less: `on` for `ride`."""
    name = meaning(predicate)
    parents = {parent for parent, kinds in _table()["kinds"].items() if name in kinds}
    if (place := place_of(predicate)) and place != name:
        parents.add(place)
    return frozenset(parents.union(*map(implied_by, parents)))


@lru_cache(maxsize=1 << 16)
def inverse_of(predicate: str) -> str | None:
    pairs = _table()["inverses"]
    inverses: dict[str, str] = dict(pairs) | {second: first for first, second in pairs}
    return inverses.get(meaning(predicate))


def is_place(predicate: str) -> bool:
    return meaning(predicate) in _table()["places"]


def needs_contact(predicate: str) -> bool:
    return not {meaning(predicate), *implied_by(predicate)}.isdisjoint(_table()["contacts"])


def place_of(predicate: str) -> str | None:
    """The place that it names, by itself or after a posture: `on` for `on top of` and `sit on`."""
    verb, _, rest = stem(predicate).partition(" ")
    if is_place(predicate):
        return meaning(predicate)
    return meaning(rest) if verb in map(stem, _table()["postures"]) and is_place(rest) else None


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("predicates.toml").read_text("utf-8"))


@cache
def _names() -> dict[str, str]:
    """By stem."""
    table = _table()
    kinds = [name for parent, kinds in table["kinds"].items() for name in (parent, *kinds)]
    names = {stem(name): name for name in (*table["places"], *kinds)}
    for name, others in table["synonyms"].items():
        names |= dict.fromkeys(map(stem, (name, *others)), name)
    return names
