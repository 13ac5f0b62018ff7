"""Giving a library lessons, listing them, and taking them back."""

import sqlite3
import sys
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from relsage.arrays import Flags
from relsage.errors import InputError, NotFoundError
from relsage.library.lessons import Lesson, Taught, example_of, without_deleted
from relsage.library.results import image_name
from relsage.library.setup import Setup
from relsage.library.store import Entry, Store
from relsage.library.updates import Change, Update, queue
from relsage.library.upkeep import relate_again
from relsage.scene import Scene, SceneObject, check_predicate, word_key
from relsage.storage.names import file_name

_UNSAVED = sys.maxsize  # a lesson's id until it has one


class Listed(msgspec.Struct):
    id: int
    words: str
    photo: int | None
    is_merged: bool  # a later lesson took over, and lists what they changed together
    is_spreading: bool  # other photos are still being gone through
    changed: int  # how many other photos' summaries it has changed
    changes: list[Change]  # the first few


class Receipt(NamedTuple):
    id: int
    remarks: list[str]


class Teacher:
    """When a call returns, its lesson is on the disk and holds for its photo.

    Other photos follow when `Library.catch_up` is run.
    """

    def __init__(self, store: Store, setup: Setup) -> None:
        self._store, self._setup, self._database = store, setup, store.database

    def correct(self, photo: int, lesson: Lesson) -> Receipt:
        given = replace(
            lesson,
            predicate=lesson.predicate and word_key(lesson.predicate),
            label=lesson.label and word_key(lesson.label),
        )
        self._store.entry(photo)
        words, labels, remarks, ids = "", list[str](), list[str](), list[int]()

        def add(entry: Entry) -> None:
            nonlocal words, labels, remarks
            lesson = _checked(given, entry)
            words, before = _words(lesson, entry.scene), entry.scene.objects[lesson.subject].label
            labels = [] if lesson.is_of_pair else [before, lesson.label or before]
            entry.lessons[_UNSAVED] = lesson
            remarks = self._tried(example_of(lesson, entry.scene))

        def save(connection: sqlite3.Connection, entries: list[Entry]) -> None:
            for entry in entries:
                lesson = entry.lessons.pop(_UNSAVED)
                ids.append(_insert(connection, photo, Taught(words, lesson)))
                entry.lessons[ids[0]] = lesson
                self._renew_examples(connection, entry, ids[0])
                for label in dict.fromkeys(labels if entry.sought else ()):
                    queue(connection, ids[0], Update(label=word_key(label)))

        relate_again(self._store, self._setup, [photo], add, _pairs_to_guess, save)
        self._store.entry(photo)  # it may have been removed meanwhile
        return Receipt(ids[0], remarks)

    def teach(self, scene: Scene) -> Receipt:
        """Teach the relations and unrelated pairs of a scene that is not in the library."""
        if not (scene.relations or scene.unrelated):
            raise InputError("the scene has no relations, and no unrelated pairs, to teach")
        scene = scene.replace(image=file_name(scene.image), extras={})
        lines = [" ".join(triple) for triple in scene.triples()[:3]]
        remarks, words = self._tried(scene), ", ".join(lines) or "unrelated pairs"
        with self._database.writing() as connection:
            id_ = _insert(connection, None, Taught(words, example=scene))
            queue(connection, id_, Update.after(scene))
        return Receipt(id_, remarks)

    def look_for(self, label: str) -> None:
        """Have `Library.catch_up` look for a new label."""
        if not (word_key(label) and self._store.has_features):
            raise InputError(f"{self._database.name}: has no features in which to find {label!r}")
        with self._database.writing() as connection:
            queue(connection, None, Update(label=word_key(label)))

    def undo(self, id_: int) -> None:
        """Taking back a drawn object also takes back what was said of it."""
        with self._database.writing() as connection:
            rows = connection.execute("SELECT photo FROM lessons WHERE id = ?", (id_,)).fetchall()
            if not rows:
                raise NotFoundError(f"{self._database.name}: has no lesson {id_}")
            photos = list(filter(None, rows[0]))  # a lesson may have no photo
            before = next(iter(self._store.entries(photos)), None)
            for each in _with_dependents(id_, before) if before else [id_]:
                self._forget(connection, each, before)
            for entry in self._store.entries(photos):
                self._renew_examples(connection, entry, None)
                queue(connection, None, Update(photo=entry.id))  # in case we stop before the next
        relate_again(self._store, self._setup, photos, lambda _: None)

    def __len__(self) -> int:
        return int(self._database.rows("SELECT count(*) FROM lessons")[0][0])

    def lessons(
        self, *, photo: int | None = None, start: int = 0, count: int = 50, changes: int = 8
    ) -> list[Listed]:
        """The newest first."""
        statement = """SELECT id, lesson, photo, is_merged,
            EXISTS (SELECT 1 FROM updates WHERE updates.lesson = lessons.id),
            (SELECT count(*) FROM changes WHERE changes.lesson = lessons.id)
            FROM lessons WHERE ?1 IS NULL OR photo = ?1 ORDER BY id DESC LIMIT ?2 OFFSET ?3"""
        firsts, rows = "SELECT change FROM changes WHERE lesson = ? LIMIT ?", self._database.rows
        with self._database.reading(), self._database.decoding():
            return [
                Listed(
                    id_,
                    msgspec.json.decode(taught, type=Taught).words,
                    own,
                    bool(is_merged),
                    bool(is_spreading),
                    changed,
                    [msgspec.json.decode(x, type=Change) for (x,) in rows(firsts, id_, changes)],
                )
                for id_, taught, own, is_merged, is_spreading, changed in rows(
                    statement, photo, count, start
                )
            ]

    def predicate_counts(self) -> dict[str, int]:
        """How many lessons on the library's photos give each predicate."""
        statement = """SELECT json_extract(CAST(lesson AS TEXT), '$.lesson.predicate') AS word,
            count(*) FROM lessons WHERE word NOT NULL GROUP BY word"""
        return dict(self._database.rows(statement))

    def corrected_scenes(self) -> Iterator[Scene]:
        """Each photo that has a lesson, with its objects and what is certain of them."""
        for id_ in self._store.ids_with_lessons():
            for entry in self._store.entries([id_]):
                yield without_deleted(entry.scene).replace(image=image_name(entry))

    def _tried(self, example: Scene | None) -> list[str]:
        """What the model would refuse must not be stored, or it could never be taught again."""
        return [x.text for x in self._setup.model.copy().teach([example])] if example else []

    def _renew_examples(
        self, connection: sqlite3.Connection, entry: Entry, new: int | None
    ) -> None:
        scene = entry.scene.replace(image=entry.file)
        for id_, lesson in entry.lessons.items():
            old, example = self._taught(id_), example_of(lesson, scene)
            if example != old.example:
                stored = msgspec.json.encode(replace(old, example=example))
                connection.execute("UPDATE lessons SET lesson = ? WHERE id = ?", (stored, id_))
                queue(connection, new, Update.after(old.example, example))
                if id_ != new:
                    self._setup.note_rewritten_lesson()

    def _forget(self, connection: sqlite3.Connection, id_: int, entry: Entry | None) -> None:
        taught = self._taught(id_)
        connection.execute("DELETE FROM lessons WHERE id = ?", (id_,))
        connection.execute("DELETE FROM changes WHERE lesson = ?", (id_,))
        connection.execute("UPDATE updates SET lesson = NULL WHERE lesson = ?", (id_,))
        if taught.example:
            self._setup.note_rewritten_lesson()
            queue(connection, None, Update.after(taught.example))
        if entry and entry.sought and (lesson := taught.lesson) and not lesson.is_of_pair:
            found = entry.found.objects[lesson.subject].label
            for label in {found, lesson.label or found, entry.scene.objects[lesson.subject].label}:
                queue(connection, None, Update(label=word_key(label)))

    def _taught(self, id_: int) -> Taught:
        with self._database.decoding():
            ((stored,),) = self._database.rows("SELECT lesson FROM lessons WHERE id = ?", id_)
            return msgspec.json.decode(stored, type=Taught)


def _insert(connection: sqlite3.Connection, photo: int | None, taught: Taught) -> int:
    row = photo, msgspec.json.encode(taught)
    return connection.execute("INSERT INTO lessons VALUES (NULL, ?, ?, 0)", row).lastrowid or 0


def _checked(lesson: Lesson, entry: Entry) -> Lesson:
    """For a new object, this also makes its place in the entry."""
    objects = entry.scene.objects
    if lesson.kind == "set":
        if not (lesson.label or lesson.box):
            raise InputError("`set` needs a label, a box or both")
        if lesson.box and not (lesson.box[0] < lesson.box[2] and lesson.box[1] < lesson.box[3]):
            raise InputError("a box is [x0, y0, x1, y1], with some width and height")
        if lesson.subject == -1:
            if not (lesson.label and lesson.box):
                raise InputError("a new object needs a label and a box")
            undrawn = SceneObject(lesson.label, lesson.box, 0.0)
            entry.found = entry.found.replace(objects=[*entry.found.objects, undrawn])
            return replace(lesson, subject=len(objects))
    for end in lesson.ends:
        if end not in range(len(objects)) or objects[end].score == 0:
            raise InputError(f"{image_name(entry)}: has no object {end}; it may have been deleted")
    if lesson.is_of_pair and lesson.subject == lesson.object:
        raise InputError("an object cannot be related to itself")
    if lesson.kind == "relate":
        check_predicate(lesson.predicate or "")
    return lesson


def _words(lesson: Lesson, before: Scene) -> str:
    thing = before.objects[lesson.subject]
    if lesson.is_of_pair:
        other = before.objects[lesson.object].label
        if lesson.kind == "unrelate":
            return f"the {thing.label} and the {other} are not related"
        former = f" (not “{lesson.instead_of}”)" if lesson.instead_of else ""
        return f"{thing.label} {lesson.predicate} {other}{former}"
    if lesson.kind == "delete":
        return f"that is no {thing.label}"
    if thing.score == 0:
        return f"a new box: {lesson.label}"
    if lesson.label and lesson.label != thing.label:
        return f"{lesson.label}, not {thing.label}"
    return f"the {thing.label}'s box is {'moved' if lesson.box else 'right'}"


def _pairs_to_guess(entry: Entry) -> Flags:
    """Only an object that has changed needs the model."""
    lesson = entry.lessons[_UNSAVED]
    changed = (np.arange(len(entry.found.objects)) == lesson.subject) & (lesson.kind == "set")
    return np.asarray(np.logical_or.outer(changed, changed))


def _with_dependents(id_: int, entry: Entry) -> list[int]:
    place = entry.lessons[id_].subject
    about = [each for each, lesson in entry.lessons.items() if place in lesson.ends]
    return about if entry.found.objects[place].score == 0 and about[0] == id_ else [id_]
