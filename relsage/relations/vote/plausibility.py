"""What a pool as a whole rules out: boxes placed as its examples never are, and strange labels.

A vote only compares the retrieved items with each other. If all that is known of a person and a
shirt is that one wears the other, it says so wherever the shirt lies.
"""

from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.bits import unpack
from relsage.arrays import Indices, Singles
from relsage.lexicon.predicates import needs_contact
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.pools.records import Group
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.rules import EncodedPairs
from relsage.relations.vote.unseen_labels import UnseenLabels
from relsage.relations.vote.usage import Usage


class _Limit(NamedTuple):
    rare: float  # in a smaller share of a pool's examples, the fact counts against the pool
    unseen: float  # examples that are taken to have it, besides those that were learned


# The facts that can rule a predicate out. Annotators link the wrong one of two shirts, so even
# `wear` has distant examples. A few examples may all face one way by chance, so sides take many.
_LIMITS = {
    **dict.fromkeys(("apart", "gapAcross", "gapDown"), _Limit(0.06, 0.15)),
    **dict.fromkeys(("rcc8-DC", "above"), _Limit(0.02, 0.06)),
    "higher": _Limit(0.02, 0.15),
    **dict.fromkeys(("rightOf", "furtherRight"), _Limit(0.02, 1.0)),
}
_FAR_YET_TOUCHING = 0.1


class Plausible(NamedTuple):
    """[pair, pool], each from 0 to 1."""

    boxes: Singles
    labels: Singles


class Plausibility:
    def __init__(self, pools: RelationPools, unseen: UnseenLabels) -> None:
        facts, count, groups = pools.symbols.box_facts, len(pools.symbols.pools), pools.groups
        self.facts = np.flatnonzero([fact.ladder[0] in _LIMITS for fact in facts])
        related = np.flatnonzero(groups.pool != UNRELATED)
        counts = pools.edited_counts(related)[:, self.facts]
        owners, taught = groups.pool[related], groups.taught[related]
        examples = np.bincount(owners, pools.rough.items.sizes[related], count)
        seen = np.array([np.bincount(owners, column, count) for column in counts.T])
        limits = np.array([_LIMITS[facts[fact].ladder[0]] for fact in self.facts]).reshape(-1, 2)
        seen += limits[:, 1:]
        self.log_factors = np.log(
            (seen / (limits[:, :1] * examples).clip(1e-9)).clip(max=1), dtype="f"
        )
        """[fact, pool]: what a pair that has the fact pays."""
        touching = [needs_contact(name) for name in pools.symbols.pools.words]
        far = [facts[fact].ladder[0] == "apart" and facts[fact].rung > 0.5 for fact in self.facts]
        self.log_factors[np.ix_(far, touching)] += np.log(_FAR_YET_TOUCHING)
        shown, lessons = np.nonzero(counts.T * taught)
        self.log_factors[shown, owners[lessons]] = 0  # one lesson is enough to allow it
        triples = Group.of(pools.triples.groups)
        self.usage = Usage(triples.pool, count, triples.labels, unseen)
        self._fact_count = pools.rough.fact_count

    def of(self, pairs: EncodedPairs) -> Plausible:
        held = unpack(pairs.cases, self._fact_count)[:, self.facts]
        keys = held @ (1 << np.arange(len(self.facts)))  # few placings are possible
        _, firsts, placings = np.unique(keys, return_index=True, return_inverse=True)
        logs = np.einsum("pf,fq->pq", held[firsts].astype(np.float32), self.log_factors)
        boxes = np.exp(logs.clip(-60))[placings]
        return Plausible(boxes, self.usage.of_pairs(pairs.words.words, pairs.word_pairs))

    def ruling_facts(self, holds: Indices, pool: int) -> list[int]:
        """Those of a pair's facts that count against a pool, the worst first."""
        costs = self.log_factors[:, pool] * holds[self.facts]
        return [int(self.facts[n]) for n in np.argsort(costs, kind="stable") if costs[n] < 0]
