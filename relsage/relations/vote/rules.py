"""The two ways in which rough items are retrieved and turned into votes for their pools."""

from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned import folded
from relsage.analogy.aligned.bits import Bits, pack, unpack
from relsage.analogy.aligned.reference import fact_matches
from relsage.analogy.aligned.shortlist import NO_ITEM
from relsage.analogy.aligned.vote import Probes, Shortlists
from relsage.analogy.generalizing import is_likely
from relsage.arrays import Doubles, Indices, Singles, spans
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.label_index import LabelIndex
from relsage.relations.vote.likeness import Words
from relsage.relations.vote.recent_lists import RecentLists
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

    def __init__(
        self, pools: RelationPools, members: Indices, weights: Weights, classes: Indices
    ) -> None:
        self._pools, self._index = pools, LabelIndex.of(pools, members, classes)
        order, items = self._index.order, pools.rough.items
        counted = self._index.items(pools, pools.edited_counts(order), items.sizes[order])
        boosts = (pools.groups.taught[order] * np.log(pools.taught_weight)).astype(np.float32)
        scores = weights.scores(counted, items.ids[order])
        self._scores = scores._replace(log_weights=scores.log_weights + boosts)
        self.pools = np.union1d(UNRELATED, counted.pools)
        """Those that it has items of, after the unrelated pool."""
        self._folded = folded.Folded.of(
            counted, self._scores, self.pools.searchsorted(counted.pools)
        )
        # In a vocabulary that is large enough to share classes, the same pair seldom recurs.
        self._retriever = (
            self._index if len(self._index.cells.by_label) else RecentLists(self._index)
        )
        self._voter = folded.Voter(self._folded, len(self.pools), self._index.most_items())

    def pool_votes(self, pairs: EncodedPairs) -> tuple[Singles, Singles]:
        """[pair, one of `pools`]; and the related votes, with an example's pair counted once."""
        return self._voter.pool_votes(*self._retrieve(pairs))

    def item_votes(self, pair: EncodedPairs) -> ItemVotes:
        """By the plain definition, of which `pool_votes` is the quick form."""
        lists, probes = self._retrieve(pair)
        own = slice(lists.starts[probes.shortlists[0]], lists.ends[probes.shortlists[0]])
        cells, starts = lists.cells[own], self._index.starts
        rows, sizes = spans(starts[cells], starts[cells + 1]), starts[cells + 1] - starts[cells]
        positions, pools = self._index.order[rows], self.pools[self._folded.columns[rows]]
        gaps = lists.gaps[own].repeat(sizes, axis=0) * probes.gap_factors
        label_scores = -(self._scores.gap_costs[pools] * gaps).astype(np.float64)
        holds = unpack(pair.cases, self._pools.rough.fact_count)[0]
        scores = self._scores.facts[pools, :, : len(holds)].swapaxes(0, 1)
        shares = (
            self._pools.edited_counts(positions) / self._pools.rough.items.sizes[positions, None]
        )
        matches = fact_matches(shares, holds, *scores).sum(axis=1) + label_scores.sum(axis=1)
        weights = np.exp(self._scores.log_weights[rows].astype(np.float64))
        return ItemVotes(positions, weights, weights * np.exp(matches), label_scores)

    def fact_scores(self, pool: int) -> Singles:
        """[MATCHED | EXTRA | MISSING, fact]"""
        return self._scores.facts[pool, :, : self._pools.rough.fact_count]

    def probabilities(self, position: int) -> Doubles:
        """An item's facts, as the match sees them."""
        counts = self._pools.edited_counts(np.array([position]))[0].astype(np.float64)
        return np.asarray(counts / int(self._pools.rough.items.sizes[position]))

    def _retrieve(self, pairs: EncodedPairs) -> tuple[Shortlists, Probes]:
        shortlists, rows = self._retriever.retrieve(pairs.words, pairs.word_pairs)
        probes = Probes(pairs.cases, rows, pairs.words.gap_factors[pairs.word_pairs, (0, 1)])
        return shortlists, probes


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
        self.pools = np.union1d(UNRELATED, self._item_pools[members])
        self._searched_apart = [members[related], members[~related]]

    def pool_votes(self, pairs: EncodedPairs) -> tuple[Doubles, Doubles]:
        items, item_votes = self._retrieve(pairs.cases)
        votes = np.zeros((len(items), len(self._pools.symbols.pools)))
        np.maximum.at(votes, (np.arange(len(items))[:, None], self._item_pools[items]), item_votes)
        return np.ascontiguousarray(votes[:, self.pools]), votes[:, UNRELATED + 1 :].sum(axis=1)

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
