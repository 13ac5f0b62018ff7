"""Everyday phrases that boxes can show only in other words."""

import re
from collections.abc import Callable

_GEAR = {
    "tennis": "a tennis racket",
    "baseball": "a baseball bat or baseball glove",
    "golf": "a golf club",
    "hockey": "a hockey stick",
    "frisbee": "a frisbee",
    "(?:soccer|football|basketball|volleyball|ball|catch)": "a ball",
    "(?:video games?|(?:the )?wii)": "a remote",
}
_MEAL = "(?:an? )?(?:dinner|lunch|breakfast|meal|snack)"
# Each pattern, and what is looked for in its place. If the library or its model has the word in
# the parentheses, the phrase is taken as it stands.
_IDIOMS = {
    **{f"(play(?:ing|s|ed)? (?:a game of )?{x})": f"with {gear}" for x, gear in _GEAR.items()},
    **{f"({x} players?)": f"person with {gear}" for x, gear in _GEAR.items()},
    f"(?:having|has|have|eating|eats?) ({_MEAL})": "eating food",
    "drink(?:ing|s)? (wine|beer|coffee|tea|water|juice)": "drinking from a cup or glass or bottle",
    "(tak(?:ing|es?) (?:an? )?(?:photo|picture|selfie)s?)(?! of)": "holding a camera or phone",
    "(sleeping|sleeps?|asleep|napping)(?= (?:on|in) )": "lying",
    "(?<!ing )(?<!talk )(?<!talks )(on (?:the|his|her|their) (?:cell )?phones?)": "holding a phone",
    "((?:bi)?cyclists?)": "person riding a bicycle",
    "(motorcyclists?)": "person riding a motorcycle",
    "(bikers?)": "person riding a bicycle or motorcycle",
    "(skaters?)": "person riding a skateboard",
    "(?:riding )?on (horseback)": "riding a horse",
    "(?:an? |the )?(family|couple)(?! of)": "two people",
    "(?:an? |the )?(birthday party)": "people and a cake",
    "(?:an? |the )?(crowd|team|group|party)(?! of)": "several people",
}


def without_idioms(text: str, is_known: Callable[[str], bool]) -> tuple[str, dict[str, str]]:
    """The text in plain words, and the plain words for each idiom that it had."""
    found: dict[str, str] = {}
    for pattern, plain in _IDIOMS.items():
        for match in reversed(list(re.finditer(rf"\b{pattern}\b", text))):
            if not is_known(match[1]):
                text, found[match[0]] = text[: match.start()] + plain + text[match.end() :], plain
    return text, found
