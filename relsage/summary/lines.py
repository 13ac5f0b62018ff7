"""The lines that may be told of a scene: each with its interest, and none against another."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from relsage.lexicon.predicates import implied_by, is_place, meaning
from relsage.scene import Relation, Scene
from relsage.summary import interest
from relsage.summary.objects import Told, are_kin

_NESTED = 0.8


class Candidate(NamedTuple):
    relation: Relation
    chance: float  # that it is true, if both of its objects are there


class Line(NamedTuple):
    relation: Relation
    words: tuple[str, str, str]
    truth: float
    interest: float

    @property
    def ends(self) -> frozenset[int]:
        return frozenset((self.relation.subject, self.relation.object))

    def implies(self, *names: str) -> frozenset[str]:
        return _implied(self.words[1], names)


@lru_cache(maxsize=1 << 16)
def _implied(predicate: str, names: tuple[str, ...]) -> frozenset[str]:
    return frozenset({meaning(predicate), *implied_by(predicate)}.intersection(names))


def consistent_lines(
    scene: Scene, candidates: Iterable[Candidate], objects: Mapping[int, Told]
) -> list[Line]:
    """The most interesting first."""
    lines = [_line(each, objects) for each in candidates]
    lines = [x for x in lines if x.interest and not _relates_double(scene, x.relation, objects)]
    lines.sort(key=lambda line: -line.interest)
    return _with_one_seat(_with_one_owner(lines, objects), objects)


def _line(candidate: Candidate, objects: Mapping[int, Told]) -> Line:
    relation = candidate.relation
    subject, object_ = objects[relation.subject], objects[relation.object]
    telling = interest.telling(
        relation.predicate, subject.category, object_.category, object_.asked_for
    )
    # The ends come first, so that rounding cannot choose between a line and its equal reverse.
    worth = subject.as_subject * object_.as_object * telling * candidate.chance
    worth *= interest.NAMESAKES if subject.label == object_.label else 1
    words = subject.label, relation.predicate, object_.label
    return Line(relation, words, subject.sureness * object_.sureness * candidate.chance, worth)


def _relates_double(scene: Scene, relation: Relation, objects: Mapping[int, Told]) -> bool:
    """A detector often finds a thing, and again a piece of it."""
    subject, object_ = objects[relation.subject], objects[relation.object]
    if subject.category != object_.category or min(subject.presence, object_.presence) == 1:
        return subject is object_
    a, b = (scene.objects[end].box for end in (relation.subject, relation.object))
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    smaller = min((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b))
    return shared >= _NESTED * smaller and are_kin(subject.label, object_.label, closely=True)


def _with_one_owner(lines: list[Line], objects: Mapping[int, Told]) -> list[Line]:
    """What is had, worn or held has one owner. An owned part or garment is in no other line."""
    owners: dict[int, int] = {}
    for line in sorted(lines, key=lambda line: -line.truth):
        if line.implies("has"):
            owners.setdefault(line.relation.object, line.relation.subject)
    attached = {n for n, thing in objects.items() if thing.category in ("part", "garment")}
    owned = attached & owners.keys()

    def is_consistent(line: Line) -> bool:
        subject, object_ = line.relation.subject, line.relation.object
        if subject in owned:
            return False
        if line.implies("has") or object_ in owned:
            return owners[object_] == subject
        return not (is_place(line.words[1]) and owned & line.ends)

    return list(filter(is_consistent, lines))


def _is_bystander(line: Line, objects: Mapping[int, Told]) -> bool:
    """Someone who seems to be on what another rides, but not to ride it, only stands behind it."""
    is_person = objects[line.relation.subject].category == "person"
    return is_person and line.truth < 1 and line.implies("on", "ride") == {"on"}


def _with_one_seat(lines: list[Line], objects: Mapping[int, Told]) -> list[Line]:
    """Someone rides, sits on or sits at one thing, and is on one ground. A room is told once."""
    taken: dict[object, Line] = {}
    ridden = {line.relation.object for line in lines if line.implies("ride")}
    lines = [x for x in lines if not (x.relation.object in ridden and _is_bystander(x, objects))]
    for number, line in enumerate(lines):
        seats, under = line.implies("on", "at"), objects[line.relation.object].category
        seat = line.relation.subject, seats, under in ("ground", "backdrop")
        taken.setdefault(under if under == "setting" else seat if seats else number, line)
    return list(taken.values())
