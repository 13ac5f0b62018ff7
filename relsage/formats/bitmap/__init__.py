"""Ink from a bitmap: tell the marks from the paper, then thin and trace them."""

import math
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage.morphology import convex_hull_image

from relsage.errors import InputError
from relsage.formats.bitmap.lines import Pixels, pen_width, trace_lines
from relsage.formats.decoding import located
from relsage.images import Picture, open_image, read_image, room_for
from relsage.ink import MAX_DOT, Ink

LARGEST_SIDE = 800  # a picture is traced at no more than this,
SMALLEST_SIDE = 120  # and a drawing at no less
MIN_CONTRAST = 20  # of 255: anything fainter is paper
MAX_COVER = 0.45  # of a photographed page: more lines than this are no drawing
MIN_PAGE = 0.2  # of a photo
MIN_RULE_ENDS = 10  # lines that run off a page, for it to count as ruled

Depth = NDArray[np.uint8]
"""How far each pixel is from the paper's color: color channel × height × width."""


def trace_bitmap(source: Picture) -> Ink:
    """The lines of a picture, and the outlines of its filled areas, in the picture's pixels."""
    image = read_image(source)
    if all(low > 255 - 2 * MIN_CONTRAST for low, _ in image.getextrema()):  # type: ignore[misc]
        image = _opacity(source) or image  # white ink on nothing
    with located(source) if isinstance(source, str | Path) else nullcontext(), room_for(image):
        return _traced(image)


def _traced(image: Image.Image) -> Ink:
    corner = (0, 0)
    paper = _plain_paper(image)
    if paper is not None:
        image, corner = _cropped(image, paper)
    scale = min(max(max(image.size), SMALLEST_SIDE), LARGEST_SIDE) / max(image.size)
    width, height = (max(1, round(side * scale)) for side in image.size)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    if paper is None:
        marks = _marks_in_photo(_channels(pixels))
    else:
        marks = _marks(_channels(_difference(pixels, paper)), faintest=0.12)
    return Ink.from_strokes([line / scale + corner for line in trace_lines(marks)])


def _opacity(source: Picture) -> Image.Image | None:
    if isinstance(source, np.ndarray):
        return read_image(source[..., -1]) if source.shape[2:] in ((2,), (4,)) else None
    if not isinstance(source, Image.Image):
        with open_image(source) as image:
            return _opacity(image)
    if not source.has_transparency_data:
        return None
    return read_image(source.convert("RGBA").getchannel("A"))


def _difference(pixels: NDArray[np.uint8], color: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.maximum(pixels, color) - np.minimum(pixels, color)


def _channels(pixels: NDArray[np.uint8]) -> Depth:
    """Channels first; a gray picture keeps only one."""
    channels = np.ascontiguousarray(pixels.transpose(2, 0, 1))
    return channels[:1] if (channels == channels[0]).all() else channels


def _plain_paper(image: Image.Image) -> NDArray[np.uint8] | None:
    """The one flat color behind a picture made on a computer; None for a photo or rough scan."""
    sample = np.asarray(image.resize((48, 48), Image.Resampling.NEAREST)).astype(np.int64)
    codes = sample @ (1 << 16, 1 << 8, 1)
    rim = np.concatenate([codes[0], codes[-1], codes[:, 0], codes[:, -1]])
    # The rim speaks for the paper, unless it is only a frame around something plainer.
    for area, least in ((codes, 0.75), (rim, 0.6), (codes, 0.35)):
        colors, counts = np.unique(area, return_counts=True)
        if counts.max() >= least * area.size:
            return np.array(list(int(colors[counts.argmax()]).to_bytes(3)), np.uint8)
    return None


def _cropped(image: Image.Image, paper: NDArray[np.uint8]) -> tuple[Image.Image, tuple[int, int]]:
    """The drawing with a thin margin, and where its corner was."""
    marked = [255 * (abs(level - int(own)) > MIN_CONTRAST) for own in paper for level in range(256)]
    marks = image.point(marked)
    box = marks.getbbox()
    if box is None:
        raise InputError("the drawing is blank")
    left, top, right, bottom = box
    extent = max(right - left, bottom - top)
    is_small = extent < MAX_DOT * max(image.size)
    if extent < 8 or (is_small and np.any(np.asarray(marks.crop(box)), 2).sum() > 0.7 * extent**2):
        raise InputError("the drawing is a single dot")
    margin = math.ceil(extent / 25)
    size = (right - left + 2 * margin, bottom - top + 2 * margin)
    cropped = Image.new("RGB", size, tuple(paper.tolist()))
    cropped.paste(image, (margin - left, margin - top))
    return cropped, (left - margin, top - margin)


def _marks_in_photo(channels: Depth) -> Pixels:
    """Evens out the light, and ignores whatever lies around the page."""
    side = max(channels.shape)
    channels = ndimage.gaussian_filter(channels, (0, 0.7, 0.7))
    if _is_chalk(channels.mean(axis=0)):
        channels = 255 - channels
    page = _page(channels)
    light = ndimage.grey_closing(channels, (1, side // 3, side // 3))
    depth = (255 * (1 - (channels + 16.0) / (light + 16.0))).astype(np.uint8)
    marks = _marks(depth, faintest=0.3, page=page)
    if len(depth) > 1 and (ends := _ends_at_rim(marks, page)) >= MIN_RULE_ENDS:
        # Pale blue or red ruling all but vanishes in one color channel; pencil and ink do not.
        dark = _marks(depth.min(axis=0, keepdims=True), faintest=0.3, page=page)
        if dark.any() and _ends_at_rim(dark, page) < ends / 3:
            marks = dark
    if page.mean() < MIN_PAGE or marks[page].mean() > MAX_COVER:
        raise InputError("this looks like a photo of a scene, not of a drawing")
    return _without_specks(marks, side / 50)


def _ends_at_rim(marks: Pixels, page: Pixels) -> int:
    """How many lines run off the page, as ruling does."""
    inner = ndimage.minimum_filter(page, 7, mode="constant")
    return int(ndimage.label(marks & ~inner, np.ones((3, 3)))[1])


def _is_chalk(gray: NDArray[Any]) -> bool:
    """Whether the marks are light on a dark ground."""
    detail = gray - ndimage.uniform_filter(gray, max(gray.shape) // 20)
    return bool(np.median(gray) < 128 and (detail * detail * detail).mean() > 0)


def _page(channels: Depth) -> Pixels:
    """The convex hull of the largest area whose color, lines aside, has no sudden step."""
    side = max(channels.shape)
    ground = ndimage.grey_closing(channels, (1, side // 25, side // 25))
    reach = (1, side // 100 + 2, side // 100 + 2)
    steps = ndimage.morphological_gradient(ground, reach) > ground // 5 + 4
    # Narrowed first and widened after, so that it does not leak through gaps in the page's edge.
    even = ~ndimage.maximum_filter(steps.any(axis=0), side // 12 | 1)
    areas, _ = ndimage.label(even)
    paleness = np.square(ground.mean(axis=0))[even]  # a table may be larger, but is darker
    largest = even & (areas == np.bincount(areas[even], paleness**2, minlength=1).argmax())
    widened = ndimage.maximum_filter(largest, side // 12 | 1)
    hull = convex_hull_image(widened) if widened.any() else widened
    return np.asarray(ndimage.minimum_filter(hull, side // 20 | 1))  # clear of the edge itself


def _marks(depth: Depth, faintest: float, page: Pixels | bool = True) -> Pixels:
    """The pixels of lines, and of the borders of areas too wide to be lines."""
    pen = _pen(depth.mean(axis=0) * page)
    widest = int(max(2.5 * pen, max(depth.shape) / 25)) | 1
    areas = ndimage.grey_opening(depth, (1, widest, widest))
    lines = _lines((depth - areas).max(axis=0) * page, pen, faintest)
    filled = (areas.max(axis=0) > max(2 * MIN_CONTRAST, faintest * depth.max())) & page
    if not filled.any():
        return lines
    steps = ndimage.morphological_gradient(depth, (1, 3, 3)).max(axis=0) > 1.5 * MIN_CONTRAST
    # An area reaches into its own sharp tips, but not along the lines that run into it.
    room = ndimage.distance_transform_edt(~steps)
    inside = _touching(room > pen / 2, filled & (room > widest / 4))
    from_inside = ndimage.distance_transform_edt(~inside) if inside.any() else room + np.inf
    borders = steps & page & (from_inside <= pen / 2 + 3)
    return np.asarray((lines & (from_inside > pen / 2)) | borders)


def _pen(depth: NDArray[Any]) -> float:
    """The usual width of the boldest marks, or a thin pen's if they are silhouettes."""
    bold = depth > 0.7 * depth.max()
    pen = pen_width(bold)
    if pen > max(depth.shape) / 30:
        thick = ndimage.grey_opening(bold, int(2 * pen))
        if pen > max(*depth.shape, 2 * SMALLEST_SIDE) / 11 or thick.sum() > bold.sum() / 4:
            return 2.0
    return pen


def _lines(depth: NDArray[np.uint8], pen: float, faintest: float) -> Pixels:
    """Marks that stand out from the paper's grain, and the fainter ones that continue them."""
    grain = 2.5 * float(np.percentile(depth[::2, ::2], 40))
    visible = depth[depth > max(MIN_CONTRAST, grain)]
    if len(visible) == 0:
        return np.zeros(depth.shape, np.bool_)
    bold = float(np.percentile(visible, 95))
    least = max(faintest * bold, grain)
    cores = depth > 0.45 * ndimage.maximum_filter(depth, int(pen) + 2 | 1)
    for sides in ([[1, 0, 1]], [[1], [0], [1]]):  # a hairline that pales for a pixel or two
        cores |= depth // 2 > ndimage.maximum_filter(depth, footprint=sides)
    return _touching(cores & (depth > least), depth > max(1.4 * least, bold / 4, MIN_CONTRAST))


def _touching(pixels: Pixels, seeds: Pixels) -> Pixels:
    """The connected pieces of `pixels` that hold a seed."""
    pieces, count = ndimage.label(pixels, np.ones((3, 3)))
    seeded = np.bincount(pieces[seeds & pixels], minlength=count + 1) > 0
    return np.asarray(seeded[pieces])


def _without_specks(marks: Pixels, least: float) -> Pixels:
    """Leaves out the small marks that have no larger one nearby."""
    pieces, _ = ndimage.label(marks, np.ones((3, 3)))
    sizes = np.bincount(pieces.ravel())[pieces] * marks
    nearby = ndimage.maximum_filter(sizes, int(6 * least) | 1)
    return np.asarray((sizes >= least / 2) & (nearby >= 6 * least))
