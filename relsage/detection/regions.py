"""Arithmetic on boxes, held as rows of x0, y0, x1, y1, and masks cut to them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from relsage.arrays import Flags
from relsage.scene import Box, Mask

Floats = NDArray[np.floating[Any]]


def areas(boxes: Floats) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def pairwise_intersection(boxes: Floats, others: Floats) -> Floats:
    width = np.minimum.outer(boxes[:, 2], others[:, 2]) - np.maximum.outer(
        boxes[:, 0], others[:, 0]
    )
    height = np.minimum.outer(boxes[:, 3], others[:, 3]) - np.maximum.outer(
        boxes[:, 1], others[:, 1]
    )
    return np.asarray(width.clip(0) * height.clip(0))


def pairwise_iou(boxes: Floats, others: Floats) -> Floats:
    shared = pairwise_intersection(boxes, others)
    return np.asarray(shared / (areas(boxes)[:, None] + areas(others) - shared).clip(1e-12))


def unrepeated(repeats: Flags) -> list[int]:
    """Of rows that come best first, those that repeat none that is kept. It is [row, row]."""
    kept, dropped = [], np.zeros(len(repeats), bool)
    for row in range(len(repeats)):
        if not dropped[row]:
            kept.append(row)
            dropped |= repeats[row]
    return kept


def mask_within(box: Box, size: tuple[int, int], field: Floats | None = None) -> Mask:
    """The pixels of a box where `field` is positive, or the whole box if it is nowhere so.

    `field` covers the photo at any resolution; only its part under the box is enlarged.
    """
    corners = np.array([*np.floor(box[:2]), *np.ceil(box[2:])]).clip(0, size * 2)
    left, top, right, bottom = map(int, corners)
    pixels = np.zeros(size[::-1], bool, order="F")
    pixels[top:bottom, left:right] = True
    if field is not None and left < right and top < bottom:
        window = tuple(corners / (size * 2) * (field.shape[::-1] * 2))
        enlarged = Image.fromarray(field).resize(
            (right - left, bottom - top), Image.Resampling.BILINEAR, window
        )
        if (inside := np.asarray(enlarged) > 0).any():
            pixels[top:bottom, left:right] = inside
    return Mask.from_array(pixels)
