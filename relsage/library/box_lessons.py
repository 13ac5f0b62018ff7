"""Teaching the detector a label from corrected boxes, and finding that label anew."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.special import expit, logit

from relsage.arrays import Doubles, Flags, Singles
from relsage.detection import features
from relsage.detection.adaptation import direction_from
from relsage.detection.owl import OwlDetector
from relsage.detection.regions import pairwise_iou
from relsage.errors import InputError
from relsage.library.indexing import unwatched
from relsage.library.spreading import Progress, change_photos
from relsage.library.store import BLOCK, Entry
from relsage.library.updates import Queued, Update
from relsage.library.upkeep import LEAST_SCORE, find_new_labels, stored_features, with_objects
from relsage.scene import Box, Scene, word_key
from relsage.tagging.photos import read_photo

if TYPE_CHECKING:
    from relsage.library.library import Library

SAME_BOX = 0.5  # IoU
BACKGROUND_PHOTOS, SURE = 100, 0.4
NOTICEABLE = 0.04  # a photo whose scores all move by less is left as it is
_UNSEEN = -3.0  # the log odds of a drawn box that is not among the stored ones
_AT_ONCE = 16


def find_anew(library: "Library", queued: Queued) -> Iterator[Progress]:
    label, setup = queued.update.label or "", library.setup
    yield Progress(f"Looking for {label}", 0, len(library))
    if label not in setup.choices.labels:
        setup.add_labels([label], asked_for=True)
    find_new_labels(library.store, setup, unwatched)
    detector = setup.detector([label])
    update = queued.update if queued.update.shift else _refit(library, queued, detector)
    shift, last = np.frombuffer(update.shift or b"", np.float32), update.last_photo or 0
    detector.adapt(setup.model.adaptation)
    for first in range(queued.next_photo, last + 1, BLOCK) if shift.any() else ():
        ids, records = _records(library, detector, range(first, min(first + BLOCK, last + 1)))
        scores, moves = detector.scores_in(records, label), features.stored_dots(records, shift)
        moved = np.abs(scores - expit(_log_odds(scores) - moves)) >= NOTICEABLE
        rows = {ids[row]: row for row in np.flatnonzero(moved.any(axis=1))}
        patches = {
            id_: _Patches(records["boxes"][n], scores[n], moves[n]) for id_, n in rows.items()
        }
        for start in range(0, len(rows), _AT_ONCE):
            yield Progress(f"Looking for {label}", first, last)
            _rescore(library, queued, list(rows)[start : start + _AT_ONCE], patches, detector)


class _Patches(msgspec.Struct):
    """One photo's stored boxes, with a label's scores and how far their log odds have moved."""

    boxes: Any
    scores: Singles
    moves: Singles


def _refit(library: "Library", queued: Queued, detector: OwlDetector) -> Update:
    """Store the label's new direction, and turn the update into one that applies the change."""
    label, setup = queued.update.label or "", library.setup
    old = setup.directions.get(label, np.zeros(detector.queries.shape[1], np.float32))
    detector.adapt(setup.untaught_model.adaptation)
    new = np.zeros_like(old)
    taught = library.store.entries(library.store.ids_with_lessons())
    if examples := list(_examples(library, detector, label, taught)):
        _, others = _records(library, detector, _background(library, label, taught))
        background = np.vstack([np.empty((0, len(old))), *map(features.embeddings_of, others)])
        embeddings, log_odds, right = map(np.array, zip(*examples, strict=True))
        usual = _log_odds(detector.scores_in(others, label)).ravel()
        new = direction_from(embeddings, log_odds, right, background, usual)
    with library.database.writing() as connection:
        (last,) = connection.execute("SELECT max(id) FROM photos").fetchone()
        update = replace(queued.update, shift=(new - old).tobytes(), last_photo=last)
        statement = "UPDATE updates SET task = ? WHERE id = ?"
        if not connection.execute(statement, (msgspec.json.encode(update), queued.id)).rowcount:
            return queued.update  # a newer lesson has taken its place
        setup.set_direction(label, new, detector.weights_of(label))
    return update


def _background(library: "Library", label: str, taught: list[Entry]) -> set[int]:
    """Photos whose scores are to stay as they are: some at random, and more that surely show a
    label which a lesson took from a box. One donkey then does not make donkeys of all horses."""
    taken = set[str]()
    for entry in taught:
        for found, now in zip(entry.found.objects, entry.scene.objects, strict=True):
            labels = word_key(found.label), word_key(now.label) if now.score != 0 else None
            if found.score and label in labels and labels[0] != labels[1]:
                taken.add(labels[0])
    blocks, ids = library.blocks(), set[int]()
    for word in [None, *taken]:
        fits = np.array([word in (None, x) for x in library.store.labels], bool)
        sure = [x.ids[x.photos[fits[x.labels] & (x.presences >= SURE)]] for x in blocks]
        own = np.setdiff1d(np.concatenate(sure), [entry.id or 0 for entry in taught])
        ids.update(np.random.default_rng(0).permutation(own)[:BACKGROUND_PHOTOS].tolist())
    return ids


def _examples(
    library: "Library", detector: OwlDetector, label: str, taught: list[Entry]
) -> Iterator[tuple[Singles, float, bool]]:
    """Each corrected box's embedding, its log odds of being the label, and whether it is."""
    for entry in taught:
        scene, id_ = entry.scene, entry.id or 0
        for place in {x.subject for x in entry.lessons.values() if not x.is_of_pair}:
            found, now = entry.found.objects[place], scene.objects[place]
            is_label = word_key(now.label) == label and now.score != 0
            if not (is_label or (word_key(found.label) == label and found.score)):
                continue
            _, records = _records(library, detector, [id_])
            box = _fractions((now if is_label else found).box, scene)
            if len(records) and (patch := _nearest(records["boxes"][0], box)) is not None:
                log_odds = _log_odds(detector.scores_in(records, label))[0, patch]
                yield features.embeddings_of(records[0])[patch], float(log_odds), is_label
            elif is_label:
                with suppress(InputError):  # its photo has gone
                    seen = detector.patches_of(read_photo(entry.source))
                    if (patch := _nearest(seen.boxes, box)) is not None:
                        yield seen.embeddings[patch], _UNSEEN, True


def _rescore(
    library: "Library",
    queued: Queued,
    ids: list[int],
    patches: dict[int, _Patches],
    detector: OwlDetector,
) -> None:
    label = queued.update.label or ""

    def change(entry: Entry) -> None:
        own, objects = patches[entry.id or 0], list(entry.found.objects)
        for place, thing in enumerate(objects):
            if word_key(thing.label) == label and thing.score:
                patch = _nearest(own.boxes, _fractions(thing.box, entry.found))
                move = 0 if patch is None else own.moves[patch]
                score = float(expit(_log_odds(thing.score) + move))
                objects[place] = replace(thing, score=max(round(score, 4), 1e-4))
        risen = np.flatnonzero((own.scores >= LEAST_SCORE) & (own.moves > 0))
        found = [(label, own.boxes[n], float(own.scores[n])) for n in risen]
        entry.found = with_objects(entry.found.replace(objects=objects), found, detector.settings)

    def with_the_label(entry: Entry) -> Flags:
        is_own = [word_key(thing.label) == label for thing in entry.found.objects]
        return np.logical_or.outer(is_own, is_own)

    change_photos(library, queued, ids, change, with_the_label)


def _records(
    library: "Library", detector: OwlDetector, ids: Iterable[int]
) -> tuple[list[int], Any]:
    """Those of the photos that have this detector's features, in order, and the features."""
    statement = """SELECT id, record FROM features
        WHERE id IN (SELECT value FROM json_each(?)) AND detector = ? ORDER BY id"""
    rows = library.database.rows(statement, json.dumps(list(ids)), detector.settings.detector)
    size = detector.queries.shape[1]
    return [id_ for id_, _ in rows], stored_features(library.store, [x for _, x in rows], size)


def _fractions(box: Box, scene: Scene) -> Doubles:
    return np.asarray(np.divide(box, [scene.width or 1, scene.height or 1] * 2))


def _nearest(boxes: Any, box: Doubles) -> int | None:
    overlaps = pairwise_iou(box[None], boxes.astype(float).clip(0, 1))[0]
    return int(overlaps.argmax()) if overlaps.max() >= SAME_BOX else None


def _log_odds(scores: Any) -> Any:
    return logit(np.clip(scores, 1e-6, 1 - 1e-6))
