"""Which labels a predicate, or a dataset, has been used with, and how well another would fit."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from relsage.arrays import Indices, Singles
from relsage.relations.vote.unseen_labels import UnseenLabels

_CLOSED = 10.0
"""What was used with this many labels in a role fits a stranger there at one half."""
_DISTANT, _CLOSE = 0.6, 0.85
"""Kinship: from no help to as good as the label itself."""


class Usage:
    """`users` (predicates or datasets) were each used with `labels`, [use, role]."""

    def __init__(self, users: Indices, count: int, labels: Indices, unseen: UnseenLabels) -> None:
        self._unseen, self._count = unseen, count
        self._uses = [np.unique(np.column_stack([users, column]), axis=0).T for column in labels.T]
        self.variety = np.array([np.bincount(own, minlength=count) for own, _ in self._uses])
        """[role, user]: with how many different labels."""
        self.fit = lru_cache(maxsize=1 << 12)(self._fit)

    def of_pairs(self, words: Sequence[str], word_pairs: Indices) -> Singles:
        """[pair, user]: from 0 to 1."""
        fits = np.array(list(map(self.fit, words)))
        return np.asarray(fits[word_pairs[:, 0], 0] * fits[word_pairs[:, 1], 1])

    def _fit(self, word: str) -> Singles:
        """[role, user]"""
        closeness = ((self._unseen.kinships(word) - _DISTANT) / (_CLOSE - _DISTANT)).clip(0, 1)
        fits = self.variety / (self.variety + _CLOSED)
        for role, (users, labels) in enumerate(self._uses):
            np.maximum.at(fits[role], users, closeness[labels])
        return np.asarray(fits, np.float32)
