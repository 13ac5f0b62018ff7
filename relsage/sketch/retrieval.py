"""Hierarchical analogical retrieval, the paper's Algorithm 1."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import Bits, Indices
from relsage.sketch.calibration import sharpness
from relsage.sketch.encoding import all_readings
from relsage.sketch.pools import LevelPools
from relsage.sketch.settings import SketchSettings
from relsage.sketch.shelf import Found


class Verdict(NamedTuple):
    """Arrays are [label, drawing], except `found`'s, and hold nothing for levels not reached."""

    order: Indices  # [rank, drawing]: labels that went further first, then by evidence
    scores: NDArray[np.float64]  # 0 for a label that was dropped
    evidence: NDArray[np.float64]
    mean_evidence: NDArray[np.float64]  # over parts and levels
    found: list[Found]  # for each level


def retrieve(
    pools: Sequence[LevelPools],
    drawings: Sequence[Sequence[Bits]],
    totals: Collection[int],
    settings: SketchSettings,
    *,
    only: int | None = None,
) -> Verdict:
    """Match each level's parts in the pools of the labels that are still in the running.

    `drawings` are [drawing][level] cases, and `totals` counts each label's examples.
    With `only`, just that label runs, and so is never dropped.
    """
    wanted = np.full((len(totals), len(drawings)), only is None)
    if only is not None:
        wanted[only] = True
    evidence, mean_evidence, passed = np.zeros((3, *wanted.shape))
    founds = []
    for number, level in enumerate(settings.levels):
        cases = [drawing[number] for drawing in drawings]
        counts = np.array([len(parts) for parts in cases])
        starts = counts.cumsum() - counts
        found = pools[number].retrieve(cases, all_readings(settings), wanted)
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
    return Verdict(order, odds / odds.sum(axis=0), evidence, mean_evidence, founds)


def _distinct(items: Indices, starts: Indices) -> Indices:
    """[label, drawing]: how many different items a drawing's parts retrieved."""
    blocks = np.split(items, starts[1:], axis=1)
    return np.stack([1 + np.count_nonzero(np.diff(np.sort(block)), 1) for block in blocks], 1)
