"""From a label as people write it to the noun that it names."""

import re
import unicodedata
from functools import lru_cache

from relsage.errors import InputError
from relsage.lexicon.kin import kinship
from relsage.lexicon.table import (
    Sense,
    irregular_singular,
    regular_singulars,
    sense_named,
    senses_of,
)

_LONGEST_NOUN = 5  # in words
_PREPOSITIONS = {"of", "in", "on", "with", "at", "for", "under", "behind", "near"}
# Panoptic datasets end labels with these: `sky-other-merged`.
_FILLERS = {"merged", "other", "stuff"}
# They also put a surface's material last: `wall-brick` is a wall.
_MATERIAL = re.compile(
    r"(?i)(?:(?<=^wall)|(?<=^floor)|(?<=^ceiling))-(?:brick|concrete|marble|panel|stone|tile|wood)$"
)
# A `blue jacket` is not a `bluejacket`, which is a sailor.
_COLORS = {"black", "blue", "brown", "gray", "green", "grey", "red", "white", "yellow"}


def spelling(text: str) -> str:
    """Lower-case words without accents, digits that number them, or punctuation."""
    letters = unicodedata.normalize("NFKD", text.lower())
    plain = "".join(c for c in letters if not unicodedata.combining(c) and c not in "'\u2019")
    return " ".join(re.findall(r"[^\W\d_]+", plain))


def senses(label: str) -> list[Sense]:
    """What a label can mean, likeliest for a photo first; empty if it has no known noun.

    An unknown compound goes by its head noun. A word in parentheses, as in `Bat (Animal)`, puts
    the senses that are nearest to it first.
    """
    return list(_senses(label))


@lru_cache(maxsize=1 << 16)
def _senses(label: str) -> list[Sense]:
    name, _, hint = _MATERIAL.sub("", label).partition("(")
    found = _head_senses(spelling(name).split())
    if hints := _head_senses(spelling(hint).split()):
        nearest = max(found, key=lambda sense: kinship(sense, hints[0]), default=None)
        found.sort(key=lambda sense: sense != nearest)
    return found


@lru_cache(maxsize=1 << 17)
def choose_sense(label: str, choice: str | None = None) -> Sense | None:
    """The sense named `choice`, or else the label's likeliest. Any label may take any sense."""
    choices = senses(label)
    if choice is None:
        return choices[0] if choices else None
    if sense := sense_named("_".join(choice.lower().split())):
        return sense
    # An unknown label can borrow the senses of a word that the user offers.
    listed = "; ".join(f"{s.name} ({s.gloss})" for s in choices or senses(choice.split(".")[0]))
    advice = f"choose from: {listed}" if listed else "name a similar thing's, such as truck.n.01"
    raise InputError(f"{choice!r} is not a sense for {label!r}; {advice}")


@lru_cache(maxsize=1 << 16)
def singular(label: str) -> str:
    """The label in lower case and the singular. Plurals such as `glasses` are left plural."""
    words = label.lower().replace("_", " ").split()
    for start in _phrase_starts(words):
        phrase = " ".join(words[start:])
        if noun := _noun(phrase):
            return " ".join([*words[:start], noun])
    return " ".join(words)


def _noun(phrase: str) -> str | None:
    """The phrase, or else its singular, if the table has it."""
    before, space, last = phrase.rpartition(" ")
    forms = (last, irregular_singular(last), *regular_singulars(last))
    candidates = (before + space + form for form in forms if form)
    return next((noun for noun in candidates if _listed(noun)), None)


def _listed(noun: str) -> list[Sense]:
    """The senses of a noun as it is spelled, or else written as one word."""
    words = spelling(noun).split()
    joined = "".join(words) if _COLORS.isdisjoint(words[:1]) else ""
    return senses_of(" ".join(words)) or senses_of(joined)


def _head_senses(words: list[str]) -> list[Sense]:
    while len(words) > 1 and words[-1] in _FILLERS:
        words = words[:-1]
    end = next((i for i, word in enumerate(words) if i and word in _PREPOSITIONS), len(words))
    for phrase in (words, *(words[start:end] for start in _phrase_starts(words[:end]))):
        if noun := _noun(" ".join(phrase)):
            return _listed(noun)
    return []


def _phrase_starts(words: list[str]) -> range:
    return range(max(len(words) - _LONGEST_NOUN, 0), len(words))
