"""Building an explanation from the same votes that make the score."""

from functools import cache
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles
from relsage.errors import InputError
from relsage.qualitative.pair_definitions import ROLES
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.cases.pairs import gather
from relsage.relations.explain.evidence import Voters
from relsage.relations.explain.gist import gist
from relsage.relations.explain.inspection import describe_item, wording
from relsage.relations.explain.records import Answer, Explanation, ShapeEvidence
from relsage.relations.predict.datasets import DatasetVote
from relsage.relations.predict.predictor import CORRECTION, Predictor
from relsage.relations.predict.scoring import pair_scores, side_by_side
from relsage.relations.request import Request
from relsage.scene import Scene, check_predicate

_ASKED, _REVERSED = 0, 1
_NOTABLE = 0.6  # a factor of plausibility under this gets a note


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
    ranked = (np.argsort(-trace.found.preference[_ASKED, 1:], kind="stable") + 1).tolist()
    pool = ranked[0] if request.predicate is None else symbols.pool_named(request.predicate)
    if predictor.scores_truth(request):  # what it implies is as true, and so is no rival
        implied = {
            target for source, target in predictor.kinds.from_implying.links if source == pool
        }
        ranked.sort(key=implied.__contains__)
    scores, names = trace.found.scores[_ASKED], symbols.pools.words
    lower = sorted((x for x in ranked if 0 < scores[x] < scores[pool]), key=lambda x: -scores[x])
    likelier = {names[x]: float(scores[x]) for x in ranked if scores[x] > scores[pool]}
    if versus is not None:
        check_predicate(versus)
        ranked.insert(0, symbols.pool_named(versus))
    rivals = [other for other in dict.fromkeys(ranked) if other != pool]
    if rivals and scores[rivals[0]] < scores[pool]:  # the sentence and the details name one rival
        lower = rivals[:1] if versus is not None else lower
        rivals = list(dict.fromkeys([*lower[:1], *rivals]))
    answer, few = trace.answer(pool, items), None if items is None else 1
    voters, factors = trace.voters(_ASKED), trace.factors(pool)
    if not request.annotated_pairs:
        presences = zip(ROLES, (scene.objects[end].score for end in pair), strict=True)
        factors |= {role: float(score) for role, score in presences if score is not None}
    runner_up = trace.answer(lower[0], 1) if lower else None
    leading = max(trace.dataset_votes(_ASKED), key=lambda vote: vote.say[0]).dataset
    return Explanation(
        *pair,
        labels=(scene.objects[pair[0]].label, scene.objects[pair[1]].label),
        predicate=answer.predicate,
        score=answer.score,
        factors=factors,
        answer=answer,
        rivals=[trace.answer(other, few) for other in rivals[:few]],
        unrelated=trace.answer(UNRELATED, few),
        related_votes=float(voters.votes[voters.pools != UNRELATED].sum()),
        confidence=leading.confidence,
        steepness=leading.steepness,
        offset=leading.offset + leading.unmentioned * predictor.scores_truth(request),
        shapes=trace.shapes(),
        sharpness=predictor.second_step.sharpness if predictor.second_step else 0.0,
        corrections=trace.corrections,
        notes=trace.notes(pool, answer),
        runner_up=runner_up,
        likelier=likelier,
        gist=gist(answer, runner_up, trace.corrections),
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


class _Source(NamedTuple):
    """Whose votes a predicate's score rests on: its own, a kind's, or its inverse's."""

    row: int
    pool: int


class _PairTrace:
    """All that went into one pair's answer. Tables have a row for each way round."""

    def __init__(
        self, predictor: Predictor, scene: Scene, pair: tuple[int, int], request: Request
    ) -> None:
        self._predictor, self._pools, self._request = predictor, predictor.pools, request
        self._names = self._pools.symbols.pools.words
        of_truth = predictor.scores_truth(request)
        pairs = gather([scene], [np.array([pair, pair[::-1]] if of_truth else [pair])])
        self._encoded = predictor.encode(pairs, predictor.state.likeness.read(pairs.words))
        self._votes = votes = predictor.vote(pairs, self._encoded)
        self.found = pair_scores(predictor, pairs, votes, request)
        self._mentions = predictor.mentions(votes, len(pairs.ends), request)
        self._truths = predictor.truths(votes, side_by_side(2)) if of_truth else None
        self._datasets = predictor.reshared(votes)
        self.corrections = [describe_item(self._pools, n) for n in votes.taught.get(_ASKED, [])]
        self.voters, self.answer = cache(self._voters), cache(self._answer)

    def dataset_votes(self, row: int) -> list[DatasetVote]:
        return [vote.on(row) for vote in self._datasets if row in vote.rows]

    def factors(self, pool: int) -> dict[str, float]:
        if self._truths is None:
            factors = {"predicate": float(self._mentions.words[_ASKED, pool])}
            given = self._request.annotated_pairs
            return factors if given else factors | {"related": self._related(_ASKED)}
        row, source = self._source(pool)
        truth, related = float(self._truths.voted[row, source]), self._related(row, source)
        plausible = 1.0
        if (limits := self._votes.plausible) and row not in self._votes.taught:
            plausible = float(limits.boxes[row, source] * limits.labels[row, source])
        factors = {"predicate": truth / (related * plausible or 1), "related": related}
        return factors | {"plausible": plausible} if plausible < 1 else factors

    def _answer(self, pool: int, most: int | None) -> Answer:
        source, own = self._source(pool), self.voters(_ASKED)
        voters, score = (
            self.voters(source.row),
            float(self.found.scores[_ASKED, pool]),
        )
        if pool == UNRELATED:
            score = 1 - self._related(_ASKED)
        by_vote = self._parts(source)
        datasets = np.bincount(voters.datasets, by_vote)
        _, firsts, items = np.unique(voters.positions, return_index=True, return_inverse=True)
        parts = np.bincount(items, by_vote, len(firsts))
        order = np.argsort(-parts, kind="stable")[: np.count_nonzero(parts)]
        shown, rest = order[:most], order[len(order[:most]) :]
        return Answer(
            self._names[pool],
            score,
            {step: float(table[_ASKED, pool]) for step, table in self._mentions.steps.items()},
            float(own.votes[own.pools == pool].sum()),
            [voters.evidence(firsts[n], score * float(parts[n])) for n in shown],
            len(rest),
            score * float(parts[rest].sum()),
            {
                vote.dataset.name: score * float(datasets[vote.dataset.number])
                for vote in self.dataset_votes(source.row)
                if datasets[vote.dataset.number :][:1].any()
            },
        )

    def shapes(self) -> list[ShapeEvidence]:
        if self._votes.full is None:
            return []
        from relsage.relations.explain.shapes import shape_evidence

        cases, finalists = self._votes.full
        return shape_evidence(self._pools, finalists, cases[0])

    def notes(self, pool: int, answer: Answer) -> list[str]:
        known, words = self._pools.symbols.labels.numbers, self.voters(_ASKED).words
        notes = [
            str(self._predictor.state.unseen.reading(w))
            for w in dict.fromkeys(words)
            if w not in known
        ]
        if self.corrections:
            taught = " and ".join(f"{item.predicate} (item {item.id})" for item in self.corrections)
            notes.append(f"This very case was taught as {taught}: a correction outranks the vote.")
        if (source := self._source(pool)) != (_ASKED, pool):
            subject, object_ = self.voters(source.row).words
            notes.append(f"It follows from: {subject} {self._names[source.pool]} {object_}.")
        if len(answer.datasets) > 1:
            parts = sorted(answer.datasets.items(), key=lambda part: -part[1])
            listed = ", ".join(f"{part:.3f} from {name or 'your data'}" for name, part in parts)
            notes.append(f"The score is {listed}.")
        notes += self._implausibilities(source)
        if answer.steps.keys() - {"vote", "plausibility"}:
            steps = ", ".join(f"{x:.3f} after the {step}" for step, x in answer.steps.items())
            notes.append(f"The chance of {answer.predicate} was {steps}.")
        return notes

    def _voters(self, row: int) -> Voters:
        datasets = [vote.dataset for vote in self.dataset_votes(row)]
        return Voters(self._predictor, self._encoded.take(np.array([row])), datasets)

    def _source(self, pool: int) -> _Source:
        truths, kinds, row = self._truths, self._predictor.kinds, _ASKED
        if truths is None:
            return _Source(row, pool)
        if truths.final[row, pool] > truths.own_way[row, pool]:
            row = _REVERSED
            pool = max(kinds.from_inverses.sources_of(pool), key=truths.own_way[row].__getitem__)
        implying = [pool, *kinds.from_implying.sources_of(pool)]
        return _Source(row, max(implying, key=truths.voted[row].__getitem__))

    def _related(self, row: int, pool: int = UNRELATED) -> float:
        """By the datasets that have a say on the pool, or else by all."""
        if self._truths is None or row in self._votes.taught:
            return float(self._mentions.related[row])
        votes = [v for v in self.dataset_votes(row) if pool in (UNRELATED, *v.dataset.pools)]
        says = [v.truth(len(self._names))[1, pool] if pool else v.say[0] for v in votes]
        return float(np.dot(says, [v.related[0] for v in votes]) / (sum(says) or 1))

    def _parts(self, source: _Source) -> Doubles:
        """Each vote's part of the score. They add up to 1, if there are any."""
        voters = self.voters(source.row)
        parts = np.zeros(len(voters.votes))
        for vote in self.dataset_votes(source.row):
            for pool, claim in self._claims(vote, source.pool).items():
                own = (voters.datasets == vote.dataset.number) & (voters.pools == pool)
                parts[own] = claim * voters.votes[own] / voters.votes[own].sum()
        parts /= parts.sum() or 1
        lessons = self._votes.taught.get(source.row, [])
        taught = np.isin(voters.positions, lessons) & (voters.pools == source.pool)
        if not taught.any():
            return parts
        if source.pool == UNRELATED:
            lesson = 1.0
        elif self._truths is None:
            lesson = CORRECTION / len(lessons) / self._mentions.words[source]
        else:
            lesson = CORRECTION / self._truths.voted[source]
        return np.asarray(parts * (1 - lesson) + taught * lesson / taught.sum())

    def _claims(self, vote: DatasetVote, pool: int) -> dict[int, float]:
        """What a dataset adds to a pool's score, by the pools whose votes it comes from."""
        used = vote.dataset.pools.tolist()
        if pool == UNRELATED:
            return {pool: vote.say[0] * (1 - vote.mentioned[0])}
        if pool not in used:
            return {}
        place, shares = used.index(pool), vote.shares[0]
        if self._truths is None:
            return {pool: vote.related_votes[0] * shares[place]}
        in_favor = [place, *vote.dataset.from_implying.sources_of(place)]
        whole = vote.truth(len(self._names))[0, pool] / (shares[in_favor].sum() or 1)
        return {used[each]: whole * shares[each] for each in in_favor}

    def _implausibilities(self, source: _Source) -> list[str]:
        plausibility, limits = self._predictor.plausibility, self._votes.plausible
        exempt = source.row in self._votes.taught or self._predictor.scores_mentions(self._request)
        if exempt or not (plausibility and limits):
            return []
        voters, name, notes = self.voters(source.row), self._names[source.pool], []
        if limits.boxes[source] < _NOTABLE:
            fact = self._pools.symbols.facts[
                plausibility.ruling_facts(voters.holds, source.pool)[0]
            ]
            notes.append(f"It is rare for {name} that {wording(fact, voters.words)}.")
        if limits.labels[source] < _NOTABLE:
            notes.append(f"{name!r} was not learned with labels like these.")
        return notes
