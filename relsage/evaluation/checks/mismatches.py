"""Refuses predictions whose words or boxes plainly belong to other data. Poor ones pass.

Nothing here repairs or filters a prediction: the truth is used only to name a mistake.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from relsage.errors import InputError, by_spelling
from relsage.evaluation.protocol import (
    Thing,
    closest,
    iou,
    ranked_predictions,
    rows_of,
    things_of,
    triples_of,
)
from relsage.scene import Box, Scene, word_key

MAX_IMAGES_CHECKED = 200
COPY_OVERLAP = 0.9  # a rounded copy of a box passes this, and most of a detector's boxes do not
ENOUGH_EVIDENCE = 10  # objects or words
FREQUENT = 0.02  # the share of unknown words that is worth a note

Match = tuple[Scene, Scene]
"""A true scene and a predicted one, of one image."""
Rereading = Callable[[Box, Scene, Scene], Box]


def check_belonging(truth: Sequence[Scene], matches: Sequence[Match], *, given: bool) -> list[str]:
    """Raise InputError with the cause, or return notes on lesser doubts.

    `given` says that the task gave the true objects.
    """
    predicted = [scene for _, scene in matches]
    notes = [
        *_check_words("labels", _labels(truth), _labels(predicted)),
        *_check_words("predicates", _predicates(truth), _predicates(predicted)),
    ]
    usable = [(true, scene) for true, scene in matches if true.objects and scene.objects]
    if sample := usable[:: len(usable) // MAX_IMAGES_CHECKED + 1]:
        _check_units(sample)
        _check_convention(sample)
        if given:
            _check_given_objects(sample)
        notes += _check_direction(sample)
    return notes


def _labels(scenes: Sequence[Scene]) -> Counter[str]:
    return Counter(word_key(each.label) for scene in scenes for each in scene.objects)


def _predicates(scenes: Sequence[Scene]) -> Counter[str]:
    return Counter(word_key(each.predicate) for scene in scenes for each in scene.relations)


def _check_words(kind: str, true: Counter[str], used: Counter[str]) -> Iterator[str]:
    foreign = Counter({word: count for word, count in used.items() if word not in true})
    samples = f"(it has {_commonest(foreign)}; the truth has {_commonest(true)})"
    if used and foreign == used:
        if all(map(_has_digit, used)) and not any(map(_has_digit, true)):
            raise InputError(f"its {kind} are ids, not words {samples}")
        if len(used) >= 3 and min(true.total(), used.total()) >= 2 * ENOUGH_EVIDENCE:
            raise InputError(f"none of its {kind} is in the truth {samples}")
    if foreign.total() > FREQUENT * used.total():
        words = ", ".join(
            f"{word!r} ({count:,}; nearest {_nearest(word, true)!r})"
            for word, count in foreign.most_common(5)
        )
        yield (
            f"{foreign.total():,} of its {used.total():,} {kind} are words that the truth "
            f"never uses, and cannot hit: {words}."
        )


def _nearest(word: str, true: Counter[str]) -> str:
    from relsage.lexicon import singular
    from relsage.lexicon.predicates import stem

    if singular(word) in true:
        return singular(word)
    return "".join(by_spelling(word, [known for known, _ in true.most_common()], stem)[:1])


def _check_direction(matches: list[Match]) -> Iterator[str]:
    forward = backward = 0
    for truth, scene in matches:
        true, said = triples_of([truth]), triples_of([scene])
        forward += len(said & true)
        backward += len({triple[::-1] for triple in said} & true)
    if backward >= max(2 * forward, ENOUGH_EVIDENCE):
        yield (
            f"its subjects and objects seem to be swapped: reversed, {backward:,} of the "
            f"relations checked have the words of a true one, and as written {forward:,}."
        )


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _commonest(words: Counter[str]) -> str:
    return ", ".join(repr(word) for word, _ in words.most_common(3))


def _check_units(matches: list[Match]) -> None:
    true, predicted = (
        max(max(each.box) for scene in side for each in scene.objects)
        for side in zip(*matches, strict=True)
    )
    if predicted <= 1.5 and true > 20:
        raise InputError("its boxes are from 0 to 1, and the truth's are in pixels")
    if true <= 1.5 and predicted > 20:
        raise InputError("its boxes are in pixels, and the truth's are from 0 to 1")


def _check_convention(matches: list[Match]) -> None:
    """Refuse boxes that find far more of the true objects when read in another way."""
    findable = len(list(_namesakes(matches)))
    as_written = _found(matches, lambda box, true, scene: box)
    rereadings = _REREADINGS | (_rescaling(matches) if findable >= ENOUGH_EVIDENCE else {})
    found, cause = max((_found(matches, reread), cause) for cause, reread in rereadings.items())
    if found >= max(2, 2.5 * as_written, 0.5 * findable, min(findable, ENOUGH_EVIDENCE)):
        raise InputError(
            f"its boxes seem to {cause}: read so, they find {found} of {findable} true objects, "
            f"and as written {as_written}; boxes are [x0, y0, x1, y1] in the original's pixels"
        )


def _check_given_objects(matches: list[Match]) -> None:
    """Refuse when few objects are copies of true ones, and few pairs even stand for true ones."""
    true = predicted = copies = answered = asked = 0
    for truth, scene in matches:
        given, things = set(things_of(truth)), set(things_of(scene))
        true, predicted = true + len(given), predicted + len(things)
        copies += sum(
            any(label == thing.label and iou(box, thing.box) >= COPY_OVERLAP for thing in things)
            for label, box in given
        )
        pairs = {row.pair for row in ranked_predictions(truth, scene, "predt")}
        answered += len(pairs)
        asked += len(pairs & {row.pair for row in rows_of(truth)})
    if predicted >= ENOUGH_EVIDENCE and copies < min(true, predicted) / 2 and asked < answered / 2:
        raise InputError(
            f"PREDT is about the true objects, and only {copies} of {predicted} checked have "
            "the label and box of one; score a detector's objects with --task reldt"
        )


def _namesakes(matches: list[Match]) -> Iterator[tuple[Box, list[Box]]]:
    """Each true box whose label was predicted in its image, with the boxes of that label."""
    for truth, scene in matches:
        things = things_of(scene)
        for label, box in set(things_of(truth)):
            if boxes := [thing.box for thing in things if thing.label == label]:
                yield box, boxes


def _found(matches: list[Match], reread: Rereading) -> int:
    total = 0
    for truth, scene in matches:
        things = [Thing(label, reread(box, truth, scene)) for label, box in things_of(scene)]
        total += sum(closest(true, things) is not None for true in set(things_of(truth)))
    return total


def _rescaling(matches: list[Match]) -> dict[str, Rereading]:
    """The one stretch of all images that brings the boxes' far corners nearest to the truth's."""
    corners = [(true, box) for true, boxes in _namesakes(matches) for box in boxes]
    x, y = (median(true[at] / (box[at] or 1) for true, box in corners) or 1 for at in (2, 3))
    cause = f"be for resized images ({1 / x:.2g} times as wide, {1 / y:.2g} times as high)"
    return {cause: lambda box, true, scene: _scaled(box, x, y)}


def _to_true_size(box: Box, true: Scene, scene: Scene) -> Box:
    if not (true.width and true.height and scene.width and scene.height):
        return box
    return _scaled(box, true.width / scene.width, true.height / scene.height)


def _scaled(box: Box, x: float, y: float) -> Box:
    return box[0] * x, box[1] * y, box[2] * x, box[3] * y


_REREADINGS: dict[str, Rereading] = {
    "have x and y swapped": lambda b, *_: (b[1], b[0], b[3], b[2]),
    "be [x, y, width, height]": lambda b, *_: (b[0], b[1], b[0] + b[2], b[1] + b[3]),
    "be corners taken for width and height": lambda b, *_: (b[0], b[1], b[2] - b[0], b[3] - b[1]),
    "be in VRD's order, [y0, y1, x0, x1]": lambda b, *_: (b[2], b[0], b[3], b[1]),
    "be [x0, x1, y0, y1]": lambda b, *_: (b[0], b[2], b[1], b[3]),
    "be for images of another size than the truth states": _to_true_size,
}
