"""A drawing's shapes as a person would point them out: a name, an outline and its ink."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from relsage.arrays import Flags
from relsage.ink import Points
from relsage.qualitative.geons import describe_outline
from relsage.qualitative.sketches.edges import cut_at_corners, describe_edge
from relsage.qualitative.sketches.frame import Frame
from relsage.qualitative.sketches.marks import Chords
from relsage.qualitative.sketches.regions import PIXEL, Regions
from relsage.qualitative.sketches.shapes import CONTOUR, KINDS, STROKE, Shapes

WHOLE = "whole drawing"
SMALL, LARGE = 0.5, 1.3  # a shape's longer side, where the drawing is about 2 across
DOT = 0.12
BLOB = 0.75  # a cycle that fills less of its convex hull has no simpler name

_ROWS = ("upper ", "", "lower ")
_COLUMNS = ("left", "middle", "right")
_CYCLES = {
    "triangleSystemShape": "triangle",
    "rectangleSystemShape": "rectangle",
    "ellipseSystemShape": "oval",
    "spindleSystemShape": "spindle",
}
_LINES = {"horizontalEdge": "horizontal line", "verticalEdge": "vertical line"}


class Named(NamedTuple):
    name: str
    kind: str
    place: str
    outline: Points  # in the ink's own coordinates, as are the strokes
    strokes: list[Points]


def name_shapes(
    drawing: Frame, chords: Chords, joined: Flags, regions: Regions, shapes: Shapes
) -> Iterator[Named]:
    for shape, kind in enumerate(shapes.kinds.tolist()):
        strokes = _runs(chords, joined, (shapes.owners == shape) | (kind == CONTOUR))
        if kind == CONTOUR:
            hull = shapely.convex_hull(shapely.multipoints(np.concatenate(strokes)))
            name, outline = WHOLE, shapely.get_coordinates(hull)
        elif kind == STROKE:
            name, outline = _stroke_name(strokes[0]), strokes[0]
        else:
            outline = _ring(regions, shapes.regions[shape])
            name = _cycle_name(outline, drawing)
        where = "" if kind == CONTOUR else place(outline)
        ink = [drawing.to_ink(stroke) for stroke in strokes]
        yield Named(name, KINDS[kind], where, drawing.to_ink(outline), ink)


def place(outline: Points) -> str:
    """Of points in the frame."""
    if len(outline) == 0:
        return ""
    column, row = np.digitize((outline.min(axis=0) + outline.max(axis=0)) / 2, (-0.3, 0.3))
    return _ROWS[row] + _COLUMNS[column]


def _runs(chords: Chords, joined: Flags, chosen: Flags) -> list[Points]:
    """The chosen chords as polylines."""
    numbers = np.flatnonzero(chosen)
    breaks = np.flatnonzero((np.diff(numbers) > 1) | ~joined[numbers[1:]]) + 1
    starts, stops = chords[:, 0] - chords[:, 1] / 2, chords[:, 0] + chords[:, 1] / 2
    return [
        np.vstack([starts[run], stops[run[-1]]]) for run in np.split(numbers, breaks) if len(run)
    ]


def _ring(regions: Regions, region: int) -> Points:
    """A region's outer border, moved out to the middle of the ink."""
    inside = np.pad(regions.pixels == region, ((0, 0), (1, 1)))
    rows, columns = np.nonzero(np.diff(inside, axis=1))
    runs = shapely.box(columns[::2], rows[::2], columns[1::2], rows[::2] + 1)
    pieces = shapely.get_parts(shapely.union_all(runs).buffer(0.5, join_style="mitre"))
    border = max(pieces, key=lambda piece: piece.area).exterior.simplify(1.5)
    return np.asarray(shapely.get_coordinates(border) * PIXEL + regions.origin)


def _cycle_name(ring: Points, drawing: Frame) -> str:
    polygon = shapely.polygons(ring)
    hull, side = shapely.convex_hull(polygon), np.ptp(ring, axis=0).max()
    size = "small " if side < SMALL else "large " if side > LARGE else ""
    facts = describe_outline(drawing.to_ink(shapely.get_coordinates(hull)))
    if polygon.area < BLOB * hull.area:
        return f"{size}closed shape"
    name = next(_CYCLES[fact] for fact in facts if fact in _CYCLES)
    is_round = name == "oval" and not any(fact.endswith("Oriented") for fact in facts)
    return size + ("circle" if is_round else name)


def _stroke_name(points: Points) -> str:
    if np.ptp(points, axis=0).max() < DOT:
        return "dot"
    edges = cut_at_corners(np.array([shapely.linestrings(points)]))
    if len(edges) > 1:
        return "angle" if len(edges) == 2 else "zigzag" if len(edges) > 3 else "bent line"
    curvature, _, direction = describe_edge(points, 0)
    return "curve" if curvature == "curvedEdge" else _LINES.get(direction, "slanting line")
