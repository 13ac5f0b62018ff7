"""A whole drawing as one case: the marks in each area, and how its lines lie to one another.

The second does not change as the drawing is rotated or mirrored.
"""

import math

import numpy as np

from relsage.arrays import Doubles, Flags, Singles
from relsage.compiled import compiled, vectorized
from relsage.qualitative.sketches.facts import PART, Fact, camel
from relsage.qualitative.sketches.marks import SLOPES, X, Y
from relsage.qualitative.sketches.patches import Window
from relsage.qualitative.sketches.spots import FARTHER
from relsage.qualitative.sketches.surroundings import INK, UPRIGHT, lay_out, state, state_ladder

KIND = "whole"
DAB = 0.14  # lines are paired on a coarser grid, since pairs grow with the square
FARTHEST = 2.2

_ROWS = ("top", "upper", "middle", "lower", "bottom")
_COLUMNS = ("far left", "left", "center", "right", "far right")
_AREAS = [
    Window(0.45 * (column - 2), 0.45 * (row - 2), 0.7, f"at the {_ROWS[row]} {_COLUMNS[column]}")
    for row in range(5)
    for column in range(5)
]
_LADDERS = {**FARTHER, INK: (0.2, 0.6, 1.2)}
AREA_FACTS, _LAYOUT = lay_out(((area, _LADDERS) for area in _AREAS), UPRIGHT)
_SITE = np.array([[0.0, 0.0, 1.0, 1.0, 0.0]])

_APART = ("touching", "very near", "near", "a little apart", "apart", "far apart", "farthest apart")
_LIES = ("across", "nearly across", "nearly along", "along")  # the way from one to the other
_LEANS = ("leaning oppositely", "leaning alike")
_AMOUNTS = {"a trace of": 0.1, "a few": 0.3, "some": 0.7, "many": 1.4, "very many": 2.8}
_RUNGS = np.array(list(_AMOUNTS.values()))
_SHAPE = (len(_APART), len(_LIES), len(_LIES), len(_LEANS))
PAIR_FACTS = tuple(
    Fact(camel(words.replace(",", "")), (PART,), words, kind)
    for apart in _APART
    for number, first in enumerate(_LIES)
    for second in _LIES[: number + 1]
    for lean in _LEANS
    for kind in [f"lines {apart}, {first} and {second} their gap, {lean}"]
    for amount in _AMOUNTS
    for words in [f"{amount} {kind}"]
)
FACTS = AREA_FACTS + PAIR_FACTS
_PAIR_KINDS = len(PAIR_FACTS) // len(_RUNGS)


@compiled
def state_whole(dabs: Singles, pairs: Doubles, holds: Flags) -> None:
    """Fill in [1, fact], in the order of FACTS."""
    fact = state(dabs, _SITE, _LAYOUT, holds)
    for amount in pairs:
        fact = state_ladder(holds[0], fact, amount, _RUNGS)


@vectorized
def count_pairs(dabs: Singles) -> Doubles:
    """How common each kind of pair of dabs is, where 1 is the average."""
    lines = np.empty((dabs.shape[1], 3))
    for dab in range(len(lines)):
        flat, falling = dabs[SLOPES, dab], dabs[SLOPES + 1, dab]
        upright, rising = dabs[SLOPES + 2, dab], dabs[SLOPES + 3, dab]
        slope = math.atan2(falling - rising, flat - upright) / 2
        lines[dab, 0], lines[dab, 1] = math.cos(slope), math.sin(slope)
        lines[dab, 2] = flat + falling + upright + rising
    counts = np.zeros(_SHAPE)
    for a in range(len(lines)):
        for b in range(a):
            dx, dy = dabs[X, b] - dabs[X, a], dabs[Y, b] - dabs[Y, a]
            squared = dx * dx + dy * dy + 1e-9
            along_a, across_a = (
                dx * lines[a, 0] + dy * lines[a, 1],
                dy * lines[a, 0] - dx * lines[a, 1],
            )
            along_b, across_b = (
                dx * lines[b, 0] + dy * lines[b, 1],
                dy * lines[b, 0] - dx * lines[b, 1],
            )
            # Where either lies squarely, no lean can be told, and each gets half.
            lean = along_a * across_a * along_b * across_b / (squared * squared)
            alike = min(max(0.5 + 25 * lean, 0.0), 1.0)
            apart = math.sqrt(math.sqrt(squared) / FARTHEST) * len(_APART) - 1.2
            first, second = along_a * along_a / squared, along_b * along_b / squared
            _share_out(counts, apart, 3 * first, 3 * second, alike, lines[a, 2] * lines[b, 2])
    kinds, kind, total = np.empty(_PAIR_KINDS), 0, counts.sum() + 1e-9
    for apart in range(_SHAPE[0]):
        for first in range(_SHAPE[1]):
            for second in range(first + 1):
                for lean in range(2):
                    both = counts[apart, first, second, lean] + counts[apart, second, first, lean]
                    kinds[kind] = both / 2 * counts.size / total
                    kind += 1
    return kinds


@vectorized
def _share_out(
    counts: Doubles, apart: float, first: float, second: float, alike: float, weight: float
) -> None:
    """Add a pair to the kinds on each side of it, so that a small change moves little."""
    apart = min(max(apart, 0.0), _SHAPE[0] - 1.001)
    i, j, k = int(apart), min(int(first), 2), min(int(second), 2)
    for di in range(2):
        by_distance = weight * (apart - i if di else 1 + i - apart)
        for dj in range(2):
            by_first = by_distance * (first - j if dj else 1 + j - first)
            for dk in range(2):
                share = by_first * (second - k if dk else 1 + k - second)
                counts[i + di, j + dj, k + dk, 0] += share * (1 - alike)
                counts[i + di, j + dj, k + dk, 1] += share * alike
