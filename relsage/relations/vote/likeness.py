"""How alike two labels are: by the predicates that they take part in, and with which partners."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.arrays import Doubles, Indices, Singles, rows_of
from relsage.relations.cases.symbols import Symbols
from relsage.relations.pools.records import Group
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.label_classes import Centers, label_classes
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
    classes: Indices  # [label]: see `label_classes`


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
    shares = ((counts + _PRIOR * priors) / (totals + _PRIOR)).astype(np.float32)
    roots, mix = np.sqrt(shares[:-1].clip(min=0)), _MIX[:, parts].astype(np.float32)
    return Profiles(shares, parts, label_classes(roots, pools.label_counts, mix))


class Nearness(NamedTuple):
    """How far some words are from the model's labels, a row a word."""

    own_labels: Indices  # the label that it is read as, if that shares its class; or else -1
    gaps: Singles  # [word, role, class]: 0 for the same, and about 1 for nothing in common
    by_gap: NDArray[np.uint32]  # [word, place]: the classes, the nearest as a subject first


class Words(NamedTuple):
    """How a model reads the labels of some scenes, a row a word."""

    words: Sequence[str]
    serials: Indices  # never the same for two words
    labels: Indices  # the model's number for it, or -1
    gap_factors: Singles  # [word, role]: fitted, on what its gaps cost
    nearness: Nearness


class Likeness:
    def __init__(
        self, profiles: Profiles, unseen: UnseenLabels, symbols: Symbols, log_factors: Singles
    ) -> None:
        """`log_factors` is [label, role], with a last row for labels at large."""
        self._log_factors = log_factors
        self._profiles, self._unseen, self._symbols = profiles, unseen, symbols
        self._labels = symbols.labels.words
        taught = np.arange(len(self._labels) - len(profiles.classes))
        self.classes = np.append(profiles.classes, profiles.classes.max(initial=-1) + 1 + taught)
        """Of each label. One that was taught since the last fit is in a class of its own."""
        self._mix = _MIX[:, profiles.parts].astype(np.float32)
        self._centers = Centers.of(self._roots_of(self._labels), self.classes, self._mix)
        self._alone: dict[int, list[int]] = {}  # classes of one label, by what that is read as
        self._is_alone = np.bincount(self.classes)[self.classes] == 1
        for label in np.flatnonzero(self._is_alone).tolist():
            self._alone.setdefault(self._read_as(self._labels[label]), []).append(
                self.classes[label]
            )
        if symbols.exact_labels:  # they are facts, and all items count as label 0
            self.classes = np.zeros(1, np.int64)
        self._serials = count()
        self._read = lru_cache(_CACHED_GAPS // max(len(self._centers.roots), 1))(self._read_word)

    def read(self, words: Sequence[str]) -> Words:
        serials, labels, factors, *near = map(
            np.array, zip(*map(self._read, words or [""]), strict=True)
        )
        return Words(words or [""], serials, labels, factors, Nearness(*near))

    def _read_word(self, word: str) -> tuple[int, int, Singles, int, Singles, NDArray[np.uint32]]:
        factors = np.exp(blended(self._log_factors, [self._unseen.blend(word)])[0])
        if self._symbols.exact_labels:
            word, own, gaps = self.nearest_known(word), -1, np.zeros((2, 1), np.float32)
        else:
            own, (root,) = self._read_as(word), self._roots_of([word])
            gaps = self._centers.gaps(root, self._mix) + np.float32(_OTHER_WORD)
            gaps[:, self._alone.get(own, [])] = 0
            own = -1 if own < 0 or self._is_alone[own] else own
        by_gap = np.argsort(gaps[0], kind="stable").astype(np.uint32)
        return (
            next(self._serials),
            self._symbols.labels.numbers.get(word, -1),
            factors,
            own,
            gaps,
            by_gap,
        )

    def nearest_known(self, word: str) -> str:
        neighbors = self._unseen.blend(word).neighbors
        is_known = word in self._symbols.labels.numbers
        return word if is_known or not len(neighbors) else self._labels[neighbors[0]]

    def _roots_of(self, words: Sequence[str]) -> Singles:
        shares = blended(self._profiles.shares, list(map(self._unseen.blend, words)))
        return np.asarray(np.sqrt(shares.clip(min=0)))

    def _read_as(self, word: str) -> int:
        blend = self._unseen.blend(word)
        return (
            int(blend.neighbors[0]) if blend.synonym else self._symbols.labels.numbers.get(word, -1)
        )


def _tally(labels: Indices, others: Indices, counts: Indices, rows: int) -> Doubles:
    ranks = np.argsort(np.argsort(-np.bincount(others, counts), kind="stable"))
    columns = np.minimum(ranks[others], _COLUMNS)
    table = np.zeros((rows, columns.max(initial=0) + 1))
    np.add.at(table, (labels, columns), counts)
    return table
