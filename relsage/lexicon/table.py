"""The bundled noun table, which scripts/build_lexicon.py writes.

It is gzipped text in three parts, a blank line between them. A line's fields are tab-separated:

    senses   name, specificity (0 to 1000), its hypernyms' line numbers, gloss
    words    word, its senses' line numbers, likeliest for a photo first
    plurals  irregular plural, singular

Lines are sorted and parsed only when asked for, so that loading is little more than unzipping.
"""

import bisect
import gzip
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relsage.errors import InputError

PATH = Path(__file__).with_name("nouns.tsv.gz")

_ENDINGS = (
    (r"(?<=[^s])s$", ""),
    (r"(?<=[sxzo])es$|(?<=[cs]h)es$", ""),
    (r"ies$", "y"),
    (r"men$", "man"),
)


class Sense(NamedTuple):
    """One meaning of a word, under WordNet 3.0's name for it, such as `horse.n.01`."""

    name: str
    gloss: str


class _Table(NamedTuple):
    senses: list[str]
    words: list[str]
    plurals: list[str]


def regular_singulars(word: str) -> Iterator[str]:
    """What `word` could be the regular plural of."""
    for ending, replacement in _ENDINGS:
        if re.search(ending, word):
            yield re.sub(ending, replacement, word)


def irregular_singular(word: str) -> str | None:
    return next(iter(_fields(_table().plurals, word)), None)


def senses_of(word: str) -> list[Sense]:
    """The senses listed under exactly this word."""
    return [sense for numbers in _fields(_table().words, word) for sense in _senses_at(numbers)]


def nouns() -> list[str]:
    return [line.partition("\t")[0] for line in _table().words]


def sense_named(name: str) -> Sense | None:
    fields = _fields(_table().senses, name)
    return Sense(name, fields[-1]) if fields else None


@cache
def lineage(name: str) -> dict[str, float]:
    """A sense and everything that it is a kind of, each with its specificity from 0 to 1."""
    if not (fields := _fields(_table().senses, name)):
        raise InputError(f"{name!r} is not a sense in the noun table")
    specificity, hypernyms, _ = fields
    found = {name: int(specificity) / 1000}
    for hypernym in _senses_at(hypernyms):
        found |= lineage(hypernym.name)
    return found


def _senses_at(line_numbers: str) -> list[Sense]:
    rows = (_table().senses[int(number)].split("\t") for number in line_numbers.split())
    return [Sense(row[0], row[-1]) for row in rows]


def _fields(lines: list[str], key: str) -> list[str]:
    """The other fields of the line that starts with `key`; none if there is no such line."""
    position = bisect.bisect_left(lines, f"{key}\t")
    first, *others = lines[min(position, len(lines) - 1)].split("\t")
    return others if first == key else []


@cache
def _table() -> _Table:
    parts = gzip.decompress(PATH.read_bytes()).decode().split("\n\n")
    return _Table(*(part.split("\n") for part in parts))
