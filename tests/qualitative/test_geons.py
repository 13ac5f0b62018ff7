import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.data import horse

from relsage.errors import InputError
from relsage.qualitative.geons import (
    MAX_SEGMENTS,
    WORDING,
    describe_outline,
    encode_mask,
    encode_outline,
    rings,
)
from relsage.scene import Mask

TURN = np.linspace(0, 2 * np.pi, 120, endpoint=False)
COS, SIN = np.cos(TURN), np.sin(TURN)
SIMPLE = {
    "square": ([(0, 0), (1, 0), (1, 1), (0, 1)], "allStraight rectangleSystemShape symmetric"),
    "post": ([(0, 0), (1, 0), (1, 6), (0, 6)], "highRectangularity verticallyOriented elongated"),
    "slant": ([(0, 1), (1, 0), (4, 3), (3, 4)], "highRectangularity acutelyOriented"),
    "triangle": ([(0, 0), (2, 0), (1, 2)], "allStraight triangleSystemShape lowRectangularity"),
    "circle": (np.c_[COS, SIN], "allCurved ellipseSystemShape middleRectangularity noConcavedEdge"),
    "ellipse": (np.c_[3 * COS, SIN], "allCurved ellipseSystemShape horizontallyOriented"),
    "lens": (np.c_[3 * COS, SIN * abs(SIN)], "allCurved spindleSystemShape"),
    "dome": (np.c_[COS, SIN][:61], "straightAndCurved"),
    "crescent": (np.c_[COS, SIN / 4 + COS**2], "hasConcavedEdge"),
}
TEE = [(0, 0), (7, 0), (7, 2), (4, 2), (4, 7), (3, 7), (3, 2), (0, 2)]
MASKS = arrays(np.bool_, st.tuples(st.integers(1, 12), st.integers(1, 12)))
POLYGONS = arrays(np.int64, st.tuples(st.integers(3, 12), st.just(2)), elements=st.integers(0, 40))


def disks(*circles):
    image = Image.new("1", (200, 200))
    for x, y, radius, value in circles:
        ImageDraw.Draw(image).circle((x, y), radius, value)
    return np.asarray(image)


def relations(geons):
    return {fact for fact in geons.facts if len(fact) == 3}


@pytest.mark.parametrize("name", SIMPLE)
def test_a_simple_shape_is_one_segment_with_the_expected_attributes(name):
    outline, expected = SIMPLE[name]
    assert set(expected.split()) <= set(describe_outline(outline))
    assert encode_outline(outline).facts == tuple((f, 0) for f in describe_outline(outline))


def test_a_lopsided_shape_is_not_symmetric():
    assert "symmetric" not in describe_outline([(0, 0), (3, 0), (4, 2), (1, 2)])


def test_a_tee_is_cut_between_its_concave_corners():
    geons = encode_outline(TEE)
    boxes = [shapely.Polygon(outline).bounds for outline in geons.outlines]
    assert np.allclose(boxes, [(0, 0, 7, 2), (3, 2, 4, 7)], atol=0.2)
    assert relations(geons) == {("connected", 0, 1), ("above", 0, 1)}


def test_only_neighbors_are_connected():
    geons = encode_mask(disks((40, 99, 35, 1), (95, 99, 27, 1), (135, 99, 19, 1)))
    assert {fact[1:] for fact in geons.facts if fact[0] == "connected"} == {(0, 1), (1, 2)}
    assert {fact[1:] for fact in geons.facts if fact[0] == "rightOf"} == {(1, 0), (2, 0), (2, 1)}


def test_pieces_holes_and_crumbs():
    geons = encode_mask(disks((99, 140, 50, 1), (99, 140, 20, 0), (99, 40, 30, 1), (9, 9, 2, 1)))
    assert relations(geons) == {("above", 1, 0)}
    assert [fact for fact in geons.facts if fact[0] == "hasHole"] == [("hasHole", 0)]


def test_the_segments_of_a_horse_tile_it():
    mask = ~horse()
    geons = encode_mask(Mask.from_array(mask))
    polygons = [shapely.Polygon(outline).buffer(0) for outline in geons.outlines]
    assert 6 <= len(polygons) <= MAX_SEGMENTS
    assert shapely.union_all(polygons).area == pytest.approx(sum(shapely.area(polygons)), rel=0.01)
    assert shapely.union_all(polygons).area == pytest.approx(mask.sum(), rel=0.05)


@given(MASKS)
def test_any_mask_has_the_same_facts_wherever_it_is(mask):
    geons, moved = encode_mask(mask), encode_mask(np.pad(mask, ((3, 1), (8, 0))))
    assert geons.facts == moved.facts
    assert bool(geons.facts) == mask.any()
    for before, after in zip(geons.outlines, moved.outlines, strict=True):
        assert np.allclose(after - before, (8, 3))
    assert all(WORDING[functor].format(*segments) for functor, *segments in geons.facts)


@given(MASKS)
def test_tracing_finds_every_piece_and_hole(mask):
    areas = np.array([rings.area(ring) for ring in rings.trace(mask)])
    assert (areas > 0).sum() == ndimage.label(mask, np.ones((3, 3)))[1]
    assert (areas < 0).sum() == ndimage.label(~np.pad(mask, 1))[1] - 1


@given(POLYGONS.filter(lambda points: np.ptp(points, axis=0).any()))
def test_any_outline_has_the_same_facts_moved_and_scaled(points):
    geons = encode_outline(points)
    assert geons.facts == encode_outline(points * 0.37 - 1000.1).facts
    assert all(np.isfinite(outline).all() for outline in geons.outlines)


def test_an_outline_may_start_anywhere_and_run_either_way():
    for outline in (TEE[3:] + TEE[:3], TEE[::-1], TEE + TEE[:1]):
        assert encode_outline(outline).facts == encode_outline(TEE).facts


@pytest.mark.parametrize("outline", [[], [(0, 0), (1, 1)], [(1, 1)] * 3, [(0, np.nan), *TEE]])
def test_what_is_no_outline_is_refused(outline):
    with pytest.raises(InputError, match="outline"):
        encode_outline(outline)
