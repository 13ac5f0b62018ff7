"""How alike two labels are: by the predicates that they take part in, and with which partners."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import Indices
from relsage.relations.kin import Kin, Loan
from relsage.relations.memory import Group, Memory, rows_of
from relsage.relations.weights import Floats

NO_GAPS = np.zeros((1, 2, 1), np.float32)
"""For exact labels, which all count as label 0."""

_COLUMNS = 128  # the commonest predicates or partners get one each, and the rest share one
_PRIOR = 15.0  # a label's WordNet kin count as this many examples of it
_OTHER_WORD = 0.01  # added to the gap between any two labels that are not synonyms
# For each role, how much each of a label's four profiles counts.
_MIX = np.array([[0.7, 0.1, 0.2, 0.0], [0.6, 0.2, 0.0, 0.2]])


class Profiles(NamedTuple):
    """A row a label, and a last one for labels at large."""

    shares: Floats  # four distributions side by side: predicates, then partners, in either role
    parts: Indices  # which of the four a column belongs to


def build_profiles(memory: Memory, kin: Kin) -> Profiles:
    triples = rows_of(memory.triples, Group.of(memory.triples.groups).taught == 0)
    pool, subject, object_, _ = Group.of(triples.groups)
    words = memory.symbols.labels.words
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
    priors = blend(plain, [*map(kin.relatives, words), Loan(pool[:0], np.zeros(0))])
    return Profiles(((counts + _PRIOR * priors) / (totals + _PRIOR)).astype(np.float32), parts)


def blend(rows: NDArray[Any], loans: Sequence[Loan]) -> NDArray[Any]:
    """For each loan, its lenders' rows mixed by their shares. The last row takes what is left."""
    mixed = [shares @ rows[lenders] + (1 - shares.sum()) * rows[-1] for lenders, shares, _ in loans]
    return np.array(mixed, rows.dtype).reshape(len(loans), *rows.shape[1:])


class Likeness:
    def __init__(self, profiles: Profiles, kin: Kin, labels: list[str]) -> None:
        self._profiles, self._kin, self._labels = profiles, kin, labels
        self._roots = self._roots_of(labels)
        self._mix = _MIX[:, profiles.parts].astype(np.float32)
        self._squares = self._mix @ (self._roots**2).T
        self._names = np.array([self._name(word) for word in labels])
        self._gaps: dict[str, Floats] = {}

    def gaps(self, words: Sequence[str]) -> Floats:
        """[word, role, label]: 0 for the same label, and about 1 for one with nothing in common."""
        known = self._gaps if len(self._gaps) * len(self._labels) < 1 << 24 else {}
        for word in words:
            if word not in known:
                known[word] = self._gaps_from(word)
        self._gaps = known
        return np.array([known[word] for word in words])

    def _gaps_from(self, word: str) -> Floats:
        """The squared Hellinger distance between profiles."""
        (root,) = self._roots_of([word])
        squares = self._squares + (self._mix @ root**2)[:, None]
        gaps = np.maximum(squares / 2 - (self._mix * root) @ self._roots.T, 0) + _OTHER_WORD
        return np.where(self._names == self._name(word), 0, gaps).astype(np.float32)

    def _roots_of(self, words: Sequence[str]) -> Floats:
        shares = blend(self._profiles.shares, list(map(self._kin.loan, words)))
        return np.asarray(np.sqrt(shares.clip(min=0)))

    def _name(self, word: str) -> str:
        loan = self._kin.loan(word)
        return self._labels[loan.lenders[0]] if loan.synonym else word


def _tally(labels: Indices, others: Indices, counts: Indices, rows: int) -> NDArray[np.float64]:
    ranks = np.argsort(np.argsort(-np.bincount(others, counts), kind="stable"))
    columns = np.minimum(ranks[others], _COLUMNS)
    table = np.zeros((rows, columns.max(initial=0) + 1))
    np.add.at(table, (labels, columns), counts)
    return table
