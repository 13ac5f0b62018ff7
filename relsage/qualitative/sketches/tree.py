"""The decomposition tree: edge cycles and loose edges, from the outer contour inward."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from relsage.ink import Points
from relsage.qualitative.geons import describe_outline
from relsage.qualitative.sketches.edges import (
    Shapes,
    coordinates,
    cut_at_corners,
    describe_edge,
    network,
)
from relsage.qualitative.sketches.frame import Frame

EDGE, CYCLE = "edge", "cycle"
ROOT = -1
ON_A_LINE = 1e-7
SMALLEST_AREA = 0.004  # in the frame, where the drawing covers about 3: less is a slip of the pen

SIZES = {
    "areaTiny": "{0} is tiny",
    "areaSmall": "{0} is small",
    "areaMedium": "{0} is of medium size",
    "areaLarge": "{0} is large",
}
_SIZE_BOUNDS = (0.04, 0.3, 1.2)


class Node(NamedTuple):
    kind: str
    points: Points
    shape: Any  # a shapely line or polygon
    size: float  # an edge's length, a cycle's area
    parent: int  # the position of the cycle that holds it, or ROOT
    depth: int  # from 1
    is_side: bool = False  # an edge of a cycle

    def attributes(self) -> tuple[str, ...]:
        if self.kind == EDGE:
            return describe_edge(self.points, self.size)
        return (*describe_outline(self.points), size_of(self.size))


def size_of(area: float) -> str:
    return list(SIZES)[sum(area > bound for bound in _SIZE_BOUNDS)]


def decompose(
    drawing: Frame, gap: float, *, cycles: bool = True, sides: bool = False
) -> list[Node]:
    """Cycles, largest first, then the edges that bound none. A node comes after its parent.

    Cycles that share edges are the children of the contour around them all. With `sides`, the
    cycles' own edges come last, each beside the largest cycle that it bounds.
    """
    lines = everything = network(drawing, gap)
    regions = lines[:0]
    if cycles:
        faces, *loose = shapely.polygonize_full(lines)
        regions, lines = _regions(shapely.get_parts(faces)), shapely.get_parts(loose)
    edges = cut_at_corners(lines)
    shapes = np.array([*regions, *map(shapely.linestrings, edges)], object)
    areas = shapely.area(shapes)
    sizes = np.where(areas > 0, areas, shapely.length(shapes)).tolist()
    inner = shapely.centroid(shapes)
    inner[: len(regions)] = shapely.point_on_surface(regions)
    holds = shapely.contains(regions, inner[:, None])
    nodes: list[Node] = []
    for number, points in enumerate(coordinates(regions) + edges):
        holders = holds[number, :number].nonzero()[0]
        parent = int(holders[-1]) if len(holders) else ROOT
        depth = 1 if parent == ROOT else nodes[parent].depth + 1
        kind = CYCLE if number < len(regions) else EDGE
        nodes.append(Node(kind, points, shapes[number], sizes[number], parent, depth))
    return [*nodes, *_sides(everything, regions, nodes)] if sides else nodes


def _sides(lines: Shapes, regions: Shapes, nodes: Sequence[Node]) -> Iterator[Node]:
    rings = shapely.get_exterior_ring(regions)
    for points in cut_at_corners(lines):
        line, inside = shapely.linestrings(points), shapely.points(points[:2].mean(axis=0))
        for cycle in np.flatnonzero(shapely.dwithin(rings, inside, ON_A_LINE))[:1].tolist():
            yield Node(
                EDGE, points, line, line.length, nodes[cycle].parent, nodes[cycle].depth, True
            )


def _regions(faces: Shapes) -> Shapes:
    """Every face with its holes filled, and the contour of each group of faces, largest first."""
    regions = _filled(faces)
    if len(faces) > 1:
        regions = np.concatenate([regions, _contours(regions)])
    areas = shapely.area(regions)
    order = np.argsort(-areas, kind="stable")
    order = order[areas[order] > SMALLEST_AREA]
    regions, areas = regions[order], areas[order]
    # A contour that adds nothing to one face, or only slivers, is that face again.
    outer, inner = np.triu(areas > 0.95 * areas[:, None], 1).nonzero()
    again = shapely.contains(regions[outer], shapely.point_on_surface(regions[inner]))
    return np.delete(regions, inner[again])


def _contours(regions: Shapes) -> Shapes:
    """The outlines of groups of regions that lie side by side within the same number of others."""
    nesting = shapely.covers(regions, regions[:, None]).sum(axis=1)
    layers = [regions[nesting == depth] for depth in np.unique(nesting)]
    unions = [shapely.union_all(layer) for layer in layers if len(layer) > 1]
    return _filled(shapely.get_parts(np.array(unions, object)))


def _filled(polygons: Shapes) -> Shapes:
    return np.asarray(shapely.polygons(shapely.get_exterior_ring(polygons)))
