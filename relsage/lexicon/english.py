"""The little English grammar that a caption needs: articles, plurals and -ing forms."""

import re
from typing import Literal

from relsage.lexicon.labels import singular

_NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_PLURALS = {
    "person": "people",
    "man": "men",
    "woman": "women",
    "child": "children",
    "foot": "feet",
    "mouse": "mice",
    "goose": "geese",
    "knife": "knives",
    "shelf": "shelves",
    "leaf": "leaves",
    "scarf": "scarves",
    "tomato": "tomatoes",
    "potato": "potatoes",
    **{word: word for word in ("sheep", "fish", "deer")},
}
_SUBSTANCES = {
    "bread", "broccoli", "cheese", "corn", "cream", "dirt", "food", "furniture", "grass", "hair",
    "hay", "luggage", "meat", "paper", "pasta", "rice", "sand", "snow", "soup", "sushi", "water",
}  # fmt: skip
_ONE_OF_A_KIND = {"ceiling", "floor", "ground", "moon", "sky", "sun"}
_PARTICIPLES = {"built", "held", "hidden", "hung", "made", "stuck", "used", "worn", "written"}
_INITIALS = {"atm", "atv", "cd", "dvd", "rv", "suv", "tv"}
_ALWAYS_PLURAL = {"people", "men", "women", "children"}
_NOT_VERBS = {
    "above", "across", "after", "along", "among", "around", "at", "behind", "below", "beside",
    "between", "by", "close", "far", "for", "from", "in", "inside", "left", "near", "next", "of",
    "off", "on", "onto", "outside", "over", "part", "right", "through", "to", "toward", "under",
    "with",
}  # fmt: skip


def counted(label: str, count: int, article: Literal["a", "another", "the", ""]) -> str:
    """`an apple`, `two people`, `skis`, `the sky`."""
    *first, last = (word.upper() if word in _INITIALS else word for word in label.split())
    label = " ".join([*first, last])
    uncounted = last in _SUBSTANCES or _is_plural(last)
    if last in _ONE_OF_A_KIND or (article == "the" and (count == 1 or uncounted)):
        return f"the {label}"
    if uncounted:
        return label
    if count == 1:
        vowel = re.match(r"(?!uni|use|one)[aeiouAEFHILMNORSX]|hour|x-", label)
        return f"{'an' if article == 'a' and vowel else article} {label}"
    number = [*_NUMBERS, "many"][min(count - 2, len(_NUMBERS))]
    lead = {"a": [number], "another": [number, "more"], "the": ["the"], "": []}[article]
    return " ".join([*lead, *first, plural(last)])


def participle(predicate: str) -> str:
    """`sitting on` for `sit on`. What does not start with a plain verb is left as it is."""
    verb, space, rest = re.sub(r"^(is|are|be) ", "", predicate).partition(" ")
    if verb == "not" and rest:
        return f"not {participle(rest)}"
    inflected = re.search(r"[aeiouy].*ing$|..[^e]ed$|ied$|[^v]er$", verb) and (rest or "ng" in verb)
    if verb in _NOT_VERBS | _PARTICIPLES or inflected or not re.fullmatch("[a-z]+", verb):
        return verb + space + rest
    verb = re.sub(r"(?<=..)ies$", "y", verb)
    verb = re.sub(r"(?<=ch|sh|ss)es$|(?<=[^su])s$", "", verb)
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|control|patrol", verb):
        verb += verb[-1]
    return re.sub(r"(?<=[^eoy])e$", "", re.sub(r"ie$", "y", verb)) + "ing" + space + rest


def _is_plural(word: str) -> bool:
    ends_so = word.endswith("s") and not word.endswith(("ss", "us", "tennis", "lens", "canvas"))
    return word in _ALWAYS_PLURAL or ends_so or singular(word) != word.lower()


def third_person(predicate: str) -> str:
    """`sits on` for `sit on`."""
    verb, space, rest = predicate.partition(" ")
    return predicate if verb in _NOT_VERBS else plural(verb) + space + rest


def plural(word: str) -> str:
    regular = re.sub(r"(?<=[^aeiou])y$", "ie", word) + (
        "e" if re.search("[sxz]$|[cs]h$", word) else ""
    )
    return _PLURALS.get(word, regular + "s")
