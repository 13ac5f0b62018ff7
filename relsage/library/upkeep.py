"""Catching stored photos up with a new model, or with new labels, without reading them again."""

import sqlite3
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from relsage.arrays import Flags, Singles
from relsage.detection import DetectionSettings, features
from relsage.detection.regions import pairwise_iou
from relsage.library.indexing import Watch
from relsage.library.relating import PairChoice, guess, store_guesses
from relsage.library.setup import Setup
from relsage.library.store import BLOCK, Entry, Store
from relsage.scene import MAX_OBJECTS, Scene, SceneObject

LEAST_SCORE = 0.25  # of an object that is found later
_AT_ONCE = 64

Sighting = tuple[str, Singles, float]
"""A label, a box in fractions of the photo, and a score."""


def relate_again(
    store: Store,
    setup: Setup,
    ids: Sequence[int],
    change: Callable[[Entry], None],
    choose: PairChoice | None = None,
    save: Callable[[sqlite3.Connection, list[Entry]], None] | None = None,
) -> list[Entry]:
    """Apply `change` to each entry and guess its links anew; again, if it changed meanwhile.

    What `save` writes is in one transaction with the entries.
    """
    while True:
        model, entries = setup.model, store.entries(ids)
        before = [(entry.id, entry.found, entry.told, [*entry.lessons]) for entry in entries]
        for entry in entries:
            change(entry)
        guesses = guess(model, entries, choose)
        with store.database.writing() as connection:
            if before == [(x.id, x.found, x.told, [*x.lessons]) for x in store.entries(ids)]:
                store_guesses(store, model, entries, guesses)
                if save:
                    save(connection, entries)
                return entries


def apply_model(store: Store, setup: Setup, watch: Watch) -> int:
    """Says how many photos were related anew."""
    digest = setup.choices.model_digest
    stale = [
        id_ for (id_,) in store.database.rows("SELECT id FROM photos WHERE model != ?", digest)
    ]
    ids = iter(watch(stale, "Relating", len(stale)) if stale else ())
    while some := list(islice(ids, _AT_ONCE)):
        relate_again(store, setup, some, lambda entry: setattr(entry, "model", digest))
    return len(stale)


def find_new_labels(store: Store, setup: Setup, watch: Watch) -> int:
    """Look in the stored features for the labels that came later. Says how many photos have any."""
    choices, database = setup.choices, store.database
    behind = database.rows(
        f"SELECT id / {BLOCK}, min(sought) FROM photos WHERE sought < ? GROUP BY 1",
        len(choices.labels),
    )
    if not behind:
        return 0
    first = min(sought for _, sought in behind)
    new = choices.labels[first:]
    detector = setup.detector(new)
    settings = detector.settings
    changed = 0
    for block, _ in watch(behind, f"Looking for {', '.join(new[:3])}", len(behind)):
        span = block * BLOCK, (block + 1) * BLOCK, len(choices.labels)
        where = "id >= ?1 AND id < ?2 AND sought < ?3"
        rows = database.rows(
            f"""SELECT id, sought, record FROM photos JOIN features USING (id)
            WHERE {where} AND detector = ?4""",
            *span,
            settings.detector,
        )
        records = stored_features(store, [row[2] for row in rows], detector.queries.shape[1])
        sought, found = (
            np.array([row[1] for row in rows]),
            dict[int, list[Sighting]](),
        )
        for number, label in enumerate(new, first):
            scores = detector.scores_in(records, label) * (sought <= number)[:, None]
            for photo, patch in np.argwhere(scores >= LEAST_SCORE).tolist():
                own = label, records["boxes"][photo, patch], float(scores[photo, patch])
                found.setdefault(rows[photo][0], []).append(own)
        add_objects(store, setup, found, settings)
        with database.writing() as connection:
            connection.execute(f"UPDATE photos SET sought = ?3 WHERE {where}", span)
        changed += len(found)
    return changed


def stored_features(store: Store, records: list[bytes], size: int) -> Any:
    kind = features.layout(size)
    if any(len(record) != kind.itemsize for record in records):
        raise store.database.damaged("a photo's features have the wrong size")
    return np.frombuffer(b"".join(records), kind)


def add_objects(
    store: Store, setup: Setup, found: dict[int, list[Sighting]], settings: DetectionSettings
) -> None:
    counts: dict[int | None, int] = {}

    def add(entry: Entry) -> None:
        counts[entry.id] = len(entry.found.objects)
        entry.found = with_objects(entry.found, found[entry.id or 0], settings)

    def with_a_new_one(entry: Entry) -> Flags:
        is_new = np.arange(len(entry.found.objects)) >= counts[entry.id]
        return np.logical_or.outer(is_new, is_new)

    if found:
        relate_again(store, setup, list(found), add, with_a_new_one)


def with_objects(scene: Scene, found: list[Sighting], settings: DetectionSettings) -> Scene:
    """One that the scene already has is not added again."""
    objects, size = list(scene.objects), [scene.width, scene.height] * 2
    for label, fractions, score in sorted(found, key=lambda each: -each[2]):
        box = tuple((fractions.astype(float) * size).round(1))
        boxes = np.array([thing.box for thing in objects]).reshape(-1, 4)
        overlaps = pairwise_iou(np.array([box]), boxes)[0]
        repeated = overlaps[[o.label == label for o in objects]] > settings.duplicate_iou
        if overlaps.max(initial=0) > settings.rival_iou:
            box = objects[overlaps.argmax()].box
        if not repeated.any() and len(objects) < MAX_OBJECTS:
            objects.append(SceneObject(label, box, round(score, 4)))
    return scene.replace(objects=objects)
