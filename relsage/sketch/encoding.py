"""A drawing as the cases of its parts, level by level."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.bits import Bits, pack
from relsage.errors import InputError
from relsage.ink import Ink
from relsage.qualitative.sketches import patches
from relsage.qualitative.sketches.facts import Fact, Parts
from relsage.qualitative.sketches.frame import Frame, frame
from relsage.sketch.settings import Level, SketchSettings


class Reading(NamedTuple):
    """One way to look at a part."""

    mirrored: bool = False
    tilt: float = 0.0  # degrees, clockwise
    weight: float = 1.0


Readings = tuple[Reading, ...]
AS_DRAWN = (Reading(),)


@cache
def all_readings(settings: SketchSettings) -> Readings:
    """Upright ones first, so that ties go to them."""
    tilts = (0.0, settings.tilt, -settings.tilt) if settings.tilt else (0.0,)
    sides = ((False, 1.0), (True, settings.mirror))
    return tuple(Reading(side, tilt, weight) for tilt in tilts for side, weight in sides if weight)


def facts_of(level: Level) -> tuple[Fact, ...]:
    if level.parts != "tree":
        return patches.FACTS
    from relsage.qualitative.sketches.structure import FACTS  # shapely loads only if it is needed

    return FACTS


def check_ink(ink: object) -> None:
    if not isinstance(ink, Ink):
        raise InputError(f"expected Ink (see read_ink, Ink.from_strokes), not {type(ink).__name__}")


def encode(ink: Ink, settings: SketchSettings, readings: Readings) -> tuple[Frame, list[Parts]]:
    """Each level's parts. Squares are never read tilted, and the tree only ever as drawn."""
    check_ink(ink)
    drawing = frame(ink, settings.stretch)
    chords, layers = drawing.chords(), _tree_levels(drawing, settings)
    views = [patches.view(chords, warp) for warp in _warps(readings)]
    upright = views[: sum(not reading.tilt for reading in readings)]
    levels = []
    for level in settings.levels:
        if level.parts == "squares":
            levels.append(patches.describe(upright, *patches.all_squares(level.size), level.reach))
        elif level.parts == "patches":
            sites = patches.inked_patches(chords, level.size)
            levels.append(patches.describe(views, *sites, level.reach))
        else:
            levels.append(layers.pop(0))
    return drawing, levels


def encode_cases(ink: Ink, settings: SketchSettings, readings: Readings) -> list[Bits]:
    return [cases(parts) for parts in encode(ink, settings, readings)[1]]


def cases(parts: Parts) -> Bits:
    """[part, reading, word]"""
    readings, count, facts = parts.holds.shape
    return pack(parts.holds.transpose(1, 0, 2).reshape(-1, facts)).reshape(count, readings, -1)


def _tree_levels(drawing: Frame, settings: SketchSettings) -> list[Parts]:
    count = sum(level.parts == "tree" for level in settings.levels)
    if count == 0:
        return []
    from relsage.qualitative.sketches import structure, textures, tree

    nodes = tree.decompose(drawing, settings.gap, cycles=settings.cycles)
    found = textures.find_textures(nodes) if settings.textures else []
    return list(structure.encode_levels(nodes, found, count))


@cache
def _warps(readings: Readings) -> NDArray[np.float64]:
    warps = []
    for reading in readings:
        side = -1 if reading.mirrored else 1
        cos, sin = math.cos(math.radians(reading.tilt)), math.sin(math.radians(reading.tilt))
        warps.append([[side * cos, side * sin], [-sin, cos]])
    return np.array(warps)
