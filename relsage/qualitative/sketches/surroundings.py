"""The marks in windows around a part, as ladders of facts. The windows turn and stretch with it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Flags, Indices, Singles
from relsage.compiled import compiled, vectorized
from relsage.qualitative.sketches.facts import PART, Fact, camel
from relsage.qualitative.sketches.marks import BENDS, CORNERS, ENDS, EXPOSED, ROWS, SLOPES, X, Y
from relsage.qualitative.sketches.patches import Window

LANES = 16  # dabs are padded to a multiple of this, so that sums need no slow remainder
LINE = 256 / 315  # what a line through the middle of a window adds up to, in radii
LITTLE_INK = 0.3  # added to a window's ink before shares of it are taken

# A window's amounts are the rows of the dabs, and then these. 1 is a line straight through it.
INK, SLOPE_SHARES, BEND_SHARES, AMOUNTS = ROWS, ROWS + 1, ROWS + 5, ROWS + 9
_DEGREES = {
    1: ("some",),
    2: ("some", "much"),
    3: ("a little", "some", "much"),
    4: ("a little", "some", "much", "very much"),
    5: ("a trace of", "a little", "some", "much", "very much"),
    6: ("a trace of", "a little", "some", "a fair bit of", "much", "very much"),
}

Ladders = Mapping[int, Sequence[float]]
"""The rungs of each kind of amount that a window states."""


class Bearings(NamedTuple):
    """Words for the four slopes and the four ways, clockwise from the windows' x axis."""

    slopes: Sequence[str]
    ways: Sequence[str]


UPRIGHT = Bearings(("horizontal", "falling", "vertical", "rising"), ("right", "down", "left", "up"))


class Layout(NamedTuple):
    windows: Singles  # [window, (x, y, radius)]
    amounts: Indices  # [fact]: window × AMOUNTS + the amount that it is about
    rungs: Singles  # [fact]: what that must exceed


def lay_out(
    windows: Iterable[tuple[Window, Ladders]], bearings: Bearings
) -> tuple[tuple[Fact, ...], Layout]:
    """The windows' facts, and what `state` needs to fill them in."""
    wordings = {
        SLOPES: [f"{slope} ink" for slope in bearings.slopes],
        CORNERS: ["cornering"],
        ENDS: ["loose ending"],
        EXPOSED: [f"outline facing {way}" for way in bearings.ways],
        INK: ["ink"],
        SLOPE_SHARES: [f"leaning to {slope}" for slope in bearings.slopes],
        BEND_SHARES: [f"bending {way}" for way in bearings.ways],
    }
    facts, shapes, amounts, rungs = [], [], [], list[float]()
    for number, (window, ladders) in enumerate(windows):
        shapes.append(window[:3])
        for kind, ladder in ladders.items():
            for offset, what in enumerate(wordings[kind]):
                name = f"{what} {window.wording}"
                for step, degree in enumerate(_DEGREES[len(ladder)], 1):
                    words, salience = f"{degree} {name}", step / len(ladder) / window.radius**0.5
                    facts.append(Fact(camel(words), (PART,), words, name, salience))
                amounts += [number * AMOUNTS + kind + offset] * len(ladder)
                rungs += ladder
    layout = Layout(np.array(shapes, np.float32), np.array(amounts), np.array(rungs, np.float32))
    return tuple(facts), layout


def ladder_facts(name: str, wordings: Iterable[str], salience: float = 0.0) -> tuple[Fact, ...]:
    """The rungs of one quantity, weakest first."""
    return tuple(
        Fact(f"{name}{rung}", (PART,), words, name, salience) for rung, words in enumerate(wordings)
    )


@compiled
def state(dabs: Singles, sites: Doubles, layout: Layout, holds: Flags) -> int:
    """Fill in the start of `holds`, [site, fact], and say how many facts that is.

    `sites` are [site, (x, y, x scale, y scale, turn)]: where the windows are laid, and how.
    """
    windows, chosen, rungs = layout
    near = np.zeros((ROWS, -(-dabs.shape[1] // LANES) * LANES), np.float32)
    amounts = np.zeros((len(windows), AMOUNTS), np.float32)
    flat = amounts.ravel()
    for row in range(SLOPES, ROWS):
        for dab in range(dabs.shape[1]):
            near[row, dab] = dabs[row, dab]
    for site in range(len(sites)):
        _seen_from(dabs, sites[site], near)
        _sum_up(near, windows, amounts)
        if sites[site, 4]:
            _turn(amounts, sites[site, 4])
        _take_shares(amounts, windows, math.sqrt(sites[site, 2] * sites[site, 3]))
        for fact in range(len(rungs)):
            holds[site, fact] = flat[np.uint64(chosen[fact])] > rungs[fact]
    return len(rungs)


@compiled
def state_ladder(holds: Flags, first: int, value: float, rungs: Doubles) -> int:
    """Fill in one case's facts from `first` on, and say where the next ladder starts."""
    for rung in range(len(rungs)):
        holds[first + rung] = value > rungs[rung]
    return first + len(rungs)


@vectorized
def _seen_from(dabs: Singles, site: Doubles, near: Singles) -> None:
    x, y, cos, sin = np.float32(site[0]), np.float32(site[1]), math.cos(site[4]), math.sin(site[4])
    xx, xy = np.float32(cos / site[2]), np.float32(sin / site[2])
    yx, yy = np.float32(-sin / site[3]), np.float32(cos / site[3])
    for dab in range(dabs.shape[1]):
        dx, dy = dabs[X, dab] - x, dabs[Y, dab] - y
        near[X, dab], near[Y, dab] = dx * xx + dy * xy, dx * yx + dy * yy


@vectorized
def _sum_up(dabs: Singles, windows: Singles, amounts: Singles) -> None:
    """Each row of the dabs in each window, fading toward its rim. The sums run side by side."""
    zero, one = np.float32(0), np.float32(1)
    for window in range(len(windows)):
        x, y, falloff = windows[window, 0], windows[window, 1], one / windows[window, 2] ** 2
        s0 = s1 = s2 = s3 = b0 = b1 = b2 = b3 = e0 = e1 = e2 = e3 = corners = ends = zero
        for dab in range(dabs.shape[1]):
            dx, dy = dabs[X, dab] - x, dabs[Y, dab] - y
            share = max(one - (dx * dx + dy * dy) * falloff, zero)
            share = (share * share) * (share * share)
            s0, s1 = s0 + share * dabs[SLOPES, dab], s1 + share * dabs[SLOPES + 1, dab]
            s2, s3 = s2 + share * dabs[SLOPES + 2, dab], s3 + share * dabs[SLOPES + 3, dab]
            b0, b1 = b0 + share * dabs[BENDS, dab], b1 + share * dabs[BENDS + 1, dab]
            b2, b3 = b2 + share * dabs[BENDS + 2, dab], b3 + share * dabs[BENDS + 3, dab]
            e0, e1 = e0 + share * dabs[EXPOSED, dab], e1 + share * dabs[EXPOSED + 1, dab]
            e2, e3 = e2 + share * dabs[EXPOSED + 2, dab], e3 + share * dabs[EXPOSED + 3, dab]
            corners, ends = corners + share * dabs[CORNERS, dab], ends + share * dabs[ENDS, dab]
        sums = (s0, s1, s2, s3, b0, b1, b2, b3, e0, e1, e2, e3, corners, ends)
        for row in range(len(sums)):
            amounts[window, SLOPES + row] = sums[row]


@compiled
def _turn(amounts: Singles, turn: float) -> None:
    """Slopes and ways as seen from turned windows: each lies between two upright ones."""
    for first, step in ((SLOPES, math.pi / 4), (BENDS, math.pi / 2), (EXPOSED, math.pi / 2)):
        whole, share = int(turn / step + 16), np.float32((turn / step + 16) % 1)
        for window in range(len(amounts)):
            a, b = amounts[window, first + whole % 4], amounts[window, first + (whole + 1) % 4]
            c, d = (
                amounts[window, first + (whole + 2) % 4],
                amounts[window, first + (whole + 3) % 4],
            )
            for way, (lower, upper) in enumerate(((a, b), (b, c), (c, d), (d, a))):
                amounts[window, first + way] = lower + (upper - lower) * share


@vectorized
def _take_shares(amounts: Singles, windows: Singles, scale: float) -> None:
    """Measure the sums in lines, and fill in the amounts that follow from them."""
    for window in range(len(windows)):
        per_line, ink = np.float32(1 / (LINE * scale * windows[window, 2])), np.float32(0)
        for row in range(ROWS):
            amounts[window, row] *= per_line
        for way in range(4):
            ink += amounts[window, SLOPES + way]
        amounts[window, INK], per_ink = ink, np.float32(1) / (ink + np.float32(LITTLE_INK))
        for way in range(4):
            amounts[window, SLOPE_SHARES + way] = amounts[window, SLOPES + way] * per_ink
            amounts[window, BEND_SHARES + way] = amounts[window, BENDS + way] * per_ink
