"""The two ways in which rough items are retrieved and turned into votes for their pools."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned import Bits, Indices, pack, unpack
from relsage.relations.kin import Kin
from relsage.relations.likeness import NO_GAPS, Likeness, blend
from relsage.relations.memory import Memory, flat_scores, rows_of
from relsage.relations.pairs import UNRELATED
from relsage.relations.retrieval import Retrieved, retrieve, shelve
from relsage.relations.voting import (
    Probes,
    Votes,
    line_up,
    score_with,
    tally,
)
from relsage.relations.weights import Floats, Weights

SHARPNESS = 20.0
"""A best item's vote is exp(SHARPNESS × similarity)."""

Poll = Callable[[slice], Votes]
"""The votes, [pair, pool], on some of the pairs that it was opened for."""


class Heard(NamedTuple):
    """The items that voted on one pair. Each vote is its weight times exp(match)."""

    items: Indices  # positions in the pools
    weights: Votes
    votes: Votes
    label_scores: Votes  # [item, role]


class Vote:
    """Every retrieved item votes, by its support and by how well it matches."""

    def __init__(
        self, memory: Memory, weights: Weights, kin: Kin, likeness: Likeness | None
    ) -> None:
        self._weights, self._kin, self._likeness = weights, kin, likeness
        self._cells = shelve(memory)
        self._voters = line_up(memory, self._cells)
        self._scores = score_with(weights, self._voters)
        self._memory = memory

    def poll(self, cases: Bits, words: list[str], word_pairs: Indices) -> Poll:
        retrieved, probes = self._ask(cases, words, word_pairs)
        return lambda part: tally(self._voters, self._scores, retrieved, rows_of(probes, part))[0]

    def hear(self, case: Bits, words: list[str], word_pair: Indices) -> Heard:
        ballots = tally(self._voters, self._scores, *self._ask(case, words, word_pair))[1]
        weights = np.exp(self._scores.log_weights[ballots.items].astype(np.float64))
        label_scores = -ballots.label_costs.astype(np.float64)
        return Heard(self._cells.order[ballots.items], weights, ballots.votes, label_scores)

    def fact_scores(self, pool: int) -> Floats:
        """[MATCHED | EXTRA | MISSING, fact]"""
        return self._scores.facts[pool, :, : self._memory.pools.fact_count]

    def probabilities(self, item: int) -> Votes:
        """The item's facts, as the match sees them."""
        counts = self._memory.edited_counts(np.array([item]))[0].astype(np.float64)
        return np.asarray(counts / int(self._memory.pools.items.sizes[item]))

    def _ask(self, cases: Bits, words: list[str], word_pairs: Indices) -> tuple[Retrieved, Probes]:
        if self._likeness is None:
            retrieved = retrieve(self._cells, NO_GAPS, np.zeros_like(word_pairs))
            return retrieved, Probes(cases, retrieved.rows, np.ones(word_pairs.shape, np.float32))
        retrieved = retrieve(self._cells, self._likeness.gaps(words), word_pairs)
        log_costs = blend(self._weights.label_roles, list(map(self._kin.loan, words)))
        return retrieved, Probes(cases, retrieved.rows, np.exp(log_costs[word_pairs, (0, 1)]))


class Best:
    """The paper's way: MAC/FAC over all pools, each pool standing on its best retrieved item."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._pools = memory, memory.groups.pool
        items = np.arange(len(memory.pools))
        shares = memory.edited_counts(items) / memory.pools.items.sizes[:, None]
        self._visible = pack((shares > 0) & (shares >= memory.settings.cutoff - 1e-9))
        self._shelves = [items[self._pools != UNRELATED], items[self._pools == UNRELATED]]

    def poll(self, cases: Bits, words: list[str], word_pairs: Indices) -> Poll:
        def votes_on(part: slice) -> Votes:
            items, item_votes = self._remind(cases[part])
            votes = np.zeros((len(items), len(self._memory.symbols.pools)))
            np.maximum.at(votes, (np.arange(len(items))[:, None], self._pools[items]), item_votes)
            return votes

        return votes_on

    def hear(self, case: Bits, words: list[str], word_pair: Indices) -> Heard:
        items, votes = (column[0] for column in self._remind(case))
        items, votes = items[items >= 0], votes[items >= 0]
        best = np.unique(self._pools[items], return_index=True)[1]
        return Heard(items[best], np.ones(len(best)), votes[best], np.zeros((len(best), 2)))

    def fact_scores(self, pool: int) -> Floats:
        scores = flat_scores(self._memory.symbols.facts)
        return np.array([scores, 0 * scores, 0 * scores])

    def probabilities(self, item: int) -> Votes:
        return np.array(unpack(self._visible[[item]], self._memory.pools.fact_count)[0], float)

    def _remind(self, cases: Bits) -> tuple[Indices, Votes]:
        found = [
            self._memory.pools.retrieve(cases, shelf, self._visible) for shelf in self._shelves
        ]
        items, similarities = map(np.hstack, zip(*found, strict=True))
        return items, np.exp(SHARPNESS * similarities) * (items >= 0)
