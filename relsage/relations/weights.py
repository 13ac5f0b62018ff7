"""All that is fitted: the weights of items, the local scores of facts, and a calibration."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.relations.memory import Memory

Floats = NDArray[np.float32]

MATCHED, EXTRA, MISSING = range(3)
"""A fact in both cases earns; one that only the pair has, or only the item, costs."""

LABEL_COST = 8.0  # of a gap of 1 between labels
_FACT_SCORES = (0.04, 0.05, 0.03)


class Weights(NamedTuple):
    """Everything is a departure from neutral, so that a new pool or label starts at zero."""

    facts: Floats  # [MATCHED | EXTRA | MISSING, fact], for every pool
    pool_facts: Floats  # [pool, MATCHED | EXTRA | MISSING, fact]
    pools: Floats  # [pool]: the log of a factor on its items' weights,
    items: Floats  # [item id]: and on one item's
    support: Floats  # [1]: an item weighs its number of examples to the power of 1 plus this
    roles: Floats  # [role]: the log of a factor on the cost of a gap between labels,
    pool_roles: Floats  # [pool, role]: the same, by the item's pool,
    label_roles: Floats  # [label, role]: and by the pair's label
    odds: Floats  # the log of the slope, and the offset, of the log odds of being related
    confidence: Floats  # [1]: the log of the power to which the predicates' votes are raised

    @classmethod
    def neutral(cls, memory: Memory) -> "Weights":
        pools, facts = len(memory.symbols.pools), memory.pools.fact_count
        labels = len(memory.symbols.labels) + 1  # the last row is for labels at large
        of_facts = (3, facts), (pools, 3, facts)
        of_items = (pools,), (memory.pools.next_id,), (1,)
        shapes = *of_facts, *of_items, (2,), (pools, 2), (labels, 2), (2,), (1,)
        return cls._make(np.zeros(shape, np.float32) for shape in shapes)

    def grown(self, memory: Memory) -> "Weights":
        """With neutral weights for whatever has been taught since the fit."""
        larger = Weights.neutral(memory)
        for ours, theirs in zip(self, larger, strict=True):
            theirs[tuple(map(slice, ours.shape))] = ours
        return larger

    def shared_fact_scores(self) -> Floats:
        return self.facts + np.array(_FACT_SCORES, np.float32)[:, None]

    def fact_scores(self) -> Floats:
        """[pool, MATCHED | EXTRA | MISSING, fact]. None is negative: a match never hurts."""
        return (self.shared_fact_scores() + self.pool_facts).clip(min=0)

    def label_costs(self) -> Floats:
        """[pool, role]"""
        return np.asarray(LABEL_COST * np.exp(self.roles + self.pool_roles))
