"""Matches gathered by the parts that a person would name, each beside a learned drawing."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from relsage.analogy.aligned.nearest import cosines
from relsage.arrays import Doubles
from relsage.errors import InputError
from relsage.ink import Ink
from relsage.qualitative.sketches.naming import Named, name_shapes
from relsage.qualitative.sketches.shapes import CONTOUR, NONE
from relsage.sketch.encoding import Encoder, readings_of
from relsage.sketch.matches import Line, Matched, PartMatch
from relsage.sketch.settings import Level
from relsage.sketch.state import State

_SHAPES = Level("shapes")
# As shares of a drawing's size:
OVERSHOOT, TOUCHING = 0.12, 0.02


class Learned(msgspec.Struct, frozen=True):
    """A learned drawing, in a square from 0 to 254. A model of format 1 kept only its `source`."""

    source: str
    strokes: list[Line] = []
    name: str = ""  # of its part that is most like the one that matched it
    outline: Line = []


class NamedPart(msgspec.Struct, frozen=True):
    """A cycle, geon or stroke, with its own matches and those of the spots on its ink."""

    name: str
    kind: str  # contour (the whole drawing), cycle, geon or stroke
    place: str
    outline: Line
    strokes: list[Line]  # its ink; a line between two cycles is the smaller one's
    evidence: float
    lead: float
    similarity: float  # the mean over its matches
    learned: Learned  # the drawing that gave most of the evidence

    def heading(self) -> str:
        return f"{self.name}{self.place and f', {self.place}'}"

    def likeness(self) -> str:
        part = self.learned.name and f"the {self.learned.name} in "
        return f"similarity {self.similarity:.2f} to {part}{self.learned.source}"


def is_overshoot(part: NamedPart, parts: Sequence[NamedPart]) -> bool:
    """A tiny stroke that touches other ink. One that stands apart, as the dot of an i, is not."""
    others = [line for other in parts if other is not part for line in other.strokes]
    if part.kind != "stroke" or not others:
        return False
    own, theirs = np.array(part.outline), np.vstack(others)
    size = np.ptp(np.vstack([own, theirs]), axis=0).max()
    gap = np.linalg.norm(own[[0, -1], None] - theirs, axis=2).min()
    return bool(np.ptp(own, axis=0).max() < OVERSHOOT * size and gap < TOUCHING * size)


def named_shapes(encoder: Encoder) -> list[Named]:
    parts = encoder.frame, encoder.chords, encoder.joined, encoder.regions, encoder.shapes
    return list(name_shapes(*parts))


def gather(
    encoder: Encoder,
    named: list[Named],
    levels: Sequence[Matched],
    matches: Sequence[Sequence[PartMatch]],
) -> Iterator[NamedPart]:
    """`matches` are [level][part]. The named parts' evidence and leads add up to theirs."""
    state, flat = levels[0].state, [match for level in matches for match in level]
    shares = np.hstack([_shares(encoder, number, own) for number, own in enumerate(matches)])
    figures = np.array([(each.evidence, each.lead, each.similarity, each.factor) for each in flat])
    sources = [
        state.levels[each.level].pools[each.label].sources(item)
        for each in levels
        for item in each.found.items[each.label].tolist()
    ]
    for shape, (own, row) in enumerate(zip(named, shares, strict=True)):
        if not row.any():
            continue
        credit = Counter[int]()
        for match in np.flatnonzero(row).tolist():
            for source in sources[match]:
                credit[source] += row[match] * figures[match, 0] / len(sources[match])
        yield NamedPart(
            name=own.name,
            kind=own.kind,
            place=own.place,
            outline=own.outline.tolist(),
            strokes=[stroke.tolist() for stroke in own.strokes],
            evidence=float(row @ figures[:, 0]),
            lead=float(row @ figures[:, 1]),
            similarity=float(np.average(figures[:, 2], weights=row * figures[:, 3])),
            learned=_learned(state, credit.most_common(1)[0][0], encoder, shape),
        )


def _shares(encoder: Encoder, level: int, matches: Sequence[PartMatch]) -> Doubles:
    """[shape, match]: a match is shared among the shapes whose ink is nearest to it."""
    kind, owners = encoder.settings.levels[level].parts, encoder.shapes.owners
    shares = np.zeros((len(encoder.shapes.kinds), len(matches)))
    if kind == "shapes":
        return np.eye(len(matches))
    sited = np.flatnonzero([bool(match.outline) for match in matches])
    if kind != "whole" and len(sited) and (owned := owners != NONE).any():
        outlines = [
            encoder.frame.from_ink(np.array(matches[match].outline)) for match in sited.tolist()
        ]
        middles = np.array(
            [(outline.min(axis=0) + outline.max(axis=0)) / 2 for outline in outlines]
        )
        apart = np.linalg.norm(encoder.chords[owned, 0, None] - middles, axis=2)
        np.add.at(shares, (owners[owned], sited[apart.argmin(axis=1)]), 1)
        np.add.at(shares, (owners[owned][apart.argmin(axis=0)], sited), 1)
    shares[CONTOUR] += ~shares.any(axis=0)
    return np.asarray(shares / shares.sum(axis=0))


def _learned(state: State, number: int, drawing: Encoder, shape: int) -> Learned:
    example = state.examples[number]
    try:
        ink = Ink.from_strokes(example.strokes(), layout="points")
    except InputError:
        return Learned(example.source)
    encoder, counterpart = Encoder(ink, state.settings), CONTOUR
    named, readings = named_shapes(encoder), readings_of(_SHAPES, state.settings)
    if shape != CONTOUR and len(named) > 1:
        own, theirs = (
            drawing.graded_cases(_SHAPES, readings),
            encoder.graded_cases(_SHAPES, readings),
        )
        counterpart = 1 + cosines(own[shape], theirs[1:, 0].copy()).max(axis=0).argmax()
    strokes = [stroke.tolist() for stroke in ink.strokes]
    return Learned(
        example.source, strokes, named[counterpart].name, named[counterpart].outline.tolist()
    )
