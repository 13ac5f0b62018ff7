"""From votes to probabilities: which predicate, and whether the pair is related at all."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relsage.analogy.aligned import Bits, Indices
from relsage.errors import ModelError
from relsage.relations.archive import State
from relsage.relations.juries import Best, Vote
from relsage.relations.kin import Kin
from relsage.relations.likeness import Likeness
from relsage.relations.pairs import UNRELATED, Pairs
from relsage.relations.voting import Votes

if TYPE_CHECKING:
    from relsage.analogy import CaseBatch
    from relsage.relations.second_step import Finalists, SecondStep

CORRECTION = 0.99
"""The share that a correction takes on its own case. The vote ranks the other predicates."""

BALANCE = 0.012
"""With `balance`, a predicate with this share of the examples counts twice, and rarer ones more."""


class Question(NamedTuple):
    cases: Bits
    labels: Indices  # [pair, role], numbered by the model; -1 if it has no number for one
    words: list[str]
    word_pairs: Indices  # [pair, role], into `words`


class Verdict(NamedTuple):
    steps: dict[str, Votes]  # P(predicate | related), [pair, pool], after each step
    related: Votes
    taught: dict[int, list[int]]  # for the pairs that were corrected, the items that say so
    full: "tuple[CaseBatch, Finalists] | None" = None  # for the pairs with masks

    @property
    def predicates(self) -> Votes:
        return next(reversed(self.steps.values()))


class Judge:
    """Good until the model changes."""

    def __init__(self, state: State, kin: Kin) -> None:
        memory, weights, profiles, *_ = state
        symbols, groups, settings = memory.symbols, memory.groups, memory.settings
        if (groups.pool == UNRELATED).all():
            raise ModelError("the model has learned no relations yet")
        self.memory, self.kin = memory, kin
        weights = weights.grown(memory)
        likeness = None if symbols.exact_labels else Likeness(profiles, kin, symbols.labels.words)
        self.jury = (
            Best(memory) if settings.judge == "best" else Vote(memory, weights, kin, likeness)
        )
        self.second_step: SecondStep | None = None
        if memory.shapes and len(memory.shapes.pools):
            from relsage.relations import second_step

            self.second_step = second_step.SecondStep(memory, memory.shapes, state.sharpness)
        self.steepness = float(np.exp(weights.odds[0]))
        self.offset = float(weights.odds[1])
        self.confidence = float(np.exp(weights.confidence[0]))
        self._corrections = memory.corrections()
        self.item_pools = groups.pool
        support = memory.pools.items.sizes * np.where(groups.taught, memory.taught_weight, 1)
        examples = np.bincount(
            groups.pool, support * (groups.pool != UNRELATED), len(symbols.pools)
        )
        self._rarity = 1 + BALANCE * examples.sum() / np.maximum(examples, 1)

    def ask(self, pairs: Pairs) -> Question:
        word_pairs = pairs.things.labels[pairs.ends]
        labels = np.array([self._number(word) for word in pairs.words], np.int64)[word_pairs]
        return Question(self.memory.symbols.encode(pairs, labels), labels, pairs.words, word_pairs)

    def open(self, pairs: Pairs, *, balance: bool) -> Callable[[slice], Verdict]:
        """Retrieve for all the pairs. What comes back decides on some of them, on any thread."""
        question = self.ask(pairs)
        poll = self.jury.poll(question.cases, question.words, question.word_pairs)

        def decide(part: slice) -> Verdict:
            some = question._replace(cases=question.cases[part], labels=question.labels[part])
            return self.decide(pairs.take(part), some, poll(part), balance=balance)

        return decide

    def decide(self, pairs: Pairs, question: Question, votes: Votes, *, balance: bool) -> Verdict:
        verdict = self._weigh(votes, balance)
        if self.second_step and len(masked := pairs.masked()):
            verdict = self._look_closer(self.second_step, verdict, pairs, masked)
        if self._corrections:
            self._correct(verdict, pairs, question)
        return verdict

    def _weigh(self, votes: Votes, balance: bool) -> Verdict:
        against, votes = votes[:, UNRELATED], votes.copy()
        votes[:, UNRELATED] = 0
        total = votes.sum(axis=1)
        odds_against = (against / total) ** self.steepness * np.exp(-self.offset)
        votes = (votes / total[:, None]) ** self.confidence
        steps = {"vote": votes / votes.sum(axis=1, keepdims=True)}
        if balance:
            favored = votes * self._rarity
            steps["balance"] = favored / favored.sum(axis=1, keepdims=True)
        return Verdict(steps, 1 / (1 + odds_against), {})

    def _look_closer(
        self, step: "SecondStep", verdict: Verdict, pairs: Pairs, masked: Indices
    ) -> Verdict:
        from relsage.relations.full_cases import full_cases

        categories = list(map(self._nearest_known, pairs.words))
        cases = full_cases(pairs.take(masked), categories, further=step.shapes.further)
        chances = verdict.predicates.copy()
        finalists = step.finalists(chances[masked], cases)
        chances[masked] = step.share_out(chances[masked], finalists, step.sharpness)
        return verdict._replace(steps=verdict.steps | {"shapes": chances}, full=(cases, finalists))

    def _correct(self, verdict: Verdict, pairs: Pairs, question: Question) -> None:
        """Let what was taught of these very cases outrank the vote."""
        for pair, key in enumerate(self.memory.case_keys(question.cases, question.labels)):
            items = self._corrections.get(key, [])
            if items and self.second_step:
                from relsage.relations.full_cases import signature

                items = [i for i in items if self.memory.same_shape(i, signature(pairs, pair))]
            if items:
                verdict.taught[pair] = items
        if verdict.taught:
            verdict.steps["correction"] = verdict.predicates.copy()
        for pair, items in verdict.taught.items():
            pools = [pool for pool in self.item_pools[items] if pool != UNRELATED]
            verdict.related[pair] = bool(pools)
            if pools:
                verdict.predicates[pair] *= 1 - CORRECTION
                np.add.at(verdict.predicates[pair], pools, CORRECTION / len(pools))

    def _nearest_known(self, word: str) -> str:
        labels = self.memory.symbols.labels
        if word in labels.numbers:
            return word
        lenders = self.kin.loan(word).lenders
        return labels.words[lenders[0]] if len(lenders) else word

    def _number(self, word: str) -> int:
        symbols = self.memory.symbols
        return symbols.labels.numbers.get(
            self._nearest_known(word) if symbols.exact_labels else word, -1
        )
