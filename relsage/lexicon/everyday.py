"""The bundled list of everyday things, each under one name."""

from functools import cache
from pathlib import Path


@cache
def everyday_things() -> dict[str, tuple[str, ...]]:
    """Each thing's name, and the other words for it."""
    things: dict[str, tuple[str, ...]] = {}
    for line in Path(__file__).with_name("everyday.txt").read_text("utf-8").splitlines():
        names, _, others = line.partition("#")[0].partition(":")
        things |= dict.fromkeys(_words(names), _words(others))
    return things


@cache
def everyday_names() -> dict[str, str]:
    """The name that each of those other words stands under."""
    return {word: name for name, others in everyday_things().items() for word in others}


def _words(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))
