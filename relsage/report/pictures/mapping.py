"""A mapping as a picture: both cases in one graph, in which corresponding nodes share a box."""

from itertools import accumulate
from statistics import mean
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
    "base only": ("#f1f2f4", "#9aa1ac"),
    "target only": ("#e3f5e6", "#68a875"),
}
_MATCHED, _INFERRED, _BASE, _TARGET = _KINDS
_FONT, _HEIGHT, _ROW, _GAP, _MARGIN, _PADDING = 14, 24, 32, 70, 20, 9
_MAX_LETTERS, _MAX_LINE, _MAX_INFERENCES, _MAX_PIXELS = 28, 110, 8, 30_000_000


class _Node(NamedTuple):
    text: str
    kind: str
    arguments: list[int]  # earlier nodes
    order: int  # 0 for an entity


def draw_mapping(mapping: Mapping) -> Image.Image:
    """Entities stand on the right. A box's edges leave it in the order of its arguments."""
    if not isinstance(mapping, Mapping):
        raise InputError(f"expected one Mapping, such as match(...)[0], not {type(mapping)}")
    nodes, lines = _graph(mapping), _inference_lines(mapping)
    boxes = _boxes(nodes) + np.array([_MARGIN, _MARGIN + 2.4 * _ROW] * 2)
    key = [0, *accumulate(_width(kind) + _PADDING for kind in _KINDS)]
    foot = boxes[:, 3].max() + _MARGIN
    width = max(boxes[:, 2].max(), *(_MARGIN + x for x in [key[-1], *map(_width, lines)])) + _MARGIN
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
        ([inference.source for inference in mapping.inferences], ours, _INFERRED),
        (mapping.base.facts, ours, _BASE),
        (mapping.target.facts, theirs, _TARGET),
    ):
        for term in terms:
            add(term, numbers, kind)
    return nodes


def _boxes(nodes: list[_Node]) -> np.ndarray:
    """A column for each order. A box lies as near the height of its arguments as there is room."""
    columns = [
        [n for n, node in enumerate(nodes) if node.order == order]
        for order in range(max(node.order for node in nodes) + 1)
    ]
    height, boxes, right = max(map(len, columns)) * _ROW, np.zeros((len(nodes), 4)), 0.0
    for column in columns:
        spread = (np.arange(len(column)) + 0.5) * height / len(column) - _ROW / 2
        wanted = [
            mean(boxes[nodes[n].arguments, 1]) if nodes[n].arguments else top
            for n, top in zip(column, spread, strict=True)
        ]
        width, top = max(_width(nodes[n].text) for n in column), -_ROW
        for place, (near, n) in enumerate(sorted(zip(wanted, column, strict=True))):
            top = min(max(near, top + _ROW), height - (len(column) - place) * _ROW)
            boxes[n] = right - width, top, right, top + _HEIGHT
        right -= width + _GAP
    boxes[:, ::2] -= right + _GAP
    return boxes


def _inference_lines(mapping: Mapping) -> list[str]:
    shown, rest = mapping.inferences[:_MAX_INFERENCES], mapping.inferences[_MAX_INFERENCES:]
    lines = [_cut(f"{each.support:.4f}   {each.expression}", _MAX_LINE) for each in shown]
    lines += [f"and {len(rest):,} more"] if rest else []
    return ["Candidate inferences, by support", *lines] if lines else []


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
    for place, (left, top, *_) in enumerate(ends, 1):
        start = box[1] + _HEIGHT * place / (len(ends) + 1)
        xs = box[2] + (left - box[2]) * along
        ys = start + (top + _HEIGHT / 2 - start) * along**2 * (3 - 2 * along)
        points = (np.column_stack([xs, ys]) * FINE).ravel().tolist()
        pen.line(points, _KINDS[kind][1], width=3 if kind == _MATCHED else 2)
