"""An explanation as a picture: each telling part, above the learned drawing that it matched."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from relsage.ink import Ink
from relsage.report.scores import plots
from relsage.sketch import SketchExplanation
from relsage.sketch.matches import Line

FOR, AGAINST, FAINT = plots.COLORS[0], plots.COLORS[1], "#9aa1ad"
PANEL = 2.4  # inches
NARROWEST = 3  # panels
CAPTION = 28  # characters in a line


def draw_explanation(ink: Ink, explanation: SketchExplanation) -> bytes:
    """PNG bytes, with a column for each of the most telling parts."""
    parts = explanation.telling_parts()
    columns, rows = max(len(parts), NARROWEST), 1 + any(part.learned.strokes for part in parts)
    figure = Figure(figsize=(PANEL * columns, (PANEL + 0.4) * rows + 0.8), dpi=130)
    figure.set_layout_engine("constrained")
    heading = textwrap.fill(explanation.heading(), CAPTION * columns - 10)
    figure.suptitle(heading, parse_math=False, weight="bold", fontsize=11)
    panels = figure.subplots(rows, len(parts), squeeze=False)
    for part, (own, *below) in zip(parts, panels.T, strict=True):
        color = FOR if part.lead >= 0 else AGAINST
        _draw(own, ink.strokes, part.outline, color, f"{part.heading()}\n{part.lead:+.4f}")
        for axes in below:
            caption = textwrap.fill(part.likeness(), CAPTION, max_lines=3)
            _draw(axes, part.learned.strokes, part.learned.outline, color, caption)
    for axes, caption in zip(panels[:, 0], ("your drawing", "learned"), strict=False):
        axes.text(
            -0.04, 0.5, caption, transform=axes.transAxes, rotation=90, ha="right", va="center",
            weight="bold",
        )  # fmt: skip
    key = {FOR: "speaks for the label", AGAINST: "speaks against it", FAINT: "other ink"}
    lines = [Line2D([], [], color=color, linewidth=2.6) for color in key]
    figure.legend(lines, key.values(), loc="outside lower center", ncols=len(key), frameon=False)
    return plots.png(panels[0, 0])


def _draw(axes: Axes, strokes: Sequence[ArrayLike], outline: Line, color: str, title: str) -> None:
    axes.set_title(title, fontsize=9.5, parse_math=False)
    axes.axis("off")
    if not strokes:
        return
    points = np.vstack([row for stroke in strokes for row in (stroke, (np.nan, np.nan))])
    axes.plot(*points.T, color=FAINT, linewidth=1.3, marker=".", markersize=1.3)
    axes.plot(*np.transpose(outline), color=color, linewidth=2.6, marker=".", markersize=2.6)
    if outline[0] == outline[-1]:
        axes.fill(*np.transpose(outline), color=color, alpha=0.15)
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    (x, y), reach = (low + high) / 2, 0.56 * (high - low).max()
    axes.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach), aspect="equal")
