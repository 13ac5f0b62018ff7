"""Ink from SVG. Plain strokes are taken as they are; anything else is rendered, then traced."""

import io
import re
import subprocess
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

import numpy as np
import shapely
import svgelements as svg
from PIL import Image

from relsage.errors import InputError, LimitError
from relsage.formats.decoding import located
from relsage.ink import Ink

MAX_BYTES, MAX_SECONDS = 32 << 20, 30
MAX_ELEMENTS, MAX_CHARACTERS, MAX_NESTING = 100_000, 3_000_000, 200
SIDE = 1600  # pixels: twice what the tracer uses, since a drawing seldom fills its page
RENDERER = Path(__file__).with_name("render.py")

Page = tuple[float, float, float, float]  # x, y, width, height

SHAPES = {"path": svg.Path, "line": svg.SimpleLine, "rect": svg.Rect, "circle": svg.Circle}
SHAPES |= {"ellipse": svg.Ellipse, "polyline": svg.Polyline, "polygon": svg.Polygon}
UNSEEN = {"defs", "title", "desc", "metadata", "namedview", "clipPath"}
NO_PAINT = {"none", "transparent"}
STEPS = np.linspace(0, 1, 49)[1:]
CURVES = {svg.Arc: STEPS, svg.CubicBezier: STEPS[3::4], svg.QuadraticBezier: STEPS[3::4]}
# Browsers no longer heed `requiredFeatures`; resvg would, and show what is meant for old viewers.
DROPPED = re.compile("href|xmlns|(?!xml:).*:|requiredFeatures")
RECLOSING = re.compile(r"[Zz][\s,]*[^Mm\s,]")  # svgelements takes quadratic time over these
# Each `name:value` that is understood here, or that can neither move a stroke nor hide it.
PLAIN = re.compile(
    r"""(fill|stroke):(\#(\w{3}){1,2}|rgb\(\d+,\ ?\d+,\ ?\d+\)|currentColor|(?!inherit)[a-z]+)
    | [\w-]*opacity:(1[.0]*|0?\.[2-9]\d*) | stroke-width:[0.]*[1-9].* | color:(\#000000|black)
    | (d|points):.* | transform:(\s*\w+\([-+.,\s\de]+\),?)*
    | ([cr]?[xy][12]?|r):[-.\de]+(px)? | (width|height):[.\de]+(px|pt|mm|cm|in|%)?
    | (id|class|style|version|baseProfile|viewBox|preserveAspectRatio|role|enable-background):.*
    | (xml:|data-|aria-|font-|text-|line-|letter-|word-|fill-|stroke-(line|miter|dashoffset)).*
    | (writing-mode|direction|block-progression|baseline-shift|clip-rule|vector-effect):.*
    | (-inkscape|solid|shape)-.* | [\w-]+:(none|normal|auto|visible|inline)""",
    re.VERBOSE,
)


def read_svg(path: Path) -> Ink:
    """The drawing as a viewer shows it, in the file's own units."""
    with located(path), path.open("rb") as file, np.errstate(all="ignore"):
        try:
            root = _parse(file.read(MAX_BYTES + 1))
            _check_repeats(root)
            page = _page(root)
            has_sheet = root.find(".//style") is not None
            return (None if has_sheet else _plain_strokes(root, page)) or _traced(root, page)
        except (InputError, OSError):
            raise
        except Exception as error:  # svgelements raises errors of every kind at bad values
            cause = " ".join(str(error).split())[:100] or "incomplete path data"
            raise InputError(f"broken SVG: {cause}") from error


def _parse(data: bytes) -> Element:
    """The tree, without links or namespaces. Expat follows no DTD or entity unless told how to."""
    if len(data) > MAX_BYTES or data.count(b"<") > 4 * MAX_ELEMENTS:
        raise LimitError(f"the limit is {MAX_BYTES >> 20} MB and {MAX_ELEMENTS:,} elements")
    references = data.count(b"&")

    def check_entity(name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None or is_parameter:
            raise InputError(f"the XML entity {name[:40]!r} refers outside the file")
        if "&" in value or "<" in value or len(value) * references > MAX_BYTES:
            raise LimitError(f"the XML entity {name[:40]!r} is nested or expands too far")

    def start(name: str, given: dict[str, str]) -> None:
        tag, link = name.rpartition(":")[2], given.get("href") or given.get("xlink:href", "")
        kept = {key: given[key] for key in given if not DROPPED.match(key)}
        inside = r"data:image/[\w+;=-]+," if tag in ("image", "feImage") else "#"
        builder.start(tag, kept | {"href": link} if re.match(inside, link) else kept)

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.specified_attributes = parser.buffer_text = True
    parser.EntityDeclHandler, parser.CharacterDataHandler = check_entity, builder.data
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.Parse(data.lstrip(), True)
    if (root := builder.close()).tag != "svg":
        raise InputError(f"not an SVG file: it starts with <{root.tag[:40]}>")
    return root


def _check_repeats(root: Element) -> None:
    by_link = {f"#{element.get('id')}": element for element in root.iter()}
    found, characters = [(root, 0)], 0
    for element, depth in found:
        found += [(child, depth + 1) for child in element]
        if element.tag == "use" and (link := element.get("href")) in by_link:
            found.append((by_link[link], depth + 1))
        characters += sum(len(key + text) for key, text in element.items() if key != "href")
        if len(found) > MAX_ELEMENTS or characters > MAX_CHARACTERS or depth > MAX_NESTING:
            raise LimitError(
                f"the limit is {MAX_ELEMENTS:,} elements, nested {MAX_NESTING} deep, with "
                f"{MAX_CHARACTERS:,} characters of attributes, counting each repeat by `use`"
            )


def _page(root: Element) -> Page | None:
    box: list[Any] = root.get("viewBox", "").replace(",", " ").split()
    if len(box) != 4:
        sizes = (svg.Length(root.get(key, "0")) for key in ("width", "height"))
        box = [0, 0, *(size.value(ppi=96, relative_length=0, font_size=16) for size in sizes)]
    x, y, width, height = map(float, box)
    return (x, y, width, height) if min(width, height) > 0 else None


def _plain_strokes(root: Element, page: Page | None) -> Ink | None:
    """The strokes as vectors; None if the file holds anything more, or anything in doubt."""
    x, y, width, height = page or (0, 0, 300, 150)
    frame, lines = shapely.box(x, y, x + width, y + height), list[Any]()
    paper, waiting = svg.Color("white"), [(root, {"fill": "black", "stroke": "none"}, svg.Matrix())]
    while waiting:
        element, inherited, matrix = waiting.pop()
        style = (part.partition(":") for part in element.get("style", "").split(";"))
        own = element.attrib | {name.strip(): value.strip() for name, _, value in style if value}
        if (
            element.tag in UNSEEN
            or "none" in (own.get("display"), own.get("d"))
            or own.get("opacity") == "0"
        ):
            continue
        if not all(
            PLAIN.fullmatch(f"{name}:{' '.join(value.split())}") for name, value in own.items()
        ):
            return None
        paint = {name: own.get(name, inherited[name]) for name in inherited}
        matrix = svg.Matrix(own.pop("transform", "")) * matrix
        if element is root or element.tag == "g":
            waiting += [(child, paint, matrix) for child in reversed(element)]
            continue
        if element.tag not in SHAPES or len(RECLOSING.findall(own.get("d", ""))) > 50:
            return None
        if stray := re.search(r"[^-+.,\s\deEMZLHVCSQTAmzlhvcsqta]", own.get("d", "")):
            raise InputError(f"broken SVG: {stray[0]!r} in a path's data")
        shape = SHAPES[element.tag](own)
        shape.render(ppi=96, width=width, height=height)
        new = _lines(shape, matrix)
        if paint["fill"] not in NO_PAINT and any(len(line.coords) > 2 for line in new):
            if lines or element.tag != "rect" or not new[0].convex_hull.covers(frame):
                return None
            paper = svg.Color(paint["fill"])
        elif paint["stroke"] not in NO_PAINT:
            if paper.distance_to(paint["stroke"]) < 120:  # it may be an eraser
                return None
            lines += new
    lines = [line for line in lines if not page or line.intersects(frame)] or lines
    tolerance = Ink.from_strokes(map(shapely.get_coordinates, lines)).extent / 2000
    simpler = shapely.simplify(lines, tolerance, preserve_topology=False)
    return Ink.from_strokes(map(shapely.get_coordinates, simpler))


def _lines(shape: Any, matrix: Any) -> list[Any]:
    """A line string on the page for each subpath."""
    subpaths: list[list[Any]] = []
    for segment in shape.segments():
        if isinstance(segment, svg.Move) or not subpaths:
            subpaths.append([[tuple(segment.end)]])
        elif type(segment) in CURVES and getattr(segment, "sweep", True):
            subpaths[-1].append(segment.npoint(CURVES[type(segment)]))
        else:
            subpaths[-1].append([tuple(segment.end)])
    linear, shift = [[matrix.a, matrix.b], [matrix.c, matrix.d]], [matrix.e, matrix.f]
    return [shapely.LineString(np.concatenate(s) @ linear + shift) for s in subpaths if len(s) > 1]


def _traced(root: Element, page: Page | None) -> Ink:
    from relsage.formats.bitmap import trace_bitmap  # slow to import, and strokes do not need it

    page = page or (0, 0, *_rendered(root).size)  # resvg's page then reaches round the shapes
    scale = SIDE / max(page[2:])
    width, height = (str(max(1, round(side * scale))) for side in page[2:])
    root.attrib |= {"viewBox": " ".join(map(str, page)), "width": width, "height": height}
    _thin_fixed_pens(root, 4 / scale, "non-scaling-stroke" in "".join(root.itertext()))
    picture, margin = _rendered(root), SIDE // 10
    if not picture.getbbox() and root.find(".//image") is not None:
        raise InputError("the drawing is blank (links are not followed)")
    # A margin keeps a large shape from being taken for the paper. A background is carried into it.
    sample = np.asarray(picture)[::8, ::8].reshape(-1, 4)
    color = np.median(sample, axis=0).astype(int) * (sample[:, 3].mean() > 0.95 * 255)
    paper = Image.new("RGBA", (picture.width + 2 * margin, picture.height + 2 * margin), (*color,))
    paper.alpha_composite(picture, (margin, margin))
    ink = trace_bitmap(paper)
    return Ink((ink.points - margin) / scale + page[:2], ink.starts)


def _thin_fixed_pens(element: Element, pen: float, everywhere: bool) -> None:
    """resvg would scale a non-scaling stroke, and the shape would drown in it."""
    with suppress(ValueError, TypeError, IndexError):  # viewers ignore a bad transform
        pen /= abs(svg.Matrix(element.get("transform", "")).determinant) ** 0.5 or 1
    if everywhere or "non-scaling-stroke" in str(element.attrib):
        element.set("style", f"stroke-width:{pen} !important;{element.get('style', '')}")
    for child in element:
        _thin_fixed_pens(child, pen, everywhere)


def _rendered(root: Element) -> Image.Image:
    font = files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf"  # a system may have none
    root.set("xmlns", "http://www.w3.org/2000/svg")
    command, text = [sys.executable, "-P", str(RENDERER), str(font)], tostring(root)
    try:
        done = subprocess.run(command, input=text, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise LimitError(f"rendering takes over {MAX_SECONDS} seconds, the limit") from None
    cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].partition(": ")[2]
    if done.returncode == 1 and cause:
        raise InputError(f"cannot render the SVG: {cause[:100]}")
    if done.returncode:  # it crashed
        raise LimitError("rendering takes more memory than the limit")
    return Image.open(io.BytesIO(done.stdout))
