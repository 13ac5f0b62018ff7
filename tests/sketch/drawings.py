"""Shaky drawings of a few symbols, for the sketch tests."""

import json

import numpy as np

from relsage.ink import Drawing, Ink


def circle(x, y, radius, turns=1.0):
    angles = np.linspace(0, 2 * np.pi * turns, 25)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def box(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]


SYMBOLS = {
    "house": [box(1, 4, 9, 10), [(1, 4), (5, 0), (9, 4)], box(4, 7, 6, 10)],
    "face": [circle(5, 5, 5), circle(3, 4, 0.7), circle(7, 4, 0.7), [(3, 7), (5, 8), (7, 7)]],
    "ladder": [[(3, 0), (3, 10)], [(7, 0), (7, 10)], *([(3, y), (7, y)] for y in (2, 4, 6, 8))],
    "cross": [[(0, 0), (10, 10)], [(0, 10), (10, 0)]],
    "right": [[(0, 5), (10, 5)], [(7, 2), (10, 5), (7, 8)]],
    "left": [[(0, 5), (10, 5)], [(3, 2), (0, 5), (3, 8)]],
}
PLAIN = {
    "check": [[(0, 6), (3, 10), (10, 0)]],
    "box": [box(0, 0, 10, 10)],
    "ring": [circle(5, 5, 5)],
}


def draw(label, random):
    slant = np.eye(2) + random.normal(0, 0.05, (2, 2))
    strokes = [np.array(stroke, float) @ slant for stroke in (SYMBOLS | PLAIN)[label]]
    return Ink.from_strokes([s + random.normal(0, 0.08, s.shape) for s in strokes], layout="points")


def drawings(count, seed=0, labels=tuple(SYMBOLS)):
    random = np.random.default_rng(seed)
    return [
        Drawing(draw(label, random), label, f"{label}-{n}")
        for label in labels
        for n in range(count)
    ]


def write_ndjson(path, examples):
    rows = (
        {
            "word": each.label,
            "recognized": each.recognized,
            "drawing": [stroke.T.tolist() for stroke in each.ink.strokes],
        }
        for each in examples
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
