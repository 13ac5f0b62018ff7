"""A drawing as pen strokes: the data that the sketch readers and the recognizer share."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relsage.errors import InputError, LimitError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_STROKES = 10_000
MAX_POINTS = 500_000
MAX_COORDINATE = 1e15
MAX_DOT = 0.06  # of a page's side: a solid mark that is smaller, and alone, is no drawing

Points = NDArray[np.float64]
"""A row a point: x to the right, then y downward."""


@dataclass(frozen=True, eq=False, repr=False)
class Ink:
    """Strokes in any unit. Stroke i is `points[starts[i]:starts[i + 1]]`; one point is a dot."""

    points: Points
    starts: NDArray[np.int64]

    def __post_init__(self) -> None:
        if len(self.points) == 0:
            raise InputError("the drawing is blank")
        if not np.abs(self.points).max() <= MAX_COORDINATE:
            raise InputError(f"a coordinate is not a number within ±{MAX_COORDINATE:.0e}")
        if self.extent < 1 / MAX_COORDINATE:
            raise InputError("the drawing is a single dot")
        self.points.flags.writeable = self.starts.flags.writeable = False

    @classmethod
    def from_strokes(
        cls, strokes: Iterable[ArrayLike], *, layout: Literal["points", "xy"] | None = None
    ) -> "Ink":
        """Ink from strokes that are each `[(x, y), ...]` ("points") or `[xs, ys]` ("xy").

        A third coordinate, such as time, is ignored. With no `layout`, strokes are points if
        every row has two numbers, and otherwise whatever their shapes allow, if only one fits.
        """
        arrays = _arrays(strokes)
        layout = layout or _layout(arrays)
        if layout not in ("points", "xy"):
            raise InputError(f"a layout is 'points' or 'xy', not {layout!r}")
        if layout == "xy":
            arrays = [array.T for array in arrays]
        if any(array.shape[1] not in (2, 3) for array in arrays):
            raise InputError("the strokes should all be [(x, y), ...] or all be [xs, ys]")
        starts = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
        if starts[-1] > MAX_POINTS:
            raise LimitError(f"{starts[-1]} points in one drawing; the limit is {MAX_POINTS}")
        return cls(np.concatenate([np.empty((0, 2)), *(array[:, :2] for array in arrays)]), starts)

    @property
    def strokes(self) -> list[Points]:
        return [self.points[start:stop] for start, stop in pairwise(self.starts.tolist())]

    @property
    def extent(self) -> float:
        """The longer side of the box round the drawing."""
        return float(np.ptp(self.points, axis=0).max())

    def fitted(self, size: float = 1.0, margin: float = 0.0) -> "Ink":
        """The same drawing, centered in the square from 0 to `size` and `margin` from its sides."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        scale = (size - 2 * margin) / (high - low).max()
        return Ink((self.points - (low + high) / 2) * scale + size / 2, self.starts)

    def render(self, size: int = 256, pen: float = 2.0) -> NDArray[np.uint8]:
        """A square picture of the drawing, black on white, with lines `pen` pixels wide."""
        zoom = max(2, 256 // size)  # drawn larger and reduced, for smooth lines
        width = max(1, round(pen * zoom))
        side = size * zoom
        image = draw_lines(self.fitted(side, width + side / 32).strokes, (side, side), width)
        return np.invert(np.asarray(image.reduce(zoom), np.uint8))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Ink)
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.points, other.points)
        )

    def __repr__(self) -> str:
        return f"<Ink: {len(self.starts) - 1} strokes, {len(self.points)} points>"


class Drawing(NamedTuple):
    """Ink and what its file says of it. `recognized` is the Quick, Draw! game's own verdict."""

    ink: Ink
    label: str | None = None
    source: str = ""
    recognized: bool | None = None


def draw_lines(lines: list[Points], size: tuple[int, int], width: int, level: int = 255) -> "Image":
    """A black picture with the lines drawn on it by a round pen."""
    from PIL import Image, ImageDraw

    image = Image.new("L", size)
    draw = ImageDraw.Draw(image)
    for line in lines:
        draw.line(line.ravel().tolist(), level, width)
        for point in line.tolist() if width > 2 or len(line) == 1 else ():
            draw.circle(point, (width - 1) / 2, level)
    return image


def _arrays(strokes: Iterable[ArrayLike]) -> list[NDArray[Any]]:
    try:
        arrays = [np.asarray(stroke, np.float64) for stroke in islice(strokes, MAX_STROKES + 1)]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError("a stroke should be rows of numbers, all of one length") from error
    if len(arrays) > MAX_STROKES:
        raise LimitError(f"over {MAX_STROKES} strokes in one drawing, which is the limit")
    arrays = [array for array in arrays if array.size]
    if any(array.ndim != 2 for array in arrays):
        raise InputError("expected a list of strokes, each [(x, y), ...] or [xs, ys]")
    return arrays


def _layout(arrays: list[NDArray[Any]]) -> Literal["points", "xy"]:
    if all(array.shape[1] == 2 for array in arrays):
        return "points"
    if {len(array) for array in arrays} not in ({2}, {3}):
        return "points"
    if all(array.shape[1] == 3 for array in arrays):
        raise InputError(
            "these strokes can be read in two ways; name layout='points' for [(x, y, t), ...] "
            "or layout='xy' for [xs, ys]"
        )
    return "xy"
