"""What each part of a drawing matched in one label's pools, and for how much."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from relsage.analogy.aligned import reference
from relsage.analogy.aligned.bits import Bits, unpack
from relsage.arrays import Doubles
from relsage.ink import Points
from relsage.qualitative.sketches import shapes, spots, whole
from relsage.qualitative.sketches.facts import gist, in_mirror
from relsage.qualitative.sketches.naming import Named, place
from relsage.sketch.encoding import AS_DRAWN, OUTLINED, Encoder, Reading, readings_of
from relsage.sketch.inspection import ItemView, case_text, view_item
from relsage.sketch.pools import Found
from relsage.sketch.retrieval import multiplier
from relsage.sketch.state import State

FACTS_SHOWN = 4
_SPOT = 0.12 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])  # the square that marks one

Line = list[list[float]]
"""Points in a drawing's own coordinates."""


class PartMatch(msgspec.Struct, frozen=True):
    """evidence = factor × similarity × item.weight × reading.weight"""

    level: int
    kind: str  # whole, contour, cycle, geon, stroke or spot; patch; edge, hull or empty
    place: str
    outline: Line
    reading: Reading
    case: str  # the part's facts under that reading, for `Case.parse`
    item: ItemView
    similarity: float  # S / √(BT)
    factor: float  # the level's share over its number of parts, times the paper's multiplier
    evidence: float
    lead: float  # this evidence, less what the part gives the label that it is compared with
    shared: tuple[str, ...]  # worded for the drawing as it is, even if it was read in a mirror
    missing: tuple[str, ...]  # the item's facts that the part lacks
    extra: tuple[str, ...]  # the part's facts that the item lacks

    def heading(self) -> str:
        how = {"mirrored": self.reading.mirrored, "tilted": self.reading.tilt}
        ways = [way for way, applies in how.items() if applies]
        read = f", read {' and '.join(ways)}" if ways else ""
        return f"level {self.level} {self.kind}{self.place and f', {self.place}'}{read}"

    def lines(self) -> list[str]:
        lists = {"both": self.shared, "item only": self.missing, "part only": self.extra}
        return [
            f"similarity {self.similarity:.2f} to {self.item.heading()}",
            *(
                f"{name}: {'; '.join(facts[:FACTS_SHOWN])}"
                for name, facts in lists.items()
                if facts
            ),
            f"from: {', '.join(self.item.sources)}",
        ]


class _Match(NamedTuple):
    item: int
    reading: Reading
    own: list[int]  # the part's facts
    stated: list[int]  # the item's
    similarity: float
    evidence: float


class Matched(NamedTuple):
    """One level of one drawing, with what it retrieved from one label's pool."""

    state: State
    level: int
    label: int
    cases: Bits
    found: Found

    def factor(self) -> float:
        settings = self.state.settings
        times = int(multiplier(self.found, settings)[self.label, 0])
        return settings.levels[self.level].share * times / len(self.cases)

    def parts(self) -> Iterator[_Match]:
        pools, factor = self.state.levels[self.level], self.factor()
        readings, index = readings_of(pools.level, pools.settings), pools.indexes[self.label]
        items, read = self.found.items[self.label], self.found.readings[self.label]
        owns = unpack(self.cases[np.arange(len(items)), read], len(pools.facts))
        theirs = unpack(pools.pools[self.label].items.visible[items], len(pools.facts))
        for item, number, own, stated in zip(items.tolist(), read, owns, theirs, strict=True):
            reading, similarity = readings[number], reference.cosine(stated, own)
            worth = factor * similarity * reading.weight * index.weight(item, int(reading.mirrored))
            facts = np.flatnonzero(own).tolist(), np.flatnonzero(stated).tolist()
            yield _Match(item, reading, *facts, similarity, worth)

    def evidence(self) -> Doubles:
        return np.array([part.evidence for part in self.parts()])


def describe_matches(
    matched: Matched, encoder: Encoder, named: list[Named], rival_evidence: Doubles
) -> Iterator[PartMatch]:
    state, level, label = matched.state, matched.level, matched.label
    facts, (kinds, outlines) = state.levels[level].facts, _sites(encoder, level, named)
    factor = matched.factor()
    for part, (item, reading, own, stated, similarity, evidence) in enumerate(matched.parts()):
        worded = in_mirror if reading.mirrored else str
        shared, missing, extra = (
            tuple(worded(facts[fact].wording) for fact in gist(facts, chosen))
            for chosen in ({*stated} & {*own}, {*stated} - {*own}, {*own} - {*stated})
        )
        yield PartMatch(
            level=level + 1,
            kind=kinds[part],
            place=place(encoder.frame.from_ink(outlines[part])),
            outline=outlines[part].tolist(),
            reading=reading,
            case=case_text(facts, own),
            item=view_item(state, level, label, item, reading.mirrored),
            similarity=similarity,
            factor=factor,
            evidence=evidence,
            lead=evidence - float(rival_evidence[part]),
            shared=shared,
            missing=missing,
            extra=extra,
        )


def _sites(encoder: Encoder, number: int, named: list[Named]) -> tuple[list[str], list[Points]]:
    """The kind of each of a level's parts, and its outline in the ink's coordinates."""
    level, to_ink = encoder.settings.levels[number], encoder.frame.to_ink
    if level.parts in OUTLINED:
        parts = encoder.outlined_parts(number, AS_DRAWN)
        return list(parts.kinds), [to_ink(outline) for outline in parts.outlines]
    if level.parts == "whole":
        return [whole.KIND], [named[shapes.CONTOUR].outline]
    if level.parts == "shapes":
        return [each.kind for each in named], [each.outline for each in named]
    middles = encoder.middles(level)
    return [spots.KIND] * len(middles), [to_ink(middle + _SPOT) for middle in middles]
