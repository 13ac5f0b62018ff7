"""A mapping as a picture: both cases in one graph, in which corresponding nodes share a box."""

from itertools import accumulate
from textwrap import wrap
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from relsage.analogy import Mapping
from relsage.analogy.display import printable
from relsage.analogy.sexpr import Term
from relsage.errors import InputError, LimitError
from relsage.report.pictures import FINE, INK, PAPER
from relsage.report.pictures.diagram import font

# What a box may be: its fill, and the color of its outline and its edges.
_KINDS = {
    "base ↔ target": ("#d6e8ff", "#1f63c4"),
    "inferred for the target": ("#ffe6bf", "#c86e00"),
    "inferred without support": ("#fffcf5", "#dcc29a"),
    "base only": ("#f1f2f4", "#9aa1ac"),
    "target only": ("#e3f5e6", "#68a875"),
}
_MATCHED, _INFERRED, _UNSUPPORTED, _BASE, _TARGET = _KINDS
_FONT, _HEIGHT, _ROW, _GAP, _MARGIN, _PADDING = 14, 24, 32, 70, 20, 9
_SPACE = _ROW - _HEIGHT
_MAX_LETTERS, _MAX_LINE, _MAX_LINES, _MAX_INFERENCES, _MAX_PIXELS = 28, 120, 12, 8, 30_000_000


class _Node(NamedTuple):
    text: str | None  # None for a lane: a box of no height, which passes an edge on
    kind: str
    arguments: list[int]
    order: int  # 0 for an entity


def draw_mapping(mapping: Mapping) -> Image.Image:
    """Entities stand on the right. A box's edges leave it in the order of its arguments."""
    if not isinstance(mapping, Mapping):
        raise InputError(f"expected one Mapping, such as match(...)[0], not {type(mapping)}")
    nodes, lines = _routed(_graph(mapping)), _inference_lines(mapping)
    boxes = _boxes(nodes) + np.array([_MARGIN, _MARGIN + 2.4 * _ROW] * 2)
    key = [0, *accumulate(_width(kind) + _PADDING for kind in _KINDS)]
    foot = boxes[:, 3].max() + _MARGIN
    longest = max(key[-1], *map(_width, [mapping.title, *lines]))
    width = max(boxes[:, 2].max(), _MARGIN + longest) + _MARGIN
    size = int(width), int(foot + len(lines) * _HEIGHT + _MARGIN)
    if size[0] * size[1] > _MAX_PIXELS:
        raise LimitError(f"a mapping of {len(nodes):,} nodes is too large to draw; print it")
    picture = Image.new("RGB", (size[0] * FINE, size[1] * FINE), PAPER)
    pen = ImageDraw.Draw(picture)
    _write(pen, _MARGIN, _MARGIN, mapping.title)
    for kind, left in zip(_KINDS, key, strict=False):
        box = np.array([left, _ROW, left + _width(kind), _ROW + _HEIGHT]) + _MARGIN
        _draw_box(pen, box, kind, kind)
    for kind in reversed(_KINDS):  # so that the mapping's own edges lie on top
        for node, box in zip(nodes, boxes, strict=True):
            if node.kind == kind:
                _draw_edges(pen, box, boxes[node.arguments], kind)
    for node, box in zip(nodes, boxes, strict=True):
        if node.text is not None:
            _draw_box(pen, box, node.text, node.kind)
    for row, line in enumerate(lines):
        _write(pen, _MARGIN, foot + row * _HEIGHT, line)
    return picture.reduce(FINE)


def _graph(mapping: Mapping) -> list[_Node]:
    counterparts: dict[Term, Term] = dict(mapping.entities.items())
    counterparts |= {pair.base: pair.target for pair in mapping.expressions}
    nodes: list[_Node] = []
    # Each side's terms, by their nodes.
    ours, theirs = dict[Term, int](), dict[Term, int]()

    def add(term: Term, numbers: dict[Term, int], kind: str) -> int:
        if term not in numbers:
            arguments = [] if isinstance(term, str) else [add(t, numbers, kind) for t in term[1:]]
            text = _name(term)
            if numbers is ours and term in counterparts:
                other, theirs[counterparts[term]] = _name(counterparts[term]), len(nodes)
                text, kind = text if text == other else f"{text} ↔ {other}", _MATCHED
            order = max((nodes[n].order + 1 for n in arguments), default=0)
            numbers[term] = len(nodes)
            nodes.append(_Node(text, kind, arguments, order))
        return numbers[term]

    for terms, numbers, kind in (
        (counterparts, ours, _MATCHED),
        ([each.source for each in mapping.inferences if each.support], ours, _INFERRED),
        ([each.source for each in mapping.inferences], ours, _UNSUPPORTED),
        (mapping.base.facts, ours, _BASE),
        (mapping.target.facts, theirs, _TARGET),
    ):
        for term in terms:
            add(term, numbers, kind)
    return nodes


def _routed(nodes: list[_Node]) -> list[_Node]:
    """With a lane in each column that an edge passes, so that it runs behind no box."""
    routed, lanes = list(nodes), dict[tuple[int, str], int]()
    for number, node in enumerate(nodes):
        ends = []
        for argument in node.arguments:
            end = argument
            for order in range(nodes[argument].order + 1, node.order):
                if (end, node.kind) not in lanes:
                    lanes[end, node.kind] = len(routed)
                    routed.append(_Node(None, node.kind, [end], order))
                end = lanes[end, node.kind]
            ends.append(end)
        routed[number] = node._replace(arguments=ends)
    return routed


def _boxes(nodes: list[_Node]) -> np.ndarray:
    """A column for each order. A box lies as near the height of its arguments as there is room."""
    columns = [
        [n for n, node in enumerate(nodes) if node.order == order]
        for order in range(max(node.order for node in nodes) + 1)
    ]
    rows = np.array([_SPACE if node.text is None else _ROW for node in nodes])
    height = max(rows[column].sum() for column in columns)
    boxes, right = np.zeros((len(nodes), 4)), 0.0
    for column in columns:
        spread = (np.arange(len(column)) + 0.5) * height / len(column)
        wanted = [
            boxes[nodes[n].arguments, 1::2].mean() if nodes[n].arguments else middle
            for n, middle in zip(column, spread, strict=True)
        ]
        width = max(_width(nodes[n].text or "") for n in column)
        free, needed = 0.0, rows[column].sum()
        for near, n in sorted(zip(wanted, column, strict=True)):
            top = min(max(near - (rows[n] - _SPACE) / 2, free), height - needed)
            boxes[n] = right - width, top, right, top + rows[n] - _SPACE
            free, needed = top + rows[n], needed - rows[n]
        right -= width + _GAP
    boxes[:, ::2] -= right + _GAP
    return boxes


def _inference_lines(mapping: Mapping) -> list[str]:
    supported = [each for each in mapping.inferences if each.support]
    lines = ["Candidate inferences, by support"] if mapping.inferences else []
    for each in supported[:_MAX_INFERENCES]:
        lines += _wrapped(f"{each.support:.4g}   {each.expression}", _MAX_LINES)
    if rest := supported[_MAX_INFERENCES:]:
        lines.append(f"and {len(rest):,} more")
    if bare := mapping.inferences[len(supported) :]:
        lines += _wrapped(f"{len(bare):,} without support:   {'  '.join(map(str, bare))}", 2)
    return lines


def _wrapped(text: str, lines: int) -> list[str]:
    indent = " " * 10
    return wrap(
        printable(text), _MAX_LINE, subsequent_indent=indent, max_lines=lines,
        placeholder=" …", break_on_hyphens=False,
    )  # fmt: skip


def _name(term: Term) -> str:
    return _cut(term if isinstance(term, str) else str(term[0]), _MAX_LETTERS)


def _cut(text: str, most: int) -> str:
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def _width(text: str) -> float:
    return font(_FONT * FINE).getlength(text) / FINE + 2 * _PADDING


def _write(pen: ImageDraw.ImageDraw, left: float, top: float, text: str) -> None:
    pen.text((left * FINE, (top + _HEIGHT / 2) * FINE), text, INK, font(_FONT * FINE), anchor="lm")


def _draw_box(pen: ImageDraw.ImageDraw, box: np.ndarray, text: str, kind: str) -> None:
    pen.rounded_rectangle((box * FINE).tolist(), 6 * FINE, *_KINDS[kind], width=FINE)
    _write(pen, box[0] + _PADDING, box[1], text)


def _draw_edges(pen: ImageDraw.ImageDraw, box: np.ndarray, ends: np.ndarray, kind: str) -> None:
    along = np.linspace(0, 1, 24)
    for place, (left, top, _, bottom) in enumerate(ends, 1):
        start = box[1] + (box[3] - box[1]) * place / (len(ends) + 1)
        xs = box[2] + (left - box[2]) * along
        ys = start + ((top + bottom) / 2 - start) * along**2 * (3 - 2 * along)
        points = (np.vstack([(box[0], start), np.column_stack([xs, ys])]) * FINE).ravel().tolist()
        pen.line(points, _KINDS[kind][1], width=3 if kind == _MATCHED else 2)
