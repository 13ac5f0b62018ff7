"""SVG's drawing elements as points and colors on the page."""

import base64
import io
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import svgelements
from PIL import Image, ImageDraw, ImageFont

from relsage.errors import InputError, LimitError
from relsage.formats.svg.document import Document, Placed, opacity
from relsage.images import FORMATS
from relsage.ink import MAX_COORDINATE, MAX_POINTS, Points

MAX_RECLOSINGS = 50
MAX_PICTURES = 200  # texts and embedded images
MAX_PICTURE_PIXELS = 100_000_000
MAX_TEXT = 200  # characters of one line that are drawn
FONT_SIZE = 64
CURVE_STEPS = np.linspace(0, 1, 13)[1:]
ARC_STEPS = np.linspace(0, 1, 49)[1:]

Color = tuple[int, int, int, int]


class Shape(NamedTuple):
    """Lines to fill and to stroke; or a `picture` to lay on the four corners in `lines`."""

    lines: list[Points]
    fill: Color | None = None
    stroke: Color | None = None
    stroke_width: float = 0.0
    even_odd: bool = False
    picture: Image.Image | None = None


def visible_shapes(document: Document) -> list[Shape]:
    """All that leaves a mark, bottom first."""
    shapes: list[Shape] = []
    points = pictures = pixels = 0
    for placed in document.elements():
        for shape in _shapes(placed, document):
            points += sum(map(len, shape.lines))
            if shape.picture:
                pictures += 1
                pixels += shape.picture.width * shape.picture.height
            _check_points(points)
            if pictures > MAX_PICTURES or pixels > MAX_PICTURE_PIXELS:
                raise LimitError(f"over {MAX_PICTURES} texts and images, or too large ones")
            shapes.append(shape)
    return shapes


def color(text: str | None, alpha: float = 1.0) -> Color | None:
    """A CSS color, or None if it cannot be seen."""
    if not text or text.lower() in ("none", "transparent"):
        return None
    parsed = svgelements.Color(text)
    alpha *= parsed.alpha
    return (parsed.red, parsed.green, parsed.blue, round(alpha)) if alpha > 10 else None


def _check_points(count: int) -> None:
    if count > MAX_POINTS:
        raise LimitError(f"over {MAX_POINTS:,} points, which is the limit")


def _shapes(placed: Placed, document: Document) -> Iterator[Shape]:
    tag = placed.element.tag
    fill = _paint(placed, "fill", document) if tag != "line" else None
    stroke = _paint(placed, "stroke", document) if placed.length("stroke-width", 1) > 0 else None
    if tag == "image":
        yield from _image(placed)
    elif tag == "text" and (ink := fill or stroke):
        yield from _text(placed, ink, document)
    elif (fill or stroke) and (lines := _flattened(_path(placed))):
        width = placed.length("stroke-width", 1) * math.sqrt(abs(placed.matrix.determinant))
        even_odd = placed.style.get("fill-rule") == "evenodd"
        yield Shape([_on_page(line, placed) for line in lines], fill, stroke, width, even_odd)


def _paint(placed: Placed, name: str, document: Document) -> Color | None:
    style = placed.style
    text = style.get(name, "black" if name == "fill" else "none")
    if text.startswith("url("):  # a gradient stands as its first color, a pattern as gray
        source = document.by_id.get(text[4:].partition(")")[0].strip("'\" #"))
        stop = None if source is None else source.find("stop")
        text = "gray" if stop is None else document.style(stop).get("stop-color", "black")
    if text.lower() == "currentcolor":
        text = style.get("color", "black")
    return color(text, opacity(style, "opacity") * opacity(style, f"{name}-opacity"))


def _path(placed: Placed) -> Any:
    """An element's segments; none for an element that is no shape."""
    length, tag = placed.length, placed.element.tag
    data = placed.style.get("d" if tag == "path" else "points", "")
    if tag == "path":
        return _parsed(data.removeprefix("none"))
    if tag in ("polyline", "polygon") and data:
        return _parsed(f"M{data}{'Z' * (tag == 'polygon')}")
    if tag == "line":
        return svgelements.SimpleLine(*map(length, ("x1", "y1", "x2", "y2"))).segments()
    rx, ry = length("rx", length("ry")), length("ry", length("rx"))
    if tag == "rect":
        return svgelements.Rect(*map(length, ("x", "y", "width", "height")), rx, ry).segments()
    if tag in ("circle", "ellipse"):
        radii = (rx, ry) if tag == "ellipse" else (length("r"), length("r"))
        return svgelements.Ellipse(length("cx"), length("cy"), *radii).segments()
    return ()


def _parsed(data: str) -> Any:
    # Left to itself, svgelements stops at a stray character in silence, and takes quadratic time
    # over a subpath that is closed again and again.
    if stray := re.search(r"[^-+.,\s\deEMZLHVCSQTAmzlhvcsqta]", data):
        raise InputError(f"broken SVG: {stray[0]!r} in a path's data")
    if len(re.findall(r"[Zz][\s,]*[^Mm\s,]", data)) > MAX_RECLOSINGS:
        raise LimitError(f"a path goes on after Z without M over {MAX_RECLOSINGS} times, the limit")
    return svgelements.Path(data)


def _flattened(segments: Any) -> list[Points]:
    lines: list[list[Any]] = []
    count = 0
    for segment in segments:
        if isinstance(segment, svgelements.Move) or not lines:
            lines.append([[tuple(segment.end)]])
        elif isinstance(segment, svgelements.Arc) and segment.sweep:
            lines[-1].append(segment.npoint(ARC_STEPS))
        elif isinstance(segment, svgelements.CubicBezier | svgelements.QuadraticBezier):
            lines[-1].append(segment.npoint(CURVE_STEPS))
        else:
            lines[-1].append([tuple(segment.end)])
        count += len(lines[-1][-1])
        _check_points(count)
    return [np.concatenate(parts, dtype=np.float64) for parts in lines if len(parts) > 1]


def _on_page(points: Points, placed: Placed) -> Points:
    m = placed.matrix
    moved: Points = points @ np.array([[m.a, m.b], [m.c, m.d]], float) + np.array([m.e, m.f], float)
    if not np.abs(moved).max() < MAX_COORDINATE:
        raise InputError("broken SVG: a coordinate is out of range")
    return moved


def _laid(picture: Image.Image, box: tuple[float, float, float, float], placed: Placed) -> Shape:
    x, y, width, height = box
    corners = np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])
    return Shape([_on_page(corners, placed)], picture=picture)


def _image(placed: Placed) -> Iterator[Shape]:
    """An image embedded in the file. One that is only linked is left out, unopened."""
    kind, _, data = placed.element.get("href", "").partition(";base64,")
    if not kind.startswith("data:") or "svg" in kind:
        return
    picture = Image.open(io.BytesIO(base64.b64decode(data)), formats=FORMATS)
    width, height = placed.length("width", picture.width), placed.length("height", picture.height)
    x, y = placed.length("x"), placed.length("y")
    if placed.style.get("preserveAspectRatio") != "none":
        scale = min(width / picture.width, height / picture.height)
        x, y = x + (width - scale * picture.width) / 2, y + (height - scale * picture.height) / 2
        width, height = scale * picture.width, scale * picture.height
    yield _laid(picture, (x, y, width, height), placed)


def _text(placed: Placed, ink: Color, document: Document) -> Iterator[Shape]:
    """Text in a stock font: a line for each `tspan` with a place of its own, or else one line."""
    spans = [span for span in placed.element if "x" in span.attrib and "y" in span.attrib]
    font = ImageFont.load_default(FONT_SIZE)
    for span in spans or [placed.element]:
        line = placed._replace(style=placed.style | document.style(span))
        text = " ".join("".join(span.itertext()).split())[:MAX_TEXT]
        anchor = {"middle": "ms", "end": "rs"}.get(line.style.get("text-anchor", ""), "ls")
        left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
        if right > left and bottom > top:
            picture = Image.new("RGBA", (right - left, bottom - top), (*ink[:3], 0))
            ImageDraw.Draw(picture).text((-left, -top), text, ink, font, anchor)
            scale = line.length("font-size", 16) / FONT_SIZE
            x, y = line.length("x") + left * scale, line.length("y") + top * scale
            yield _laid(picture, (x, y, picture.width * scale, picture.height * scale), line)
