"""Masks from COCO's three spellings. pycocotools trusts its input, so all is checked first."""

import math
from collections.abc import Sequence
from itertools import chain
from operator import sub

import msgspec

from relsage.errors import InputError, LimitError
from relsage.scene import Box, Mask, check_mask_size, to_box

MAX_OUTLINE_PIXELS = 2_000_000


class RunLengths(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


def from_run_lengths(rle: RunLengths) -> Mask:
    if isinstance(rle.counts, str):
        return Mask(rle.size, rle.counts)
    from pycocotools.mask import frPyObjects

    check_mask_size(rle.size)
    if min(rle.counts, default=0) < 0 or sum(rle.counts) != rle.size[0] * rle.size[1]:
        raise InputError(f"the mask's run lengths do not fill its size {list(rle.size)}")
    packed = frPyObjects({"size": list(rle.size), "counts": rle.counts}, *rle.size)
    return Mask(rle.size, packed["counts"].decode())


def from_polygons(polygons: Sequence[Sequence[float]], width: int, height: int) -> Mask | None:
    """The union of polygons given as x, y, x, y, ...; None if none has three corners."""
    from pycocotools.mask import frPyObjects, merge

    check_mask_size((height, width))
    if any(len(polygon) % 2 for polygon in polygons):
        raise InputError("a polygon has an odd number of coordinates")
    polygons = [polygon for polygon in polygons if len(polygon) >= 6]
    if not polygons:
        return None
    coordinates = list(chain.from_iterable(polygons))
    outline = sum(map(abs, map(sub, coordinates[2:], coordinates)))
    reach = max(map(abs, coordinates))
    if math.isnan(outline) or reach > min(10 * max(width, height), MAX_OUTLINE_PIXELS):
        raise InputError("a polygon has a corner that is not a number, or far outside the image")
    if outline > MAX_OUTLINE_PIXELS:
        raise LimitError(f"a mask's outline is over the limit of {MAX_OUTLINE_PIXELS:,} pixels")
    return Mask((height, width), merge(frPyObjects(polygons, height, width))["counts"].decode())


def mask_box(mask: Mask) -> Box:
    from pycocotools.mask import toBbox

    return to_box(toBbox(msgspec.structs.asdict(mask)).tolist(), "xywh")


def mask_area(mask: Mask) -> int:
    from pycocotools.mask import area

    return int(area(msgspec.structs.asdict(mask)))


def polygon_box(polygon: Sequence[float]) -> Box:
    xs, ys = polygon[::2], polygon[1::2]
    return to_box((min(xs), min(ys), max(xs), max(ys)), "xyxy")
