"""From a state and some examples to the next state."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from relsage.arrays import Indices
from relsage.lexicon import singular
from relsage.lexicon.everyday import everyday_names
from relsage.relations.cases.examples import UNRELATED, example_batches
from relsage.relations.cases.pairs import Pairs
from relsage.relations.editing import without_empty_pools
from relsage.relations.fit.adam import fit_weights
from relsage.relations.fit.lessons import with_lessons_weighted
from relsage.relations.pools.corrections import drop_outdated
from relsage.relations.pools.store import RelationPools
from relsage.relations.state import State, unseen_labels
from relsage.relations.vote.likeness import build_profiles
from relsage.relations.vote.weights import Weights
from relsage.scene import Scene


def learn(
    state: State, scenes: Iterable[Scene], dataset: str, *, partial: bool, selected: bool
) -> State:
    pools = state.pools.copy()
    pools.selected |= {dataset} if selected else set()
    complete, number = pools.settings.unrelated and not partial, pools.datasets.add(dataset)
    adds_to_others = not dataset and len(pools.datasets) > 1
    for pairs, numbers in example_batches(scenes, pools.symbols.pools.add, complete=complete):
        if adds_to_others:
            _seek_own_labels(pools, pairs, numbers)
        pools.add(pairs, numbers, number)
    refitted = replace(fitted(pools, state.senses), adaptation=state.adaptation)
    return with_lessons_weighted(refitted, set(pools.groups.pool[pools.groups.taught == 1]))


def teach(state: State, scenes: Iterable[Scene]) -> State:
    pools, taught = state.pools.copy(), set[int]()
    for pairs, numbers in example_batches(scenes, pools.symbols.pools.add, complete=False):
        _seek_own_labels(pools, pairs, numbers)
        taught.update(numbers.tolist())
        drop_outdated(pools, pools.add(pairs, numbers, None), pairs.scene_numbers)
    return without_empty_pools(with_lessons_weighted(replace(state, pools=pools), taught))


def _seek_own_labels(pools: RelationPools, pairs: Pairs, numbers: Indices) -> None:
    """A user's labels are looked for as if asked for by name, even if rare to the model."""
    sought = pools.sought_labels
    usual = np.median([count for count in sought.values() if count > 1] or [0])
    related = {
        pairs.words[n] for n in np.unique(pairs.things.labels[pairs.ends[numbers != UNRELATED]])
    }
    for word in pairs.words:
        if word not in sought and {singular(word), everyday_names().get(word)} & sought.keys():
            pools.sought[word] = None  # it is found already, under its everyday name
        elif word not in sought or (word in related and sought[word] < usual):
            pools.sought[word] = 0


def fitted(pools: RelationPools, senses: dict[str, str]) -> State:
    unseen = unseen_labels(pools, senses)
    state = State(pools, Weights.neutral(pools), build_profiles(pools, unseen), senses)
    if not (pools.settings.fit and pools.settings.judge == "vote" and len(pools.sample.ids)):
        return state
    state = replace(state, weights=fit_weights(pools, state.likeness))
    if pools.has_shapes:
        from relsage.relations.fit.sharpness import fit_sharpness  # loads the general matcher

        return replace(state, sharpness=fit_sharpness(state))
    return state
