"""An explanation as a picture: the parts colored by their evidence, beside what they matched."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from relsage.ink import Ink
from relsage.qualitative.sketches import patches
from relsage.report.scores import plots
from relsage.sketch import SketchExplanation
from relsage.sketch.explanation import PartMatch

FOR, AGAINST, FAINT = plots.COLORS[0], plots.COLORS[1], "#d5d9e0"
SHADES = LinearSegmentedColormap.from_list("lead", [AGAINST, "#bfc3c9", FOR])
WIDTH = 11.0  # inches
ROW = 1.45
LINE = 118  # characters


def draw_explanation(ink: Ink, explanation: SketchExplanation) -> bytes:
    """PNG bytes: the drawing on each level, then a row for each of the most telling parts."""
    telling = explanation.telling_parts()
    heights = (3.4, ROW * len(telling))
    figure = Figure(figsize=(WIDTH, sum(heights)), dpi=130, layout="constrained")
    figure.suptitle(textwrap.fill(explanation.heading(), 90), parse_math=False, weight="bold")
    above, below = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]
    levels = sorted({part.level for part in explanation.parts})
    panels = above.subplots(1, len(levels), squeeze=False)[0]
    # A level of few parts would outshine the rest, so each lead is taken as if all were like it.
    leads = [part.lead / part.factor for part in explanation.parts]
    scale = ScalarMappable(CenteredNorm(0, max(*map(abs, leads), 1e-9)), SHADES)
    for level, axes in zip(levels, panels, strict=True):
        parts = [part for part in explanation.parts if part.level == level]
        _draw_parts(axes, ink, parts, [scale.to_rgba(np.array(p.lead / p.factor)) for p in parts])
        axes.set_title(f"level {level}: {sum(part.lead for part in parts):+.4f}", fontsize=10)
    _add_key(above.colorbar(scale, ax=panels, shrink=0.7), explanation)
    rows = below.subplots(len(telling), 3, width_ratios=(1, 1, 6), squeeze=False)
    for part, (where, item, words) in zip(telling, rows, strict=True):
        _draw_parts(where, ink, [part], [FOR if part.lead >= 0 else AGAINST])
        _draw_item(item, part)
        _write_match(words, part)
    rows[0, 0].set_title("part", fontsize=9)
    if any(part.kind == patches.KIND for part in telling):
        rows[0, 1].set_title("item that it matched", fontsize=9)
    return plots.png(panels[0])


def _add_key(bar: Any, explanation: SketchExplanation) -> None:
    names = ("" if explanation.versus is None else explanation.versus, explanation.label)
    bar.set_ticks(
        [bar.vmin, bar.vmax], labels=[name and f"for {plots.plain(name)}" for name in names]
    )
    bar.outline.set_visible(False)


def _draw_parts(axes: Axes, ink: Ink, parts: Sequence[PartMatch], colors: Sequence[Any]) -> None:
    """A patch is the ink within its square; other parts have outlines of their own."""
    _draw_ink(axes, ink, FAINT, 1.2)
    for part, color in zip(parts, colors, strict=True):
        if part.kind == patches.KIND:
            square = axes.add_patch(Polygon(part.outline, color=color, alpha=0.15, linewidth=0))
            _draw_ink(axes, ink, color, 2.2).set_clip_path(square)
        elif part.outline:
            axes.plot(*np.transpose(part.outline), color=color, linewidth=2.2)
    x, y = (ink.points.min(axis=0) + ink.points.max(axis=0)) / 2
    _frame(axes, x, y, 0.56 * np.ptp(ink.points, axis=0).max())


def _draw_ink(axes: Axes, ink: Ink, color: Any, width: float) -> Any:
    breaks = np.insert(ink.points, ink.starts[1:-1], np.nan, axis=0)
    dots = (ink.starts[:-1] + np.arange(len(ink.starts) - 1))[np.diff(ink.starts) == 1].tolist()
    style = {"color": color, "linewidth": width, "marker": ".", "markersize": 2 * width}
    return axes.plot(*breaks.T, markevery=dots, **style)[0]


def _draw_item(axes: Axes, part: PartMatch) -> None:
    """A dash for each slope of ink that the item has in each window, darker for more."""
    dashes, amounts = patches.dashes(part.item.case)
    shades = [(0.1, 0.13, 0.19, amount) for amount in amounts]
    axes.add_collection(LineCollection(list(dashes), colors=shades, linewidths=2))
    _frame(axes, 0, 0, 0.75)
    if part.reading.mirrored:
        axes.invert_xaxis()


def _write_match(axes: Axes, part: PartMatch) -> None:
    lines = [textwrap.shorten(line, LINE, placeholder=" …") for line in part.lines()]
    axes.text(0, 0.95, f"{part.lead:+.4f}  {part.heading()}", weight="bold", va="top", fontsize=9.5)
    body = axes.text(0, 0.77, "\n".join(lines), va="top", fontsize=8.5, linespacing=1.4)
    body.set(parse_math=False, in_layout=False)
    axes.axis("off")


def _frame(axes: Axes, x: float, y: float, reach: float) -> None:
    axes.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach), aspect="equal")
    axes.axis("off")
