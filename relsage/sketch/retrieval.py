"""Hierarchical analogical retrieval, the paper's Algorithm 1."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from relsage.analogy.aligned.bits import Bits
from relsage.arrays import Doubles, Indices
from relsage.errors import ModelError
from relsage.sketch.calibration import sharpness, usual_familiarity
from relsage.sketch.familiarity import chance_of_none
from relsage.sketch.pools import Found
from relsage.sketch.state import State


class LabelScore(msgspec.Struct, frozen=True, gc=False):
    label: str
    score: float


class Prediction(msgspec.Struct, frozen=True):
    labels: tuple[LabelScore, ...]  # best first
    unknown: bool  # the drawing is unlike anything learned
    familiarity: float
    none: float = 0.0  # the chance that it has none of the labels; with their scores, it makes 1

    @property
    def label(self) -> str:
        return self.labels[0].label


class Ranking(NamedTuple):
    """Arrays are [label, drawing], except `found`'s, and hold nothing for levels not reached."""

    order: Indices  # [rank, drawing]: labels that went further first, then by evidence
    scores: Doubles  # 0 for a label that was dropped
    evidence: Doubles
    familiarity: Doubles  # [drawing]
    none: Doubles  # [drawing]
    found: list[Found]  # for each level


def retrieve(state: State, drawings: Sequence[Sequence[Bits]], only: int | None = None) -> Ranking:
    """Match each level's parts in the pools of the labels that are still in the running.

    `drawings` are [drawing][level] cases.
    With `only`, just that label runs, and so is never dropped.
    """
    settings, totals = state.settings, state.counts.values()
    if not totals:
        raise ModelError("the sketch model has learned no drawings yet")
    wanted = np.full((len(totals), len(drawings)), only is None)
    if only is not None:
        wanted[only] = True
    evidence, mean_evidence, similarity, passed = np.zeros((4, *wanted.shape))
    founds, shares = [], sum(level.share for level in settings.levels)
    for number, level in enumerate(settings.levels):
        cases = [drawing[number] for drawing in drawings]
        found = state.levels[number].retrieve(cases, wanted, state.mirrors.handed)
        variety = _distinct(found.items, found.starts) if settings.count_distinct else 1
        evidence += level.share * found.evidence * variety
        mean_evidence += level.share / shares * found.evidence
        similarity += level.share / shares * found.similarity
        if level.keep < len(wanted):
            standing = np.where(wanted, evidence if settings.running_total else found.evidence, -1)
            behind = np.argsort(-standing, 0, kind="stable")[level.keep :]
            wanted[behind, np.arange(len(drawings))] = False
        passed += wanted
        founds.append(found)
    logits = np.where(wanted, sharpness(totals, settings) * evidence, -np.inf)
    odds = np.exp(logits - logits.max(axis=0))
    order = np.lexsort((-evidence, -passed), axis=0)
    best = order[0], np.arange(len(drawings))
    if settings.own_standard:
        familiarity = state.standards[order[0]] / np.maximum(1 - similarity[best], 1e-3)
        none = chance_of_none(familiarity, settings.unknown_below)
    else:
        examples = np.array(list(totals))[order[0]].tolist()
        usual = [usual_familiarity(count, len(totals), settings) for count in examples]
        familiarity, none = mean_evidence[best] / usual, np.zeros(len(drawings))
    return Ranking(order, odds / odds.sum(axis=0) * (1 - none), evidence, familiarity, none, founds)


def predictions(state: State, ranking: Ranking, top: int | None) -> list[Prediction]:
    order, labels = ranking.order[:top], np.array(state.labels, object)
    names, scores = (
        labels[order.T].tolist(),
        np.take_along_axis(ranking.scores, order, 0).T.tolist(),
    )
    return [
        Prediction(
            tuple(map(LabelScore, *ranked)), familiar < state.settings.unknown_below, familiar, none
        )
        for *ranked, familiar, none in zip(
            names, scores, ranking.familiarity.tolist(), ranking.none.tolist(), strict=True
        )
    ]


def _distinct(items: Indices, starts: Indices) -> Indices:
    """[label, drawing]: how many different items a drawing's parts retrieved."""
    blocks = np.split(items, starts[1:-1], axis=1)
    return np.stack([1 + np.count_nonzero(np.diff(np.sort(block)), 1) for block in blocks], 1)
