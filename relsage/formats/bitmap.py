"""Ink from a bitmap: threshold, thin, trace."""

from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from skimage.morphology import skeletonize

from relsage.ink import Ink


def trace_bitmap(source: Path) -> Ink:
    image = Image.fromarray(source) if isinstance(source, np.ndarray) else Image.open(source)
    skeleton = np.pad(skeletonize(np.asarray(image.convert("L")) < 190), 1)
    y, x = np.nonzero(skeleton)
    links = []
    for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1)):
        linked = skeleton[y + dy, x + dx]
        if dx and dy:
            linked &= ~skeleton[y + dy, x] & ~skeleton[y, x + dx]
        links.append(np.stack([x, y, x + dx, y + dy], axis=1)[linked])
    merged = shapely.line_merge(shapely.multilinestrings(np.concatenate(links).reshape(-1, 2, 2)))
    lines = shapely.simplify(shapely.get_parts(merged), 1.0)
    return Ink.from_strokes(map(shapely.get_coordinates, lines))
