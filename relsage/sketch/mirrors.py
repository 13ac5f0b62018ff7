"""Labels compared by their first examples, as wholes: which are twins, and how alike they are.

A drawing is read in a mirror too, unless that leaves a choice between twins.
"""

from collections.abc import Sequence

import numpy as np

from relsage.analogy.aligned.bits import Bits, pack
from relsage.analogy.aligned.nearest import cosines
from relsage.arrays import Flags, Indices
from relsage.qualitative.sketches import whole
from relsage.sketch.pools import LevelPools

NEARER = 0.8  # a mirror takes a label to within this share of its distance from its twin
LENIENCE = 0.5  # more, over the squared count of labels: among few, a likeness is seldom chance
CONTENDERS = 3  # the labels, with the best, among which its twin is looked for
SAMPLE = 64  # labels whose crowding stands for that of all
_AREAS = pack(np.array([range(len(whole.FACTS))]) < len(whole.AREA_FACTS))  # what a mirror changes


def portraits(levels: Sequence[LevelPools]) -> Bits:
    """[label, side, word], or no rows if no level is of the whole."""
    for first in (each.first_parts for each in levels if each.level.parts == "whole"):
        return first.cases[np.unique(first.labels, return_index=True)[1]] & _AREAS
    return np.zeros((0, 1, 0), np.uint64)


def is_between_twins(portraits: Bits, finalists: Indices) -> Flags:
    """[drawing], given each one's best labels, [rank, drawing]."""
    found = np.zeros(finalists.shape[1], np.bool_)
    if portraits.shape[1] > 1:
        share = NEARER + LENIENCE / len(portraits) ** 2  # under 1, which a symmetric rival reaches
        for drawing, (best, *others) in enumerate(finalists[:CONTENDERS].T.tolist()):
            as_drawn, mirrored = 1 - cosines(portraits[best], portraits[others, 0])
            found[drawing] = (mirrored < share * as_drawn).any()
    return found


def crowding(portraits: Bits) -> float:
    """The median of the labels' cosines with the nearest other."""
    cases = portraits[:SAMPLE, 0].copy()
    if len(cases) < 2:
        return 0.0
    return float(np.median((cosines(cases, cases) - np.eye(len(cases))).max(axis=1)))
