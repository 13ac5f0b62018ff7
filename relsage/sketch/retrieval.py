"""Hierarchical analogical retrieval, the paper's Algorithm 1."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from relsage.analogy.aligned.bits import Bits
from relsage.arrays import Doubles, Flags, Indices
from relsage.errors import ModelError
from relsage.sketch.calibration import sharpness, usual_familiarity
from relsage.sketch.familiarity import chance_of_none
from relsage.sketch.mirrors import is_between_twins
from relsage.sketch.pools import Found
from relsage.sketch.settings import SketchSettings
from relsage.sketch.state import State

Cases = Sequence[Bits]
"""A drawing's cases on each level."""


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
    mirror: Flags  # [drawing]: whether it was also read in one
    found: list[Found]  # for each level


def retrieve(state: State, drawings: Sequence[Cases]) -> Ranking:
    """Rank all labels. Where twins lead, the finalists are ranked again without a mirror."""
    if not state.counts:
        raise ModelError("the sketch model has learned no drawings yet")
    everything = np.ones((len(state.counts), len(drawings)), np.bool_)
    ranking = rank(state, drawings, everything, mirror=True)
    finalists = ranking.order[: finalist_count(state.settings)]
    again = np.flatnonzero(is_between_twins(state.portraits, finalists))
    if len(again):
        wanted = ~everything[:, again]
        np.put_along_axis(wanted, finalists[:, again], True, 0)
        plain = rank(state, [drawings[number] for number in again.tolist()], wanted, mirror=False)
        # The first ranking stands if the same label wins, and only the mirror makes it familiar.
        least = state.settings.unknown_below
        taken = (plain.familiarity >= least) | (ranking.familiarity[again] < least)
        taken |= plain.order[0] != finalists[0, again]
        finalists[:, again[taken]] = plain.order[: len(finalists), taken]
        for figures, anew in zip(ranking[1:-1], plain[1:-1], strict=True):
            figures[..., again[taken]] = anew[..., taken]
    return ranking


def finalist_count(settings: SketchSettings) -> int:
    return min(level.keep for level in settings.levels)


def rank(state: State, drawings: Sequence[Cases], wanted: Flags, *, mirror: bool) -> Ranking:
    """Match each level's parts in the pools of the `wanted` labels that are still running."""
    settings, totals, wanted = state.settings, state.counts.values(), wanted.copy()
    evidence, mean_evidence, similarity, passed = np.zeros((4, *wanted.shape))
    founds, shares = [], sum(level.share for level in settings.levels)
    for number, level in enumerate(settings.levels):
        cases = [drawing[number] for drawing in drawings]
        found = state.levels[number].retrieve(cases, wanted, mirror=mirror)
        evidence += level.share * found.evidence * multiplier(found, settings)
        mean_evidence += level.share / shares * found.evidence
        similarity += level.share / shares * found.similarity
        if level.keep < len(wanted):
            standing = np.where(wanted, evidence if settings.running_total else found.evidence, -1)
            by_total = settings.ties_by_total and not settings.running_total
            keys = (-evidence, -standing.round(6)) if by_total else (-standing,)
            behind = np.lexsort(keys, axis=0)[level.keep :]
            wanted[behind, np.arange(len(drawings))] = False
        passed += wanted
        founds.append(found)
    logits = np.where(wanted, sharpness(totals, settings) * evidence, -np.inf)
    odds = np.exp(logits - logits.max(axis=0))
    order = np.lexsort((-evidence, -passed), axis=0)
    best = order[0], np.arange(len(drawings))
    familiarity, none = _judge(state, order[0], similarity[best], mean_evidence[best])
    scores, mirrors = odds / odds.sum(axis=0) * (1 - none), np.full(len(drawings), mirror)
    return Ranking(order, scores, evidence, familiarity, none, mirrors, founds)


def _judge(
    state: State, best: Indices, similarity: Doubles, evidence: Doubles
) -> tuple[Doubles, Doubles]:
    """Each drawing's familiarity and chance of none, from its best label and that one's means."""
    settings, totals = state.settings, list(state.counts.values())
    if settings.own_standard:
        familiarity = state.standards[best] / np.maximum(1 - similarity, 1e-3)
        return familiarity, chance_of_none(familiarity, settings.unknown_below)
    usual = [usual_familiarity(totals[label], len(totals), settings) for label in best.tolist()]
    return evidence / usual, np.zeros(len(best))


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


def multiplier(found: Found, settings: SketchSettings) -> Indices:
    """[label, drawing]: what a level's mean evidence is multiplied by."""
    times = _distinct(found.items, found.starts) if settings.count_distinct else np.int64(1)
    times = times * np.diff(found.starts) if settings.count_parts else times
    return np.broadcast_to(times, found.evidence.shape)


def _distinct(items: Indices, starts: Indices) -> Indices:
    """[label, drawing]: how many different items a drawing's parts retrieved."""
    blocks = np.split(items, starts[1:-1], axis=1)
    return np.stack([1 + np.count_nonzero(np.diff(np.sort(block)), 1) for block in blocks], 1)
