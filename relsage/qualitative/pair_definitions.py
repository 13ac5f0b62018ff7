"""What can be said of two boxes. None of it changes with a move or a zoom.

Models store facts by name, so a released fact never changes its meaning: add a new one instead.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.qualitative.pair_measures import ENOUGH_RIVALS, BoxPairs

SUBJECT, OBJECT = ROLES = ("subject", "object")
ONE_WAY, BOTH_WAYS, EACH = (ROLES,), (ROLES, ROLES[::-1]), ((SUBJECT,), (OBJECT,))


class Definition(NamedTuple):
    """A fact, or a *ladder*: a fact for each rung that a quantity is over.

    `holds` and `fails` lie just either side of the boundary, or of a ladder's first rung. Each is
    the first box and then any third objects, as "x0 y0 x1 y1", beside the second box "0 0 100 100".
    """

    name: str
    ways: tuple[tuple[str, ...], ...]  # the arguments that it is stated with
    wording: str  # {0} and {1} stand for the arguments, and # for a rung
    measure: Callable[[BoxPairs], NDArray[Any]]
    holds: str
    fails: str
    rungs: tuple[float, ...] = ()


# fmt: off
PAPER = (
    Definition("rcc8-DC", ONE_WAY, "{0} and {1} are apart",
        lambda p: p.overlap < 0, "101 0 200 100", "100 0 200 100"),
    Definition("rcc8-EC", ONE_WAY, "{0} and {1} just touch",
        lambda p: (p.overlap == 0) & ~p.nested, "100 0 200 100", "99 0 200 100"),
    Definition("rcc8-PO", ONE_WAY, "{0} and {1} partly overlap",
        lambda p: (p.overlap > 0) & ~p.nested, "50 0 101 100", "50 0 100 100"),
    Definition("rcc8-EQ", ONE_WAY, "{0} and {1} have the same box",
        lambda p: (p.a_margin == 0) & (p.b_margin == 0), "0 0 100 100", "0 0 99 100"),
    Definition("rcc8-TPP", ONE_WAY, "{0} is within {1}, at its edge",
        lambda p: (p.a_margin == 0) & (p.b_margin < 0), "0 1 99 99", "1 1 99 99"),
    Definition("rcc8-NTPP", ONE_WAY, "{0} is well within {1}",
        lambda p: p.a_margin > 0, "1 1 99 99", "0 1 99 99"),
    Definition("rcc8-TPPi", ONE_WAY, "{1} is within {0}, at its edge",
        lambda p: (p.b_margin == 0) & (p.a_margin < 0), "0 -1 101 101", "-1 -1 101 101"),
    Definition("rcc8-NTPPi", ONE_WAY, "{1} is well within {0}",
        lambda p: p.b_margin > 0, "-1 -1 101 101", "0 -1 101 101"),
    Definition("above", BOTH_WAYS, "{0} is wholly above {1}",
        lambda p: p.a.bottom <= p.b.top, "0 -50 100 0", "0 -50 100 1"),
    Definition("rightOf", BOTH_WAYS, "{0} is wholly to the right of {1}",
        lambda p: p.a.left >= p.b.right, "100 0 200 100", "99 0 200 100"),
    Definition("enclosesHorizontally", BOTH_WAYS, "{0} spans {1} from side to side",
        lambda p: (p.a.left <= p.b.left) & (p.a.right >= p.b.right), "0 0 100 9", "1 0 100 9"),
    Definition("enclosesVertically", BOTH_WAYS, "{0} spans {1} from top to bottom",
        lambda p: (p.a.top <= p.b.top) & (p.a.bottom >= p.b.bottom), "0 0 9 100", "0 1 9 100"),
    Definition("centerAbove", BOTH_WAYS, "{0} is centered above {1}",
        lambda p: p.rise > 0, "0 0 100 99", "0 0 100 100"),
    Definition("centerRightOf", BOTH_WAYS, "{0} is centered to the right of {1}",
        lambda p: p.shift > 0, "1 0 100 100", "0 0 100 100"),
    Definition("areaTiny", EACH, "{0} is tiny beside the other",
        lambda p: p.area_ratio < 1 / 4, "0 0 24 100", "0 0 25 100"),
    Definition("areaSmall", EACH, "{0} is small beside the other",
        lambda p: (p.area_ratio >= 1 / 4) & (p.area_ratio < 1 / 2), "0 0 49 100", "0 0 50 100"),
    Definition("areaMedium", EACH, "{0} is somewhat smaller than the other",
        lambda p: (p.area_ratio >= 1 / 2) & (p.area_ratio < 3 / 4), "0 0 74 100", "0 0 75 100"),
    Definition("areaLarge", EACH, "{0} is the larger, or nearly as large",
        lambda p: p.area_ratio >= 3 / 4, "0 0 75 100", "0 0 74 100"),
)

GRADED = (
    Definition("inside", BOTH_WAYS, "over #% of {0} is inside {1}",
        lambda p: p.shared_area / p.a.area,
        "89 0 189 100", "90 0 190 100", (0.1, 0.25, 0.5, 0.75, 0.9, 0.99)),
    Definition("larger", BOTH_WAYS, "{0} is over # times as large as {1}",
        lambda p: p.area_ratio, "0 0 141 100", "0 0 140 100", (1.4, 2.5, 5, 10, 30)),
    Definition("taller", BOTH_WAYS, "{0} is over # times as tall as {1}",
        lambda p: p.a.height / p.b.height, "0 0 9 126", "0 0 9 125", (1.25, 1.75, 3, 6)),
    Definition("wider", BOTH_WAYS, "{0} is over # times as wide as {1}",
        lambda p: p.a.width / p.b.width, "0 0 126 9", "0 0 125 9", (1.25, 2, 3, 6)),
    Definition("higher", BOTH_WAYS, "{0} is higher than {1} by over #% of their height",
        lambda p: p.rise / ((p.a.height + p.b.height) / 2),
        "0 -11 100 89", "0 -10 100 90", (0.1, 0.3, 0.55, 0.8, 1.1)),
    Definition("furtherRight", BOTH_WAYS, "{0} is right of {1} by over #% of their width",
        lambda p: p.shift / p.mean_width, "21 0 121 100", "20 0 120 100", (0.2, 0.7)),
    Definition("sideways", ONE_WAY, "{0} is to one side of {1} by over #% of their width",
        lambda p: np.abs(p.shift) / p.mean_width,
        "-11 0 89 100", "-10 0 90 100", (0.1, 0.25, 0.5, 0.8, 1.2)),
    Definition("topHigher", BOTH_WAYS,
        "the top of {0} is above that of {1} by over #% of the taller",
        lambda p: (p.b.top - p.a.top) / p.taller, "0 -6 9 9", "0 -5 9 9", (0.05, 0.25, 0.55, 0.85)),
    Definition("bottomHigher", BOTH_WAYS,
        "the bottom of {0} is above that of {1} by over #% of the taller",
        lambda p: (p.b.bottom - p.a.bottom) / p.taller,
        "0 0 9 94", "0 0 9 95", (0.05, 0.25, 0.55, 0.85)),
    Definition("endsHigh", BOTH_WAYS, "{0} ends over #% of the way up {1}",
        lambda p: (p.b.bottom - p.a.bottom) / p.b.height,
        "0 0 9 74", "0 0 9 75", (0.25, 0.5, 0.75)),
    Definition("endsLow", BOTH_WAYS, "{0} reaches below {1} by over #% of the latter",
        lambda p: (p.a.bottom - p.b.bottom) / p.b.height, "0 0 9 131", "0 0 9 130", (0.3, 1.3)),
    Definition("steep", BOTH_WAYS, "{0} lies over # degrees up from {1}",
        lambda p: np.degrees(np.arctan2(p.rise, np.abs(p.shift))),
        "100 -71 200 29", "100 -70 200 30", (35, 70)),
    Definition("sharesWidth", ONE_WAY, "{0} and {1} share over #% of the narrower's width",
        lambda p: p.across / p.narrower, "59 0 200 9", "60 0 200 9", (0.4, 0.8)),
    Definition("sharesHeight", ONE_WAY, "{0} and {1} share over #% of the shorter's height",
        lambda p: p.down / p.shorter, "0 59 9 200", "0 60 9 200", (0.4, 0.8)),
    Definition("gapAcross", ONE_WAY, "there is a wide gap sideways between {0} and {1}",
        lambda p: -p.across / p.narrower, "171 0 300 9", "170 0 300 9", (0.7,)),
    Definition("gapDown", ONE_WAY, "there is a wide gap in height between {0} and {1}",
        lambda p: -p.down / p.shorter, "0 171 9 300", "0 170 9 300", (0.7,)),
    Definition("apart", ONE_WAY, "{0} and {1} are over # times the smaller's size apart",
        lambda p: np.sqrt(p.gap_squared / np.minimum(p.a.area, p.b.area)),
        "121 0 300 100", "120 0 300 100", (0.2, 0.8, 2)),
    Definition("tall", EACH, "{0} is over # times as tall as wide",
        lambda p: p.a.height / p.a.width, "0 0 100 126", "0 0 100 125", (1.25, 2, 2.7)),
    Definition("wide", EACH, "{0} is over # times as wide as tall",
        lambda p: p.a.width / p.a.height, "0 0 126 100", "0 0 125 100", (1.25, 2, 3)),
)

RIVALS = (
    Definition("nearest", BOTH_WAYS, "nothing is nearer to {1} than {0}",
        lambda p: p.rivals.nearer == 0, "200 0 209 9, 201 0 210 9", "200 0 209 9, 199 0 208 9"),
    Definition("amongNearest", BOTH_WAYS, "{0} is among the three things nearest to {1}",
        lambda p: p.rivals.nearer < ENOUGH_RIVALS,
        "200 0 209 9, 0 0 9 9, 1 1 9 9", "200 0 209 9, 0 0 9 9, 1 1 9 9, 2 2 9 9"),
    Definition("outdoneByTwin", BOTH_WAYS, "another of the same kind as {0} is nearer to {1}",
        lambda p: p.rivals.nearer_twins > 0,
        "200 0 209 9, 199 0 208 9", "200 0 209 9, 201 0 210 9"),
    Definition("hasTwin", EACH, "{0} has a namesake that is at least as sure",
        lambda p: p.rivals.twins > 0, "0 0 9 9, 900 0 909 9", "0 0 9 9"),
    Definition("insideAnother", EACH, "{0} is mostly inside some third thing",
        lambda p: p.rivals.hosts > 0, "0 0 100 9, 19 0 300 9", "0 0 100 9, 20 0 300 9"),
)
# fmt: on
