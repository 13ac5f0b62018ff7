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

from relsage.errors import LimitError
from relsage.formats.scenes.jsonl import decode_scene, encode_scene
from relsage.library.database import Database
from relsage.library.lessons import Lesson, corrected
from relsage.scene import Scene
from relsage.search.facts import LINK, OBJECT, Facts
from relsage.storage import remote

BLOCK = 1024
"""Photos are held in memory, and read again when one changes, in blocks of this many ids."""
MAX_PREDICATES = 65_535
_SIZES = struct.Struct("<3I")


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
                """SELECT photos.id, source, name, version, digest, model, sought, found, told,
                records, checksum FROM json_each(?) AS asked JOIN photos ON photos.id = asked.value
                JOIN scenes ON scenes.id = photos.id JOIN facts ON facts.id = photos.id
                ORDER BY asked.key""",
                (listed,),
            ).fetchall()
            entries = {row[0]: self._entry(*row) for row in rows}
            lessons = """SELECT id, photo, lesson FROM lessons
                WHERE photo IN (SELECT value FROM json_each(?)) ORDER BY id"""
            for id_, photo, lesson in connection.execute(lessons, (listed,)):
                entries[photo].lessons[id_] = msgspec.json.decode(lesson, type=Lesson)
        return list(entries.values())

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
                statement = "REPLACE INTO photos VALUES (?, ?, ?, ?, ?, ?, ?)"
                entry.id = connection.execute(
                    statement, (entry.id, *own, entry.model, entry.sought)
                ).lastrowid
                found, told = (zlib.compress(encode_scene(x), 1) for x in (entry.found, entry.told))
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
        rows = [(id_,) for id_ in ids]
        with self.database.writing() as connection:
            for table in "photos", "scenes", "facts", "features":
                connection.executemany(f"DELETE FROM {table} WHERE id = ?", rows)
            connection.executemany("UPDATE lessons SET photo = NULL WHERE photo = ?", rows)
            _touch(connection, ids)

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
        *own, found, told, records, checksum = columns
        found, told = (decode_scene(zlib.decompress(scene)) for scene in (found, told))
        entry = Entry(self.place_of(source), name, found, *own)
        entry.id, entry.facts, entry.told = id_, self._facts(records, checksum), told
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
