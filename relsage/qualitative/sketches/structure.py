"""PHAL's parts on each level of the tree, with their attributes, neighbors and textures."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from relsage.ink import Points
from relsage.qualitative.geons import RELATIONS, describe_outline, encode_outline
from relsage.qualitative.sketches.facts import PART, Fact, Parts
from relsage.qualitative.sketches.textures import ATTRIBUTES, RCC8, Texture, hull, rcc8
from relsage.qualitative.sketches.tree import CYCLE, EDGE, Node, size_of

HULL, EMPTY = "hull", "empty"
TINY = {EDGE: 0.2, CYCLE: 0.04}  # a length and an area, where the drawing is about 2 across
NEAR = 0.2
TOUCHING = 0.03
MOST_NODES = 24  # on a level; the smaller ones join its convex hull

# A role's name in words. A neighbor is the nearest part on that side.
NEIGHBORS = {
    "rightPart": "the part to the right",
    "lowerPart": "the part below",
    "leftPart": "the part to the left",
    "upperPart": "the part above",
}
TEXTURES = {"edgeTexture": "the texture of edges", "cycleTexture": "the texture of cycles"}
_NAMES = {PART: "the part"} | NEIGHBORS | TEXTURES
_SHAPE = ATTRIBUTES[EDGE] | ATTRIBUTES[CYCLE] | {"convexHull": "{0} is a cluster of tiny marks"}
_WORDING = _SHAPE | RELATIONS | RCC8 | {"emptyEncoding": "nothing is drawn on this level"}
_POSITIONS = {
    "rightPart": ("rightOf", "rightPart", PART),
    "lowerPart": ("above", PART, "lowerPart"),
    "leftPart": ("rightOf", PART, "leftPart"),
    "upperPart": ("above", "upperPart", PART),
}

Statement = tuple[str, ...]
"""A functor, then its roles."""

_STATEMENTS: list[Statement] = [
    ("emptyEncoding", PART),
    *((functor, role) for role in (PART, *NEIGHBORS) for functor in _SHAPE),
    *_POSITIONS.values(),
    *(("connected", PART, role) for role in NEIGHBORS),
    *((functor, f"{kind}Texture") for kind in ATTRIBUTES for functor in ATTRIBUTES[kind]),
    *((functor, PART, role) for role in TEXTURES for functor in RCC8),
]
_NUMBERS = {statement: number for number, statement in enumerate(_STATEMENTS)}
FACTS = tuple(
    Fact(functor, tuple(roles), _WORDING[functor].format(*(_NAMES[role] for role in roles)))
    for functor, *roles in _STATEMENTS
)


class _Part(NamedTuple):
    kind: str
    points: Points
    shape: Any
    attributes: Sequence[str]


def encode_levels(
    nodes: Sequence[Node], textures: Sequence[Texture], levels: int, near: float = NEAR
) -> Iterator[Parts]:
    """Each level's parts. The last level takes the rest of the tree."""
    level_of = [min(node.depth, levels) for node in nodes]
    textured = {member for texture in textures for member in texture.members}
    for level in range(1, levels + 1):
        here = [number for number, found in enumerate(level_of) if found == level]
        parts = _parts([nodes[number] for number in here if number not in textured])
        if here and not parts:  # all is texture, which needs a part to be said of
            parts = [_hull_part([nodes[number] for number in here])]
        nearby = [texture for texture in textures if 0 <= level_of[texture.members[0]] - level <= 1]
        yield _describe(parts, nearby, near)


def describe_whole(nodes: Sequence[Node]) -> list[Statement]:
    """All the parts as one case, each an entity of its own, with no levels and no textures."""
    parts = _parts(nodes)[:MOST_NODES]
    if not parts:
        return [("emptyEncoding", PART)]
    stated: list[Statement] = [(f, f"part{n}") for n, p in enumerate(parts) for f in p.attributes]
    for number, role, other, distance in _neighbors(
        np.array([p.shape for p in parts], object), NEAR
    ):
        functor, *roles = _POSITIONS[role]
        stated.append((functor, *(f"part{number if each == PART else other}" for each in roles)))
        if distance < TOUCHING:
            stated.append(("connected", f"part{min(number, other)}", f"part{max(number, other)}"))
    return list(dict.fromkeys(stated))


def _parts(nodes: Sequence[Node]) -> list[_Part]:
    parts, tiny = [], []
    for number, node in enumerate(sorted(nodes, key=lambda node: -node.size / TINY[node.kind])):
        if node.size < TINY[node.kind] or number >= MOST_NODES:
            tiny.append(node)
        elif node.kind == EDGE:
            parts.append(_Part(EDGE, node.points, node.shape, node.attributes()))
        else:
            parts += _segments(node)
    return [*parts, _hull_part(tiny)] if tiny else parts


def _segments(cycle: Node) -> Iterator[_Part]:
    geons = encode_outline(cycle.points)
    for number, points in enumerate(geons.outlines):
        shape = shapely.polygons(points) if len(geons.outlines) > 1 else cycle.shape
        functors = [fact[0] for fact in geons.facts if fact[1:] == (number,)]
        yield _Part(CYCLE, points, shape, (*functors, size_of(shape.area)))


def _hull_part(nodes: Sequence[Node]) -> _Part:
    shape = hull(nodes)
    points = shapely.get_coordinates(shape)
    functors = ("convexHull", *describe_outline(points), size_of(shape.area))
    return _Part(HULL, points, shape, functors)


def _describe(parts: Sequence[_Part], textures: Sequence[Texture], near: float) -> Parts:
    holds = np.zeros((1, max(len(parts), 1), len(FACTS)), np.bool_)
    if not parts:
        holds[0, 0, _NUMBERS["emptyEncoding", PART]] = True
        return Parts(holds, [EMPTY], [np.zeros((0, 2))])
    shapes = np.array([part.shape for part in parts], object)
    statements: list[list[Statement]] = [[(f, PART) for f in part.attributes] for part in parts]
    for number, role, other, distance in _neighbors(shapes, near):
        statements[number] += [_POSITIONS[role], *((f, role) for f in parts[other].attributes)]
        if distance < TOUCHING:
            statements[number].append(("connected", PART, role))
    for number, texture in _nearest_textures(shapes, textures, near):
        role = f"{texture.kind}Texture"
        statements[number].append((rcc8(shapes[number], texture.region), PART, role))
        statements[number] += [(functor, role) for functor in texture.attributes]
    for number, stated in enumerate(statements):
        holds[0, number, [_NUMBERS[statement] for statement in stated]] = True
    return Parts(holds, [part.kind for part in parts], [part.points for part in parts])


def _neighbors(shapes: Any, near: float) -> Iterator[tuple[int, str, int, float]]:
    """A part, a role, the part that fills it, and their distance."""
    if len(shapes) < 2:
        return
    centers = shapely.get_coordinates(shapely.centroid(shapes))
    first, second = np.triu_indices(len(shapes), 1)
    distances = shapely.distance(shapes[first], shapes[second])
    dx, dy = (centers[second] - centers[first]).T
    sides = np.rint(np.arctan2(dy, dx) / (np.pi / 2)).astype(int)
    roles, filled = list(NEIGHBORS), set()
    for pair in np.lexsort((np.hypot(dx, dy), distances > TOUCHING)):
        if distances[pair] < near:
            a, b, side = int(first[pair]), int(second[pair]), sides[pair]
            for number, role, other in ((a, roles[side % 4], b), (b, roles[(side + 2) % 4], a)):
                if (number, role) not in filled:
                    filled.add((number, role))
                    yield number, role, other, distances[pair]


def _nearest_textures(
    shapes: Any, textures: Sequence[Texture], near: float
) -> Iterator[tuple[int, Texture]]:
    """For each part, the nearest texture of each kind, if it is near."""
    for kind in ATTRIBUTES:
        if alike := [texture for texture in textures if texture.kind == kind]:
            distances = shapely.distance(shapes[:, None], [texture.region for texture in alike])
            for number in np.flatnonzero(distances.min(axis=1) < near):
                yield int(number), alike[distances[number].argmin()]
