"""All that a relation model knows at one moment."""

from dataclasses import dataclass
from functools import cached_property

from relsage.relations.pools.store import RelationPools
from relsage.relations.vote.likeness import Likeness, Profiles
from relsage.relations.vote.rules import SHARPNESS, BestItem, WeightedVote
from relsage.relations.vote.unseen_labels import UnseenLabels
from relsage.relations.vote.weights import Weights


@dataclass(frozen=True)
class State:
    """Never changed, only replaced, so what is worked out from it can be kept with it."""

    pools: RelationPools
    weights: Weights
    profiles: Profiles
    senses: dict[str, str]
    sharpness: float = SHARPNESS  # of the second step

    @cached_property
    def unseen(self) -> UnseenLabels:
        return UnseenLabels(self.pools.symbols.labels.words, self.pools.label_counts, self.senses)

    @cached_property
    def likeness(self) -> Likeness:
        log_factors = self.weights.grown(self.pools).label_roles
        return Likeness(self.profiles, self.unseen, self.pools.symbols, log_factors)

    @cached_property
    def rule(self) -> WeightedVote | BestItem:
        if self.pools.settings.judge == "best":
            return BestItem(self.pools)
        return WeightedVote(self.pools, self.weights.grown(self.pools))
