"""Each dataset votes apart, since each was annotated in its own way; then their answers are pooled.

A dataset has a say on a predicate only if it has used that predicate. Its say grows with the votes
that its items cast, so the datasets that have seen most of such pairs decide.
"""

from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.gradient import LOG_STEEPNESS, OFFSET
from relsage.arrays import Doubles, Indices
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.predict.kinds import Kinds
from relsage.relations.state import State
from relsage.relations.vote.rules import BestItem, WeightedVote

_TINY = 1e-300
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
        used = np.unique(groups.pool[pools.voters_of(number)])
        self.pools = used[used != UNRELATED]
        self.from_implying = kinds.from_implying.among(self.pools)
        self.from_broader = kinds.from_broader.among(self.pools)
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

    @classmethod
    def of(
        cls, dataset: Dataset, rows: Indices, votes: Doubles, for_pairs: Doubles, coverage: Doubles
    ) -> "DatasetVote":
        """`votes` is [row, pool], and `for_pairs` their sum with each related pair counted once."""
        against, votes = votes[:, UNRELATED], votes[:, dataset.pools]
        total = votes.sum(axis=1) + _TINY
        shares = (votes / total[:, None]) ** dataset.confidence
        shares /= shares.sum(axis=1, keepdims=True) + _TINY
        log_odds = dataset.steepness * (np.log(total) - np.log(against + _TINY)) + dataset.offset
        say = coverage * (total + against)
        return cls(
            dataset, rows, shares, log_odds, coverage * total, say, total / (for_pairs + _TINY)
        )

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

    def truth(self) -> tuple[Doubles, Doubles]:
        """Each predicate's chance of being true if the pair is related, and the say on that."""
        dataset, shares = self.dataset, self.shares
        in_favor = shares + dataset.from_implying.gathered(shares, np.add)
        silent = dataset.from_broader.gathered(shares, np.add) * (1 - _UNSPECIFIC)
        chances = np.minimum(self.multiplicity[:, None] * in_favor / (1 - silent), 1)
        return chances * dataset.discounts, self.say[:, None] * (
            1 - self.mentioned[:, None] * silent
        )


def pooled_words(votes: list[DatasetVote], shape: tuple[int, int]) -> tuple[Doubles, Doubles]:
    """The chance of each word if someone relates the pair, [pair, pool]; and that someone does."""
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
    true, says = np.zeros(shape), np.zeros(shape)
    for vote in votes:
        cells, (chances, say) = np.ix_(vote.rows, vote.dataset.pools), vote.truth()
        true[cells] += say * chances * vote.related[:, None]
        says[cells] += say
    return true / (says + _TINY)


def _sigmoid(log_odds: Doubles) -> Doubles:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
