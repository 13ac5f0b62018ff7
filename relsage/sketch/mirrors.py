"""Which labels are handed: a mirror turns them into another label, so they are not read in one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.bits import pack
from relsage.analogy.aligned.nearest import cosines
from relsage.arrays import Flags, Indices, Singles, grown
from relsage.qualitative.sketches import whole
from relsage.sketch.pools import LevelPools

NEARER = 0.9  # a twin is within this share of the distance at which any label is as drawn
COMMON = 0.4  # if this share of the labels are twins, handedness matters for all
BLOCK = 256  # labels compared at once
_AREAS = pack(np.array([range(len(whole.FACTS))]) < len(whole.AREA_FACTS))  # what a mirror changes


class Mirrors(NamedTuple):
    """For each label, how near the other labels' first examples come to its own, as wholes."""

    as_drawn: Singles  # the highest cosine
    mirrored: Singles  # the same in a mirror
    twins: Indices  # the label that gives that
    handed: Flags

    def extended(self, levels: Sequence[LevelPools], count: int) -> "Mirrors":
        """For `count` labels, of which these are the first."""
        known = len(self.handed)
        if count == known:
            return self
        as_drawn, mirrored, twins, handed = (grown(column, count)[:count].copy() for column in self)
        firsts = [each.first_parts for each in levels if each.level.parts == "whole"]
        if not firsts:
            return Mirrors(as_drawn, mirrored, twins, handed)
        cases = firsts[0].cases[np.unique(firsts[0].labels, return_index=True)[1]] & _AREAS
        sides = np.ascontiguousarray(cases.transpose(1, 0, 2))
        for start in range(known, count, BLOCK):
            stop = min(start + BLOCK, count)
            for side, highest in enumerate((as_drawn, mirrored)[: len(sides)]):
                near = np.tril(cosines(sides[side, start:stop], sides[0, :stop]), start - 1)
                highest[start:stop] = near.max(axis=1)
                if side:
                    twins[start:stop] = near.argmax(axis=1)
                    closer = near.max(axis=0) > highest[:stop]
                    twins[:stop][closer] = start + near.argmax(axis=0)[closer]
                highest[:stop] = np.maximum(highest[:stop], near.max(axis=0))
        handed = 1 - mirrored < NEARER * (1 - as_drawn)
        handed[twins[handed]] = True
        return Mirrors(as_drawn, mirrored, twins, handed | (handed.mean() >= COMMON))


NO_MIRRORS = Mirrors._make(np.zeros(0, kind) for kind in ("f", "f", int, bool))
