"""Every predicate's score for each pair, some pairs at a time, over all cores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.compiled import in_slices
from relsage.relations.cases.pairs import Pairs
from relsage.relations.predict.predictor import PairVotes, Predictor
from relsage.relations.request import Request

_SLICE_CELLS = 1 << 17  # pairs × pools that one thread works on at a time


class PairScores(NamedTuple):
    """[pair, pool]"""

    chances: Doubles
    preference: Doubles  # by which a pair's best predicates are chosen
    factors: Doubles  # [pair]: from its chances to its scores

    @property
    def scores(self) -> Doubles:
        return self.scores_of(np.indices(self.chances.shape)[1])

    def scores_of(self, pools: Indices) -> Doubles:
        """`pools` is [pair, place]."""
        chosen = self.chances[np.arange(len(pools))[:, None], pools]
        return np.asarray(np.minimum(chosen * self.factors[:, None], 1))


def vote_in_slices(
    predictor: Predictor, pairs: Pairs, take: Callable[[Indices, Pairs, PairVotes], None]
) -> None:
    """Give `take` some rows of `pairs`, those pairs and their votes, on any thread.

    If `pairs` has every pair both ways round, a slice has the two side by side.
    """
    words, ends = predictor.state.likeness.read(pairs.words), np.sort(pairs.ends, axis=1)
    # Pairs with like labels share their items, and those of one scene their geons.
    ranks = words.nearness.by_gap[:, 0].astype(np.int64) * len(words.words) + range(
        len(words.words)
    )
    labels = () if predictor.second_step else np.sort(ranks[pairs.things.labels[ends]], axis=1).T
    order = np.lexsort((*ends.T[::-1], *labels))

    def vote_on(part: slice) -> None:
        some = pairs.take(order[part])
        take(order[part], some, predictor.vote(some, predictor.encode(some, words)))

    size = min(max(_SLICE_CELLS // len(predictor.rarity), 16), 2048)
    slices = -(-len(order) // size) or 1
    in_slices(vote_on, len(order), size=2 * -(-len(order) // (2 * slices)) or 2)  # even, and alike


def side_by_side(count: int) -> Indices:
    """Each row's neighbor: 1, 0, 3, 2 and so on."""
    return np.arange(count) ^ 1


def pair_scores(
    predictor: Predictor, pairs: Pairs, votes: PairVotes, request: Request
) -> PairScores:
    count, presence = len(pairs.ends), pairs.presence
    if not predictor.scores_truth(request):
        found = predictor.mentions(votes, count, request)
        factors = np.ones(count) if request.annotated_pairs else found.related * presence
        return PairScores(found.words, found.words, factors)
    truths = predictor.truths(votes, side_by_side(count))
    # `on` is as true as `ride`, and is preferred only by as much as it is truer.
    preference = truths.own_way - predictor.kinds.from_kinds.highest(truths.own_way)
    preference += 1e-6 * truths.voted  # of two synonyms, the one with the votes
    if rejected := [pair for pair in votes.taught if not truths.voted[pair].any()]:
        preference[rejected] = predictor.mentions(votes, count, request).words[rejected]
    if request.balance:
        preference *= predictor.rarity
    return PairScores(truths.final, preference, presence)
