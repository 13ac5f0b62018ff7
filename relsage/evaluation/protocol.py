"""The protocol of Lu et al. 2016 on one image: which answers count, and which rows they claim."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

import msgspec

from relsage.errors import InputError
from relsage.scene import Box, Scene, word_key

Task = Literal["predt", "reldt", "phrdt"]
MIN_OVERLAP = 0.5
TASK_NAMES = {
    "predt": "predicate detection",
    "reldt": "relationship detection",
    "phrdt": "phrase detection",
}


class Protocol(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How predictions are scored. `k` predicates count for a pair; None lets all of them count."""

    task: Task = "predt"
    k: int | None = 1
    per_pair: bool = False
    cutoffs: tuple[int, ...] = (50, 100)

    def __post_init__(self) -> None:
        if self.task not in get_args(Task):
            raise InputError(f"the task is one of {', '.join(TASK_NAMES)}, not {self.task!r}")
        if self.k is not None and self.k < 1:
            raise InputError(f"k is at least 1, not {self.k}")
        if not self.cutoffs or min(self.cutoffs) < 1:
            raise InputError(f"recall is taken at 1 or more predictions, not {list(self.cutoffs)}")

    @property
    def per_row(self) -> bool:
        """Whether a pair gives its one answer once for each of its rows, as published."""
        return self.task == "predt" and self.k == 1 and not self.per_pair

    @property
    def headline(self) -> str:
        return f"recall@{self.cutoffs[0]}"

    @property
    def top(self) -> int | None:
        """How many answers an image are looked at. PREDT needs each pair's first, however weak."""
        return None if self.task == "predt" else max(self.cutoffs)

    def __str__(self) -> str:
        asking = ""
        if self.task == "predt":
            asking = f", asked once a {'row' if self.per_row else 'pair'}"
        return f"{self.task.upper()} ({TASK_NAMES[self.task]}), k={self.k or 'all'}{asking}"


class Thing(NamedTuple):
    """An object as scoring sees it: two with one label and one box are the same."""

    label: str
    box: Box


Pair = tuple[Thing, Thing]
Triple = tuple[str, str, str]


class Row(NamedTuple):
    """A true relation or a predicted one. Without a score, a prediction ranks last."""

    pair: Pair
    triple: Triple
    score: float


def things_of(scene: Scene) -> list[Thing]:
    return [Thing(word_key(each.label), each.box) for each in scene.objects]


def rows_of(scene: Scene, things: list[Thing] | None = None) -> list[Row]:
    things = things or things_of(scene)
    rows = []
    for relation in scene.relations:
        subject, object_ = pair = things[relation.subject], things[relation.object]
        triple = subject.label, word_key(relation.predicate), object_.label
        rows.append(Row(pair, triple, -math.inf if relation.score is None else relation.score))
    return rows


def triples_of(scenes: Iterable[Scene]) -> frozenset[Triple]:
    """The (subject, predicate, object) words that occur together; all others are zero-shot."""
    return frozenset(row.triple for scene in scenes for row in rows_of(scene))


def ranked_predictions(truth: Scene, predicted: Scene, task: Task) -> list[Row]:
    """All that was predicted, best first; ties keep their order."""
    things = things_of(predicted)
    if task == "predt":
        # The objects are given, so a nudged copy of one is still that one.
        given = things_of(truth)
        things = [closest(thing, given) or thing for thing in things]
    return sorted(rows_of(predicted, things), key=lambda row: -row.score)


def once_a_pair(ranked: list[Row], k: int | None) -> list[Row]:
    """The predictions that count: each once, and at most k of them for a pair."""
    limit = k or math.inf
    said: defaultdict[Pair, set[Triple]] = defaultdict(set)
    answers = []
    for row in ranked:
        triples = said[row.pair]
        if len(triples) < limit and row.triple not in triples:
            triples.add(row.triple)
            answers.append(row)
    return answers


def by_pair(ranked: list[Row]) -> dict[Pair, list[Row]]:
    """Each pair's predictions, without exact repeats."""
    groups = defaultdict(list)
    for row in dict.fromkeys(ranked):
        groups[row.pair].append(row)
    return groups


def once_a_row(answers: list[Row], listed: Counter[Pair]) -> list[Row]:
    """As many answers about a pair as the truth lists it: its last one fills what is missing."""
    asked = [
        given[min(turn, len(given) - 1)]
        for pair, given in by_pair(answers).items()
        for turn in range(listed[pair] or 1)
    ]
    return sorted(asked, key=lambda row: -row.score)


def claim_rows(answers: list[Row], rows: list[Row], task: Task) -> list[float]:
    """For each true row, the rank (from 0) of the answer that claims it, or infinity.

    In order, an answer claims the unclaimed row with its three words that it overlaps most.
    """
    unclaimed = defaultdict(list)
    for index, row in enumerate(rows):
        unclaimed[row.triple].append(index)
    ranks = [math.inf] * len(rows)
    for rank, answer in enumerate(answers):
        if candidates := unclaimed.get(answer.triple):
            overlaps = [overlap(answer.pair, rows[index].pair, task) for index in candidates]
            if (best := max(overlaps)) >= MIN_OVERLAP:
                ranks[candidates.pop(overlaps.index(best))] = rank
    return ranks


def first_answers(answers: list[Row], rows: list[Row], task: Task) -> dict[Pair, Row]:
    """The best-ranked answer about each true pair that has one."""
    first = {answer.pair: answer for answer in reversed(answers)}
    if task == "predt":
        return {row.pair: first[row.pair] for row in rows if row.pair in first}
    by_labels = defaultdict(list)
    for answer in answers:
        if first[answer.pair] is answer:
            by_labels[answer.triple[::2]].append(answer)
    return {
        row.pair: answer
        for row in rows
        for answer in reversed(by_labels[row.triple[::2]])
        if overlap(answer.pair, row.pair, task) >= MIN_OVERLAP
    }


def closest(thing: Thing, given: list[Thing]) -> Thing | None:
    """The given object that `thing` stands for: the same label, and the best sufficient overlap."""
    if thing in given:
        return thing
    namesakes = [other for other in given if other.label == thing.label]
    best = max(namesakes, key=lambda other: iou(thing.box, other.box), default=None)
    return best if best and iou(thing.box, best.box) >= MIN_OVERLAP else None


def overlap(a: Pair, b: Pair, task: Task) -> float:
    """The lesser IoU of the two ends; for a phrase, the IoU of the boxes that enclose both."""
    if task == "phrdt":
        return iou(_enclosing(a), _enclosing(b))
    return min(iou(a[0].box, b[0].box), iou(a[1].box, b[1].box))


def iou(a: Box, b: Box) -> float:
    if a == b:
        return 1.0  # also for a box without area
    width = min(a[2], b[2]) - max(a[0], b[0])
    height = min(a[3], b[3]) - max(a[1], b[1])
    if width <= 0 or height <= 0:
        return 0.0
    shared = width * height
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def _enclosing(pair: Pair) -> Box:
    a, b = pair[0].box, pair[1].box
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
