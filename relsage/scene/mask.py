"""Masks as run lengths, checked before pycocotools is trusted with them."""

from copy import copy
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import force_setattr
from numpy.typing import NDArray

from relsage.errors import InputError, LimitError

MAX_MASK_PIXELS = 1 << 28


class Mask(msgspec.Struct, frozen=True):
    """An object's pixels, as COCO's compressed run lengths. `size` is height, then width."""

    size: tuple[int, int]
    counts: str

    def __post_init__(self) -> None:
        # pycocotools would read or write past its buffers.
        check_mask_size(self.size)
        if not _covers(self.counts, self.size[0] * self.size[1]):
            raise InputError(f"the mask's run lengths do not fill its size {list(self.size)}")

    @classmethod
    def from_array(cls, pixels: NDArray[Any]) -> "Mask":
        from pycocotools.mask import encode

        if pixels.ndim != 2:
            raise InputError(f"a mask is a height × width array, not one of shape {pixels.shape}")
        check_mask_size(pixels.shape)
        return cls.made_by_pycocotools(encode(np.asfortranarray(pixels != 0).view(np.uint8)))

    @staticmethod
    def made_by_pycocotools(encoded: dict[str, Any]) -> "Mask":
        """What it has just encoded is sound, and checking takes longer than encoding."""
        mask = copy(_ONE_PIXEL)
        force_setattr(mask, "size", tuple(encoded["size"]))
        force_setattr(mask, "counts", encoded["counts"].decode())
        return mask

    def to_array(self) -> NDArray[np.bool_]:
        from pycocotools.mask import decode

        return np.asarray(decode({"size": list(self.size), "counts": self.counts})).view(np.bool_)


def check_mask_size(size: tuple[int, int]) -> None:
    if min(size) < 1:
        raise InputError(f"a mask's size is its height and width, not {list(size)}")
    if size[0] * size[1] > MAX_MASK_PIXELS:
        raise LimitError(f"a mask of size {list(size)}; the limit is {MAX_MASK_PIXELS:,} pixels")


def _covers(counts: str, pixels: int) -> bool:
    """Whether compressed run lengths are well formed, and add up to `pixels`.

    A character holds five bits of a signed number, low bits first, and a sixth that means "more
    to come". From the fourth run on, the number is the difference from the run two before.
    """
    codes = np.frombuffer(counts.encode(errors="surrogatepass"), np.uint8).astype(np.int64) - 48
    if not counts or (codes >> 6).any() or codes[-1] & 32:
        return False
    ends = np.flatnonzero(codes < 32)
    starts = np.concatenate(([0], ends[:-1] + 1))
    lengths = ends + 1 - starts
    if lengths.max() > 6:
        return False
    shifts = 5 * (np.arange(len(codes)) - starts.repeat(lengths))
    runs = np.add.reduceat((codes & 31) << shifts, starts) - (codes[ends] >> 4 << 5 * lengths)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return bool(runs.min() >= 0 and runs.max() <= pixels and runs.sum() == pixels)


_ONE_PIXEL = Mask((1, 1), "1")
