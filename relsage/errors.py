"""The errors that relsage raises on purpose. Each message is one line, fit to show a user."""

from collections.abc import Callable, Iterable
from difflib import SequenceMatcher


class RelsageError(Exception):
    """Something that the user can put right."""


class InputError(RelsageError, ValueError):
    """A file or value is missing, damaged or ambiguous."""


class LimitError(InputError):
    """Input is past one of the documented limits."""


class NotFoundError(InputError):
    """A library has no such photo or lesson."""


class ModelError(RelsageError):
    """A model cannot be opened, or cannot do what was asked."""


class OutputError(RelsageError):
    """A file could not, or may not, be written. Whatever was there is untouched."""


def by_spelling(word: str, known: Iterable[str], key: Callable[[str], str] = str) -> list[str]:
    """The known words, those most like `word` first. They are compared in the form of `key`."""
    return sorted(known, key=lambda other: -SequenceMatcher(None, key(word), key(other)).ratio())


def nearest_words(word: str, known: Iterable[str], key: Callable[[str], str] = str) -> str:
    """The end of a message about an unknown word."""
    nearest = ", ".join(map(repr, by_spelling(word, known, key)[:3]))
    return f"; the nearest are {nearest}" if nearest else ""


def check_range(settings: object, name: str, low: float, high: float) -> None:
    if not low <= (value := getattr(settings, name)) <= high:
        raise InputError(f"{name} is from {low:g} to {high:g}, not {value}")


def check_stored(sound: object, what: str) -> None:
    """For the parts of a model file. Loading reports the failure as damage."""
    if not sound:
        raise ValueError(f"it holds impossible {what}")
