"""Fitting the weights to the stored sample.

A few scenes at a time are taken out of the counts, voted on by what remains, and put back. Adam
then moves the weights toward the right predicate, and toward related or unrelated.
"""

from functools import reduce
from itertools import zip_longest

import numpy as np

from relsage.relations.fit.calibration import calibrated
from relsage.relations.fit.held_out import BATCHES, HeldOutSample
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.likeness import Likeness
from relsage.relations.vote.weights import Weights

ROUNDS = 3
# For each field of Weights: Adam's step, and the precision of its prior around neutral.
STEPS = {
    "facts": (0.001, 500.0),
    "pool_facts": (0.007, 25.0),
    "pools": (0.03, 24.0),
    "items": (0.03, 15.0),
    "support": (0.01, 50.0),
    "roles": (0.02, 20.0),
    "pool_roles": (0.03, 15.0),
    "label_roles": (0.02, 30.0),
    "odds": (0.02, 10.0),
}
_DAMPING = 2.4  # a weight that few examples bear on moves slowly


def fit_weights(pools: RelationPools, likeness: Likeness) -> Weights:
    """Each dataset's examples are voted on by its own items, and all move the same weights."""
    sampled = np.unique(pools.groups.dataset[pools.positions(pools.sample.ids)]).tolist()
    samples, weights = [HeldOutSample(pools, likeness, n) for n in sampled], Weights.neutral(pools)
    adam = _Adam(weights, pools)
    for batches in zip_longest(*(sample.batches(ROUNDS) for sample in samples)):
        slopes = [
            s.gradient(weights, b) for s, b in zip(samples, batches, strict=True) if b is not None
        ]
        adam.step(Weights._make(reduce(np.add, field) for field in zip(*slopes, strict=True)))
    return calibrated(weights, samples)


class _Adam:
    """Moves the weights in place."""

    def __init__(self, weights: Weights, pools: RelationPools) -> None:
        # An item's weight is the product of three factors, shared with the items of its pool that
        # have the same subject, the same object, or both.
        groups, self._ids = pools.groups, pools.rough.items.ids
        other = np.full_like(groups.pool, len(pools.symbols.labels))
        kinds = groups._replace(object=other), groups._replace(subject=other), groups
        distinct, self._factors = np.unique([kind.packed() for kind in kinds], return_inverse=True)
        self._weights, self._steps = weights, 0
        self._values = weights._asdict() | {"items": np.zeros(len(distinct), np.float32)}
        self._moments = {name: np.zeros((2, *self._values[name].shape), "f") for name in STEPS}

    def step(self, gradient: Weights) -> None:
        self._steps += 1
        pace = min(1, 2 * (1 - self._steps / (ROUNDS * BATCHES + 1)))
        by_factor = np.bincount(self._factors.ravel(), np.tile(gradient.items[self._ids], 3))
        slopes = gradient._asdict() | {"items": by_factor}
        for name, (mean, square) in self._moments.items():
            values, (size, precision) = self._values[name], STEPS[name]
            slope = slopes[name] * BATCHES + precision * values
            mean += 0.2 * (slope - mean)
            square += 0.02 * (slope * slope - square)
            spread = np.sqrt(square / (1 - 0.98**self._steps)) + _DAMPING
            values -= pace * size / (1 - 0.8**self._steps) * mean / spread
        self._weights.items[self._ids] = self._values["items"][self._factors].sum(axis=0)
        own = self._weights.pool_facts
        np.maximum(own, -self._weights.shared_fact_scores(), out=own)
