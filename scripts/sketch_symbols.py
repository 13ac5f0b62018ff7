"""Made-up symbols and alphabets, drawn by a shaky hand, for the sketch figures."""

import numpy as np
from numpy.random import Generator

from relsage.ink import Drawing, Ink, Points

Symbol = list[Points]
ARC = 25  # points


def arc(x: float, y: float, radius: float, start: float = 0, stop: float = 360) -> Points:
    angles = np.radians(np.linspace(start, stop, ARC))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def path(*coordinates: float) -> Points:
    return np.reshape(coordinates, (-1, 2)).astype(float)


def box(left: float, top: float, right: float, bottom: float) -> Points:
    return path(left, top, right, top, right, bottom, left, bottom, left, top)


HANDED: dict[str, Symbol] = {
    "arrow": [path(0, 5, 10, 5), path(7, 2, 10, 5, 7, 8)],
    "b": [path(2, 0, 2, 10), arc(4.5, 7.5, 2.5)],
    "p": [path(2, 0, 2, 10), arc(4.5, 2.5, 2.5)],
    "bracket": [path(6, 0, 3, 0, 3, 10, 6, 10)],
    "check": [path(0, 6, 3, 10, 10, 0)],
    "flag": [path(1, 10, 1, 0, 8, 2.5, 1, 5)],
    "moon": [arc(5, 5, 5, 53, 307), arc(8, 5, 4, 90, 270)],
    "z": [path(1, 0, 9, 0, 1, 10, 9, 10)],
}
SYMBOLS = HANDED | {
    "box": [box(0, 1, 10, 9)],
    "circle": [arc(5, 5, 5)],
    "triangle": [path(5, 0, 10, 9, 0, 9, 5, 0)],
    "diamond": [path(5, 0, 10, 5, 5, 10, 0, 5, 5, 0)],
    "star": [path(5, 0, 8, 10, 0, 3.7, 10, 3.7, 2, 10, 5, 0)],
    "cross": [path(0, 0, 10, 10), path(0, 10, 10, 0)],
    "plus": [path(0, 5, 10, 5), path(5, 0, 5, 10)],
    "line": [path(0, 8, 10, 2)],
    "zigzag": [path(0, 7, 2, 3, 4, 7, 6, 3, 8, 7, 10, 3)],
    "house": [box(1, 4, 9, 10), path(1, 4, 5, 0, 9, 4), box(4, 7, 6, 10)],
    "envelope": [box(0, 2, 10, 8), path(0, 2, 5, 6, 10, 2)],
    "face": [arc(5, 5, 5), arc(3, 4, 0.6), arc(7, 4, 0.6), arc(5, 5, 3, 30, 150)],
    "two boxes": [box(0, 3, 4, 7), box(6, 3, 10, 7)],
    "heart": [arc(2.5, 3, 2.5, 150, 360), arc(7.5, 3, 2.5, 180, 390), path(0.3, 4, 5, 10, 9.7, 4)],
}


def shaken(symbol: Symbol, random: Generator, shake: float) -> Ink:
    """Each stroke moves and slants by itself, and then the page slants and ripples."""
    strokes = []
    for corners in symbol:
        between = 1 if len(corners) == ARC else 6  # straight lines need points to ripple at
        steps = np.linspace(0, len(corners) - 1, between * (len(corners) - 1) + 1)
        points = np.column_stack([np.interp(steps, range(len(corners)), c) for c in corners.T])
        middle, slant = points.mean(axis=0), np.eye(2) + random.normal(0, 0.05 * shake, (2, 2))
        strokes.append((points - middle) @ slant + middle + random.normal(0, 0.15 * shake, 2))
    slant = np.eye(2) + random.normal(0, 0.06 * shake, (2, 2))
    waves, phases = random.normal(0, 0.4, (2, 6)), random.uniform(0, 2 * np.pi, 6)
    heights = random.normal(0, 0.12 * shake, (6, 2))
    rippled = [points @ slant + np.sin(points @ waves + phases) @ heights for points in strokes]
    return Ink.from_strokes(rippled, layout="points")


def drawn(symbols: dict[str, Symbol], count: int, random: Generator, shake: float) -> list[Drawing]:
    return [
        Drawing(shaken(symbol, random, shake), name)
        for name, symbol in symbols.items()
        for _ in range(count)
    ]


def mirrored(symbol: Symbol) -> Symbol:
    return [stroke * (-1, 1) + (10, 0) for stroke in symbol]


def scribble(random: Generator) -> Symbol:
    return [random.uniform(0, 10, (random.integers(5, 10), 2))]


def alphabet(random: Generator, letters: int = 20) -> dict[str, Symbol]:
    """Letters of two to four strokes from one small stock, each starting on an earlier stroke."""
    along = np.linspace(0, 1, ARC)[:, None]
    stock = [along * way for way in ((0, 8), (7, 0), (0, 4), (4, 0), (4, 6), (-4, 6))]
    for start, sweep in random.uniform((0, 120), (360, 360), (4, 2)):
        stock.append(arc(0, 0, random.uniform(1.2, 3.5), start, start + sweep))
    found: dict[bytes, Symbol] = {}
    while len(found) < letters:
        strokes = [stock[random.integers(len(stock))]]
        for number in random.choice(len(stock), random.integers(1, 4), replace=False):
            joint = strokes[random.integers(len(strokes))][random.choice((0, 12, 24))]
            strokes.append(stock[number] - stock[number][random.choice((0, 12, 24))] + joint)
        found[Ink.from_strokes(strokes, layout="points").render(8).tobytes()] = strokes
    return {f"letter {number}": symbol for number, symbol in enumerate(found.values())}
