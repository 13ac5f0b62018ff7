"""From a state and some examples to the next state."""

from collections.abc import Iterable
from dataclasses import replace

from relsage.relations.cases.examples import example_batches
from relsage.relations.editing import without_empty_pools
from relsage.relations.fit.adam import fit_weights
from relsage.relations.pools.corrections import drop_outdated
from relsage.relations.pools.store import RelationPools
from relsage.relations.state import State
from relsage.relations.vote.likeness import build_profiles
from relsage.relations.vote.unseen_labels import UnseenLabels
from relsage.relations.vote.weights import Weights
from relsage.scene import Scene


def learn(state: State, scenes: Iterable[Scene], *, partial: bool) -> State:
    pools = state.pools.copy()
    complete = pools.settings.unrelated and not partial
    for pairs, numbers in example_batches(scenes, pools.symbols.pools.add, complete=complete):
        pools.add(pairs, numbers, taught=False)
    return fitted(pools, state.senses)


def teach(state: State, scenes: Iterable[Scene]) -> State:
    pools = state.pools.copy()
    for pairs, numbers in example_batches(scenes, pools.symbols.pools.add, complete=False):
        drop_outdated(pools, pools.add(pairs, numbers, taught=True), pairs.scene_numbers)
    return without_empty_pools(replace(state, pools=pools))


def fitted(pools: RelationPools, senses: dict[str, str]) -> State:
    unseen = UnseenLabels(pools.symbols.labels.words, pools.label_counts, senses)
    state = State(pools, Weights.neutral(pools), build_profiles(pools, unseen), senses)
    if not (pools.settings.fit and pools.settings.judge == "vote" and len(pools.sample.ids)):
        return state
    state = replace(state, weights=fit_weights(pools, state.likeness))
    if pools.has_shapes:
        from relsage.relations.fit.sharpness import fit_sharpness  # loads the general matcher

        return replace(state, sharpness=fit_sharpness(state))
    return state
