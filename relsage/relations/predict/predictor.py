"""From votes to probabilities: which predicate, and whether the pair is related at all."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relsage.analogy.aligned.gradient import LOG_STEEPNESS, OFFSET
from relsage.arrays import Doubles, Indices
from relsage.errors import ModelError
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.cases.pairs import Pairs
from relsage.relations.pools.corrections import case_keys, corrections, same_shape
from relsage.relations.state import State
from relsage.relations.vote.likeness import Words
from relsage.relations.vote.rules import EncodedPairs

if TYPE_CHECKING:
    from relsage.analogy import CaseBatch
    from relsage.relations.predict.second_step import Finalists, SecondStep

CORRECTION = 0.99
"""The share that a correction takes on its own case. The vote ranks the other predicates."""

BALANCE = 0.012
"""With `balance`, a predicate with this share of the examples counts twice, and rarer ones more."""


class PairProbabilities(NamedTuple):
    steps: dict[str, Doubles]  # P(predicate | related), [pair, pool], after each step
    related: Doubles
    taught: dict[int, list[int]]  # for the pairs that were corrected, the items that say so
    full: "tuple[CaseBatch, Finalists] | None" = None  # for the pairs with masks

    @property
    def predicates(self) -> Doubles:
        return next(reversed(self.steps.values()))


class Predictor:
    """Answers for one state of a model, on any number of threads."""

    def __init__(self, state: State) -> None:
        pools, weights, groups = state.pools, state.weights, state.pools.groups
        if (groups.pool == UNRELATED).all():
            raise ModelError("the model has learned no relations yet")
        self.state, self.pools, self.rule, self.item_pools = state, pools, state.rule, groups.pool
        self.second_step: SecondStep | None = None
        if pools.has_shapes:
            from relsage.relations.predict import second_step

            self.second_step = second_step.SecondStep(pools, state.sharpness)
        self.steepness = float(np.exp(weights.odds[LOG_STEEPNESS]))
        self.offset = float(weights.odds[OFFSET])
        self.confidence = float(np.exp(weights.confidence.item()))
        self._corrections = corrections(pools)
        support = pools.rough.items.sizes * np.where(groups.taught, pools.taught_weight, 1)
        examples = np.bincount(groups.pool, support, len(pools.symbols.pools))
        examples[UNRELATED] = 0
        self._rarity = 1 + BALANCE * examples.sum() / np.maximum(examples, 1)

    def encode(self, pairs: Pairs, words: Words) -> EncodedPairs:
        """`words` is how the model's `likeness` reads `pairs.words`."""
        word_pairs = pairs.things.labels[pairs.ends]
        cases = self.pools.symbols.encode(pairs, words.labels[word_pairs])
        return EncodedPairs(cases, words, word_pairs)

    def probabilities(
        self, pairs: Pairs, encoded: EncodedPairs, votes: Doubles, *, balance: bool
    ) -> PairProbabilities:
        found = self._calibrated(votes, balance)
        if self.second_step and len(masked := pairs.masked()):
            found = self._with_shapes(self.second_step, found, pairs, masked)
        if self._corrections:
            self._correct(found, pairs, encoded)
        return found

    def _calibrated(self, votes: Doubles, balance: bool) -> PairProbabilities:
        against, votes = votes[:, UNRELATED], votes.copy()
        votes[:, UNRELATED] = 0
        total = votes.sum(axis=1)
        odds_against = (against / total) ** self.steepness * np.exp(-self.offset)
        votes = (votes / total[:, None]) ** self.confidence
        steps = {"vote": votes / votes.sum(axis=1, keepdims=True)}
        if balance:
            favored = votes * self._rarity
            steps["balance"] = favored / favored.sum(axis=1, keepdims=True)
        return PairProbabilities(steps, 1 / (1 + odds_against), {})

    def _with_shapes(
        self, step: "SecondStep", found: PairProbabilities, pairs: Pairs, masked: Indices
    ) -> PairProbabilities:
        from relsage.relations.cases.full import full_cases

        categories = list(map(self.state.likeness.nearest_known, pairs.words))
        cases = full_cases(pairs.take(masked), categories, further=step.full.further)
        chances = found.predicates.copy()
        finalists = step.finalists(chances[masked], cases)
        chances[masked] = step.share_out(chances[masked], finalists, step.sharpness)
        return found._replace(steps=found.steps | {"shapes": chances}, full=(cases, finalists))

    def _correct(self, found: PairProbabilities, pairs: Pairs, encoded: EncodedPairs) -> None:
        """Let what was taught of these very cases outrank the vote."""
        labels = encoded.words.labels[encoded.word_pairs]
        for pair, key in enumerate(case_keys(self.pools, encoded.cases, labels)):
            items = self._corrections.get(key, [])
            if items and self.second_step:
                from relsage.relations.cases.full import signature

                items = [i for i in items if same_shape(self.pools, i, signature(pairs, pair))]
            if items:
                found.taught[pair] = items
        if found.taught:
            found.steps["correction"] = found.predicates.copy()
        for pair, items in found.taught.items():
            pools = [pool for pool in self.item_pools[items] if pool != UNRELATED]
            found.related[pair] = bool(pools)
            if pools:
                found.predicates[pair] *= 1 - CORRECTION
                np.add.at(found.predicates[pair], pools, CORRECTION / len(pools))
