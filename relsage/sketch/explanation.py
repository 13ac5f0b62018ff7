"""Why a drawing got a label: what each of its parts matched, and for how much."""

import msgspec
import numpy as np

from relsage.analogy.aligned.bits import Bits
from relsage.ink import Ink
from relsage.qualitative.sketches.naming import WHOLE
from relsage.sketch.calibration import sharpness
from relsage.sketch.encoding import Encoder
from relsage.sketch.matches import Matched, PartMatch, describe_matches
from relsage.sketch.named_parts import NamedPart, gather, is_overshoot, named_shapes
from relsage.sketch.retrieval import finalist_count, predictions, rank, retrieve
from relsage.sketch.state import State

PARTS_SHOWN = 4


class SketchExplanation(msgspec.Struct, frozen=True):
    """The evidence of the `parts` adds up to `evidence`, and their leads to the lead over `versus`.

    So do those of the `named_parts`. score = (1 - none) × exp(sharpness × evidence) over the sum
    of the same for all the `finalists`, or 0 for a label that is not among them.
    """

    label: str
    score: float
    evidence: float
    versus: str | None
    unknown: bool
    none: float
    sharpness: float
    finalists: dict[str, float]  # the evidence of each label that passed every level
    named_parts: tuple[NamedPart, ...]  # by falling lead
    parts: tuple[PartMatch, ...]  # every match, by falling lead

    def heading(self) -> str:
        words = f"{self.label}: score {self.score:.3f}, evidence {self.evidence:.4f}"
        if self.versus is not None:
            words += f", {sum(part.lead for part in self.parts):+.4f} against {self.versus}"
        if self.label not in self.finalists:
            words += " (dropped before the last level)"
        return f"{words}; unlike anything learned" if self.unknown else words

    def telling_parts(self) -> tuple[NamedPart, ...]:
        """The few that speak most for the label, and the one that speaks most against it."""
        pieces = [part for part in self.named_parts if part.name != WHOLE]
        parts = tuple(part for part in pieces if not is_overshoot(part, pieces)) or self.named_parts
        return parts[:PARTS_SHOWN] + (parts[PARTS_SHOWN:][-1:] if parts[-1].lead < 0 else ())

    def __str__(self) -> str:
        lines, telling = [self.heading()], self.telling_parts()
        for part in telling:
            lines.append(f"  {part.lead:+.4f}  {part.heading()}: {part.likeness()}")
        if others := [part for part in self.named_parts if part not in telling]:
            rest = "the drawing as a whole" + (", and its other parts" if others[1:] else "")
            lines.append(f"  {sum(part.lead for part in others):+.4f}  {rest}")
        return "\n".join(lines)


def explain(state: State, ink: Ink, label: str | None, versus: str | None) -> SketchExplanation:
    encoder = Encoder(ink, state.settings)
    cases, named = encoder.all_cases(), named_shapes(encoder)
    ranking, names = retrieve(state, [cases]), state.labels
    order, (answer,) = ranking.order[:, 0].tolist(), predictions(state, ranking, 1)
    chosen = order[0] if label is None else state.number(label)
    others = [number for number in order if number != chosen]
    rival = next(iter(others), None) if versus is None else state.number(versus)
    mirror = bool(ranking.mirror[0])
    own, theirs = _matched(state, cases, chosen, mirror), [np.zeros(len(parts)) for parts in cases]
    if rival is not None:
        theirs = [level.evidence() for level in _matched(state, cases, rival, mirror)]
    matches = [
        list(describe_matches(level, encoder, named, evidence))
        for level, evidence in zip(own, theirs, strict=True)
    ]
    parts = sorted((match for level in matches for match in level), key=lambda part: -part.lead)
    finalists = order[: finalist_count(state.settings)]
    return SketchExplanation(
        label=names[chosen],
        score=float(ranking.scores[chosen, 0]),
        evidence=sum(part.evidence for part in parts),
        versus=None if rival is None else names[rival],
        unknown=answer.unknown,
        none=answer.none,
        sharpness=sharpness(state.counts.values(), state.settings),
        finalists={names[n]: float(ranking.evidence[n, 0]) for n in finalists},
        named_parts=tuple(sorted(gather(encoder, named, own, matches), key=lambda p: -p.lead)),
        parts=tuple(parts),
    )


def _matched(state: State, cases: list[Bits], label: int, mirror: bool) -> list[Matched]:
    alone = np.arange(len(state.counts))[:, None] == label
    found = rank(state, [cases], alone, mirror=mirror).found
    return [Matched(state, level, label, cases[level], found[level]) for level in range(len(cases))]
