"""The words that an open-vocabulary detector compares each patch of a photo with."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.detection.settings import Labels
from relsage.lexicon import senses, singular
from relsage.lexicon.everyday import everyday_things
from relsage.lexicon.table import lineage
from relsage.scene import word_key

# The log of how much more often than the average label one is met.
RAREST = -3.0
ASKED_FOR = 0.5  # someone who names a label expects to find it


class Vocabulary(NamedTuple):
    """Labels, and after them their look-alikes: everyday things that compete, and are not told."""

    labels: list[str]
    phrases: list[str]  # label after label; the best of a label's phrases stands for it
    first_phrases: Indices  # for each label and each look-alike
    commonness: Doubles  # for each label

    @classmethod
    def of(cls, labels: Labels) -> "Vocabulary":
        asked, things = {word_key(label): label for label in labels}, everyday_things()
        groups = {
            word: [word, *(x for x in things.get(word, ()) if x not in asked)] for word in asked
        }
        taken = {singular(phrase) for group in groups.values() for phrase in group}
        by_sense = {found[0].name: word for word in asked if (found := senses(word))}
        broader = {kind for word in asked.keys() - things.keys() for kind in _lineage(word)}
        for name, others in things.items():
            if not taken.isdisjoint(map(singular, (name, *others))):
                continue
            kinds = _lineage(name)
            if sought := [by_sense[kind] for kind in kinds if kind in by_sense]:
                groups[sought[0]] += [name, *others]  # a duck is found as a bird
            elif broader.isdisjoint(kinds[:1]):  # a worker is no less one for being a person
                groups[name] = [name, *others]
        counts = np.array([labels[x] if isinstance(labels, Mapping) else 0 for x in asked.values()])
        usual = counts[counts > 1].mean() if (counts > 1).any() else 1
        commonness = np.log(np.maximum(counts / usual, np.exp(RAREST)))
        return cls(
            list(asked.values()),
            [phrase for group in groups.values() for phrase in group],
            np.cumsum([0, *map(len, groups.values())])[:-1],
            np.where(counts > 0, commonness, ASKED_FOR),
        )


def _lineage(word: str) -> list[str]:
    """Its likeliest sense, and then all that this is a kind of."""
    return [kind for sense in senses(word)[:1] for kind in lineage(sense.name)]
