"""A picture of a scene: its photo with boxes, masks and labeled arrows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from relsage.images import read_image
from relsage.report.pictures.diagram import MASK_OPACITY, Diagram, diagram_of, font, mask_image
from relsage.scene import Box, Relation, Scene
from relsage.scene.shortlist import shortlist
from relsage.summary.showing import first_lines_first

ARROWS = 7
FONT_SIZE = 19
FINE = 2
"""Pillow draws jagged lines, so a picture is drawn this many times too large and then reduced."""
INK, PAPER, EDGE, BACKDROP = "#12161d", "#ffffff", "#00000077", "#39404d"


def draw_scene(
    scene: Scene,
    photo: str | Path | Image.Image | np.ndarray | None = None,
    *,
    relations: Sequence[Relation] | None = None,
) -> Image.Image:
    """Draw `relations`, by default a summary's lines or else the best few, and their objects.

    The picture's longer side is 1,000 pixels. Without a photo, the boxes stand on a plain ground.
    """
    image = None if photo is None else read_image(photo)
    if relations is None and not scene.is_summary:
        scene = scene.replace(relations=shortlist(scene, ARROWS))
    shown = first_lines_first(scene)[:ARROWS] if relations is None else relations
    diagram = diagram_of(scene, shown, image.size if image else None, FONT_SIZE)
    picture = Image.new("RGB", diagram.canvas, BACKDROP)
    if image:
        picture.paste(image.resize(diagram.frame, Image.Resampling.BICUBIC, reducing_gap=2))
    for index, thing in diagram.things.items():
        if mask := scene.objects[index].mask:
            veil = mask_image(mask, diagram.frame).point(lambda level: level * MASK_OPACITY)
            picture.paste(thing.color, (0, 0), veil)
    overlay = _overlay(diagram)
    picture.paste(overlay, (0, 0), overlay)
    return picture


def _overlay(diagram: Diagram) -> Image.Image:
    overlay = Image.new("RGBA", (diagram.canvas[0] * FINE, diagram.canvas[1] * FINE))
    pen = ImageDraw.Draw(overlay)
    # Dark edges keep light lines visible on snow and sky.
    for thing in diagram.things.values():
        x0, y0, x1, y1 = _fine(thing.box)
        pen.rounded_rectangle((x0 - 2, y0 - 2, x1 + 2, y1 + 2), 8, outline=EDGE, width=10)
        pen.rounded_rectangle((x0, y0, x1, y1), 6, outline=thing.color, width=6)
    for link in diagram.links.values():
        outline = _fine(link.outline)
        pen.line(outline + outline[:4], INK, width=3 * FINE, joint="curve")
        pen.polygon(outline, PAPER)
    for link in diagram.links.values():
        _draw_label(pen, link.text, link.label, INK, PAPER, radius=FONT_SIZE * 0.7)
    for thing in diagram.things.values():
        if thing.label:
            _draw_label(pen, thing.text, thing.label, thing.color, INK, radius=4)
    return overlay.reduce(FINE)


def _draw_label(
    pen: ImageDraw.ImageDraw, text: str, place: Box, fill: str, color: str, radius: float
) -> None:
    x0, y0, x1, y1 = _fine(place)
    pen.rounded_rectangle((x0, y0, x1, y1), radius * FINE, fill=fill)
    pen.text(((x0 + x1) / 2, (y0 + y1) / 2), text, color, font(FONT_SIZE * FINE), anchor="mm")


def _fine(lengths: Sequence[float]) -> list[int]:
    return [round(value * FINE) for value in lengths]
