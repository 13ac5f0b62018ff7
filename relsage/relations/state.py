"""All that a relation model knows at one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relsage.relations.cases.examples import UNRELATED
from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.likeness import Likeness, Profiles
from relsage.relations.vote.rules import SHARPNESS, BestItem, WeightedVote
from relsage.relations.vote.unseen_labels import UnseenLabels
from relsage.relations.vote.weights import Weights
from relsage.scene.adaptation import Adaptation


@dataclass(frozen=True)
class State:
    """Never changed, only replaced, so what is worked out from it can be kept with it."""

    pools: RelationPools
    weights: Weights
    profiles: Profiles
    senses: dict[str, str]
    sharpness: float = SHARPNESS  # of the second step
    adaptation: Adaptation | None = None

    @cached_property
    def unseen(self) -> UnseenLabels:
        return unseen_labels(self.pools, self.senses)

    @cached_property
    def grown_weights(self) -> Weights:
        return self.weights.grown(self.pools)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(
            self.profiles, self.unseen, self.pools.symbols, self.grown_weights.label_roles
        )

    @cached_property
    def rules(self) -> dict[int, WeightedVote | BestItem]:
        """For each dataset that has a relation. A model that was only taught has one."""
        pools, groups = self.pools, self.pools.groups
        numbers = np.unique(groups.dataset[(groups.pool != UNRELATED) & (groups.taught == 0)])
        members = {number: pools.voters_of(number) for number in numbers.tolist() or [0]}
        if pools.settings.judge == "best":
            return {number: BestItem(pools, own) for number, own in members.items()}
        weights, classes = self.grown_weights, self.likeness.classes
        return {n: WeightedVote(pools, own, weights, classes) for n, own in members.items()}


def unseen_labels(pools: RelationPools, senses: dict[str, str]) -> UnseenLabels:
    labels, as_kinds = pools.symbols.labels.words, pools.settings.plausibility
    return UnseenLabels(labels, pools.label_counts, senses, as_kinds=as_kinds)
