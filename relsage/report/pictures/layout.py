"""Where a scene graph's labels and arrows go on its photo, so that no two labels overlap.

An object's label sits on the edge of its box, and arrows run from label to label. A rectangle is
x0, y0, x1, y1 along an array's last axis, and a point is x, y.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.scene import Box

Array = NDArray[np.float64]
Size = tuple[float, float]
Pair = tuple[int, int]

GAP = 3.0
SWEEPS = 3
# What a label's place costs, in units of one more label height of arrow.
OVERLAP_COST = 1e4
CRAMPED_COST = 12.0
BLOCKED_COST = 18.0
CROSSING_COST = 8.0
COVERING_COST = 40.0


class Arrow(NamedTuple):
    line: Box
    """From x, y to x, y."""
    label: Box


class Layout(NamedTuple):
    """What found no room is left out."""

    labels: dict[int, Box]
    arrows: dict[Pair, Arrow]


def lay_out(
    canvas: Size, boxes: Sequence[Box], labels: Mapping[int, Size], arrows: Mapping[Pair, Size]
) -> Layout:
    """Place labels of the given sizes, on objects and on arrows. Earlier ones are served first."""
    places = _place_objects(canvas, boxes, labels, arrows)
    layout = Layout({}, {})
    taken = np.empty((0, 4))
    for index, place in places.items():
        if not _overlapping(place[None], taken).any():
            layout.labels[index] = _box(place)
            taken = np.vstack([taken, place])
    lines = {
        pair: _line(places[pair[0]], places[pair[1]])
        for pair in arrows
        if pair[0] != pair[1] and set(pair) <= layout.labels.keys()
    }
    for pair, line in lines.items():
        options = _along(line, arrows[pair], canvas)
        others = np.array([lines[other] for other in lines if other != pair]).reshape(-1, 4)
        cost = np.arange(len(options)) + CROSSING_COST * _blocking(options, others, taken)
        cost += OVERLAP_COST * _overlapping(options, taken).any(1)
        if cost.min() < OVERLAP_COST:
            layout.arrows[pair] = Arrow(_box(line), _box(options[cost.argmin()]))
            taken = np.vstack([taken, options[cost.argmin()]])
    return layout


def _place_objects(
    canvas: Size, boxes: Sequence[Box], labels: Mapping[int, Size], arrows: Mapping[Pair, Size]
) -> dict[int, Array]:
    """Move one label at a time to its cheapest place, given where the others are."""
    shown = np.array([boxes[index] for index in labels]).reshape(-1, 4)
    options = {index: _around(boxes[index], size, canvas, shown) for index, size in labels.items()}
    places: dict[int, Array] = {}
    for _ in range(SWEEPS):
        for index, (rectangles, own_cost) in options.items():
            others = {other: place for other, place in places.items() if other != index}
            cost = own_cost + _cost_among(index, rectangles, others, arrows)
            places[index] = rectangles[cost.argmin()]
    return places


def _around(box: Box, size: Size, canvas: Size, shown: Array) -> tuple[Array, Array]:
    """Places that touch a box's edge, and what each costs by itself."""
    (x0, y0, x1, y1), (width, height) = box, size
    xs = np.linspace(x0 + width / 2, x1 - width / 2, 7)
    ys = np.linspace(y0 + height / 2, y1 - height / 2, 5)
    rows = [(y0 - height / 2, 0), (y0 + height / 2, 1), (y1 + height / 2, 2), (y1 - height / 2, 3)]
    sides = [(x0 - width / 2, 4), (x1 + width / 2, 4), (x0 + width / 2, 4), (x1 - width / 2, 4)]
    spots = np.array(
        [(x, y, cost) for y, cost in rows for x in xs]
        + [(x, y, cost) for x, cost in sides for y in ys]
    )
    rectangles = _centered(spots[:, :2], size, canvas)
    low = np.maximum(rectangles[:, None, :2], shown[:, :2])
    high = np.minimum(rectangles[:, None, 2:], shown[:, 2:])
    covered = (high - low).clip(0).prod(2) / (shown[:, 2:] - shown[:, :2]).prod(1).clip(1)
    return rectangles, spots[:, 2] + COVERING_COST * covered.sum(1)


def _cost_among(
    index: int, options: Array, others: Mapping[int, Array], arrows: Mapping[Pair, Size]
) -> Array:
    settled = [pair for pair in arrows if pair[0] in others and pair[1] in others]
    ends = np.array([[others[end] for end in pair] for pair in settled]).reshape(-1, 2, 4)
    lines = _line(ends[:, 0], ends[:, 1])
    captions = _halfway(lines, np.array([arrows[pair] for pair in settled]).reshape(-1, 2))
    labels = np.array(list(others.values())).reshape(-1, 4)
    rectangles = np.vstack([labels, captions])
    cost: Array = OVERLAP_COST * _overlapping(options, labels).sum(1)
    cost += BLOCKED_COST * _blocking(options, lines, captions)
    unit = options[0, 3] - options[0, 1]
    for (subject, object_), size in arrows.items():
        other = object_ if subject == index else subject
        if index not in (subject, object_) or other not in others:
            continue
        own = _line(options, others[other])
        step = own[:, 2:] - own[:, :2]
        length = np.hypot(*step.T)
        needed = 2 * _reach(step, np.array(size) / 2) * length + 3 * unit
        cost += (length + CRAMPED_COST * (needed - length).clip(0)) / unit
        cost += BLOCKED_COST * _piercing(own[:, None], rectangles[None]).sum(1)
        cost += BLOCKED_COST * _blocking(_halfway(own, np.array(size)), lines, rectangles)
        cost += CROSSING_COST * _crossing(own[:, None], lines[None]).sum(1)
    return cost


def _blocking(options: Array, lines: Array, rectangles: Array) -> Array:
    """How many of the lines and rectangles each option would cover."""
    covered = _piercing(lines[None], options[:, None]).sum(1)
    return np.asarray(covered + _overlapping(options, rectangles).sum(1))


def _halfway(lines: Array, sizes: Array) -> Array:
    """Where the arrows' labels will go, if nothing is in their way."""
    middles = (lines[:, :2] + lines[:, 2:]) / 2
    return np.hstack([middles - sizes / 2, middles + sizes / 2])


def _along(line: Array, size: Size, canvas: Size) -> Array:
    """Places for an arrow's label, best first: on the arrow, and then beside it."""
    start, step = line[:2], line[2:] - line[:2]
    across = np.array([-step[1], step[0]])
    beside = across * _reach(across, np.array(size) / 2 + GAP)
    points = start + np.array([0.5, 0.42, 0.58, 0.33, 0.67, 0.24])[:, None] * step
    on = _centered(points, size, canvas)
    head = _centered(line[None, 2:], (size[1], size[1]), canvas)
    aside = _centered(np.vstack([points + beside, points - beside]), size, canvas)
    return np.vstack([on[~_overlapping(on, head)[:, 0]], aside])


def _centered(points: Array, size: Size, canvas: Size) -> Array:
    """Rectangles about the points, pushed back onto the canvas."""
    corners = np.minimum(points - np.array(size) / 2, np.subtract(canvas, size)).clip(0)
    return np.hstack([corners, corners + size])


def _line(tail: Array, head: Array) -> Array:
    """From one rectangle's edge to the other's, along the line between their centers."""
    start, end = (tail[..., :2] + tail[..., 2:]) / 2, (head[..., :2] + head[..., 2:]) / 2
    step = end - start
    leave = _reach(step, tail[..., 2:] - start + 1).clip(max=0.5)[..., None]
    enter = _reach(step, head[..., 2:] - end + 1).clip(max=0.5)[..., None]
    return np.concatenate([start + step * leave, end - step * enter], -1)


def _reach(step: Array, half: Array) -> Array:
    """How many steps lead from a rectangle's center to its edge."""
    return np.asarray((half / np.abs(step).clip(1e-9)).min(-1))


def _overlapping(these: Array, those: Array) -> NDArray[np.bool_]:
    near = (these[:, None, :2] < those[:, 2:] + GAP) & (those[:, :2] < these[:, None, 2:] + GAP)
    return np.asarray(near.all(2))


def _piercing(lines: Array, rectangles: Array) -> NDArray[np.bool_]:
    """Whether a line passes through a rectangle: then it crosses one of the diagonals."""
    return _crossing(lines, rectangles) | _crossing(lines, rectangles[..., [0, 3, 2, 1]])


def _crossing(these: Array, those: Array) -> NDArray[np.bool_]:
    return _straddling(these, those) & _straddling(those, these)


def _straddling(these: Array, those: Array) -> NDArray[np.bool_]:
    """Whether the ends of each of `those` lines lie on both sides of one of `these`."""
    x, y = these[..., 0], these[..., 1]
    dx, dy = these[..., 2] - x, these[..., 3] - y
    first = dx * (those[..., 1] - y) - dy * (those[..., 0] - x)
    second = dx * (those[..., 3] - y) - dy * (those[..., 2] - x)
    return np.asarray(first * second < 0)


def _box(values: Array) -> Box:
    x0, y0, x1, y1 = values.round(1).tolist()
    return x0, y0, x1, y1
