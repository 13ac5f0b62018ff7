"""Strokes to edges: gaps are closed, then the ink is cut at its junctions and corners."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from relsage.compiled import compiled
from relsage.ink import Points
from relsage.qualitative.sketches.frame import Frame

Shapes = NDArray[Any]
"""An array of shapely geometries."""

# Lengths are in the frame, where the drawing is about 2 across.
TOLERANCE = 0.02
MOST_INK = 80.0  # crossings grow with the square of the length, so a scribble is cut short
MOST_SEGMENTS = 2000
OVERSHOOT = 1e-4  # so that rounding cannot leave a bridge short of the line that it meets
SHORTEST = 0.05
CORNER_TOLERANCE = 0.06
CORNER_TURN = math.radians(60)
STRAIGHT_BULGE = 0.08

ATTRIBUTES = {
    "straightEdge": "{0} is a straight edge",
    "curvedEdge": "{0} is a curved edge",
    "shortEdge": "{0} is short",
    "mediumEdge": "{0} is of medium length",
    "longEdge": "{0} is long",
    "horizontalEdge": "{0} runs horizontally",
    "downwardEdge": "{0} runs downward",
    "verticalEdge": "{0} runs vertically",
    "upwardEdge": "{0} runs upward",
}
_DIRECTIONS = ("horizontalEdge", "downwardEdge", "verticalEdge", "upwardEdge")


def network(drawing: Frame, gap: float) -> Shapes:
    """The ink as lines that meet only at their ends, the junctions.

    A stroke that stops within `gap` of other ink, or of its own far stretches, is joined to it.
    """
    segments = _segments(drawing)
    bridges = _bridges(segments, gap)
    points = np.concatenate([segments[:, :4], bridges]).reshape(-1, 2)
    strokes = np.concatenate([segments[:, 4], len(points) + np.arange(len(bridges))]).repeat(2)
    lines = shapely.linestrings(points, indices=np.unique(strokes, return_inverse=True)[1])
    return np.asarray(shapely.get_parts(shapely.line_merge(shapely.union_all(lines))))


def coordinates(shapes: Shapes) -> list[Points]:
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    starts = np.searchsorted(owners, np.arange(len(shapes) + 1)).tolist()
    return [points[start:stop] for start, stop in pairwise(starts)]


def cut_at_corners(lines: Shapes) -> list[Points]:
    lines = lines[shapely.length(lines) > SHORTEST]
    rough = shapely.simplify(lines, CORNER_TOLERANCE, preserve_topology=False)
    edges = []
    for points, bends in zip(coordinates(lines), coordinates(rough), strict=True):
        cuts = [0, len(points) - 1]
        if len(bends) > 2:
            path = bends.view(np.complex128).ravel()
            turns = np.abs(np.angle((path[2:] - path[1:-1]) * (path[1:-1] - path[:-2]).conj()))
            corners = path[1:-1][turns > CORNER_TURN]
            cuts[1:1] = (points.view(np.complex128) == corners).any(axis=1).nonzero()[0].tolist()
        edges += [points[start : stop + 1] for start, stop in pairwise(cuts) if start < stop]
    return edges


def describe_edge(points: Points, length: float) -> tuple[str, ...]:
    """The paper's three attributes: curvature, length and direction."""
    path = points.view(np.complex128).ravel() - complex(*points[0])
    chord = complex(path[-1])
    straight = np.abs((path * chord.conjugate()).imag).max() < STRAIGHT_BULGE * abs(chord) ** 2
    return (
        "straightEdge" if straight else "curvedEdge",
        ("shortEdge", "mediumEdge", "longEdge")[(length > 0.5) + (length > 1.2)],
        _DIRECTIONS[round(math.atan2(chord.imag, chord.real) * 4 / math.pi) % 4],
    )


def _segments(drawing: Frame) -> NDArray[np.float64]:
    """[segment, (x0, y0, x1, y1, stroke)]: the simplified strokes, longest first.

    Order and direction come from the shapes alone, so nothing later depends on how they were drawn.
    """
    sizes = np.diff(drawing.starts)
    owners = np.arange(len(sizes)).repeat(sizes)
    doubled = 1 + (sizes == 1)[owners]  # a line needs two points
    lines = shapely.linestrings(drawing.points.repeat(doubled, 0), indices=owners.repeat(doubled))
    lines = shapely.simplify(shapely.normalize(lines), TOLERANCE, preserve_topology=False)
    west, north, _, _ = shapely.bounds(lines).T
    lines = lines[np.lexsort((west, north, -shapely.length(lines)))]
    points, strokes = shapely.get_coordinates(lines, return_index=True)
    lengths = np.hypot(*np.diff(points, axis=0).T) * (strokes[1:] == strokes[:-1])
    kept = (lengths > 0) & (lengths.cumsum() < MOST_INK)
    return np.column_stack([points[:-1], points[1:], strokes[1:]]).compress(kept, 0)[:MOST_SEGMENTS]


@compiled
def _bridges(segments: NDArray[np.float64], gap: float) -> NDArray[np.float64]:
    """[bridge, (x0, y0, x1, y1)]: from each end of a stroke to the nearest ink within `gap`."""
    walked = np.zeros(len(segments) + 1)
    for i in range(len(segments)):
        span = complex(segments[i, 2] - segments[i, 0], segments[i, 3] - segments[i, 1])
        walked[i + 1] = walked[i] + abs(span)
    bridges, count = np.empty((2 * len(segments), 4)), 0
    for i in range(len(segments)):
        for side in range(2):
            beside = i + 2 * side - 1
            if 0 <= beside < len(segments) and segments[beside, 4] == segments[i, 4]:
                continue
            end = complex(segments[i, 2 * side], segments[i, 2 * side + 1])
            far = _nearest_ink(segments, walked, end, segments[i, 4], walked[i + side])
            if 0 < abs(far - end) <= gap:
                bridges[count, 0], bridges[count, 1] = end.real, end.imag
                bridges[count, 2], bridges[count, 3] = far.real, far.imag
                count += 1
    return bridges[:count]


@compiled
def _nearest_ink(
    segments: NDArray[np.float64],
    walked: NDArray[np.float64],
    end: complex,
    stroke: float,
    at: float,
) -> complex:
    """The point nearest a stroke's end, on other ink or where the stroke has come round."""
    best, least = end, math.inf
    for i in range(len(segments)):
        start = complex(segments[i, 0], segments[i, 1])
        span, length = complex(segments[i, 2], segments[i, 3]) - start, walked[i + 1] - walked[i]
        share = min(max(((end - start) * span.conjugate()).real / length**2, 0.0), 1.0)
        way = start + share * span - end
        distance = math.sqrt(way.real**2 + way.imag**2)
        came_round = abs(walked[i] + share * length - at) > 3 * distance + SHORTEST
        if distance < least and (segments[i, 4] != stroke or came_round):
            between = 0 < share < 1 and distance > 0  # a vertex is met exactly
            best, least = end + way * (1 + OVERSHOOT / distance if between else 1), distance
    return best
