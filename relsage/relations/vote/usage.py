"""Which labels a predicate, or a dataset, has been used with, and how well another would fit."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from relsage.arrays import Doubles, Indices, Singles, spans
from relsage.lexicon.table import lineage
from relsage.relations.vote.unseen_labels import UnseenLabels

_CACHED = 1 << 23  # users × words
_CLOSED = 10.0
"""What was used with this many labels in a role fits a stranger there at one half."""
_DISTANT, _CLOSE = 0.6, 0.85
"""Kinship: from no help to as good as the label itself."""


class Usage:
    """`users` (predicates or datasets) were each used with `labels`, [use, role]."""

    def __init__(self, users: Indices, count: int, labels: Indices, unseen: UnseenLabels) -> None:
        self._unseen, self._count = unseen, count
        keys = np.unique(labels * 2 * count + np.arange(2) * count + users[:, None])
        self._labels, self._uses = np.divmod(keys, 2 * count)  # a use is a role × user
        self.variety = np.bincount(self._uses, minlength=2 * count).reshape(2, count)
        """[role, user]: with how many different labels."""
        self.fit = lru_cache(maxsize=_CACHED // count)(self._fit)
        self._broadest = lru_cache(maxsize=_CACHED // count)(self._broadest_under)

    def of_pairs(self, words: Sequence[str], word_pairs: Indices) -> Singles:
        """[pair, user]: from 0 to 1."""
        fits = np.array(list(map(self.fit, words)))
        return np.asarray(fits[word_pairs[:, 0], 0] * fits[word_pairs[:, 1], 1])

    def _fit(self, word: str) -> Singles:
        """[role, user]"""
        kinship, sense = np.zeros(2 * self._count), self._unseen.sense(word)
        kinds = lineage(sense.name) if sense else {}
        own = kinds[sense.name] if sense else 0
        for kind in kinds.keys() & self._unseen.kin.members.keys():
            if 2 * kinds[kind] > _DISTANT * (own + kinds[kind]):  # or none under it is close enough
                uses, specificities = self._broadest(kind)
                kinship[uses] = np.maximum(kinship[uses], 2 * kinds[kind] / (own + specificities))
        kinship[self._uses_of(np.array(self._unseen.same_labels(word), np.int64))[0]] = 1
        closeness = ((kinship - _DISTANT) / (_CLOSE - _DISTANT)).clip(0, 1).reshape(2, -1)
        return np.maximum(self.variety / (self.variety + _CLOSED), closeness).astype(np.float32)

    def _broadest_under(self, kind: str) -> tuple[Indices, Doubles]:
        """The uses of the labels of a kind, each with the least specificity among those."""
        members = self._unseen.kin.members[kind]
        uses, counts = self._uses_of(self._unseen.learned[members])
        uses, firsts = np.unique(uses, return_index=True)
        return uses, self._unseen.kin.specificities[members].repeat(counts)[firsts]

    def _uses_of(self, labels: Indices) -> tuple[Indices, Indices]:
        """Label after label; and how many each has."""
        starts, ends = self._labels.searchsorted(labels), self._labels.searchsorted(labels + 1)
        return self._uses[spans(starts, ends)], ends - starts
