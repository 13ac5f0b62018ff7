"""Textures: many like edges or cycles under one parent, found as SAGE generalizations."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from relsage.analogy.aligned.bits import pack, unpack
from relsage.analogy.aligned.pools import AlignedPools
from relsage.qualitative.geons.attributes import FURTHER_ATTRIBUTES, PAPER_ATTRIBUTES
from relsage.qualitative.sketches import edges, tree
from relsage.qualitative.sketches.tree import CYCLE, EDGE, Node

THRESHOLD = 0.7
CUTOFF = 0.2
MARGIN = 0.01  # gives a row of lines an inside

ATTRIBUTES = {EDGE: edges.ATTRIBUTES, CYCLE: PAPER_ATTRIBUTES | FURTHER_ATTRIBUTES | tree.SIZES}
_FUNCTORS = [*ATTRIBUTES[EDGE], *ATTRIBUTES[CYCLE]]

RCC8 = {
    "rcc8-DC": "{0} is apart from {1}",
    "rcc8-EC": "{0} touches {1}",
    "rcc8-PO": "{0} partly overlaps {1}",
    "rcc8-EQ": "{0} coincides with {1}",
    "rcc8-TPP": "{0} is inside {1}, at its border",
    "rcc8-NTPP": "{0} is well inside {1}",
    "rcc8-TPPi": "{0} holds {1}, at its border",
    "rcc8-NTPPi": "{0} holds {1} well inside",
}


class Texture(NamedTuple):
    kind: str  # that of its members
    members: list[int]
    region: Any
    attributes: tuple[str, ...]


def find_textures(nodes: Sequence[Node], fewest: int = 3) -> list[Texture]:
    """The generalizations of each cycle's children, and of the outermost nodes.

    Each has at least the `fewest` members. The sides of a cycle are in none.
    """
    groups = [2 * (node.parent + 1) + (node.kind == EDGE) for node in nodes]
    crowds = Counter(groups)
    candidates = np.flatnonzero(
        [crowds[g] >= fewest and not n.is_side for g, n in zip(groups, nodes, strict=True)]
    )
    if len(candidates) == 0:
        return []
    described = (nodes[number].attributes() for number in candidates.tolist())
    holds = np.array([[functor in found for functor in _FUNCTORS] for found in described])
    pools = AlignedPools(np.ones(len(_FUNCTORS)), threshold=THRESHOLD, cutoff=CUTOFF)
    homes = pools.add(pack(holds), np.array(groups)[candidates], candidates)
    shown = unpack(pools.items.visible, len(_FUNCTORS))
    textures = []
    for item in np.flatnonzero(pools.items.sizes >= fewest):
        members = candidates[homes == item].tolist()
        region = hull([nodes[member] for member in members])
        functors = tuple(_FUNCTORS[fact] for fact in shown[item].nonzero()[0])
        textures.append(Texture(nodes[members[0]].kind, members, region, functors))
    return textures


def hull(nodes: Sequence[Node]) -> Any:
    """The convex hull of some nodes, as a polygon even if they lie on one line."""
    region = shapely.convex_hull(shapely.linestrings(np.concatenate([n.points for n in nodes])))
    return region if region.area > MARGIN**2 else shapely.buffer(region, MARGIN, quad_segs=2)


def rcc8(first: Any, second: Any) -> str:
    """The one RCC8 relation between two shapes, from their nine intersections."""
    meet = [entry != "F" for entry in shapely.relate(first, second)]
    borders = meet[1] or meet[3] or meet[4]
    if not meet[0]:
        return "rcc8-EC" if borders else "rcc8-DC"
    within, around = not (meet[2] or meet[5]), not (meet[6] or meet[7])
    if within:
        return "rcc8-EQ" if around else "rcc8-TPP" if meet[1] or meet[4] else "rcc8-NTPP"
    if around:
        return "rcc8-TPPi" if meet[3] or meet[4] else "rcc8-NTPPi"
    return "rcc8-PO"
