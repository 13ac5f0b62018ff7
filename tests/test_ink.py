import numpy as np
import pytest

from relsage import Ink
from relsage.errors import InputError, LimitError
from relsage.ink import MAX_POINTS, MAX_STROKES

CORNER = [[0, 0], [10, 0], [10, 20], [5, 20]]


@pytest.mark.parametrize(
    "stroke",
    [
        CORNER,
        np.array(CORNER, np.uint8),
        [[0, 10, 10, 5], [0, 0, 20, 20]],
        [[0, 10, 10, 5], [0, 0, 20, 20], [1, 2, 3, 4]],
        [[*point, 0.5] for point in CORNER],
    ],
)
def test_every_layout_gives_the_same_points(stroke):
    assert Ink.from_strokes([stroke, []]).strokes[0].tolist() == CORNER


def test_a_two_by_two_stroke_is_points_unless_named_or_shown_otherwise():
    line = [[1, 2], [3, 4]]
    assert Ink.from_strokes([line]).points.tolist() == line
    assert Ink.from_strokes([line], layout="xy").points.tolist() == [[1, 3], [2, 4]]
    assert Ink.from_strokes([line, [[5], [6]]]).points.tolist() == [[1, 3], [2, 4], [5, 6]]


@pytest.mark.parametrize(
    ("strokes", "cause"),
    [
        ([], "blank"),
        ([[[3, 4]], [[3, 4], [3, 4]]], "single dot"),
        ([[[0, 0], [np.nan, 1]]], "not a number"),
        ([[[0, 0], [1e300, 1]]], "not a number"),
        ([[[0, 1, 2], [0, 1]]], "one length"),
        (CORNER, "list of strokes"),
        ([CORNER, np.transpose(CORNER)], "all be"),
        ("cat.svg", "numbers"),
        (None, "numbers"),
    ],
)
def test_bad_strokes_are_refused(strokes, cause):
    with pytest.raises(InputError, match=cause):
        Ink.from_strokes(strokes)


def test_limits():
    with pytest.raises(LimitError, match="strokes"):
        Ink.from_strokes([CORNER] * (MAX_STROKES + 1))
    with pytest.raises(LimitError, match="points"):
        Ink.from_strokes([np.zeros((MAX_POINTS + 1, 2))])


def test_ink_does_not_share_the_callers_array():
    stroke = np.array(CORNER, float)
    ink = Ink.from_strokes([stroke])
    stroke[:] = 0
    assert ink == Ink.from_strokes([CORNER])


def test_rendering_ignores_place_and_size():
    picture = Ink.from_strokes([CORNER]).render(64)
    assert np.array_equal(picture, Ink.from_strokes([np.array(CORNER) * 4 - 96]).render(64))
    assert picture.shape == (64, 64)
    assert picture[32, 44:48].min() < 50  # the upright line, on the right
    assert picture[10:54, :40].min() == 255


@pytest.mark.parametrize("rows", [2, 3])
def test_strokes_that_fit_both_layouts_need_one_named(rows):
    stroke = [(0, 0, 0), (10, 0, 1), (10, 10, 2)][:rows]
    with pytest.raises(InputError, match="layout="):
        Ink.from_strokes([stroke])
    assert Ink.from_strokes([stroke], layout="points").points.tolist() == [
        [x, y] for x, y, _ in stroke
    ]
