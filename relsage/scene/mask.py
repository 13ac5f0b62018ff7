"""Masks as run lengths, checked before pycocotools is trusted with them."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import force_setattr
from numpy.typing import NDArray

from relsage.errors import InputError, LimitError

MAX_MASK_PIXELS = 1 << 28
_MOST_CHARACTERS = 6  # of one number
_NO_DIGIT = 64
_DIGITS = bytes(code - 48 if 48 <= code < 112 else _NO_DIGIT for code in range(256))
_SIGNED = np.array([*range(16), *range(-16, 0)], np.int64)
_GOES_ON = chr(48 + 32)  # the first character after which its number goes on


class Mask(msgspec.Struct, frozen=True, gc=False):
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
        return _unchecked(tuple(encoded["size"]), encoded["counts"].decode())

    @staticmethod
    def all_or_none(sizes: Sequence[tuple[int, int]], counts: Sequence[str]) -> "list[Mask] | None":
        """Checked together, which is far quicker than one by one. None if any is damaged."""
        pixels = [height * width if height > 0 else 0 for height, width in sizes]
        if not (min(pixels) > 0 and max(pixels) <= MAX_MASK_PIXELS and _all_cover(counts, pixels)):
            return None
        return list(map(_unchecked, sizes, counts))

    def to_array(self) -> NDArray[np.bool_]:
        from pycocotools.mask import decode

        return np.asarray(decode({"size": list(self.size), "counts": self.counts})).view(np.bool_)


def check_mask_size(size: tuple[int, int]) -> None:
    if min(size) < 1:
        raise InputError(f"a mask's size is its height and width, not {list(size)}")
    if size[0] * size[1] > MAX_MASK_PIXELS:
        raise LimitError(f"a mask of size {list(size)}; the limit is {MAX_MASK_PIXELS:,} pixels")


def _unchecked(size: tuple[int, int], counts: str) -> Mask:
    mask: Mask = _ONE_PIXEL.__copy__()  # type: ignore[attr-defined]
    force_setattr(mask, "size", size)
    force_setattr(mask, "counts", counts)
    return mask


def _numbers(counts: str) -> tuple[NDArray[np.int64], NDArray[np.intp]] | None:
    """The numbers in compressed run lengths, and where each ends; None if they are ill formed.

    A character holds five bits of a signed number, low bits first, and a sixth that means "more
    to come". From a mask's fourth run on, the number is the difference from the run two before.
    """
    digits = counts.encode(errors="surrogatepass").translate(_DIGITS)
    if not digits or _NO_DIGIT in digits or digits[-1] > 31:
        return None
    codes = np.frombuffer(digits, np.int8)
    ends = (codes < 32).nonzero()[0]
    numbers = _SIGNED.take(codes.take(ends))
    longer, places = np.arange(len(ends)), ends
    for _ in range(_MOST_CHARACTERS):
        before = codes.take(places := places - 1)
        if not len(going := (before > 31).nonzero()[0]):
            return numbers, ends
        longer, places = longer.take(going), places.take(going)
        numbers[longer] = numbers.take(longer) * 32 + (before.take(going) - 32)
    return None


def _covers(counts: str, pixels: int) -> bool:
    """Whether compressed run lengths are well formed, and add up to `pixels`."""
    if (decoded := _numbers(counts)) is None:
        return False
    runs = decoded[0]
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return bool(runs.min() >= 0 and runs.max() <= pixels and runs.sum() == pixels)


def _all_cover(counts: Sequence[str], pixels: Sequence[int]) -> bool:
    """As `_covers`, with the masks laid end to end."""
    if not all(text and text[-1] < _GOES_ON for text in counts):
        return False
    if (decoded := _numbers("".join(counts))) is None:
        return False
    runs, ends = decoded
    firsts = ends.searchsorted(np.cumsum([0, *map(len, counts[:-1])]))
    positions = firsts[:, None] + np.arange(3)
    whole = positions[positions < np.append(firsts[1:], len(runs))[:, None]]  # not differences
    for parity in range(min(2, len(runs))):
        steps, restarts = runs[parity::2], whole[whole % 2 == parity] // 2
        steps[restarts[1:]] -= np.add.reduceat(steps, restarts)[:-1]
        steps.cumsum(out=steps)
    in_range = runs.min() >= 0 and runs.max() <= MAX_MASK_PIXELS
    return bool(in_range and (np.add.reduceat(runs, firsts) == pixels).all())


_ONE_PIXEL = Mask((1, 1), "1")
