"""Plots of accuracy, as PNG bytes. Users' words are never read as mathematics."""

import io
import warnings
from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from relsage.evaluation.metrics import Bin
from relsage.storage.generated import PICTURE_MARK

# Okabe and Ito's colors, which stay apart for color-blind readers.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "osD^vP"
MAX_LABEL = 32


def learning_curves(
    series: Mapping[str, Sequence[tuple[float, float]]], x_label: str, y_label: str
) -> bytes:
    """A line for each name through its (training size, accuracy) points, on a log axis."""
    axes = new_axes(x_label, y_label)
    lines = [
        axes.plot(*zip(*points, strict=True), color=color, marker=marker)[0]
        for points, color, marker in zip(series.values(), cycle(COLORS), cycle(MARKERS))
    ]
    sizes = sorted({size for points in series.values() for size, _ in points})
    axes.set_xscale("log")
    axes.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(lines, map(plain, series), frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return png(axes)


def bars(
    values: Mapping[str, float],
    label: str,
    intervals: Sequence[tuple[float, float]] = (),
) -> bytes:
    """A bar for each name, from the top down, with its value and perhaps its interval."""
    axes = new_axes(label, "", height=1.3 + 0.21 * len(values))
    places = range(len(values))
    axes.barh(places, list(values.values()), height=0.65, color=COLORS[0])
    for place, value in enumerate(values.values()):
        low, high = intervals[place] if intervals else (value, value)
        axes.hlines(place, low, high, color="black")
        axes.text(high, place, f" {value:.1f}", va="center", fontsize=9)
    axes.set_yticks(places, map(plain, values))
    axes.margins(x=0.1, y=0.02)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    return png(axes)


def reliability_diagram(bins: Sequence[Bin]) -> bytes:
    """Accuracy against score; a dot's area is its share of the answers."""
    axes = new_axes("score of the first answer", "share that is right", height=4.5)
    total = sum(each.count for each in bins)
    scores, accuracies = [each.score for each in bins], [each.accuracy for each in bins]
    axes.plot((0, 1), (0, 1), "--", color="gray", linewidth=1, label="perfectly calibrated")
    axes.plot(scores, accuracies, color=COLORS[0], linewidth=1)
    axes.scatter(scores, accuracies, [8 + 900 * each.count / total for each in bins], COLORS[0])
    axes.legend(frameon=False, loc="upper left")
    return png(axes)


def new_axes(x_label: str, y_label: str, height: float = 4.0) -> Axes:
    axes = Figure(figsize=(6.4, height), dpi=150, layout="constrained").add_subplot()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e4e7ec")
    return axes


def plain(text: str) -> str:
    """A short label that matplotlib shows as it is written."""
    short = text if len(text) <= MAX_LABEL else f"{text[: MAX_LABEL - 1]}…"
    return short.replace("$", r"\$")


def png(axes: Axes) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables beside it have the word
        axes.figure.canvas.print_figure(file, format="png", metadata={"Software": PICTURE_MARK})
    return file.getvalue()
