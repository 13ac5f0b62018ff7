"""What annotation tools draw, as outlines in pixels: x, y, x, y, ..."""

import math
from collections.abc import Sequence

from relsage.errors import InputError
from relsage.formats.scenes.masks import from_polygons
from relsage.formats.scenes.source import Size
from relsage.scene import Box, Mask, to_box

_ELLIPSE_CORNERS = 64

Point = tuple[float, float]


def box_around(outline: Sequence[float]) -> Box:
    """A rectangle's two corners may be in any order, since it can be dragged out in any way."""
    if not outline or len(outline) % 2 or not math.isfinite(sum(outline)):
        raise InputError(f"a shape's corners are pairs of finite numbers, not {list(outline)[:8]}")
    xs, ys = outline[::2], outline[1::2]
    return to_box((min(xs), min(ys), max(xs), max(ys)), "xyxy")


def mask_within(outlines: Sequence[Sequence[float]], size: Size) -> Mask | None:
    """None if the photo's size is not known."""
    width, height = size
    return from_polygons(outlines, width, height) if width and height else None


def rectangle(corners: Sequence[float], degrees: float, pivot: Point | None = None) -> list[float]:
    """Turned clockwise about `pivot`, or else about its center."""
    x0, y0, x1, y1 = corners
    points = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    return _turned(points, degrees, pivot or ((x0 + x1) / 2, (y0 + y1) / 2))


def ellipse(center: Point, radii: Point, degrees: float = 0) -> list[float]:
    (x, y), (across, down) = center, radii
    # The corners at which it reaches furthest are among them, so that its box is exact.
    cos, sin = _cos_sin(degrees)
    furthest = math.atan2(-down * sin, across * cos), math.atan2(down * cos, across * sin)
    angles = [math.tau * n / _ELLIPSE_CORNERS for n in range(_ELLIPSE_CORNERS)]
    angles += [(angle + half) % math.tau for angle in furthest for half in (0, math.pi)]
    points = [(x + across * math.cos(t), y + down * math.sin(t)) for t in sorted(angles)]
    return _turned(points, degrees, center)


def _turned(points: list[Point], degrees: float, pivot: Point) -> list[float]:
    if not degrees:
        return [side for point in points for side in point]
    (cos, sin), (x0, y0) = _cos_sin(degrees), pivot
    offsets = [(x - x0, y - y0) for x, y in points]
    return [side for u, v in offsets for side in (x0 + u * cos - v * sin, y0 + u * sin + v * cos)]


def _cos_sin(degrees: float) -> Point:
    if not math.isfinite(degrees):
        raise InputError(f"a rotation is a number of degrees, not {degrees}")
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
