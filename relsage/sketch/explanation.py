"""Why a drawing got a label: what each of its parts matched, and for how much."""

from collections.abc import Iterator

import msgspec
import numpy as np

from relsage.arrays import Doubles
from relsage.ink import Ink, Points
from relsage.qualitative.sketches.facts import Parts, gist
from relsage.qualitative.sketches.frame import Frame
from relsage.sketch.calibration import sharpness
from relsage.sketch.encoding import Reading, all_readings, cases, encode
from relsage.sketch.inspection import ItemView, case_text, view_item
from relsage.sketch.retrieval import Ranking, prediction, retrieve
from relsage.sketch.state import State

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
        return f"{words}; unlike anything learned" if self.unknown else words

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


def explain(state: State, ink: Ink, label: str | None, versus: str | None) -> SketchExplanation:
    drawing, levels = encode(ink, state.settings, all_readings(state.settings))
    probes = [[cases(parts) for parts in levels]]
    ranking, names = retrieve(state, probes), state.labels
    order = ranking.order[:, 0].tolist()
    chosen = order[0] if label is None else state.number(label)
    others = [number for number in order if number != chosen]
    rival = next(iter(others), None) if versus is None else state.number(versus)
    own = retrieve(state, probes, only=chosen)
    against = own if rival is None else retrieve(state, probes, only=rival)
    matches: list[PartMatch] = []
    for level, parts in enumerate(levels):
        theirs = np.zeros(len(parts.kinds))
        if rival is not None:
            theirs = _factor(state, against, level, rival) * against.found[level].evidence[rival]
        matches += _matches(state, own, level, chosen, drawing, parts, theirs)
    finalists = order[: min(level.keep for level in state.settings.levels)]
    return SketchExplanation(
        label=names[chosen],
        score=float(ranking.scores[chosen, 0]),
        evidence=float(own.evidence[chosen, 0]),
        versus=None if rival is None else names[rival],
        unknown=prediction(state, ranking, 0, 1).unknown,
        sharpness=sharpness(state.counts.values(), state.settings),
        finalists={names[n]: float(ranking.evidence[n, 0]) for n in finalists},
        parts=tuple(sorted(matches, key=lambda match: -match.lead)),
    )


def _matches(
    state: State,
    ranking: Ranking,
    level: int,
    label: int,
    drawing: Frame,
    parts: Parts,
    rival_evidence: Doubles,
) -> Iterator[PartMatch]:
    pools, found = state.levels[level], ranking.found[level]
    factor = _factor(state, ranking, level, label)
    for part, item in enumerate(found.items[label].tolist()):
        reading = all_readings(state.settings)[found.readings[label, part]]
        own = np.flatnonzero(parts.holds[found.readings[label, part], part]).tolist()
        stated = set(pools.stated(label, item))
        shared, missing, extra = (
            tuple(pools.facts[fact].wording for fact in gist(pools.facts, chosen))
            for chosen in (stated & set(own), stated - set(own), set(own) - stated)
        )
        evidence = factor * float(found.evidence[label, part])
        yield PartMatch(
            level=level + 1,
            kind=parts.kinds[part],
            place=_place(parts.outlines[part]),
            outline=drawing.to_ink(parts.outlines[part]).tolist(),
            reading=reading,
            case=case_text(pools.facts, own),
            item=view_item(state, level, label, item, reading.mirrored),
            similarity=float(found.similarity[label, part]),
            factor=factor,
            evidence=evidence,
            lead=evidence - float(rival_evidence[part]),
            shared=shared,
            missing=missing,
            extra=extra,
        )


def _factor(state: State, ranking: Ranking, level: int, label: int) -> float:
    items = ranking.found[level].items[label].tolist()
    variety = len(set(items)) if state.settings.count_distinct else 1
    return state.settings.levels[level].share * variety / len(items)


def _place(outline: Points) -> str:
    if len(outline) == 0:
        return ""
    column, row = np.digitize((outline.min(axis=0) + outline.max(axis=0)) / 2, (-0.3, 0.3))
    return _ROWS[row] + _COLUMNS[column]
