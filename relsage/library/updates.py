"""The work that lessons leave for the other photos. It is stored, so it outlives a kill."""

import sqlite3
from collections.abc import Iterable

import msgspec

from relsage.library.database import Database
from relsage.library.store import Entry
from relsage.scene import Scene, word_key


class Update(msgspec.Struct, frozen=True, omit_defaults=True):
    """One of: pairs of labels to relate anew; a photo to relate anew; a label to find anew."""

    pairs: list[tuple[str, str]] = []
    photo: int | None = None
    label: str | None = None
    shift: bytes | None = None  # once the label is refitted: how its direction has changed
    last_photo: int | None = None  # later photos were read with the new direction

    @classmethod
    def after(cls, *examples: Scene | None) -> "Update":
        pairs = {
            (word_key(scene.objects[a].label), word_key(scene.objects[b].label))
            for scene in filter(None, examples)
            for a, b in [*((r.subject, r.object) for r in scene.relations), *scene.unrelated]
        }
        return cls(sorted(pairs))


class Queued(msgspec.Struct):
    id: int
    lesson: int | None
    update: Update
    next_photo: int


class Change(msgspec.Struct):
    """How a lesson changed another photo's summary."""

    photo: int
    lost: list[str]
    gained: list[str]


def queue(connection: sqlite3.Connection, lesson: int | None, update: Update) -> None:
    """It takes the place of an equal one that is waiting or under way."""
    task = msgspec.json.encode(update)
    connection.execute(
        "UPDATE lessons SET is_merged = 1 WHERE id IN (SELECT lesson FROM updates WHERE task = ?)",
        (task,),
    )
    connection.execute("DELETE FROM updates WHERE task = ?", (task,))
    connection.execute("INSERT INTO updates VALUES (NULL, ?, ?, 0)", (lesson, task))


def next_update(database: Database) -> Queued | None:
    """The newest, which its user is waiting for. Labels build on each other, so they keep order."""
    of_label = "instr(CAST(task AS TEXT), '{\"label\"') = 1"
    rows = database.rows(f"SELECT *, {of_label} FROM updates ORDER BY id DESC LIMIT 1")
    if rows and rows[0][-1]:
        rows = database.rows(f"SELECT * FROM updates WHERE {of_label} ORDER BY id LIMIT 1")
    with database.decoding():
        for id_, lesson, task, next_photo, *_ in rows:
            return Queued(id_, lesson, msgspec.json.decode(task, type=Update), next_photo)
    return None


def note_progress(
    connection: sqlite3.Connection,
    entries: Iterable[Entry],
    queued: Queued,
    before: dict[int | None, Scene | None],
) -> None:
    """`before` holds each entry's former summary."""
    for entry in entries:
        statement = "UPDATE updates SET next_photo = ? WHERE id = ?"
        connection.execute(statement, ((entry.id or 0) + 1, queued.id))
        old, new = _lines(before[entry.id]), _lines(entry.told)
        lost, gained = ([a[x] for x in a if x not in b] for a, b in ((old, new), (new, old)))
        if lost or gained:
            connection.execute(
                """REPLACE INTO changes SELECT id, ?2, ?3 FROM lessons
                WHERE id = ?1 AND photo IS NOT ?2""",
                (queued.lesson, entry.id, msgspec.json.encode(Change(entry.id or 0, lost, gained))),
            )


def _lines(told: Scene | None) -> dict[object, str]:
    assert told is not None
    return {(r.subject, r.predicate, r.object): " ".join(told.words(r)) for r in told.relations}
