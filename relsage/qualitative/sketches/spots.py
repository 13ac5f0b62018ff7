"""Spots spread evenly over the ink, each with its place and its surroundings.

An upright spot sees its surroundings as they are drawn. A turned one faces away from the middle
of the drawing, so it sees the same however the drawing is rotated.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from relsage.arrays import Doubles, Flags, Singles
from relsage.compiled import compiled
from relsage.ink import Points
from relsage.qualitative.sketches import patches
from relsage.qualitative.sketches.facts import Fact
from relsage.qualitative.sketches.marks import CORNERS, ENDS, EXPOSED, SLOPES, warped
from relsage.qualitative.sketches.patches import Window
from relsage.qualitative.sketches.surroundings import (
    BEND_SHARES,
    INK,
    SLOPE_SHARES,
    UPRIGHT,
    Bearings,
    Ladders,
    ladder_facts,
    lay_out,
    state,
    state_ladder,
)

KIND = "spot"
SPOTS = 24  # of size 1, in a drawing

# Each window has rungs for the amounts that told Quick, Draw! classes apart there.
_AT_THE_PART: Ladders = {
    SLOPES: (0.08, 0.47),
    BEND_SHARES: (0.1, 0.4, 0.85, 1.8),
    CORNERS: (0.1, 0.4, 1.6),
    ENDS: (0.12, 0.5, 1.15, 2.9),
    INK: (0.9, 1.35, 2.0),
}
_AROUND: Ladders = {
    SLOPES: (0.09, 0.53),
    BEND_SHARES: (0.07, 0.25, 0.5, 0.9, 1.5),
    CORNERS: (0.07, 0.26, 0.7, 2.1),
    ENDS: (0.09, 0.35, 0.75, 1.5, 3.5),
    INK: (0.83, 1.05, 1.35, 1.7, 2.25, 3.0),
}
_CLOSE: Ladders = {
    SLOPES: (0.08, 0.43),
    SLOPE_SHARES: (0.24,),
    BEND_SHARES: (0.54,),
    INK: (0.1, 0.36, 0.77, 1.5),
}
FARTHER: Ladders = {
    SLOPES: (0.21,),
    SLOPE_SHARES: (0.1, 0.39),
    BEND_SHARES: (0.49,),
    ENDS: (0.69,),
    EXPOSED: (0.06, 0.35),
}
_RINGS = {"close": (0.3, 0.37, _CLOSE), "farther": (0.66, 0.65, FARTHER)}  # distance and radius

_PLACES = np.linspace(-1, 1, 16)
_DISTANCES = np.linspace(0.1, 1.25, 12)
_FACINGS = np.linspace(-0.8, 0.8, 4)
_OUTWARD = Bearings(
    ("radial", "clockwise-slanting", "circling", "counterclockwise-slanting"),
    ("outward", "clockwise", "inward", "counterclockwise"),
)
_TURNED_DIRECTIONS = (
    "outward",
    "outward and clockwise",
    "clockwise",
    "inward and clockwise",
    "inward",
    "inward and counterclockwise",
    "counterclockwise",
    "outward and counterclockwise",
)


def _windows(directions: Sequence[str]) -> Iterator[tuple[Window, Ladders]]:
    """Two at a part and two rings around it, given words for eight directions, clockwise."""
    yield Window(0, 0, 0.35, "at the part"), _AT_THE_PART
    yield Window(0, 0, 0.7, "around the part"), _AROUND
    for ring, (distance, radius, ladders) in _RINGS.items():
        for direction, angle in zip(directions, np.arange(8) * math.pi / 4, strict=True):
            x, y = distance * math.cos(angle), distance * math.sin(angle)
            yield Window(x, y, radius, f"{ring} {direction}"), ladders


def place_facts(rungs: int) -> tuple[Fact, ...]:
    shares = (np.arange(rungs) + 0.5) / rungs
    return tuple(
        fact
        for side, salience in patches.SIDES.items()
        for wordings in [(f"over {share:.0%} in from the {side}" for share in shares)]
        for fact in ladder_facts(f"inFrom{side.title()}", wordings, salience)
    )


WINDOW_FACTS, LAYOUT = lay_out(_windows(patches.DIRECTIONS), UPRIGHT)
UPRIGHT_FACTS = WINDOW_FACTS + place_facts(len(_PLACES))
TURNED_FACTS = (
    *lay_out(_windows(_TURNED_DIRECTIONS), _OUTWARD)[0],
    *ladder_facts("beyond", (f"over {far:.0%} of the way out" for far in _DISTANCES), 2.0),
    *ladder_facts("within", (f"under {far:.0%} of the way out" for far in _DISTANCES[::-1])),
    *(
        fact
        for way in ("right", "down", "left", "up")
        for wordings in [
            (f"facing within {a:.0f}° of {way}" for a in np.degrees(np.arccos(_FACINGS)))
        ]
        for fact in ladder_facts(f"facing{way.title()}", wordings)
    ),
)


def count(size: float) -> int:
    return max(round(SPOTS / size**2), 1)


@compiled
def state_upright(dabs: Singles, spots: Points, warp: Doubles, reach: float, holds: Flags) -> None:
    """Fill in [spot, fact], in the order of UPRIGHT_FACTS. `warp` takes the spots to the dabs."""
    sites = _sites(spots, warp, reach)
    stated = state(dabs, sites, LAYOUT, holds)
    for spot in range(len(spots)):
        fact, x, y = stated, sites[spot, 0], sites[spot, 1]
        for inward in (x, y, -x, -y):
            fact = state_ladder(holds[spot], fact, inward, _PLACES)


@compiled
def state_turned(dabs: Singles, spots: Points, warp: Doubles, reach: float, holds: Flags) -> None:
    """As `state_upright`, in the order of TURNED_FACTS."""
    sites = _sites(spots, warp, reach)
    for site in sites:
        site[4] = math.atan2(site[1], site[0])
    stated = state(dabs, sites, LAYOUT, holds)
    for spot, (x, y, _, _, turn) in enumerate(sites):
        distance, case = math.hypot(x, y), holds[spot]
        fact = state_ladder(case, stated, distance, _DISTANCES)
        fact = state_ladder(case, fact, _DISTANCES[0] + _DISTANCES[-1] - distance, _DISTANCES)
        for way in (math.cos(turn), math.sin(turn), -math.cos(turn), -math.sin(turn)):
            fact = state_ladder(case, fact, way, _FACINGS)


@compiled
def _sites(spots: Points, warp: Doubles, reach: float) -> Doubles:
    sites = np.zeros((len(spots), 5))
    for spot, (x, y) in enumerate(spots):
        sites[spot, 0], sites[spot, 1] = warped(x, y, warp)
        sites[spot, 2] = sites[spot, 3] = reach
    return sites
