"""The items that voted on one pair, each with the facts in which it matches the pair."""

import math
from itertools import groupby

import numpy as np

from relsage.analogy.aligned.bits import unpack
from relsage.analogy.aligned.reference import fact_matches
from relsage.arrays import joined
from relsage.qualitative.pair_definitions import ROLES
from relsage.qualitative.pair_facts import PairFact, category_fact
from relsage.relations.explain.inspection import Item, describe_item, wording
from relsage.relations.explain.records import Evidence, FactMatch, Reason
from relsage.relations.predict.datasets import Dataset
from relsage.relations.predict.predictor import Predictor
from relsage.relations.vote.rules import EncodedPairs


class Voters:
    """A row for each vote. A taught item has one in every dataset."""

    def __init__(self, predictor: Predictor, pair: EncodedPairs, datasets: list[Dataset]) -> None:
        self._pools, self._rule = predictor.pools, datasets[0].rule
        subject, object_ = pair.word_pairs[0]
        self.words = pair.words.words[subject], pair.words.words[object_]
        self._facts = self._pools.symbols.facts
        self.holds = unpack(pair.cases, len(self._facts))[0]
        each = [dataset.rule.item_votes(pair) for dataset in datasets]
        self._voted = joined(each)
        self.positions, self.votes = self._voted.positions, self._voted.votes
        self.datasets = np.repeat([d.number for d in datasets], [len(v.votes) for v in each])
        self.pools = predictor.item_pools[self.positions]

    def evidence(self, row: int, share: float) -> Evidence:
        position = int(self._voted.positions[row])
        item = describe_item(self._pools, position)
        shares = self._rule.probabilities(position)
        matched, extra, missing = self._rule.fact_scores(self.pools[row]).astype(np.float64)
        local = matched + extra + missing
        scores = fact_matches(shares, self.holds, matched, extra, missing)
        stated = np.flatnonzero(self.holds | (shares > 0))
        columns = (
            column[stated].tolist()
            for column in (self.holds, shares, local, missing, extra, scores)
        )
        rows = [
            (fact, FactMatch(_term(fact) if p else None, _term(fact) if holds else None, p, *rest))
            for fact, holds, p, *rest in zip(
                (self._facts[n] for n in stated), *columns, strict=True
            )
        ]
        agree, differ = _reasons(rows, self.words)
        labels = self._label_matches(item, row)
        for theirs, ours, label in zip(item.labels or (), self.words, labels, strict=False):
            if theirs != ours:
                words = f"it knows the {theirs}, and this is the {ours}"
                differ.append(Reason(words, label.score, f"{theirs}, not the {ours}", "label"))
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
        for *labels, role, score in zip(item.labels or (), self.words, ROLES, scores, strict=False):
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
                agree.append(Reason(words, score, words))
            elif in_pair:
                differ.append(Reason(f"only here: {words}", score, words, "pair"))
            else:
                differ.append(Reason(f"expected, but not here: {words}", score, words, "item"))
    return agree, differ
