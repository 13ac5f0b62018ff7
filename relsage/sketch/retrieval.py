"""Hierarchical analogical retrieval, the paper's Algorithm 1."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from relsage.analogy.aligned.bits import Bits
from relsage.analogy.aligned.nearest import Nearest
from relsage.arrays import Doubles, Indices
from relsage.errors import ModelError
from relsage.sketch.calibration import familiarity, sharpness
from relsage.sketch.encoding import all_readings
from relsage.sketch.state import State


class LabelScore(msgspec.Struct, frozen=True, gc=False):
    label: str
    score: float


class Prediction(msgspec.Struct, frozen=True):
    labels: tuple[LabelScore, ...]  # best first
    unknown: bool  # the drawing is unlike anything learned, whatever the scores say
    familiarity: float

    @property
    def label(self) -> str:
        return self.labels[0].label


class Ranking(NamedTuple):
    """Arrays are [label, drawing], except `found`'s, and hold nothing for levels not reached."""

    order: Indices  # [rank, drawing]: labels that went further first, then by evidence
    scores: Doubles  # 0 for a label that was dropped
    evidence: Doubles
    mean_evidence: Doubles  # over parts and levels
    found: list[Nearest]  # for each level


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
    evidence, mean_evidence, passed = np.zeros((3, *wanted.shape))
    founds = []
    for number, level in enumerate(settings.levels):
        cases = [drawing[number] for drawing in drawings]
        counts = np.array([len(parts) for parts in cases])
        starts = counts.cumsum() - counts
        found = state.levels[number].retrieve(cases, all_readings(settings), wanted)
        average = np.add.reduceat(found.evidence, starts, axis=1) / counts
        variety = _distinct(found.items, starts) if settings.count_distinct else 1
        evidence += level.share * average * variety
        mean_evidence += level.share * average
        standing = np.where(wanted, evidence if settings.running_total else average, -1)
        np.put_along_axis(wanted, np.argsort(-standing, 0, kind="stable")[level.keep :], False, 0)
        passed += wanted
        founds.append(found)
    logits = np.where(wanted, sharpness(totals, settings) * evidence, -np.inf)
    odds = np.exp(logits - logits.max(axis=0))
    mean_evidence /= sum(level.share for level in settings.levels)
    order = np.lexsort((-evidence, -passed), axis=0)
    return Ranking(order, odds / odds.sum(axis=0), evidence, mean_evidence, founds)


def prediction(state: State, ranking: Ranking, drawing: int, top: int | None) -> Prediction:
    order, labels = ranking.order[:top, drawing].tolist(), state.labels
    scores = map(LabelScore, (labels[n] for n in order), ranking.scores[order, drawing].tolist())
    evidence, examples = ranking.mean_evidence[order[0], drawing], state.counts[labels[order[0]]]
    familiar = familiarity(evidence, examples, len(labels), state.settings)
    return Prediction(tuple(scores), familiar < state.settings.unknown_below, familiar)


def _distinct(items: Indices, starts: Indices) -> Indices:
    """[label, drawing]: how many different items a drawing's parts retrieved."""
    blocks = np.split(items, starts[1:], axis=1)
    return np.stack([1 + np.count_nonzero(np.diff(np.sort(block)), 1) for block in blocks], 1)
