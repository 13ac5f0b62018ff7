"""Boxes, and the conventions in which others write them."""

from collections.abc import Sequence
from typing import Literal

from relsage.errors import InputError

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in continuous pixels of the upright image, from its top-left corner."""

Convention = Literal["xyxy", "xywh", "cxcywh", "yxyx"]


def tidy(number: float) -> float:
    """A coordinate without the noise that a change of box convention adds; whole if it can be."""
    return int(number) if number % 1 == 0 else round(number, 9)


def to_box(
    numbers: Sequence[float], convention: Convention, scale: Sequence[float] = (1, 1)
) -> Box:
    """A box from another convention. `scale` is the pixels in one unit, across and down."""
    a, b, c, d = numbers
    if convention in ("xywh", "cxcywh") and (c < 0 or d < 0):
        raise InputError(f"the box {list(numbers)} is reversed: its width or height is negative")
    match convention:
        case "xyxy":
            x0, y0, x1, y1 = a, b, c, d
        case "yxyx":
            x0, y0, x1, y1 = b, a, d, c
        case "xywh":
            x0, y0, x1, y1 = a, b, a + c, b + d
        case "cxcywh":
            x0, y0, x1, y1 = a - c / 2, b - d / 2, a + c / 2, b + d / 2
        case _:
            raise InputError(f"a box convention is xyxy, xywh, cxcywh or yxyx, not {convention!r}")
    across, down = scale
    return tidy(x0 * across), tidy(y0 * down), tidy(x1 * across), tidy(y1 * down)
