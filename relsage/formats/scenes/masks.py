"""Masks from COCO's three spellings. pycocotools trusts its input, so all is checked first."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from operator import sub
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from relsage.errors import InputError, LimitError
from relsage.scene import Box, Mask, check_mask_size, to_box

MAX_OUTLINE_PIXELS = 2_000_000
_CHECKED_TOGETHER = 256
_CLOSING_BRACE = ord("}")


class RunLengths(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


class _Compressed(msgspec.Struct, gc=False):
    size: tuple[int, int]
    counts: str


def compressed_masks(texts: Sequence[msgspec.Raw]) -> Iterator[Mask | None]:
    """The quick way for many. None for any that must be read alone, to be drawn or refused."""
    decode = msgspec.json.Decoder(_Compressed).decode
    for start in range(0, len(texts), _CHECKED_TOGETHER):
        batch, found = texts[start : start + _CHECKED_TOGETHER], {}
        for place, text in enumerate(batch):
            if memoryview(text)[-1] == _CLOSING_BRACE:
                try:
                    found[place] = decode(text)
                except msgspec.DecodeError:
                    continue
        sizes, counts = [e.size for e in found.values()], [e.counts for e in found.values()]
        masks = Mask.all_or_none(sizes, counts) if found else None
        yield from map(dict(zip(found, masks or (), strict=False)).get, range(len(batch)))


def from_run_lengths(rle: RunLengths) -> Mask:
    if isinstance(rle.counts, str):
        return Mask(rle.size, rle.counts)
    check_mask_size(rle.size)
    if min(rle.counts, default=0) < 0 or sum(rle.counts) != rle.size[0] * rle.size[1]:
        raise InputError(f"the mask's run lengths do not fill its size {list(rle.size)}")
    unpacked = {"size": list(rle.size), "counts": rle.counts}
    return Mask.made_by_pycocotools(_pycocotools().frPyObjects(unpacked, *rle.size))


def from_polygons(polygons: Sequence[Sequence[float]], width: int, height: int) -> Mask | None:
    """The union of polygons given as x, y, x, y, ...; None if none has three corners."""
    check_mask_size((height, width))
    kept, norm, count = [], 0.0, 0
    for polygon in polygons:
        if len(polygon) % 2:
            raise InputError("a polygon has an odd number of coordinates")
        if len(polygon) >= 6:
            kept.append(polygon)
            norm, count = math.hypot(norm, *polygon), count + len(polygon)
    if not kept:
        return None
    # The norm bounds both the furthest corner and the outline, and is far quicker to find.
    if not (norm <= 10 * max(width, height) and 2 * norm * count**0.5 <= MAX_OUTLINE_PIXELS):
        _check_outline(kept, width, height)
    pieces = _pycocotools().frPyObjects(kept, height, width)
    return Mask.made_by_pycocotools(pieces[0] if len(pieces) == 1 else _pycocotools().merge(pieces))


def _check_outline(polygons: Sequence[Sequence[float]], width: int, height: int) -> None:
    coordinates = list(chain.from_iterable(polygons))
    outline = sum(map(abs, map(sub, coordinates[2:], coordinates)))
    reach = max(map(abs, coordinates))
    if math.isnan(outline) or reach > min(10 * max(width, height), MAX_OUTLINE_PIXELS):
        raise InputError("a polygon has a corner that is not a number, or far outside the image")
    if outline > MAX_OUTLINE_PIXELS:
        raise LimitError(f"a mask's outline is over the limit of {MAX_OUTLINE_PIXELS:,} pixels")


def union(masks: Sequence[Mask]) -> Mask:
    return Mask.made_by_pycocotools(_pycocotools().merge(list(map(msgspec.structs.asdict, masks))))


def placed(
    pixels: NDArray[np.bool_], left: int, top: int, width: int | None, height: int | None
) -> Mask | None:
    """A patch of pixels as a mask of the whole photo; None if that has no known size."""
    if not (width and height):
        return None
    check_mask_size((height, width))
    whole = np.zeros((height, width), bool, order="F")
    inside = pixels[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
    whole[max(top, 0) :, max(left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return Mask.from_array(whole)


def mask_box(mask: Mask) -> Box:
    return to_box(_pycocotools().toBbox(msgspec.structs.asdict(mask)).tolist(), "xywh")


def mask_area(mask: Mask) -> int:
    return int(_pycocotools().area(msgspec.structs.asdict(mask)))


@cache
def _pycocotools() -> Any:
    """Loaded with the first mask, so that reading boxes starts quickly."""
    from pycocotools import mask

    return mask
