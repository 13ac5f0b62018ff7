"""Building an explanation from the same votes that make the score."""

import math
from itertools import groupby

import numpy as np

from relsage.analogy.aligned import unpack
from relsage.errors import InputError
from relsage.qualitative.pair_facts import ROLES, PairFact, category_fact
from relsage.relations.editing import pool_named
from relsage.relations.explanation import (
    Answer,
    Evidence,
    Explanation,
    FactMatch,
    Reason,
    ShapeEvidence,
)
from relsage.relations.inspection import Item, describe_item, wording
from relsage.relations.judge import CORRECTION, Judge
from relsage.relations.pairs import UNRELATED, gather
from relsage.relations.ranking import Request
from relsage.scene import Scene, check_predicate


def explain(
    judge: Judge,
    scene: Scene,
    pair: tuple[int, int],
    asked: tuple[str | None, str | None],
    request: Request,
) -> Explanation:
    """`asked` is the predicate and its rival, and `request.top` the items to give in full."""
    _check(scene, pair, request)
    hearing = _Hearing(judge, scene, pair, request)
    ranked = (np.argsort(-hearing.verdict.predicates[0, 1:], kind="stable") + 1).tolist()
    for predicate in filter(None, asked):
        check_predicate(predicate)
    pool, rival = (None if word is None else pool_named(judge.memory, word) for word in asked)
    pool = pool or ranked[0]
    rivals = [other for other in dict.fromkeys([rival, *ranked]) if other and other != pool]
    answer = hearing.answer(pool, request.top)
    few = None if request.top is None else 1
    return Explanation(
        *pair,
        labels=(scene.objects[pair[0]].label, scene.objects[pair[1]].label),
        predicate=answer.predicate,
        score=answer.score,
        factors={"predicate": float(hearing.verdict.predicates[0, pool])} | hearing.factors,
        answer=answer,
        rivals=[hearing.answer(other, few) for other in rivals[:few]],
        unrelated=hearing.answer(UNRELATED, few),
        related_votes=float(hearing.votes[1:].sum()),
        confidence=judge.confidence,
        steepness=judge.steepness,
        offset=judge.offset,
        shapes=hearing.shapes(),
        sharpness=judge.second_step.sharpness if judge.second_step else 0.0,
        corrections=hearing.corrections,
        notes=hearing.notes(answer),
    )


def _check(scene: Scene, pair: tuple[int, int], request: Request) -> None:
    name, count = scene.image or "the scene", len(scene.objects)
    for end in pair:
        if not (isinstance(end, int | np.integer) and 0 <= end < count):
            raise InputError(
                f"{name} has no object {end!r}: give a position among its {count}, from 0"
            )
    if pair[0] == pair[1] and not request.annotated_pairs:
        raise InputError(f"{name}: the subject and the object are both object {pair[0]}")
    if request.top is not None and request.top < 1:
        raise InputError("items is a whole number from 1, or None for all")


class _Hearing:
    """All that was said about one pair."""

    def __init__(self, judge: Judge, scene: Scene, pair: tuple[int, int], request: Request) -> None:
        self._judge, self._memory = judge, judge.memory
        pairs = gather([scene], [np.array([pair])])
        question = judge.ask(pairs)
        self._words = (
            pairs.words[question.word_pairs[0, 0]],
            pairs.words[question.word_pairs[0, 1]],
        )
        self._facts = self._memory.symbols.facts
        self._holds = unpack(question.cases, len(self._facts))[0]
        self._heard = judge.jury.hear(question.cases, question.words, question.word_pairs)
        self._pools = judge.item_pools[self._heard.items]
        self.votes = np.zeros(len(self._memory.symbols.pools))
        np.add.at(self.votes, self._pools, self._heard.votes)
        self.verdict = judge.decide(pairs, question, self.votes[None], balance=request.balance)
        self._taught = self.verdict.taught.get(0, [])
        self.corrections = [describe_item(self._memory, item) for item in self._taught]
        self.factors: dict[str, float] = {}
        if not request.annotated_pairs:
            self.factors["related"] = float(self.verdict.related[0])
            scores = zip(ROLES, (scene.objects[end].score for end in pair), strict=True)
            self.factors |= {role: float(score) for role, score in scores if score is not None}

    def answer(self, pool: int, most: int | None) -> Answer:
        chance = float(self.verdict.predicates[0, pool])
        score = chance * math.prod(self.factors.values())
        if pool == UNRELATED:
            score = 1 - float(self.verdict.related[0])
        ballots = np.flatnonzero(self._pools == pool)
        parts = self._heard.votes[ballots] / self.votes[pool]
        taught = np.isin(self._heard.items[ballots], self._taught)
        if taught.any():
            lesson = 1 if pool == UNRELATED else CORRECTION / len(self._taught) / chance
            parts = parts * (1 - lesson) + taught * lesson / taught.sum()
        order = np.argsort(-parts, kind="stable")
        shown, rest = order[:most], order[len(order[:most]) :]
        return Answer(
            self._memory.symbols.pools.words[pool],
            score,
            {step: float(chances[0, pool]) for step, chances in self.verdict.steps.items()},
            float(self.votes[pool]),
            [self._evidence(ballots[n], pool, score * float(parts[n])) for n in shown],
            len(rest),
            score * float(parts[rest].sum()),
        )

    def shapes(self) -> list[ShapeEvidence]:
        if self.verdict.full is None:
            return []
        from relsage.relations.shape_evidence import shape_evidence

        cases, finalists = self.verdict.full
        return shape_evidence(self._memory, self._memory.get_shapes(), finalists, cases[0])

    def notes(self, answer: Answer) -> list[str]:
        known = self._memory.symbols.labels.numbers
        words = [word for word in dict.fromkeys(self._words) if word not in known]
        notes = [str(self._judge.kin.reading(word)) for word in words]
        if self.corrections:
            taught = " and ".join(f"{item.predicate} (item {item.id})" for item in self.corrections)
            notes.append(f"This very case was taught as {taught}: a correction outranks the vote.")
        if len(answer.steps) > 1:
            steps = ", ".join(
                f"{chance:.3f} after the {step}" for step, chance in answer.steps.items()
            )
            notes.append(f"The chance of {answer.predicate} was {steps}.")
        return notes

    def _evidence(self, ballot: int, pool: int, share: float) -> Evidence:
        position = int(self._heard.items[ballot])
        item = describe_item(self._memory, position)
        shares = self._judge.jury.probabilities(position)
        matched, extra, missing = self._judge.jury.fact_scores(pool).astype(np.float64)
        local = matched + extra + missing
        scores = self._holds * (local * shares - extra) - missing * shares
        stated = np.flatnonzero(self._holds | (shares > 0))
        columns = (
            column[stated].tolist()
            for column in (self._holds, shares, local, missing, extra, scores)
        )
        rows = [
            (fact, FactMatch(_term(fact) if p else None, _term(fact) if holds else None, p, *rest))
            for fact, holds, p, *rest in zip(
                (self._facts[n] for n in stated), *columns, strict=True
            )
        ]
        agree, differ = _reasons(rows, self._words)
        labels = self._label_matches(item, ballot)
        for theirs, ours, label in zip(item.labels or (), self._words, labels, strict=False):
            if theirs != ours:
                differ.append(Reason(f"it knows the {theirs}, and this is the {ours}", label.score))
        vote, weight = float(self._heard.votes[ballot]), float(self._heard.weights[ballot])
        return Evidence(
            item,
            share,
            vote,
            weight,
            math.log(vote / weight),
            sorted(agree, key=lambda reason: -reason.score),
            sorted(differ, key=lambda reason: reason.score),
            labels + [match for _, match in rows],
        )

    def _label_matches(self, item: Item, ballot: int) -> list[FactMatch]:
        scores = self._heard.label_scores[ballot].tolist()
        return [
            FactMatch(
                _term(category_fact(theirs, role)),
                _term(category_fact(ours, role)),
                1,
                score,
                0,
                0,
                score,
            )
            for theirs, ours, role, score in zip(
                item.labels or (), self._words, ROLES, scores, strict=False
            )
        ]


def _term(fact: PairFact) -> tuple[str, ...]:
    return fact.functor, *fact.arguments


def _reasons(
    rows: list[tuple[PairFact, FactMatch]], labels: tuple[str, str]
) -> tuple[list[Reason], list[Reason]]:
    """What agrees and what differs, a line for each ladder, worded by its highest such rung."""

    def kind(row: tuple[PairFact, FactMatch]) -> tuple[object, bool, bool]:
        return row[0].ladder, row[1].pair_fact is not None, row[1].probability >= 0.5

    agree, differ = [], []
    for (_, in_pair, usual), run in groupby(rows, kind):
        rungs = list(run)
        if (in_pair or usual) and not rungs[0][0].is_role:
            words, score = wording(rungs[-1][0], labels), sum(match.score for _, match in rungs)
            if in_pair and usual:
                agree.append(Reason(words, score))
            else:
                differ.append(
                    Reason(
                        f"{'only here' if in_pair else 'expected, but not here'}: {words}", score
                    )
                )
    return agree, differ
