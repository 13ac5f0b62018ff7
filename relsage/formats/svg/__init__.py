"""Ink from SVG. Plain strokes are taken as they are; anything else is painted, then traced."""

from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image

from relsage.errors import InputError, LimitError, RelsageError
from relsage.formats.decoding import located
from relsage.formats.svg.document import MAX_BYTES, Document
from relsage.formats.svg.shapes import Color, Shape, color, visible_shapes
from relsage.ink import MAX_DOT, Ink, Points, draw_lines

CANVAS = 720  # pixels
MARGIN = 8
MAX_COATS = 400  # how many times over the canvas may be painted
WHITE, BLACK = (255, 255, 255, 255), (0, 0, 0, 255)


def read_svg(path: Path) -> Ink:
    """The drawing as a viewer shows it, in the file's own units."""
    with located(path), path.open("rb") as file:
        return _svg_ink(file.read(MAX_BYTES + 1))


def _svg_ink(data: bytes) -> Ink:
    try:
        with np.errstate(all="ignore"):
            document = Document(data)
            paper, shapes = _paper_and_marks(document, visible_shapes(document))
            if not shapes:
                linked = next(document.root.iter("image"), None) is not None
                raise InputError(
                    f"the drawing is blank{' (links are not followed)' if linked else ''}"
                )
            if all(_is_plain_stroke(shape, paper) for shape in shapes):
                return _as_strokes(shapes)
            return _painted_and_traced(shapes, paper)
    except RelsageError:
        raise
    except Exception as error:  # svgelements and Pillow raise errors of every kind at bad values
        cause = " ".join(str(error).split())[:100] or "incomplete path data"
        raise InputError(f"broken SVG: a value cannot be read ({cause})") from error


def _paper_and_marks(document: Document, shapes: list[Shape]) -> tuple[Color, list[Shape]]:
    """Takes away the backgrounds, and whatever lies off the page."""
    style = document.style(document.root)
    paper = color(style.get("background-color") or style.get("background"))
    if document.page:
        x, y, width, height = document.page
        page = shapely.box(x, y, x + width, y + height)
        shapes = [shape for shape in shapes if _box(shape).intersects(page)] or shapes
        while shapes and _is_background(shapes[0], page):
            paper = shapes.pop(0).fill
        if len(shapes) == 1 and _is_dot(shapes[0], max(width, height)):
            raise InputError("the drawing is a single dot")
    if paper and paper[3] > 128:
        return paper, shapes
    paints = [paint for shape in shapes for paint in (shape.fill, shape.stroke) if paint]
    all_white = paints and all(_alike(paint, WHITE) for paint in paints)
    return (BLACK if all_white else WHITE), shapes


def _box(shape: Shape) -> shapely.Polygon:
    return shapely.envelope(shapely.linestrings(np.concatenate(shape.lines)))


def _is_background(shape: Shape, page: shapely.Polygon) -> bool:
    """Whether it is a filled rectangle that covers the page."""
    if not shape.fill or len(shape.lines) > 1 or len(shape.lines[0]) < 4:
        return False
    box, area = _box(shape), shapely.Polygon(shape.lines[0]).area
    is_rectangle = abs(area - box.area) < 0.05 * box.area
    return bool(is_rectangle and box.intersection(page).area > 0.95 * page.area)


def _is_dot(shape: Shape, page_side: float) -> bool:
    extent = np.ptp(shape.lines[0], axis=0).max()
    return bool(shape.fill and len(shape.lines) == 1 and extent < MAX_DOT * page_side)


def _alike(a: Color, b: Color) -> bool:
    return max(abs(x - y) for x, y in zip(a[:3], b[:3], strict=True)) < 40


def _is_plain_stroke(shape: Shape, paper: Color) -> bool:
    """Whether a shape neither fills nor erases. A straight line has nothing to fill."""
    fills = shape.fill and any(len(line) > 2 for line in shape.lines)
    return bool(shape.stroke and not _alike(shape.stroke, paper) and not fills)


def _as_strokes(shapes: list[Shape]) -> Ink:
    ink = Ink.from_strokes([line for shape in shapes for line in shape.lines], layout="points")
    tolerance = ink.extent / 2000
    lines = [shapely.linestrings(stroke) for stroke in ink.strokes]
    simpler = shapely.simplify(lines, tolerance, preserve_topology=False)
    return Ink.from_strokes(map(shapely.get_coordinates, simpler))


def _painted_and_traced(shapes: list[Shape], paper: Color) -> Ink:
    from relsage.formats.bitmap import trace_bitmap  # slow to import, and strokes do not need it

    points = np.concatenate([line for shape in shapes for line in shape.lines])
    size = Ink.from_strokes([points]).extent
    overhang = min(max(shape.stroke_width for shape in shapes), size) / 2
    scale = (CANVAS - 2 * MARGIN) / (size + 2 * overhang)
    origin = points.min(axis=0) - overhang - MARGIN / scale
    canvas = Image.new("RGB", (CANVAS, CANVAS), paper[:3])
    painted = 0
    for shape in shapes:
        lines = [(line - origin) * scale for line in shape.lines]
        width = min(shape.stroke_width, 2 * overhang) * scale
        painted += _paint(canvas, shape._replace(lines=lines, stroke_width=width))
        if painted > MAX_COATS * CANVAS**2:
            raise LimitError(f"its shapes cover the page over {MAX_COATS} times, the limit")
    ink = trace_bitmap(canvas)
    return Ink(ink.points / scale + origin, ink.starts)


def _paint(canvas: Image.Image, shape: Shape) -> int:
    """Paints a shape that is given in pixels, and says how many pixels that took."""
    points = np.concatenate(shape.lines)
    pen = max(2, round(shape.stroke_width)) if shape.stroke else 0
    corner = np.floor(points.min(axis=0) - pen / 2 - 1)
    width, height = (points.max(axis=0) + pen / 2 + 2 - corner).astype(int).tolist()
    place = (int(corner[0]), int(corner[1]))
    lines = [line - corner for line in shape.lines]
    length = sum(float(np.abs(np.diff(line, axis=0)).sum()) for line in lines)
    work: int = width * height + int(length * (pen + 16)) + len(points) * pen * pen
    if work > MAX_COATS * CANVAS**2:
        return work
    if shape.picture:
        layer = _warped(shape.picture, lines[0], (width, height))
        canvas.paste(layer, place, layer)
    if shape.fill:
        turns = _winding(lines, width, height)
        inside = turns % 2 == 1 if shape.even_odd else turns != 0
        canvas.paste(shape.fill[:3], place, Image.fromarray(inside * np.uint8(shape.fill[3])))
    if shape.stroke:
        mask = draw_lines(lines, (width, height), pen, shape.stroke[3])
        canvas.paste(shape.stroke[:3], place, mask)
    return work


def _winding(rings: list[Points], width: int, height: int) -> NDArray[np.int64]:
    """How often the rings wind round each pixel: their crossings of each row, summed along it."""
    x0, y0 = np.concatenate(rings).T
    x1, y1 = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]).T
    first = np.ceil(np.minimum(y0, y1)).astype(int)
    spans = np.ceil(np.maximum(y0, y1)).astype(int) - first
    side = np.repeat(np.arange(len(spans)), spans)
    y = np.arange(len(side)) + (first + spans - np.cumsum(spans))[side]
    x = np.ceil(x0[side] + (y - y0[side]) * ((x1 - x0) / (y1 - y0))[side]).astype(int)
    crossings = np.bincount(y * width + x, np.sign(y1 - y0)[side], width * height)
    return crossings.reshape(height, width).cumsum(axis=1).astype(np.int64)


def _warped(picture: Image.Image, corners: Points, size: tuple[int, int]) -> Image.Image:
    """A picture moved so that its corners, clockwise from the top left, fall on `corners`."""
    across, down = corners[1] - corners[0], corners[3] - corners[0]
    shown = max(1, round(np.hypot(*across))), max(1, round(np.hypot(*down)))
    back = np.linalg.pinv(np.stack([across / shown[0], down / shown[1]], axis=1))
    affine = np.column_stack([back, -back @ corners[0]]).ravel().tolist()
    resized = picture.convert("RGBA").resize(shown, Image.Resampling.BILINEAR)
    return resized.transform(size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
