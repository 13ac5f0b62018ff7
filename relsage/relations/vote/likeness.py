"""How alike two labels are: by the predicates that they take part in, and with which partners."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Indices, Singles, rows_of
from relsage.relations.cases.symbols import Symbols
from relsage.relations.pools.records import Group
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.unseen_labels import Blend, UnseenLabels, blended

_COLUMNS = 128  # the commonest predicates or partners get one each, and the rest share one
_CACHED_GAPS = 1 << 24
_PRIOR = 15.0  # a label's WordNet kin count as this many examples of it
_OTHER_WORD = 0.01  # added to the gap between any two labels that are not synonyms
# For each role, how much each of a label's four profiles counts.
_MIX = np.array([[0.7, 0.1, 0.2, 0.0], [0.6, 0.2, 0.0, 0.2]])


class Profiles(NamedTuple):
    """A row a label, and a last one for labels at large."""

    shares: Singles  # four distributions side by side: predicates, then partners, in either role
    parts: Indices  # which of the four a column belongs to


def build_profiles(pools: RelationPools, unseen: UnseenLabels) -> Profiles:
    triples = rows_of(pools.triples, Group.of(pools.triples.groups).taught == 0)
    pool, subject, object_, *_ = Group.of(triples.groups)
    words = pools.symbols.labels.words
    tallies = [
        _tally(labels, others, triples.counts, len(words) + 1)
        for labels, others in [
            (subject, pool),
            (object_, pool),
            (subject, object_),
            (object_, subject),
        ]
    ]
    parts = np.repeat(np.arange(4), [tally.shape[1] for tally in tallies])
    counts = np.hstack(tallies)
    totals = np.stack([tally.sum(axis=1) for tally in tallies], axis=1)[:, parts]
    at_large = counts.sum(axis=0) / np.maximum(totals.sum(axis=0), 1)
    plain = (counts + at_large) / (totals + 1)
    priors = blended(plain, [*map(unseen.relatives, words), Blend(pool[:0], np.zeros(0))])
    return Profiles(((counts + _PRIOR * priors) / (totals + _PRIOR)).astype(np.float32), parts)


class Words(NamedTuple):
    """How a model reads the labels of some scenes, a row a word."""

    words: Sequence[str]
    labels: Indices  # the model's number for it, or -1
    gap_factors: Singles  # [word, role]: fitted, on what its gaps cost
    gaps: Singles  # [word, role, label]: 0 for the same, and about 1 for nothing in common
    by_gap: Indices  # [word, place]: the labels, the nearest as a subject first


class Likeness:
    def __init__(
        self, profiles: Profiles, unseen: UnseenLabels, symbols: Symbols, log_factors: Singles
    ) -> None:
        """`log_factors` is [label, role], with a last row for labels at large."""
        self._log_factors = log_factors
        self._profiles, self._unseen, self._symbols = profiles, unseen, symbols
        self._labels = symbols.labels.words
        self._roots = self._roots_of(self._labels)
        self._mix = _MIX[:, profiles.parts].astype(np.float32)
        self._squares = self._mix @ (self._roots**2).T
        self._names = np.array([self._name(word) for word in self._labels])
        self._read = lru_cache(_CACHED_GAPS // max(len(self._labels), 1))(self._read_word)

    def read(self, words: Sequence[str]) -> Words:
        return Words(words, *map(np.array, zip(*map(self._read, words or [""]), strict=True)))

    def _read_word(self, word: str) -> tuple[int, Singles, Singles, Indices]:
        factors = np.exp(blended(self._log_factors, [self._unseen.blend(word)])[0])
        if self._symbols.exact_labels:  # they are facts, and all items count as label 0
            word, gaps = self.nearest_known(word), np.zeros((2, 1), np.float32)
        else:
            gaps = self._gaps_from(word)
        by_gap = np.argsort(gaps[0], kind="stable")
        return self._symbols.labels.numbers.get(word, -1), factors, gaps, by_gap

    def nearest_known(self, word: str) -> str:
        neighbors = self._unseen.blend(word).neighbors
        is_known = word in self._symbols.labels.numbers
        return word if is_known or not len(neighbors) else self._labels[neighbors[0]]

    def _gaps_from(self, word: str) -> Singles:
        """The squared Hellinger distance between profiles."""
        (root,) = self._roots_of([word])
        squares = self._squares + (self._mix @ root**2)[:, None]
        gaps = np.maximum(squares / 2 - (self._mix * root) @ self._roots.T, 0) + _OTHER_WORD
        return np.where(self._names == self._name(word), 0, gaps).astype(np.float32)

    def _roots_of(self, words: Sequence[str]) -> Singles:
        shares = blended(self._profiles.shares, list(map(self._unseen.blend, words)))
        return np.asarray(np.sqrt(shares.clip(min=0)))

    def _name(self, word: str) -> str:
        blend = self._unseen.blend(word)
        return self._labels[blend.neighbors[0]] if blend.synonym else word


def _tally(labels: Indices, others: Indices, counts: Indices, rows: int) -> Doubles:
    ranks = np.argsort(np.argsort(-np.bincount(others, counts), kind="stable"))
    columns = np.minimum(ranks[others], _COLUMNS)
    table = np.zeros((rows, columns.max(initial=0) + 1))
    np.add.at(table, (labels, columns), counts)
    return table
