"""Why a pair got its answer, as data that also prints well."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from relsage.relations.explain.inspection import Item
from relsage.relations.pools.records import Source

_REASONS_SHOWN = 3


class FactMatch(msgspec.Struct, frozen=True, gc=False):
    """A fact of the item, of the pair, or of both.

    To the matcher it is worth `local_score` × `probability` if it is in both. Matched or not, the
    item pays `item_cost` × `probability` for it, and the pair `pair_cost`. `score` is the sum.
    """

    item_fact: tuple[str, ...] | None
    pair_fact: tuple[str, ...] | None
    probability: float
    local_score: float
    item_cost: float
    pair_cost: float
    score: float


class Reason(msgspec.Struct, frozen=True, gc=False):
    words: str
    score: float
    fact: str = ""  # the words, without saying who holds it
    held_by: Literal["both", "pair", "item", "label"] = "both"


class Evidence(msgspec.Struct, frozen=True):
    """One retrieved item. Its `vote` is `weight` × exp(`match`)."""

    item: Item
    share: float  # of the answer's score
    vote: float
    weight: float
    match: float
    matched: list[Reason]  # the strongest first, with the rungs of a ladder said once
    unmatched: list[Reason]
    facts: list[FactMatch]


class ShapeEvidence(msgspec.Struct, frozen=True):
    """A passed predicate's best full item. `similarity` is SME's, of the two cases given."""

    predicate: str
    item: int
    examples: int
    sources: list[Source]
    similarity: float
    matched: list[str]
    unmatched: list[str]
    item_case: str
    pair_case: str


class Answer(msgspec.Struct, frozen=True):
    """One pool's claim on the pair. The shares, with `other_share`, add up to `score`."""

    predicate: str
    score: float
    steps: dict[str, float]  # P(predicate | related) after the vote and each later step
    votes: float
    evidence: list[Evidence]
    other_items: int
    other_share: float
    datasets: dict[str, float]  # each one's share of the score


class Explanation(msgspec.Struct, frozen=True):
    """`score` is the product of `factors`.

    In a model of one dataset, the vote gives each predicate its `votes` ** `confidence`, as a
    share of all predicates'. The odds of being related are (`related_votes` / `unrelated.votes`)
    ** `steepness` × exp(`offset`). With several, these are of the one with the most say.
    """

    subject: int
    object: int
    labels: tuple[str, str]
    predicate: str
    score: float
    factors: dict[str, float]  # predicate; related, plausible, subject and object, where they apply
    answer: Answer
    rivals: list[Answer]  # the one asked about or the runner-up; with items=None, all the rest too
    unrelated: Answer
    related_votes: float
    confidence: float
    steepness: float
    offset: float
    shapes: list[ShapeEvidence]
    sharpness: float  # a predicate's claim in the second step is times exp(this × similarity)
    corrections: list[Item]  # what was taught of this very case
    notes: list[str]
    runner_up: Answer | None  # the best of those that score lower, or the one asked about
    likelier: dict[str, float]  # the scores of those that score higher
    gist: str  # all this in one sentence

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def factors_in_words(self) -> list[tuple[str, float]]:
        meanings = {
            "predicate": f"{self.predicate}, if they are related",
            "related": "they are related",
            "plausible": "such boxes and labels allow it",
            "subject": f"the {self.labels[0]} is there",
            "object": f"the {self.labels[1]} is there",
        }
        return [(meanings[name], value) for name, value in self.factors.items()]

    def _lines(self) -> Iterator[str]:
        subject, object_ = self.labels
        words = f"{subject} #{self.subject} {self.predicate} {object_} #{self.object}"
        yield f"{words}: {self.score:.3f}"
        yield "  = " + " × ".join(f"{v:.3f} ({words})" for words, v in self.factors_in_words())
        yield f"  {self.gist}"
        yield from (f"  {note}" for note in self.notes)
        yield ""
        yield f"Why {self.predicate}:"
        yield from _answer_lines(self.answer, _REASONS_SHOWN)
        for rival in self.rivals[:1]:
            yield ""
            heading = "Why not" if rival.score <= self.score else "Ahead of it is"
            yield f"{heading} {rival.predicate} ({rival.score:.3f}):"
            yield from _answer_lines(rival, 1)
        if self.shapes:
            yield ""
            yield "By their shapes:"
        for shape in self.shapes:
            examples = f"{shape.examples:,} example{'' if shape.examples == 1 else 's'}"
            item = f"full item {shape.item} of {shape.predicate} ({examples})"
            yield f"  {shape.similarity:.2f} like {item}"
            if shape is self.shapes[0]:
                yield from (f"      matched: {words}" for words in shape.matched[:_REASONS_SHOWN])
            yield from (f"      only here: {words}" for words in shape.unmatched[:_REASONS_SHOWN])
        if "related" in self.factors and self.unrelated.evidence:
            yield ""
            yield f"Against any relation ({self.unrelated.score:.3f}):"
            yield from _answer_lines(self.unrelated, 1)


def _answer_lines(answer: Answer, reasons_for: int) -> Iterator[str]:
    if not answer.evidence:
        yield "  none of its items has labels like these, so none was retrieved"
    for evidence in answer.evidence:
        yield f"  {evidence.share:.3f} from {evidence.item}"
        yield from (f"      matched: {r.words}" for r in evidence.matched[:reasons_for])
        yield from (f"      differs: {r.words}" for r in evidence.unmatched[:_REASONS_SHOWN])
        if evidence.item.images:
            yield f"      seen in: {', '.join(evidence.item.images)}"
    if answer.other_items:
        yield f"  {answer.other_share:.3f} from {answer.other_items} more of its items"
