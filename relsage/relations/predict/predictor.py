"""From votes to probabilities: which word someone would use for a pair, and what is true of it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.errors import ModelError
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.cases.pairs import Pairs
from relsage.relations.pools.corrections import case_keys, corrections, same_photo, same_shape
from relsage.relations.pools.records import Group
from relsage.relations.predict.datasets import Dataset, DatasetVote, pooled_truth, pooled_words
from relsage.relations.predict.kinds import Kinds
from relsage.relations.request import Request
from relsage.relations.state import State
from relsage.relations.vote.likeness import Words
from relsage.relations.vote.plausibility import Plausibility, Plausible
from relsage.relations.vote.rules import EncodedPairs
from relsage.relations.vote.usage import Usage
from relsage.storage.names import file_name

if TYPE_CHECKING:
    from relsage.analogy import CaseBatch
    from relsage.relations.predict.second_step import Finalists, SecondStep

CORRECTION = 0.99
"""The share that a correction takes on its own case. The vote ranks the other predicates."""

BALANCE = 0.012
"""With `balance`, a predicate with this share of the examples counts twice, and rarer ones more."""

_LEAST_COVERAGE = 0.1  # of the best dataset's, for another to be asked about a pair's labels


class PairVotes(NamedTuple):
    """All that was found for some pairs, before it is turned into scores."""

    datasets: list[DatasetVote]
    plausible: Plausible | None
    taught: dict[int, list[int]]  # for the pairs that were corrected, the items that say so
    shapes: Doubles | None = None  # [pair, pool]: what the second step multiplied the words by
    full: "tuple[CaseBatch, Finalists] | None" = None  # for the pairs with masks


class Mentions(NamedTuple):
    steps: dict[str, Doubles]  # P(word | related), [pair, pool], after each step
    related: Doubles  # [pair]: that someone would relate it at all

    @property
    def words(self) -> Doubles:
        return next(reversed(self.steps.values()))


class Truths(NamedTuple):
    """The chance that each predicate is true, [pair, pool]."""

    voted: Doubles  # by its own votes
    own_way: Doubles  # or as one of its kinds is
    final: Doubles  # or as its inverse is of the reversed pair


class Predictor:
    """Answers for one state of a model, on any number of threads."""

    def __init__(self, state: State) -> None:
        pools, groups = state.pools, state.pools.groups
        if (groups.pool == UNRELATED).all():
            raise ModelError("the model has learned no relations yet")
        self.state, self.pools, self.item_pools = state, pools, groups.pool
        self.label_counts, self.only_taught = pools.sought_labels, pools.only_taught
        self.kinds = Kinds(pools.symbols.pools.words)
        self.datasets = [Dataset(state, number, self.kinds) for number in state.rules]
        self.plausibility = None
        if pools.settings.plausibility:
            self.plausibility = Plausibility(pools, state.unseen)
        self._coverage = None
        if len(self.datasets) > 1:
            used = Group.of(pools.triples.groups)
            learned = used.taught == 0
            users = used.dataset[learned], len(pools.datasets), used.labels[learned]
            self._coverage = Usage(*users, state.unseen)
        self.second_step: SecondStep | None = None
        if pools.has_shapes:
            from relsage.relations.predict import second_step

            self.second_step = second_step.SecondStep(pools, state.sharpness)
        self._corrections = corrections(pools)
        examples = pools.examples()
        examples[UNRELATED] = 0
        self.rarity = 1 + BALANCE * examples.sum() / np.maximum(examples, 1)

    def scores_mentions(self, request: Request) -> bool:
        """Annotators also write down the implausible, so mentions are not held to plausibility."""
        return (request.scores or self.pools.settings.scores) == "mention"

    def scores_truth(self, request: Request) -> bool:
        return not (request.annotated_pairs or self.scores_mentions(request))

    def encode(self, pairs: Pairs, words: Words) -> EncodedPairs:
        """`words` is how the model's `likeness` reads `pairs.words`."""
        word_pairs = pairs.things.labels[pairs.ends]
        cases = self.pools.symbols.encode(pairs, words.labels[word_pairs])
        return EncodedPairs(cases, words, word_pairs)

    def vote(self, pairs: Pairs, encoded: EncodedPairs) -> PairVotes:
        coverage = np.ones((len(pairs.ends), len(self.pools.datasets) or 1))
        if self._coverage:
            coverage = self._coverage.of_pairs(encoded.words.words, encoded.word_pairs).astype(
                float
            )
        asked = coverage >= _LEAST_COVERAGE * coverage.max(axis=1, keepdims=True)
        datasets = []
        for dataset in self.datasets:
            if len(rows := np.flatnonzero(asked[:, dataset.number])):
                votes = dataset.rule.pool_votes(encoded.take(rows))
                datasets.append(
                    DatasetVote.of(dataset, rows, *votes, coverage[rows, dataset.number])
                )
        plausible = self.plausibility.of(encoded) if self.plausibility else None
        found = PairVotes(datasets, plausible, self._corrected(pairs, encoded))
        if self.second_step and len(masked := pairs.masked()):
            return self._with_shapes(self.second_step, found, pairs, masked)
        return found

    def mentions(self, votes: PairVotes, count: int, request: Request) -> Mentions:
        words, related = pooled_words(votes.datasets, (count, len(self.rarity)))
        steps = {"vote": words}
        if votes.plausible and not self.scores_mentions(request):
            allowed = words * votes.plausible.boxes * votes.plausible.labels
            related *= allowed.sum(axis=1)
            words = steps["plausibility"] = _normalized(allowed)
        if votes.shapes is not None:
            words = steps["shapes"] = words * votes.shapes
        if request.balance:
            words = steps["balance"] = _normalized(words * self.rarity)
        if votes.taught:
            words = steps["correction"] = words.copy()
        for pair, items in votes.taught.items():
            pools = self.taught_pools(items)
            related[pair] = bool(pools)
            if pools:
                words[pair] *= 1 - CORRECTION
                np.add.at(words[pair], pools, CORRECTION / len(pools))
        return Mentions(steps, related)

    def truths(self, votes: PairVotes, reversed_rows: Indices) -> Truths:
        """`reversed_rows` gives, for each pair, the row of the same pair the other way round."""
        voted = pooled_truth(self.reshared(votes), (len(reversed_rows), len(self.rarity)))
        if votes.plausible:
            voted *= votes.plausible.boxes * votes.plausible.labels
        for pair, items in votes.taught.items():
            pools = self.taught_pools(items)
            voted[pair] *= 1 - CORRECTION if pools else 0
            voted[pair, pools] += CORRECTION
        own_way = self.kinds.from_implying.highest(voted, voted)
        final, taught = (
            self.kinds.from_inverses.highest(own_way[reversed_rows], own_way),
            [*votes.taught],
        )
        final[taught] = own_way[taught]
        return Truths(voted, own_way, final)

    def reshared(self, votes: PairVotes) -> list[DatasetVote]:
        """The datasets' votes, shared out anew as the second step found."""
        if (shapes := votes.shapes) is None:
            return votes.datasets
        return [
            each._replace(
                shares=_normalized(each.shares * shapes[np.ix_(each.rows, each.dataset.pools)])
            )
            for each in votes.datasets
        ]

    def taught_pools(self, items: list[int]) -> list[int]:
        return [pool for pool in self.item_pools[items].tolist() if pool != UNRELATED]

    def _with_shapes(
        self, step: "SecondStep", votes: PairVotes, pairs: Pairs, masked: Indices
    ) -> PairVotes:
        from relsage.relations.cases.full import full_cases

        categories = list(map(self.state.likeness.nearest_known, pairs.words))
        cases = full_cases(pairs.take(masked), categories, self.pools.settings)
        before = self.mentions(votes._replace(taught={}), len(pairs.ends), Request()).words
        finalists, factors = step.finalists(before[masked], cases), np.ones_like(before)
        after = step.share_out(before[masked], finalists, step.sharpness)
        factors[masked] = after / np.maximum(before[masked], 1e-300)
        return votes._replace(shapes=factors, full=(cases, finalists))

    def _corrected(self, pairs: Pairs, encoded: EncodedPairs) -> dict[int, list[int]]:
        """What was taught of these very cases."""
        if not self._corrections:
            return {}
        taught, labels = {}, encoded.words.labels[encoded.word_pairs]
        for pair, key in enumerate(case_keys(self.pools, encoded.cases, labels)):
            if items := self._corrections.get(key, []):
                name = file_name(pairs.scenes[pairs.scene_numbers[pair]].image)
                items = [item for item in items if same_photo(self.pools, item, name)]
            if items and self.second_step:
                from relsage.relations.cases.full import signature

                items = [i for i in items if same_shape(self.pools, i, signature(pairs, pair))]
            if items:
                taught[pair] = items
        return taught


def _normalized(table: Doubles) -> Doubles:
    return np.asarray(table / (table.sum(axis=1, keepdims=True) + 1e-300))
