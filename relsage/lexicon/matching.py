"""Matching a label that a user names with those that some data, or a detector, has."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from relsage.lexicon.kin import kinship
from relsage.lexicon.labels import senses, singular
from relsage.lexicon.table import lineage
from relsage.scene import word_key

_MISSPELLED = 0.75  # from this likeness of spelling up, a word may be a slip for the other


def alike(label: str, other: str) -> bool:
    """Whether two labels are the same but for number or as synonyms: `Sofas` and `couch`."""
    return _meaning(label) == _meaning(other)


@lru_cache(maxsize=1 << 16)
def covers(wanted: str, label: str) -> bool:
    """Whether `label` is alike to `wanted` or is a kind of it, as `pony` is of `horse`."""
    if alike(wanted, label):
        return True
    if not (found := senses(label)):
        return False
    # WordNet files `dining table` under a rarer sense of `table`; its name vouches for that one.
    named_after = singular(word_key(label)).endswith(f" {singular(word_key(wanted))}")
    meant = senses(wanted)[: None if named_after else 1]
    return any(sense.name in lineage(found[0].name) for sense in meant)


def nearest_labels(wanted: str, labels: Iterable[str]) -> str:
    """The few that are closest in spelling or in meaning, listed for a message."""
    meant = senses(wanted)[:1]

    def closeness(label: str) -> tuple[float, float]:
        spelling = SequenceMatcher(None, word_key(wanted), word_key(label)).ratio()
        meaning = max((kinship(a, b) for a in meant for b in senses(label)[:1]), default=0.0)
        return max(meaning, spelling if spelling >= _MISSPELLED else 0.0), spelling

    return ", ".join(sorted(sorted(set(labels)), key=closeness, reverse=True)[:3]) or "none"


@lru_cache(maxsize=1 << 16)
def _meaning(label: str) -> str:
    found = senses(label)
    return found[0].name if found else singular(label)
