"""The two ways in which rough items are retrieved and turned into votes for their pools."""

from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned import vote
from relsage.analogy.aligned.bits import Bits, pack, unpack
from relsage.analogy.aligned.shortlist import NO_ITEM
from relsage.analogy.generalizing import is_likely
from relsage.arrays import Doubles, Indices, Singles
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.label_index import LabelIndex
from relsage.relations.vote.likeness import Words
from relsage.relations.vote.weights import Weights

SHARPNESS = 20.0
"""A best item's vote is exp(SHARPNESS × similarity)."""
_TIE = 1e-10  # what each of an item's examples adds to its weight, where ties go to the larger


class EncodedPairs(NamedTuple):
    cases: Bits
    words: Words
    word_pairs: Indices  # [pair, role], into `words`

    def take(self, rows: Indices) -> "EncodedPairs":
        return EncodedPairs(self.cases[rows], self.words, self.word_pairs[rows])


class ItemVotes(NamedTuple):
    """The items that voted on one pair. Each vote is its weight times exp(match)."""

    positions: Indices
    weights: Doubles
    votes: Doubles
    label_scores: Doubles  # [item, role]


class WeightedVote:
    """Every retrieved item votes, by its support and by how well it matches."""

    def __init__(self, pools: RelationPools, members: Indices, weights: Weights) -> None:
        self._pools, self._index = pools, LabelIndex.of(pools, members)
        order, items = self._index.order, pools.rough.items
        self._items = self._index.items(pools, pools.edited_counts(order), items.sizes[order])
        boosts = (pools.groups.taught[order] * np.log(pools.taught_weight)).astype(np.float32)
        scores = weights.scores(self._items, items.ids[order])
        self._scores = scores._replace(log_weights=scores.log_weights + boosts)

    def pool_votes(self, pairs: EncodedPairs) -> tuple[Doubles, Doubles]:
        """[pair, pool]; and each pair's related votes, with an example's pair counted once."""
        return vote.pool_votes(self._retrieve(pairs))

    def item_votes(self, pair: EncodedPairs) -> ItemVotes:
        rows, votes, costs = vote.item_votes(self._retrieve(pair))
        weights = np.exp(self._scores.log_weights[rows].astype(np.float64))
        return ItemVotes(self._index.order[rows], weights, votes, -costs.astype(np.float64))

    def fact_scores(self, pool: int) -> Singles:
        """[MATCHED | EXTRA | MISSING, fact]"""
        return self._scores.facts[pool, :, : self._pools.rough.fact_count]

    def probabilities(self, position: int) -> Doubles:
        """An item's facts, as the match sees them."""
        counts = self._pools.edited_counts(np.array([position]))[0].astype(np.float64)
        return np.asarray(counts / int(self._pools.rough.items.sizes[position]))

    def _retrieve(self, pairs: EncodedPairs) -> vote.Vote:
        shortlists, rows = self._index.retrieve(pairs.words, pairs.word_pairs)
        probes = vote.Probes(pairs.cases, rows, pairs.words.gap_factors[pairs.word_pairs, (0, 1)])
        return vote.Vote(self._items, self._scores, shortlists, probes)


class BestItem:
    """The paper's way: MAC/FAC over all pools, each pool standing on its best retrieved item."""

    def __init__(self, pools: RelationPools, members: Indices) -> None:
        self._pools, self._item_pools = pools, pools.groups.pool
        every, sizes = np.arange(len(pools.rough)), pools.rough.items.sizes[:, None]
        judged = np.maximum(sizes - pools.settings.patience, 1)
        self._visible = pack(is_likely(pools.edited_counts(every), judged, pools.settings.cutoff))
        self._weights = 1 + _TIE * sizes[:, 0] * (pools.settings.ties == "larger")
        members = members[np.argsort(-self._weights[members], kind="stable")]
        related = self._item_pools[members] != UNRELATED
        self._searched_apart = [members[related], members[~related]]

    def pool_votes(self, pairs: EncodedPairs) -> tuple[Doubles, Doubles]:
        items, item_votes = self._retrieve(pairs.cases)
        votes = np.zeros((len(items), len(self._pools.symbols.pools)))
        np.maximum.at(votes, (np.arange(len(items))[:, None], self._item_pools[items]), item_votes)
        return votes, votes[:, UNRELATED + 1 :].sum(axis=1)

    def item_votes(self, pair: EncodedPairs) -> ItemVotes:
        items, votes = (column[0] for column in self._retrieve(pair.cases))
        items, votes = items[items != NO_ITEM], votes[items != NO_ITEM]
        order = np.argsort(-votes, kind="stable")
        best = order[np.unique(self._item_pools[items[order]], return_index=True)[1]]
        weights = self._weights[items[best]]
        return ItemVotes(items[best], weights, votes[best], np.zeros((len(best), 2)))

    def fact_scores(self, pool: int) -> Singles:
        matched = self._pools.rough.local_scores
        return np.array([matched, np.zeros_like(matched), np.zeros_like(matched)])

    def probabilities(self, position: int) -> Doubles:
        return np.array(unpack(self._visible[[position]], self._pools.rough.fact_count)[0], float)

    def _retrieve(self, cases: Bits) -> tuple[Indices, Doubles]:
        rough, by_probe = self._pools.rough, self._pools.settings.retrieve_by == "probe"
        found = [
            rough.retrieve(cases, among, self._visible, by_probe=by_probe)
            for among in self._searched_apart
        ]
        items, similarities = map(np.hstack, zip(*found, strict=True))
        return items, self._weights[items] * np.exp(SHARPNESS * similarities) * (items != NO_ITEM)
