"""Finding the known predicates that a word is close to."""

import re
from collections.abc import Collection

_FILLERS = {"a", "an", "are", "is", "the"}
_IRREGULAR = {
    "has": "have",
    "held": "hold",
    "lying": "lie",
    "sat": "sit",
    "stood": "stand",
    "worn": "wear",
}


def stem(predicate: str) -> str:
    """Equal for forms of one verb phrase: `carries` and `carry`, `is sitting on` and `sit on`."""
    words = (_IRREGULAR.get(word, word) for word in predicate.split() if word not in _FILLERS)
    roots = (re.sub(r"(?<=..)(ies|ied|ying|y|ing|ed|es|e|(?<!s)s)$", "", word) for word in words)
    return " ".join(re.sub(r"(.)\1$", r"\1", root) for root in roots)


def variants_of(word: str, known: Collection[str]) -> list[str]:
    """The other known predicates that are probably the same one, written another way."""
    return [other for other in known if other != word and stem(other) == stem(word)]
