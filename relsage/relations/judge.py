"""From votes to probabilities: which predicate, and whether the pair is related at all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned import Bits, Indices
from relsage.errors import ModelError
from relsage.relations.juries import Best, Vote
from relsage.relations.kin import Kin
from relsage.relations.likeness import Likeness, Profiles
from relsage.relations.memory import Memory
from relsage.relations.pairs import UNRELATED, Pairs
from relsage.relations.voting import Votes
from relsage.relations.weights import Weights

CORRECTION = 0.99
"""The share that a correction takes on its own case. The vote ranks the other predicates."""

BALANCE = 0.05
"""With `balance`, a predicate with this share of the examples counts twice, and rarer ones more."""


class Question(NamedTuple):
    cases: Bits
    labels: Indices  # [pair, role], numbered by the model; -1 if it has no number for one
    words: list[str]
    word_pairs: Indices  # [pair, role], into `words`


class Verdict(NamedTuple):
    steps: dict[str, Votes]  # P(predicate | related), [pair, pool], after each step
    related: Votes

    @property
    def predicates(self) -> Votes:
        return next(reversed(self.steps.values()))


class Judge:
    """Good until the model changes."""

    def __init__(self, memory: Memory, weights: Weights, profiles: Profiles, kin: Kin) -> None:
        symbols, groups, settings = memory.symbols, memory.groups, memory.settings
        if (groups.pool == UNRELATED).all():
            raise ModelError("the model has learned no relations yet")
        self.memory, self.kin = memory, kin
        weights = weights.grown(len(symbols.pools), len(symbols.facts), len(symbols.labels))
        likeness = None if symbols.exact_labels else Likeness(profiles, kin, symbols.labels.words)
        self.jury = (
            Best(memory) if settings.judge == "best" else Vote(memory, weights, kin, likeness)
        )
        self.steepness = float(np.exp(weights.calibration[0]))
        self.offset = float(weights.calibration[1])
        self.corrections = memory.corrections()
        self.item_pools = groups.pool
        support = memory.pools.items.sizes * np.where(groups.taught, settings.taught_weight, 1)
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
            verdict = self.weigh(poll(part), balance=balance)
            return self.correct(verdict, question.cases[part], question.labels[part])

        return decide

    def weigh(self, votes: Votes, *, balance: bool) -> Verdict:
        against = votes[:, UNRELATED].copy()
        votes[:, UNRELATED] = 0
        total = votes.sum(axis=1)
        odds_against = (against / total) ** self.steepness * np.exp(-self.offset)
        steps = {"vote": votes / total[:, None]}
        if balance:
            favored = votes * self._rarity
            steps["balance"] = favored / favored.sum(axis=1, keepdims=True)
        return Verdict(steps, 1 / (1 + odds_against))

    def correct(self, verdict: Verdict, cases: Bits, labels: Indices) -> Verdict:
        """Let what was taught of these very cases outrank the vote."""
        keys = self.memory.case_keys(cases, labels) if self.corrections else []
        for pair, key in enumerate(keys):
            if key in self.corrections:
                pools = self.item_pools[self.corrections[key]]
                pools = pools[pools != UNRELATED]
                verdict.related[pair] = len(pools) > 0
                if "correction" not in verdict.steps:
                    verdict.steps["correction"] = verdict.predicates.copy()
                if len(pools):
                    verdict.predicates[pair] *= 1 - CORRECTION
                    verdict.predicates[pair, pools] += CORRECTION / len(pools)
        return verdict

    def _number(self, word: str) -> int:
        symbols = self.memory.symbols
        if word in symbols.labels.numbers:
            return symbols.labels.numbers[word]
        lenders = self.kin.loan(word).lenders
        return int(lenders[0]) if symbols.exact_labels and len(lenders) else -1
