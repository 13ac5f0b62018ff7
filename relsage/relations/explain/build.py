"""Building an explanation from the same votes that make the score."""

import math
from itertools import groupby

import numpy as np

from relsage.analogy.aligned.bits import unpack
from relsage.analogy.aligned.reference import fact_matches
from relsage.errors import InputError
from relsage.qualitative.pair_definitions import ROLES
from relsage.qualitative.pair_facts import PairFact, category_fact
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.cases.pairs import gather
from relsage.relations.explain.inspection import Item, describe_item, wording
from relsage.relations.explain.records import (
    Answer,
    Evidence,
    Explanation,
    FactMatch,
    Reason,
    ShapeEvidence,
)
from relsage.relations.predict.predictor import CORRECTION, Predictor
from relsage.relations.request import Request
from relsage.scene import Scene, check_predicate


def explain(
    predictor: Predictor,
    scene: Scene,
    pair: tuple[int, int],
    request: Request,
    versus: str | None,
    items: int | None,
) -> Explanation:
    _check(scene, pair, request, items)
    trace, symbols = _PairTrace(predictor, scene, pair, request), predictor.pools.symbols
    ranked = (np.argsort(-trace.found.predicates[0, 1:], kind="stable") + 1).tolist()
    pool = ranked[0] if request.predicate is None else symbols.pool_named(request.predicate)
    if versus is not None:
        check_predicate(versus)
        ranked.insert(0, symbols.pool_named(versus))
    rivals = [other for other in dict.fromkeys(ranked) if other != pool]
    answer, few = trace.answer(pool, items), None if items is None else 1
    return Explanation(
        *pair,
        labels=(scene.objects[pair[0]].label, scene.objects[pair[1]].label),
        predicate=answer.predicate,
        score=answer.score,
        factors={"predicate": float(trace.found.predicates[0, pool])} | trace.factors,
        answer=answer,
        rivals=[trace.answer(other, few) for other in rivals[:few]],
        unrelated=trace.answer(UNRELATED, few),
        related_votes=float(trace.votes[1:].sum()),
        confidence=predictor.confidence,
        steepness=predictor.steepness,
        offset=predictor.offset,
        shapes=trace.shapes(),
        sharpness=predictor.second_step.sharpness if predictor.second_step else 0.0,
        corrections=trace.corrections,
        notes=trace.notes(answer),
    )


def _check(scene: Scene, pair: tuple[int, int], request: Request, items: int | None) -> None:
    name, count = scene.image or "the scene", len(scene.objects)
    for end in pair:
        if not (isinstance(end, int | np.integer) and 0 <= end < count):
            raise InputError(
                f"{name} has no object {end!r}: give a position among its {count}, from 0"
            )
    if pair[0] == pair[1] and not request.annotated_pairs:
        raise InputError(f"{name}: the subject and the object are both object {pair[0]}")
    if items is not None and items < 1:
        raise InputError("items is a whole number from 1, or None for all")


class _PairTrace:
    """All that went into one pair's answer."""

    def __init__(
        self, predictor: Predictor, scene: Scene, pair: tuple[int, int], request: Request
    ) -> None:
        self._predictor, self._pools = predictor, predictor.pools
        pairs = gather([scene], [np.array([pair])])
        encoded = predictor.encode(pairs, predictor.state.likeness.read(pairs.words))
        subject, object_ = encoded.word_pairs[0]
        self._words = pairs.words[subject], pairs.words[object_]
        self._facts = self._pools.symbols.facts
        self._holds = unpack(encoded.cases, len(self._facts))[0]
        self._voted = predictor.rule.item_votes(encoded)
        self._item_pools = predictor.item_pools[self._voted.positions]
        self.votes = np.zeros(len(self._pools.symbols.pools))
        np.add.at(self.votes, self._item_pools, self._voted.votes)
        self.found = predictor.probabilities(
            pairs, encoded, self.votes[None], balance=request.balance
        )
        self._taught = self.found.taught.get(0, [])
        self.corrections = [describe_item(self._pools, item) for item in self._taught]
        self.factors: dict[str, float] = {}
        if not request.annotated_pairs:
            self.factors["related"] = float(self.found.related[0])
            scores = zip(ROLES, (scene.objects[end].score for end in pair), strict=True)
            self.factors |= {role: float(score) for role, score in scores if score is not None}

    def answer(self, pool: int, most: int | None) -> Answer:
        chance = float(self.found.predicates[0, pool])
        score = chance * math.prod(self.factors.values())
        if pool == UNRELATED:
            score = 1 - float(self.found.related[0])
        votes = np.flatnonzero(self._item_pools == pool)
        parts = self._voted.votes[votes] / self.votes[pool]
        taught = np.isin(self._voted.positions[votes], self._taught)
        if taught.any():
            lesson = 1 if pool == UNRELATED else CORRECTION / len(self._taught) / chance
            parts = parts * (1 - lesson) + taught * lesson / taught.sum()
        order = np.argsort(-parts, kind="stable")
        shown, rest = order[:most], order[len(order[:most]) :]
        return Answer(
            self._pools.symbols.pools.words[pool],
            score,
            {step: float(chances[0, pool]) for step, chances in self.found.steps.items()},
            float(self.votes[pool]),
            [self._evidence(votes[n], pool, score * float(parts[n])) for n in shown],
            len(rest),
            score * float(parts[rest].sum()),
        )

    def shapes(self) -> list[ShapeEvidence]:
        if self.found.full is None:
            return []
        from relsage.relations.explain.shapes import shape_evidence

        cases, finalists = self.found.full
        return shape_evidence(self._pools, finalists, cases[0])

    def notes(self, answer: Answer) -> list[str]:
        known = self._pools.symbols.labels.numbers
        words = [word for word in dict.fromkeys(self._words) if word not in known]
        notes = [str(self._predictor.state.unseen.reading(word)) for word in words]
        if self.corrections:
            taught = " and ".join(f"{item.predicate} (item {item.id})" for item in self.corrections)
            notes.append(f"This very case was taught as {taught}: a correction outranks the vote.")
        if len(answer.steps) > 1:
            steps = ", ".join(
                f"{chance:.3f} after the {step}" for step, chance in answer.steps.items()
            )
            notes.append(f"The chance of {answer.predicate} was {steps}.")
        return notes

    def _evidence(self, row: int, pool: int, share: float) -> Evidence:
        position = int(self._voted.positions[row])
        item = describe_item(self._pools, position)
        shares = self._predictor.rule.probabilities(position)
        matched, extra, missing = self._predictor.rule.fact_scores(pool).astype(np.float64)
        local = matched + extra + missing
        scores = fact_matches(shares, self._holds, matched, extra, missing)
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
        labels = self._label_matches(item, row)
        for theirs, ours, label in zip(item.labels or (), self._words, labels, strict=False):
            if theirs != ours:
                differ.append(Reason(f"it knows the {theirs}, and this is the {ours}", label.score))
        vote, weight = float(self._voted.votes[row]), float(self._voted.weights[row])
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

    def _label_matches(self, item: Item, row: int) -> list[FactMatch]:
        scores, matches = self._voted.label_scores[row].tolist(), []
        for *labels, role, score in zip(
            item.labels or (), self._words, ROLES, scores, strict=False
        ):
            theirs, ours = (_term(category_fact(label, role)) for label in labels)
            matches.append(FactMatch(theirs, ours, 1, score, item_cost=0, pair_cost=0, score=score))
        return matches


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
                side = "only here" if in_pair else "expected, but not here"
                differ.append(Reason(f"{side}: {words}", score))
    return agree, differ
