"""Each dataset votes apart, since each was annotated in its own way; then their answers are pooled.

A dataset has a say on a predicate only if it has used that predicate. Its say grows with the votes
that its items cast, so the datasets that have seen most of such pairs decide.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.gradient import LOG_STEEPNESS, OFFSET
from relsage.analogy.aligned.vector_math import exp2, log2
from relsage.arrays import Doubles, Indices, Singles
from relsage.compiled import entry, vectorized_entry
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.predict.kinds import Kinds
from relsage.relations.state import State
from relsage.relations.vote.rules import BestItem, WeightedVote

_TINY = 1e-300
_MOST_PREDICATES = 5  # of a pair; it only bounds the error of rounding
_UNSPECIFIC = 0.02
"""How much `on` counts against `ride`: just enough that a stray vote cannot decide alone."""
_ONLY_SELECTED = 0.5
"""Most people beside a bear are not hunting it, whatever photos found by `hunt bear` show."""


class Dataset:
    """What is needed of one dataset to answer. Taught examples vote with every dataset."""

    def __init__(self, state: State, number: int, kinds: Kinds) -> None:
        pools, weights, groups = state.pools, state.grown_weights, state.pools.groups
        self.number, self.name = number, pools.datasets.words[number] if pools.datasets else ""
        self.rule: WeightedVote | BestItem = state.rules[number]
        self.pools = self.rule.pools[UNRELATED + 1 :]
        self.from_implying = kinds.from_implying.among(self.pools)
        self.from_broader = kinds.from_broader.among(self.pools)
        self.only_taught = pools.only_taught[self.pools]
        self.discounts = np.ones(len(self.pools))
        if self.name in pools.selected:
            ordinary = [
                n for n, name in enumerate(pools.datasets.words) if name not in pools.selected
            ]
            met = groups.pool[np.isin(groups.dataset, ordinary) | (groups.taught == 1)]
            self.discounts[~np.isin(self.pools, met)] = _ONLY_SELECTED
        self.confidence = float(np.exp(weights.confidence.item()))
        self.steepness = float(np.exp(weights.odds[number, LOG_STEEPNESS]))
        self.offset = float(weights.odds[number, OFFSET])
        self.unmentioned = float(weights.unmentioned[number])


class DatasetVote(NamedTuple):
    """One dataset's votes on the pairs in `rows`. Tables are [row, the dataset's predicate]."""

    dataset: Dataset
    rows: Indices
    shares: Doubles  # of the predicates, if the pair is related
    log_odds: Doubles  # that its annotators would have related the pair
    related_votes: Doubles
    say: Doubles
    multiplicity: Doubles  # how many predicates such a pair has
    learned: Doubles  # the part of the related votes that is not for predicates that users added

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        rows: Indices,
        votes: Singles | Doubles,
        for_pairs: Singles | Doubles,
        coverage: Doubles,
    ) -> "DatasetVote":
        """`votes` are its rule's, and `for_pairs` their sum with each related pair counted once."""
        shares, total = np.empty((len(rows), len(dataset.pools))), np.empty(len(rows))
        _share_out(votes, dataset.confidence, shares, total)
        against, for_pairs = votes[:, UNRELATED].astype(float), for_pairs.astype(float)
        log_odds = dataset.steepness * (np.log(total) - np.log(against + _TINY)) + dataset.offset
        say = coverage * (total + against)
        multiplicity, learned = total / (for_pairs + _TINY), np.ones(len(rows))
        if dataset.only_taught.any():
            own = votes[:, UNRELATED + 1 :][:, ~dataset.only_taught]
            learned = (own.sum(axis=1, dtype=float) + _TINY) / total
        return cls(dataset, rows, shares, log_odds, coverage * total, say, multiplicity, learned)

    def on(self, row: int) -> "DatasetVote":
        """Its vote on that pair alone."""
        return DatasetVote(self.dataset, *(column[self.rows == row] for column in self[1:]))

    @property
    def mentioned(self) -> Doubles:
        return _sigmoid(self.log_odds)

    @property
    def related(self) -> Doubles:
        """The chance that one of its predicates is true, whether or not anyone would say so."""
        return _sigmoid(self.log_odds + self.dataset.unmentioned)

    def add_truth(self, rows: Indices, true: Doubles, says: Doubles) -> None:
        """Add to those rows of two tables, [pair, pool], its say on each predicate, and that say
        times the chance that the predicate is true."""
        only_taught, pools = self.dataset.only_taught, self.dataset.pools
        if not only_taught.any():
            self._add_truth(rows, true, says)
            return
        # Its annotators never had the words that users added, so those count against no other.
        for vote, own in (self, pools[only_taught]), (self._as_learned(), pools[~only_taught]):
            tables = np.zeros((2, len(rows), true.shape[1]))
            vote._add_truth(np.arange(len(rows)), *tables)
            true[np.ix_(rows, own)] += tables[0][:, own]
            says[np.ix_(rows, own)] += tables[1][:, own]

    def _add_truth(self, rows: Indices, true: Doubles, says: Doubles) -> None:
        dataset = self.dataset
        links = dataset.from_implying.ends, dataset.from_broader.ends
        by_row = self.multiplicity, self.related, self.mentioned, self.say
        room = np.empty((2, len(dataset.pools)))
        _add_truth(
            self.shares, links, dataset.discounts, by_row, rows, dataset.pools, room, true, says
        )

    def _as_learned(self) -> "DatasetVote":
        """Without the votes for predicates that users added."""
        shares, taught = self.shares * ~self.dataset.only_taught, 1 - self.learned
        for_pairs = (1 / self.multiplicity - taught).clip(self.learned / _MOST_PREDICATES)
        return self._replace(
            shares=shares / (shares.sum(axis=1, keepdims=True) + _TINY),
            log_odds=self.log_odds + self.dataset.steepness * np.log(self.learned),
            say=(self.say - self.related_votes * taught).clip(0),
            multiplicity=self.learned / for_pairs,
        )

    def truth(self, pool_count: int) -> Doubles:
        """What it adds to those two tables for its first pair: [true | say, pool]."""
        tables = np.zeros((2, len(self.rows), pool_count))
        self.add_truth(np.arange(len(self.rows)), *tables)
        return tables[:, 0]


def pooled_words(votes: list[DatasetVote], shape: tuple[int, int]) -> tuple[Doubles, Doubles]:
    """The chance of each word if someone relates the pair, [pair, pool]; and that someone does."""
    if len(votes) == 1:  # it is asked about every pair
        words = np.zeros(shape)
        words[:, votes[0].dataset.pools] = votes[0].shares
        return words, votes[0].mentioned
    words, says, mentioned, say = np.zeros(shape), np.zeros(shape), *np.zeros((2, shape[0]))
    for vote in votes:
        cells = np.ix_(vote.rows, vote.dataset.pools)
        words[cells] += vote.related_votes[:, None] * vote.shares
        says[cells] += vote.related_votes[:, None]
        mentioned[vote.rows] += vote.say * vote.mentioned
        say[vote.rows] += vote.say
    words /= says + _TINY
    return words / (words.sum(axis=1, keepdims=True) + _TINY), mentioned / (say + _TINY)


def pooled_truth(votes: list[DatasetVote], shape: tuple[int, int]) -> Doubles:
    """The chance that each predicate is true, [pair, pool]."""
    true, says = np.zeros(shape), np.full(shape, _TINY)
    for vote in votes:
        vote.add_truth(vote.rows, true, says)
    true /= says
    return true


@vectorized_entry
def _share_out(votes: Singles | Doubles, power: float, shares: Doubles, totals: Doubles) -> None:
    """The predicates' votes: their sum, and their shares once they are raised to a power."""
    for row in range(len(votes)):
        own, raised, total = votes[row, UNRELATED + 1 :], shares[row], _TINY
        for column in range(len(own)):
            total += own[column]
        totals[row], scale, total = total, 1 / total, _TINY
        for column in range(len(own)):
            share = own[column] * scale
            factor = exp2(np.float32(power - 1) * log2(np.float32(share)))
            raised[column] = share * factor
        for column in range(len(own)):
            total += raised[column]
        scale = 1 / total
        for column in range(len(own)):
            raised[column] *= scale


@entry
def _add_truth(
    shares: Doubles,
    links: tuple[NDArray[np.uint32], NDArray[np.uint32]],
    discounts: Doubles,
    by_row: tuple[Doubles, Doubles, Doubles, Doubles],
    rows: Indices,
    pools: Indices,
    room: Doubles,
    true: Doubles,
    says: Doubles,
) -> None:
    """A predicate gains the shares of those that imply it. Broader ones are silent about it."""
    (from_implying, from_broader), in_favor, silent = links, room[0], room[1]
    multiplicity, related, mentioned, say = by_row
    for row in range(len(shares)):
        own = shares[row]
        for column in range(len(own)):
            in_favor[column], silent[column] = own[column], 0
        for link in range(len(from_implying)):
            in_favor[from_implying[link, 1]] += own[from_implying[link, 0]]
        for link in range(len(from_broader)):
            silent[from_broader[link, 1]] += own[from_broader[link, 0]] * (1 - _UNSPECIFIC)
        times, if_related, if_mentioned, whole = (
            multiplicity[row],
            related[row],
            mentioned[row],
            say[row],
        )
        for column in range(len(own)):
            chance = min(times * in_favor[column] / (1 - silent[column]), 1)
            silent[column] = whole * (1 - if_mentioned * silent[column])
            in_favor[column] = silent[column] * chance * discounts[column] * if_related
        true_row, says_row = true[rows[row]], says[rows[row]]
        for column in range(len(own)):
            true_row[np.uint64(pools[column])] += in_favor[column]
            says_row[np.uint64(pools[column])] += silent[column]


def _sigmoid(log_odds: Doubles) -> Doubles:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
