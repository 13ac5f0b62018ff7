import numpy as np
import pytest
import shapely

from relsage.ink import Ink
from relsage.qualitative.sketches import patches, structure
from relsage.qualitative.sketches.facts import gist
from relsage.qualitative.sketches.frame import frame
from relsage.qualitative.sketches.textures import find_textures, rcc8
from relsage.qualitative.sketches.tree import decompose
from tests.sketch.drawings import SYMBOLS, box, circle


def framed(strokes):
    return frame(Ink.from_strokes(strokes, layout="points"), stretch=0)


def tree(strokes, gap=0.15):
    return decompose(framed(strokes), gap)


def outline(nodes):
    return sorted((node.depth, node.kind) for node in nodes)


def levels(strokes):
    nodes = tree(strokes)
    return [
        [{str(structure.FACTS[fact]) for fact in row.nonzero()[0]} for row in parts.holds[0]]
        for parts in structure.encode_levels(nodes, find_textures(nodes), 3)
    ]


def test_the_frame_leads_back_to_the_ink():
    ink = Ink.from_strokes(SYMBOLS["right"], layout="points")
    drawing = frame(ink, stretch=0.5)
    assert drawing.to_ink(drawing.points) == pytest.approx(ink.points, abs=1e-4)


def test_cycles_that_share_edges_are_children_of_their_contour():
    nodes = tree([*SYMBOLS["house"], box(2, 5, 3.5, 6.5)])
    assert outline(nodes) == [(1, "cycle"), *[(2, "cycle")] * 3, (3, "cycle")]
    assert all(nodes[n.parent].shape.covers(n.shape.centroid) for n in nodes if n.depth > 1)


def test_a_cycles_sides_are_edges_beside_it_and_form_no_texture():
    drawing = framed([box(0, 0, 10, 10), [(3, 5), (7, 5)], [(5, 0), (5, -4)]])
    nodes = decompose(drawing, 0.15, sides=True)
    assert [node.depth for node in nodes if node.is_side] == [1] * 5
    assert outline(node for node in nodes if not node.is_side) == outline(decompose(drawing, 0.15))
    assert find_textures(nodes, 2) == []


def test_small_gaps_are_closed_and_wide_ones_are_not():
    assert outline(tree([circle(0, 0, 1, turns=0.98)])) == [(1, "cycle")]
    assert outline(tree([circle(0, 0, 1, turns=0.98)], gap=0)) == [(1, "edge")]
    assert outline(tree([circle(0, 0, 1, turns=0.9)])) == [(1, "edge")]
    short_of_both_walls = [(0.3, 5), (9.7, 5)]
    assert len(tree([box(0, 0, 10, 10), short_of_both_walls])) == 3


def test_ink_is_cut_at_junctions_and_corners():
    assert outline(tree(SYMBOLS["cross"])) == [(1, "edge")] * 4
    found = {node.attributes() for node in tree([[(0, 0), (0, 10), (4, 10)]])}
    assert found == {
        ("straightEdge", "longEdge", "verticalEdge"),
        ("straightEdge", "mediumEdge", "horizontalEdge"),
    }


def test_hatching_becomes_a_texture_of_its_cycle():
    hatching = [[(x, 3), (x, 7)] for x in (2, 4, 6, 8)]
    (first,), second, third = levels([box(0, 0, 10, 10), *hatching, circle(5, 8.8, 0.3)])
    assert first >= {
        "(rectangleSystemShape part)",
        "(areaLarge part)",
        "(verticalEdge edgeTexture)",
        "(rcc8-NTPPi part edgeTexture)",
    }
    assert ["(convexHull part)" in facts for facts in second] == [True]
    assert third == [{"(emptyEncoding part)"}]


def test_parts_know_their_neighbors():
    _, parts, _ = levels(SYMBOLS["house"][:2])
    (roof,) = (facts for facts in parts if "(triangleSystemShape part)" in facts)
    assert roof >= {
        "(above part lowerPart)",
        "(connected part lowerPart)",
        "(rectangleSystemShape lowerPart)",
    }


def test_a_waisted_cycle_is_cut_into_geons():
    bone = shapely.union(shapely.Point(0, 0).buffer(1), shapely.Point(1.8, 0).buffer(1))
    left, right = sorted(levels([bone.exterior.coords])[0], key=lambda f: "leftPart" in str(f))
    assert "(rightOf rightPart part)" in left
    assert "(rightOf part leftPart)" in right


@pytest.mark.parametrize(
    ("bounds", "relation", "converse"),
    [
        ((5, 0, 6, 1), "DC", "DC"),
        ((4, 0, 6, 1), "EC", "EC"),
        ((3, 1, 6, 2), "PO", "PO"),
        ((0, 0, 4, 4), "EQ", "EQ"),
        ((0, 1, 2, 2), "TPP", "TPPi"),
        ((1, 1, 2, 2), "NTPP", "NTPPi"),
    ],
)
def test_rcc8(bounds, relation, converse):
    first, second = shapely.box(*bounds), shapely.box(0, 0, 4, 4)
    assert (rcc8(first, second), rcc8(second, first)) == (f"rcc8-{relation}", f"rcc8-{converse}")


def test_patch_facts_mean_what_they_say():
    chords = framed([[(0, 10), (10, 0)]]).chords()
    views = [patches.view(chords, warp) for warp in (np.eye(2), np.diag([-1.0, 1.0]))]
    parts = patches.describe(views, *patches.inked_patches(chords, 1.0), reach=1.0)
    lowest = int(np.argmax([square[:, 1].max() for square in parts.outlines]))
    drawn, mirrored = (
        {patches.FACTS[fact].wording for fact in gist(patches.FACTS, holds[lowest].nonzero()[0])}
        for holds in parts.holds
    )
    assert {"much rising ink close to the upper right", "over 88% in from the top"} <= drawn
    assert "much falling ink close to the upper left" in mirrored
    assert not any("falling" in words or "vertical" in words for words in drawn)


@pytest.mark.parametrize("facts", [patches.FACTS, structure.FACTS])
def test_facts_are_distinct_in_form_and_in_words(facts):
    assert len(set(map(str, facts))) == len({fact.wording for fact in facts}) == len(facts)
