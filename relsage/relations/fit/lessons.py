"""Weights for taught examples, set by rule: a few examples are too few to fit them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from relsage.analogy.aligned.vote import EXTRA, MISSING
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.state import State

LEAST_WEIGHT = 3.0  # in learned examples, unless the model's `taught_weight` is less
WELL_KNOWN = 100  # learned examples, at which a predicate's lessons gain half as much by number
NEW_PREDICATE = 8.0  # what a predicate that was only taught gains, for its narrower match
AGREEMENT = 0.2  # the local score that a fact gains if all of a predicate's lessons agree on it
LABEL_COST = 0.4  # the log of a factor on the cost of a gap between labels
ENOUGH = 10  # lessons


def with_lessons_weighted(state: State, taught_pools: Iterable[int]) -> State:
    """One lesson is evidence, and several that agree are a concept.

    So a lesson weighs more the more its predicate has, and less the more was learned of it.
    """
    pools, weights = state.pools, state.weights.grown(state.pools)
    groups, items, most = pools.groups, pools.rough.items, pools.taught_weight
    learned = np.bincount(groups.pool, items.sizes * (groups.taught == 0), len(weights.pools))
    for pool in taught_pools:
        lessons = np.flatnonzero((groups.pool == pool) & (groups.taught == 1))
        share = min(len(lessons) / ENOUGH, 1) / (1 + learned[pool] / WELL_KNOWN)
        if pool != UNRELATED and pools.only_taught[pool]:
            share *= NEW_PREDICATE
            usual = (pools.edited_counts(lessons).sum(axis=0) + 0.5) / (len(lessons) + 1)
            agreement = AGREEMENT * (2 * usual - 1) ** 2
            weights.pool_facts[pool, EXTRA] = agreement * (usual < 0.5)
            weights.pool_facts[pool, MISSING] = agreement * (usual > 0.5)
            weights.pool_roles[pool] = LABEL_COST
        weights.items[items.ids[lessons]] = np.log(max(share, min(LEAST_WEIGHT / most, 1)))
    return replace(state, weights=weights)
