"""Photos' entries, in and out of the tables."""

import json
import os
import sqlite3
import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from relsage.errors import LimitError, NotFoundError
from relsage.formats.scenes.jsonl import ENCODER, decode_scene, encode_scene
from relsage.images import SUFFIXES
from relsage.library.database import Database
from relsage.library.lessons import Lesson, Taught, corrected
from relsage.scene import Relation, Scene
from relsage.scene.graph import ALONE, CAPTION
from relsage.search.facts import LINK, OBJECT, Facts
from relsage.storage import remote
from relsage.storage.names import file_name
from relsage.tagging.photos import name_of

BLOCK = 1024
"""Photos are held in memory, and read again when one changes, in blocks of this many ids."""
MAX_PREDICATES = 65_535
_SIZES = struct.Struct("<3I")


class _Summary(msgspec.Struct):
    """What a summary adds to the corrected scene."""

    relations: list[Relation]
    caption: str
    named_alone: list[int]

    @classmethod
    def of(cls, told: Scene) -> "_Summary":
        return cls(told.relations, told.caption, told.extras[ALONE])

    def added_to(self, scene: Scene) -> Scene:
        extras = scene.extras | {CAPTION: self.caption, ALONE: self.named_alone}
        return scene.replace(relations=self.relations, unrelated=[], extras=extras)


@dataclass
class Entry:
    """One photo, or one scene of a data file."""

    source: str  # an absolute path or a URI
    name: str  # empty for a photo
    found: Scene  # its objects as found or given, and the relations that are stated
    version: str = ""
    digest: bytes = b""
    model: str | None = None  # None if the relations are stated, and nothing is guessed
    sought: int | None = None  # None if it has no features
    id: int | None = None
    lessons: dict[int, Lesson] = field(default_factory=dict)
    facts: Facts | None = None
    told: Scene | None = None

    @property
    def file(self) -> str:
        return file_name(self.found.image if self.name else name_of(self.source))

    @property
    def scene(self) -> Scene:
        return corrected(self.found, self.lessons.values()) if self.lessons else self.found


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.labels: list[str] = []
        self.predicates: list[str] = []
        self._numbers: dict[str, dict[str, int]] = {"labels": {}, "predicates": {}}

    def read_words(self) -> None:
        """Take in those that were added, and forget any of a transaction that failed."""
        with self.database.reading() as connection:
            for table, known in ("labels", self.labels), ("predicates", self.predicates):
                (count,) = connection.execute(f"SELECT count(*) FROM {table}").fetchone()
                last = connection.execute(f"SELECT word FROM {table} ORDER BY number DESC LIMIT 1")
                if (count, [word for (word,) in last]) != (len(known), known[-1:]):
                    words = [
                        x
                        for (x,) in connection.execute(f"SELECT word FROM {table} ORDER BY number")
                    ]
                    setattr(self, table, words)
                    self._numbers[table] = {word: number for number, word in enumerate(words)}

    def label_number(self, word: str) -> int:
        """This and `predicate_number` are called while writing, after `read_words`."""
        return self._number("labels", word)

    def predicate_number(self, word: str) -> int:
        if (number := self._number("predicates", word)) > MAX_PREDICATES:
            raise LimitError(
                f"{self.database.name}: over the limit of {MAX_PREDICATES:,} predicates"
            )
        return number

    def entries(self, ids: Iterable[int]) -> list[Entry]:
        """Those that still exist, in the order given."""
        listed, database = json.dumps(list(map(int, ids))), self.database
        with database.reading() as connection, database.decoding():
            rows = connection.execute(
                """SELECT photos.id, source, name, version, digest, model, sought, found, records,
                checksum, told FROM json_each(?) AS asked JOIN photos ON photos.id = asked.value
                JOIN scenes ON scenes.id = photos.id JOIN facts ON facts.id = photos.id
                ORDER BY asked.key""",
                (listed,),
            ).fetchall()
            entries = {row[0]: self._entry(*row[:-1]) for row in rows}
            lessons = """SELECT id, photo, lesson FROM lessons
                WHERE photo IN (SELECT value FROM json_each(?)) ORDER BY id"""
            for id_, photo, lesson in connection.execute(lessons, (listed,)):
                if own := msgspec.json.decode(lesson, type=Taught).lesson:
                    entries[photo].lessons[id_] = own
            for id_, *_, told in rows:
                summary = msgspec.json.decode(zlib.decompress(told), type=_Summary)
                entries[id_].told = summary.added_to(entries[id_].scene)
        return list(entries.values())

    def entry(self, id_: int) -> Entry:
        for entry in self.entries([id_]):
            return entry
        raise NotFoundError(f"{self.database.name}: has no photo {id_}")

    def ids_named(self, file: str) -> list[int]:
        return [id_ for (id_,) in self.database.rows("SELECT id FROM photos WHERE file = ?", file)]

    def ids_with_lessons(self) -> list[int]:
        statement = "SELECT DISTINCT photo FROM lessons WHERE photo NOT NULL ORDER BY 1"
        return [id_ for (id_,) in self.database.rows(statement)]

    @property
    def has_features(self) -> bool:
        return bool(self.database.rows("SELECT 1 FROM features LIMIT 1"))

    def facts_in(self, block: int) -> tuple[list[int], list[Facts]]:
        statement = "SELECT id, records, checksum FROM facts WHERE id >= ? AND id < ? ORDER BY id"
        rows = self.database.rows(statement, block * BLOCK, (block + 1) * BLOCK)
        with self.database.decoding():
            return [row[0] for row in rows], [self._facts(*row[1:]) for row in rows]

    def put(self, entries: Sequence[Entry]) -> None:
        """Each has its `facts` and its summary. A new one is given its `id`."""
        with self.database.writing() as connection:
            for entry in entries:
                assert entry.facts is not None
                assert entry.told is not None
                own = self.stored_place(entry.source), entry.name, entry.version, entry.digest
                statement = "REPLACE INTO photos VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
                entry.id = connection.execute(
                    statement, (entry.id, *own, entry.model, entry.sought, entry.file)
                ).lastrowid
                texts = encode_scene(entry.found), ENCODER.encode(_Summary.of(entry.told))
                found, told = (zlib.compress(text, 1) for text in texts)
                connection.execute("REPLACE INTO scenes VALUES (?, ?, ?)", (entry.id, found, told))
                records = _SIZES.pack(*map(len, entry.facts)) + b"".join(
                    x.tobytes() for x in entry.facts
                )
                connection.execute(
                    "REPLACE INTO facts VALUES (?, ?, ?)", (entry.id, records, zlib.crc32(records))
                )
            _touch(connection, (entry.id or 0 for entry in entries))

    def remove(self, ids: Sequence[int]) -> None:
        """Their lessons stay, as examples for the model."""
        if not (rows := [(id_,) for id_ in ids]):
            return
        with self.database.writing() as connection:
            for table in "photos", "scenes", "facts", "features":
                connection.executemany(f"DELETE FROM {table} WHERE id = ?", rows)
            connection.executemany("UPDATE lessons SET photo = NULL WHERE photo = ?", rows)
            connection.execute(
                "DELETE FROM changes WHERE photo IN (SELECT value FROM json_each(?))",
                (json.dumps(list(ids)),),
            )
            _touch(connection, ids)

    def photo_of(self, entry: Entry) -> str | None:
        """A data file's scene may have its photo in `images`, or beside the file."""
        if not entry.name:
            return entry.source
        if entry.version:
            return self.place_of(os.fsencode(entry.version))
        beside = Path(entry.source).parent / entry.found.image
        is_there = beside.suffix.lower() in SUFFIXES and os.path.isfile(beside)  # noqa: PTH113
        return str(beside) if is_there else None

    def stored_place(self, place: str) -> bytes:
        """Relative if it lies under the library's folder, so that the two can move together."""
        folder = self._folder
        is_under = not remote.is_uri(place) and Path(place).is_relative_to(folder)
        return os.fsencode(Path(place).relative_to(folder) if is_under else place)

    def place_of(self, stored: bytes) -> str:
        place = os.fsdecode(stored)
        return place if remote.is_uri(place) else os.path.join(self._folder, place)  # noqa: PTH118

    @cached_property
    def _folder(self) -> str:
        return str(self.database.path.parent.resolve())

    def _number(self, table: str, word: str) -> int:
        numbers = self._numbers[table]
        if word not in numbers:
            with self.database.writing() as connection:
                connection.execute(
                    f"INSERT INTO {table} (number, word) VALUES (?, ?)", (len(numbers), word)
                )
            numbers[word] = len(numbers)
            getattr(self, table).append(word)
        return numbers[word]

    def _entry(self, id_: int, source: bytes, name: str, *columns: Any) -> Entry:
        *own, found, records, checksum = columns
        entry = Entry(self.place_of(source), name, decode_scene(zlib.decompress(found)), *own)
        entry.id, entry.facts = id_, self._facts(records, checksum)
        return entry

    def _facts(self, records: bytes, checksum: int) -> Facts:
        if zlib.crc32(records) != checksum:
            raise self.database.damaged("a photo's checksum is wrong")
        objects, links, lines = _SIZES.unpack_from(records)
        rest = np.frombuffer(records, LINK, links + lines, _SIZES.size + objects * OBJECT.itemsize)
        return Facts(
            np.frombuffer(records, OBJECT, objects, _SIZES.size), rest[:links], rest[links:]
        )


def _touch(connection: sqlite3.Connection, ids: Iterable[int]) -> None:
    connection.executemany(
        "INSERT INTO blocks VALUES (?, 1) ON CONFLICT DO UPDATE SET revision = revision + 1",
        [(block,) for block in {id_ // BLOCK for id_ in ids}],
    )
