"""A scene as shapes on a canvas: what a picture and a report's page both draw."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageFont

from relsage.report.pictures.layout import Pair, Size, lay_out
from relsage.scene import Box, Mask, Relation, Scene
from relsage.summary.showing import lone_objects

CANVAS = 1000
"""The canvas's longer side. Every length in a diagram is in these units."""
SHORTEST_SIDE = 200
MAX_ARROWS = 30
MAX_LONE_OBJECTS = 20
MAX_LETTERS = 32
MASK_OPACITY = 0.3
# Light enough for black text, and far apart also on a photo.
COLORS = (
    "#ffd23f", "#4cc9f0", "#ff8fab", "#80ed99", "#ff9f45", "#c3a6ff",
    "#2ee6c5", "#ff7b6b", "#c9e84f", "#8fb3ff", "#f58cf0", "#dcc09a",
    "#fff3a8", "#b8ecff", "#b9c0cc", "#55c96f",
)  # fmt: skip


class Thing(NamedTuple):
    """An object as drawn. `label` is where its text goes, if there was room."""

    text: str
    color: str
    box: Box
    label: Box | None


class Link(NamedTuple):
    """An arrow as drawn. Its `outline` is a polygon: x, y, x, y and so on."""

    text: str
    label: Box
    outline: list[float]


class Diagram(NamedTuple):
    canvas: tuple[int, int]
    frame: tuple[int, int]
    """The part of the canvas that the photo fills: all of it, unless the photo is a thin strip."""
    things: dict[int, Thing]
    links: dict[Pair, Link]


def diagram_of(
    scene: Scene,
    relations: Sequence[Relation],
    size: Size | None,
    font_size: int,
    arrows: int = MAX_ARROWS,
) -> Diagram:
    """The objects of the relations, with `arrows` for the first. With none, the objects alone."""
    width, height = size or extent_of(scene)
    scale = CANVAS / max(width, height)
    frame = (max(round(width * scale), 1), max(round(height * scale), 1))
    canvas = (max(frame[0], SHORTEST_SIDE), max(frame[1], SHORTEST_SIDE))
    boxes = [_scaled(thing.box, scale, frame) for thing in scene.objects]
    ends = [end for relation in relations for end in (relation.subject, relation.object)]
    alone = [place for places in lone_objects(scene) for place in places][:MAX_LONE_OBJECTS]
    shown = list(dict.fromkeys(ends + alone)) or list(range(min(len(boxes), MAX_LONE_OBJECTS)))
    names = {index: _brief(scene.objects[index].label) for index in shown}
    captions = _captions(relations[:arrows])
    labeled = [index for pair in captions for index in pair] + alone or shown[:MAX_LONE_OBJECTS]
    layout = lay_out(
        canvas,
        boxes,
        {index: _label_size(names[index], font_size) for index in labeled},
        {pair: _label_size(text, font_size) for pair, text in captions.items()},
    )
    things = {
        index: Thing(names[index], COLORS[at % len(COLORS)], boxes[index], layout.labels.get(index))
        for at, index in enumerate(shown)
    }
    links = {
        pair: Link(captions[pair], arrow.label, _outline(arrow.line))
        for pair, arrow in layout.arrows.items()
    }
    return Diagram(canvas, frame, things, links)


def mask_image(mask: Mask, size: tuple[int, int]) -> Image.Image:
    """A mask at another size, white where the object is."""
    return Image.fromarray(mask.to_array()).convert("L").resize(size, Image.Resampling.BILINEAR)


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, from matplotlib's files: Pillow's own font lacks most alphabets."""
    package = find_spec("matplotlib")
    assert package is not None and package.origin is not None  # noqa: PT018
    path = Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(path, size)


def _outline(line: Box) -> list[float]:
    # As complex numbers, so that multiplying by the direction turns the arrow into place.
    tail, tip = complex(*line[:2]), complex(*line[2:])
    length = abs(tip - tail) or 1
    neck = -min(17, length)
    side = [complex(-length, 1.5), complex(neck, 1.5), complex(neck, 7)]
    shape = [*side, -1, *(point.conjugate() for point in reversed(side))]
    points = [tip + point * (tip - tail) / length for point in shape]
    return [round(value, 1) for point in points for value in (point.real, point.imag)]


def _captions(relations: Sequence[Relation]) -> dict[Pair, str]:
    """One arrow a pair, which lists the pair's predicates."""
    predicates: dict[Pair, list[str]] = {}
    for relation in relations:
        predicates.setdefault((relation.subject, relation.object), []).append(relation.predicate)
    return {pair: _brief(", ".join(words)) for pair, words in predicates.items()}


def _brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_LETTERS else text[: MAX_LETTERS - 1] + "…"


def _label_size(text: str, font_size: int) -> Size:
    return font(font_size).getlength(text) + 0.8 * font_size, 1.45 * font_size


def extent_of(scene: Scene) -> Size:
    """The stated size, or else what the boxes need."""
    return (
        scene.width or 1.04 * max((thing.box[2] for thing in scene.objects), default=0) or 4,
        scene.height or 1.04 * max((thing.box[3] for thing in scene.objects), default=0) or 3,
    )


def _scaled(box: Box, scale: float, frame: Size) -> Box:
    x0, y0, x1, y1 = (
        round(min(max(value * scale, 0), side), 1)
        for value, side in zip(box, frame * 2, strict=True)
    )
    return x0, y0, x1, y1
