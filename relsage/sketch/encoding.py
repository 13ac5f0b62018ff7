"""A drawing as the cases of its parts, level by level."""

import math
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.bits import Bits
from relsage.arrays import Doubles, Flags, Indices, Singles
from relsage.compiled import compiled
from relsage.errors import InputError
from relsage.ink import Ink, Points
from relsage.qualitative.sketches import marks, patches, regions, shapes, spots, whole
from relsage.qualitative.sketches.facts import Fact, Parts, mirror_images
from relsage.qualitative.sketches.frame import frame
from relsage.sketch.settings import Level, SketchSettings

_FACTS = {
    "whole": whole.FACTS,
    "shapes": shapes.FACTS,
    "spots": spots.UPRIGHT_FACTS,
    "turned": spots.TURNED_FACTS,
    "squares": patches.FACTS,
    "patches": patches.FACTS,
}
OUTLINED = ("squares", "patches", "tree")  # kinds of level whose parts come with outlines


class Reading(NamedTuple):
    """One way to look at a part."""

    mirrored: bool = False
    tilt: float = 0.0  # degrees, clockwise
    weight: float = 1.0


Readings = tuple[Reading, ...]
AS_DRAWN = (Reading(),)


@cache
def readings_of(level: Level, settings: SketchSettings) -> Readings:
    """Upright ones first, so that ties go to them. The paper's tree is only ever read as drawn."""
    if level.parts == "tree":
        return AS_DRAWN
    tilted = settings.tilt and level.tilted and level.parts in ("patches", "spots", "whole")
    sides = ((False, 1.0), (True, settings.mirror))
    return tuple(
        Reading(side, tilt, weight)
        for tilt in ((0.0, settings.tilt, -settings.tilt) if tilted else (0.0,))
        for side, weight in sides
        if weight
    )


def facts_of(level: Level) -> tuple[Fact, ...]:
    if level.parts != "tree":
        return _FACTS[level.parts]
    from relsage.qualitative.sketches.structure import FACTS  # shapely loads only if it is needed

    return FACTS


@cache
def mirror_order(level: Level) -> Indices:
    return mirror_images(facts_of(level))


def word_count(level: Level) -> int:
    return -(-len(facts_of(level)) // 64)


def check_ink(ink: object) -> None:
    if not isinstance(ink, Ink):
        raise InputError(f"expected Ink (see read_ink, Ink.from_strokes), not {type(ink).__name__}")


class Encoder:
    """One drawing, and what its levels share. Each step is taken when it is first needed."""

    def __init__(self, ink: Ink, settings: SketchSettings) -> None:
        check_ink(ink)
        self.settings, self.frame = settings, frame(ink, settings.stretch)
        self.chords = self.frame.chords()
        self.joined = marks.continues(self.chords)
        self._dabs: dict[float, Singles] = {}
        self._spots: dict[float, Points] = {}

    def all_cases(self, *, as_drawn: bool = False) -> list[Bits]:
        """For each level, [part, reading, word]."""
        return [
            self.cases(number, AS_DRAWN if as_drawn else readings_of(level, self.settings))
            for number, level in enumerate(self.settings.levels)
        ]

    def cases(self, number: int, readings: Readings) -> Bits:
        level = self.settings.levels[number]
        if level.parts in OUTLINED:
            holds = self.outlined_parts(number, readings).holds
            return _packed(np.pad(holds, ((0, 0), (0, 0), (0, -holds.shape[2] % 64))))
        return self.graded_cases(level, readings)

    def graded_cases(self, level: Level, readings: Readings) -> Bits:
        """Of a level that is not OUTLINED. A mirrored reading follows the one that it mirrors."""
        middles = self.middles(level)
        holds = np.zeros((len(readings), len(middles), 64 * word_count(level)), np.bool_)
        for number, (reading, rows) in enumerate(zip(readings, holds, strict=True)):
            dabs = self.dabs(reading.tilt)
            if reading.mirrored:
                _reorder(holds[number - 1], mirror_order(level), rows)
            elif level.parts == "whole":
                whole.state_whole(dabs, self._pairs, rows)
            elif level.parts == "shapes":
                shapes.state_shapes(dabs, self.shapes, level.reach, rows)
            else:
                state = spots.state_upright if level.parts == "spots" else spots.state_turned
                state(dabs, middles, _warp(reading), level.reach, rows)
        return _packed(holds)

    def middles(self, level: Level) -> Points:
        """Where the parts of `graded_cases` are, in the frame."""
        if level.parts == "whole":
            return np.zeros((1, 2))
        if level.parts == "shapes":
            return self.shapes.boxes[:, :2]
        if level.size not in self._spots:
            self._spots[level.size] = marks.spread(self.dabs(0.0), spots.count(level.size))
        return self._spots[level.size]

    def outlined_parts(self, number: int, readings: Readings) -> Parts:
        levels = self.settings.levels
        level = levels[number]
        if level.parts == "tree":
            return self._layers[sum(each.parts == "tree" for each in levels[:number])]
        views = [patches.view(self.chords, _warp(reading)) for reading in readings]
        if level.parts == "squares":
            return patches.describe(views, *patches.all_squares(level.size), level.reach)
        return patches.describe(views, *patches.inked_patches(self.chords, level.size), level.reach)

    def dabs(self, tilt: float) -> Singles:
        if tilt not in self._dabs:
            self._dabs[tilt] = marks.gather(self._marks, _warp(Reading(tilt=tilt)), marks.DAB)
        return self._dabs[tilt]

    @cached_property
    def regions(self) -> regions.Regions:
        return regions.find_regions(self.chords)

    @cached_property
    def shapes(self) -> shapes.Shapes:
        return shapes.find_shapes(self.chords, self.joined, self.regions)

    @cached_property
    def _marks(self) -> Doubles:
        return marks.mark(self.chords, self.joined)

    @cached_property
    def _pairs(self) -> Doubles:
        return whole.count_pairs(marks.gather(self._marks, _warp(Reading()), whole.DAB))

    @cached_property
    def _layers(self) -> list[Parts]:
        from relsage.qualitative.sketches import structure, textures, tree

        settings = self.settings
        nodes = tree.decompose(
            self.frame, settings.gap, cycles=settings.cycles, sides=settings.sides
        )
        found = textures.find_textures(nodes, settings.texture_members) if settings.textures else []
        count = sum(level.parts == "tree" for level in settings.levels)
        return list(structure.encode_levels(nodes, found, count, settings.near))


@compiled
def _reorder(holds: Flags, order: Indices, reordered: Flags) -> None:
    for part in range(len(holds)):
        for fact in range(len(order)):
            reordered[part, fact] = holds[part, np.uint64(order[fact])]


def _packed(holds: Flags) -> Bits:
    """[reading, part, fact] in whole words, to [part, reading, word]."""
    words = np.packbits(holds.ravel(), bitorder="little").view(np.uint64)
    return np.ascontiguousarray(words.reshape(*holds.shape[:2], -1).transpose(1, 0, 2))


@cache
def _warp(reading: Reading) -> Doubles:
    """2 × 2, multiplying points from the right."""
    side = -1 if reading.mirrored else 1
    cos, sin = math.cos(math.radians(reading.tilt)), math.sin(math.radians(reading.tilt))
    return np.array([[side * cos, side * sin], [-sin, cos]])
