"""What the report and the app show of a photo and of a relation's reasons, as data."""

import io
import math
from collections.abc import Callable, Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from relsage.qualitative.pair_definitions import ROLES
from relsage.relations.explain.gist import examples_in
from relsage.relations.explain.records import Answer, Evidence, Explanation
from relsage.report.page import data_url
from relsage.report.pictures.diagram import extent_of, mask_image
from relsage.scene import Box, Mask, Relation, Scene
from relsage.summary.showing import lone_objects, with_repeats

MATCHED, UNMATCHED, SOURCES, LIKELIER = 3, 2, 3, 3
MASK_SIDE = 400


class Shape(msgspec.Struct, omit_defaults=True):
    """An object. Its score is 0 once it is deleted, and `mask` is a picture over the photo."""

    label: str
    box: Box
    score: float | None = None
    mask: str | None = None


class Line(msgspec.Struct, omit_defaults=True):
    """A relation. Those of one `group` are repeats of each other. Without a score it is certain."""

    subject: int
    predicate: str
    object: int
    group: int
    score: float | None = None
    matches: bool = False  # the query


class PhotoRecord(msgspec.Struct):
    """`alone` are the objects that are named outside the lines, label by label."""

    name: str
    size: tuple[float, float]
    picture: str | None
    caption: str
    objects: list[Shape]
    lines: list[Line]
    alone: list[list[int]]

    def led_by(self, relations: Sequence[Relation], objects: Sequence[int]) -> Self:
        groups = {(x.subject, x.predicate, x.object): x.group for x in self.lines}
        first = [
            replace(_line(r, groups.get((r.subject, r.predicate, r.object), -1 - n)), matches=True)
            for n, r in enumerate(relations)
        ]
        told = {(x.subject, x.predicate, x.object) for x in first}
        lines = [*first, *(x for x in self.lines if (x.subject, x.predicate, x.object) not in told)]
        named = {end for x in lines for end in (x.subject, x.object)}.union(*self.alone)
        return replace(
            self, lines=lines, alone=[[n] for n in objects if n not in named] + self.alone
        )


class Example(msgspec.Struct, omit_defaults=True):
    """Some learned examples. `share` is their part of the chance; a source is a name and a URL."""

    words: str
    share: float
    matched: list[str]
    unmatched: list[str]
    sources: list[tuple[str, str | None]]
    item: int


class Claim(msgspec.Struct):
    """`chance` takes it that both objects are there."""

    predicate: str
    chance: float
    examples: list[Example]


class Why(msgspec.Struct, omit_defaults=True):
    """`claims` are the answer's and then the runner-up's. `likelier` predicates say less."""

    sentence: str
    claims: list[Claim] = []
    likelier: list[str] = []
    score: float | None = None
    factors: list[tuple[str, float]] = []
    notes: list[str] = []


def photo_record(scene: Scene, picture: str | None, *, masks: bool = False) -> PhotoRecord:
    groups = {one: n for n, own in enumerate(with_repeats(scene)) for one in own}
    return PhotoRecord(
        scene.image,
        extent_of(scene),
        picture,
        scene.caption if scene.is_summary else "",
        [
            Shape(x.label, x.box, x.score, _stencil(x.mask) if masks else None)
            for x in scene.objects
        ],
        [_line(relation, groups[relation]) for relation in scene.relations],
        lone_objects(scene),
    )


def why_record(explanation: Explanation, picture_of: Callable[[str], str | None]) -> Why:
    """`picture_of` gives the URL of an example's photo by its file name, if it is at hand."""
    both_there = math.prod(explanation.factors.get(role, 1) for role in ROLES) or 1

    def example(evidence: Evidence) -> Example:
        return Example(
            examples_in(evidence.item),
            round(evidence.share / both_there, 3),
            [reason.words for reason in evidence.matched[:MATCHED]],
            [reason.words for reason in evidence.unmatched[:UNMATCHED]],
            [(name, picture_of(name)) for name in evidence.item.images[:SOURCES]],
            evidence.item.id,
        )

    def claim(answer: Answer) -> Claim:
        chance = round(answer.score / both_there, 4)
        return Claim(answer.predicate, chance, list(map(example, answer.evidence)))

    return Why(
        explanation.gist,
        [claim(each) for each in (explanation.answer, explanation.runner_up) if each],
        sorted(explanation.likelier, key=explanation.likelier.__getitem__)[::-1][:LIKELIER],
        round(explanation.score, 4),
        [(words, round(value, 4)) for words, value in explanation.factors_in_words()],
        explanation.notes,
    )


def _line(relation: Relation, group: int) -> Line:
    score = None if relation.score in (None, 1) else round(relation.score or 0, 4)
    return Line(relation.subject, relation.predicate, relation.object, group, score)


def _stencil(mask: Mask | None) -> str | None:
    """White on the object, and black elsewhere."""
    if mask is None:
        return None
    scale = min(MASK_SIDE / max(mask.size), 1)
    height, width = (max(round(side * scale), 1) for side in mask.size)
    stencil = mask_image(mask, (width, height)).point(lambda level: 255 * (level >= 128), "1")
    stencil.save(file := io.BytesIO(), "png")
    return data_url(file.getvalue(), "image/png")
