"""The lines of YOLO's label files: a class, then a box or a polygon in units of 0 to 1.

Ultralytics adds keypoints, a score and a track's id, in that order, and marks none of them. A
dataset's lines are therefore looked at together.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from relsage.errors import InputError, LimitError
from relsage.formats.decoding import located, look_up, read_lines
from relsage.formats.scenes import unsupported
from relsage.formats.scenes.masks import from_polygons
from relsage.formats.scenes.shapes import box_around
from relsage.scene import MAX_OBJECTS, Box, SceneObject, to_box

_SLACK, _FAR = 0.02, 0.1  # outside the photo, as shares of its side
_KEYPOINT_REACH = 0.75  # from a box's center, as a share of its side
_MISSING_KEYPOINT = 0.5  # Ultralytics' confidence under which a point is not placed


class Line(NamedTuple):
    number: int
    category: int
    values: list[float]
    ends_whole: bool
    """Whether the last value is written as an id is: digits only, and not 0."""


class Layout(NamedTuple):
    keypoints: int
    """How many values follow the box before any score."""
    tracked: bool
    score_first: bool = False
    """As tools for scoring detectors have it: `class score cx cy w h`."""


def read_labels(file: Path) -> list[Line]:
    lines: list[Line] = []
    for number, text in enumerate(read_lines(file), 1):
        if words := text.split():
            try:
                category, *values = map(float, words)
            except ValueError:
                category, values = 0.0, []
            if len(values) < 4 or not category.is_integer():
                expected = f"expected `class cx cy w h` or a polygon, not {text.strip()[:60]!r}"
                what = unsupported.by_line(text)
                raise InputError(f"line {number}: {f'this is {what}' if what else expected}")
            lines.append(
                Line(number, int(category), values, words[-1].isdigit() and values[-1] > 0)
            )
            if len(lines) > MAX_OBJECTS:
                raise LimitError(f"over the limit of {MAX_OBJECTS} objects in one scene")
    return lines


def layout_of(lines: Sequence[Line], keypoints: int | None) -> Layout:
    """`keypoints` is None unless the dataset's YAML says how many values they take."""
    if _have_score_first(lines):
        return Layout(0, tracked=False, score_first=True)
    keypoints = _keypoint_values(lines) if keypoints is None else keypoints
    longer = [line for line in lines if len(line.values) > 4 + keypoints]
    if any(line.ends_whole and line.values[-1] > 1 for line in longer):
        return Layout(keypoints, tracked=True)
    if not (longer and all(line.ends_whole for line in longer)):
        return Layout(keypoints, tracked=False)
    # Each ends in 1: the only track, or a polygon's corner at the photo's foot.
    lengths = {len(line.values) - keypoints for line in longer}
    are_boxes = lengths <= {5, 6} and all(_starts_with_box(line.values) for line in longer)
    return Layout(keypoints, tracked=are_boxes or all(length % 2 for length in lengths))


def _have_score_first(lines: Sequence[Line]) -> bool:
    """Whether every box fits its photo that way, and not the usual way."""
    rows = [line.values for line in lines]
    fit = all(len(row) == 5 and 0 <= row[0] <= 1 and _starts_with_box(row[1:]) for row in rows)
    return fit and not all(map(_starts_with_box, rows))


def is_far_outside(box: Box, size: tuple[int, int]) -> bool:
    return any(
        not -_FAR <= side / whole <= 1 + _FAR for side, whole in zip(box, size * 2, strict=True)
    )


def _keypoint_values(lines: Sequence[Line]) -> int:
    """Lines of poses have one length, start with a box, and make no sense as polygons."""
    lengths = {len(line.values) for line in lines}
    if not lines or min(lengths) < 7 or max(lengths) - min(lengths) > 1:
        return 0
    if not all(_starts_with_box(line.values) for line in lines):
        return 0
    spare = min(lengths) - 4
    triples = spare - spare % 3
    flags = {flag for line in lines for flag in line.values[6 : 4 + triples : 3]}
    if flags <= {0, 1, 2} and (2 in flags or triples > 3) and _lie_in_boxes(lines, triples, 3):
        return triples  # as annotated: absent, hidden or visible
    pairs = spare - spare % 2 - 2 * (spare % 2 == 0 and any(x.values[-1] > 1.5 for x in lines))
    for count, step in (triples, 3), (pairs, 2):
        if count > 4 and _lie_in_boxes(lines, count, step) and _are_no_outlines(lines, count):
            return count
    return 0


def _starts_with_box(values: list[float]) -> bool:
    x, y, width, height = values[:4]
    return all(0 < side <= 2 * min(at, 1 - at) + _SLACK for at, side in ((x, width), (y, height)))


def _lie_in_boxes(lines: Sequence[Line], count: int, step: int) -> bool:
    """Nearly all the points that are placed."""
    inside = [
        abs(x - values[0]) <= _KEYPOINT_REACH * values[2] + _SLACK
        and abs(y - values[1]) <= _KEYPOINT_REACH * values[3] + _SLACK
        for _, _, values, _ in lines
        for x, y, *sure in (values[at : at + step] for at in range(4, 4 + count, step))
        if (x or y) and min(sure, default=1) >= _MISSING_KEYPOINT
    ]
    return sum(inside) >= 0.9 * len(inside)


def _are_no_outlines(lines: Sequence[Line], count: int) -> bool:
    """Whether half of the lines, as polygons, cross themselves or mostly repeat their corners."""
    from shapely import LinearRing

    sample = [line.values[: 4 + count - count % 2] for line in lines[:100]]
    if not all(0 <= value <= 2 for values in sample for value in values):
        return False
    rings = [list(zip(values[::2], values[1::2], strict=True)) for values in sample]
    odd = [
        2 * len(set(ring[2:])) < len(ring[2:]) or not LinearRing(ring).is_simple for ring in rings
    ]
    return 2 * sum(odd) >= len(rings)


def objects_of(
    lines: Sequence[Line], layout: Layout, classes: dict[int, str], size: tuple[int, int]
) -> list[SceneObject]:
    objects = []
    for line in lines:
        with located(f"line {line.number}"):
            objects.append(_object(line, layout, look_up(classes, line.category, "class"), size))
    return objects


def _object(line: Line, layout: Layout, label: str, size: tuple[int, int]) -> SceneObject:
    values = line.values[:4] + line.values[4 + layout.keypoints :]
    if layout.score_first:
        values.append(values.pop(0))
    has_id = layout.tracked and line.ends_whole and len(values) > 4
    own = {"track_id": int(values.pop())} if has_id else {}
    score = values.pop() if len(values) % 2 else None
    if layout.keypoints and len(values) > 4:
        raise InputError(f"it has more than a box and {layout.keypoints} values of keypoints")
    if strays := [value for value in values if not -0.5 <= value <= 1.5]:
        raise InputError(f"YOLO's coordinates are from 0 to 1, not {strays[0]}")
    if len(values) == 4:
        return SceneObject(label, to_box(values, "cxcywh", size), score, extras=own)
    polygon = [value * size[position % 2] for position, value in enumerate(values)]
    return SceneObject(label, box_around(polygon), score, from_polygons([polygon], *size), own)
