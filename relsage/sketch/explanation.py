"""Why a drawing got a label: what each of its parts matched, and for how much."""

from collections.abc import Sequence

import msgspec
import numpy as np

from relsage.ink import Points
from relsage.qualitative.sketches.facts import Parts, gist
from relsage.qualitative.sketches.frame import Frame
from relsage.sketch.encoding import Reading, all_readings
from relsage.sketch.inspection import ItemView, case_text, view_item
from relsage.sketch.pools import LevelPools
from relsage.sketch.settings import SketchSettings
from relsage.sketch.shelf import Found

PARTS_SHOWN = 4
FACTS_SHOWN = 4
_ROWS = ("upper ", "", "lower ")
_COLUMNS = ("left", "middle", "right")


class PartMatch(msgspec.Struct, frozen=True):
    """evidence = factor × similarity × item.weight × reading.weight"""

    level: int
    kind: str  # patch, edge, cycle, hull or empty
    place: str
    outline: list[list[float]]  # in the ink's own coordinates
    reading: Reading
    case: str  # the part's facts under that reading, for `Case.parse`
    item: ItemView
    similarity: float  # S / √(BT)
    factor: float  # the level's share over its number of parts; in the paper, × distinct items
    evidence: float
    lead: float  # this evidence, less what the part gives the label that it is compared with
    shared: tuple[str, ...]
    missing: tuple[str, ...]  # the item's facts that the part lacks
    extra: tuple[str, ...]  # the part's facts that the item lacks

    def heading(self) -> str:
        ways = ["mirrored"] * self.reading.mirrored + ["tilted"] * bool(self.reading.tilt)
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


class SketchExplanation(msgspec.Struct, frozen=True):
    """The parts' evidence adds up to `evidence`, and their leads to the lead over `versus`.

    score = exp(sharpness × evidence) over the sum of the same for all the `finalists`, or 0 for
    a label that is not among them.
    """

    label: str
    score: float
    evidence: float
    versus: str | None
    unknown: bool
    sharpness: float
    finalists: dict[str, float]  # the evidence of each label that passed every level
    parts: tuple[PartMatch, ...]  # by falling lead

    def heading(self) -> str:
        words = f"{self.label}: score {self.score:.3f}, evidence {self.evidence:.4f}"
        if self.versus is not None:
            words += f", {sum(part.lead for part in self.parts):+.4f} against {self.versus}"
        if self.label not in self.finalists:
            words += " (dropped before the last level)"
        return words + "; unlike anything learned" * self.unknown

    def telling_parts(self) -> tuple[PartMatch, ...]:
        """The few that speak most for the label, and the one that speaks most against it."""
        against = self.parts[PARTS_SHOWN:][-1:] if self.parts[-1].lead < 0 else ()
        return self.parts[:PARTS_SHOWN] + against

    def __str__(self) -> str:
        lines = [self.heading()]
        for part in self.telling_parts():
            lines += [
                f"  {part.lead:+.4f}  {part.heading()}",
                *(" " * 11 + x for x in part.lines()),
            ]
        return "\n".join(lines)


class Witness(msgspec.Struct, frozen=True):
    """Turns what was retrieved for one drawing into PartMatches."""

    settings: SketchSettings
    pools: Sequence[LevelPools]
    sources: Sequence[str]
    drawing: Frame

    def matches(
        self, level: int, parts: Parts, found: Found, label: int, rival: Sequence[float]
    ) -> list[PartMatch]:
        pools, factor = self.pools[level], self.factor(level, found, label)
        matches = []
        for part, item in enumerate(found.items[label].tolist()):
            reading = all_readings(self.settings)[found.readings[label, part]]
            own = np.flatnonzero(parts.holds[found.readings[label, part], part]).tolist()
            stated = set(pools.stated(item))
            shared, missing, extra = (
                tuple(pools.facts[fact].wording for fact in gist(pools.facts, chosen))
                for chosen in (stated & set(own), stated - set(own), set(own) - stated)
            )
            evidence = factor * float(found.evidence[label, part])
            matches.append(
                PartMatch(
                    level=level + 1,
                    kind=parts.kinds[part],
                    place=_place(parts.outlines[part]),
                    outline=self.drawing.to_ink(parts.outlines[part]).tolist(),
                    reading=reading,
                    case=case_text(pools.facts, own),
                    item=view_item(pools, item, self.sources, mirrored=reading.mirrored),
                    similarity=float(found.similarity[label, part]),
                    factor=factor,
                    evidence=evidence,
                    lead=evidence - rival[part],
                    shared=shared,
                    missing=missing,
                    extra=extra,
                )
            )
        return matches

    def factor(self, level: int, found: Found, label: int) -> float:
        items = found.items[label].tolist()
        variety = len(set(items)) if self.settings.count_distinct else 1
        return self.settings.levels[level].share * variety / len(items)


def _place(outline: Points) -> str:
    if len(outline) == 0:
        return ""
    column, row = np.digitize((outline.min(axis=0) + outline.max(axis=0)) / 2, (-0.3, 0.3))
    return _ROWS[row] + _COLUMNS[column]
