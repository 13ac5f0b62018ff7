"""All that is fitted: the weights of items, the local scores of facts, and a calibration."""

from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.vote import Items, Scores, padded
from relsage.arrays import Indices, Singles
from relsage.relations.pools.store import RelationPools

LABEL_COST = 8.0  # of a gap of 1 between labels
_FACT_SCORES = (0.04, 0.05, 0.03)


class Weights(NamedTuple):
    """Everything is a departure from neutral, so that a new pool or label starts at zero."""

    facts: Singles  # [MATCHED | EXTRA | MISSING, fact], for every pool
    pool_facts: Singles  # [pool, MATCHED | EXTRA | MISSING, fact]
    pools: Singles  # [pool]: the log of a factor on its items' weights,
    items: Singles  # [item id]: and on one item's
    support: Singles  # [1]: an item weighs its number of examples to the power of 1 plus this
    roles: Singles  # [role]: the log of a factor on the cost of a gap between labels,
    pool_roles: Singles  # [pool, role]: the same, by the item's pool,
    label_roles: Singles  # [label, role]: and by the pair's label
    odds: (
        Singles  # [dataset, 2]: the log of the slope, and the offset, of its log odds of `related`
    )
    confidence: Singles  # [1]: the log of the power to which the predicates' votes are raised
    unmentioned: Singles  # [dataset]: added to those log odds, for what is true and went unsaid

    @classmethod
    def neutral(cls, pools: RelationPools) -> "Weights":
        count, facts = len(pools.symbols.pools), pools.rough.fact_count
        datasets = max(len(pools.datasets), 1)
        shapes = {
            "facts": (3, facts),
            "pool_facts": (count, 3, facts),
            "pools": count,
            "items": pools.rough.next_id,
            "support": 1,
            "roles": 2,
            "pool_roles": (count, 2),
            "label_roles": (len(pools.symbols.labels) + 1, 2),  # the last is for labels at large
            "odds": (datasets, 2),
            "confidence": 1,
            "unmentioned": datasets,
        }
        return cls._make(np.zeros(shapes[field], np.float32) for field in cls._fields)

    def grown(self, pools: RelationPools) -> "Weights":
        """With neutral weights for whatever has been taught since the fit."""
        larger = Weights.neutral(pools)
        for ours, theirs in zip(self, larger, strict=True):
            theirs[tuple(map(slice, ours.shape))] = ours
        return larger

    def of_pools(self, chosen: list[int]) -> "Weights":
        by_pool = "pool_facts", "pools", "pool_roles"
        return self._replace(**{field: getattr(self, field)[chosen] for field in by_pool})

    def shared_fact_scores(self) -> Singles:
        return self.facts + np.array(_FACT_SCORES, np.float32)[:, None]

    def scores(self, items: Items, ids: Indices) -> Scores:
        """As the vote uses them. No fact's score is negative: a match never hurts."""
        support = (1 + self.support) * np.log(np.maximum(items.sizes, 1))
        return Scores(
            facts=padded((self.shared_fact_scores() + self.pool_facts).clip(min=0)),
            gap_costs=LABEL_COST * np.exp(self.roles + self.pool_roles),
            log_weights=support + self.pools[items.pools] + self.items[ids],
        )
