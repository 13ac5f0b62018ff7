"""The library's file: its tables, and transactions on it.

It is an SQLite database with a rollback journal, so that it is one file whenever nobody writes,
and can be read from a folder that is read-only. Every transaction is short.
"""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from relsage.errors import InputError, OutputError
from relsage.storage.output import expanded

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"rlsg")
WAIT_SECONDS = 60

_TABLES = (
    "settings (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "labels (number INTEGER PRIMARY KEY, word TEXT UNIQUE NOT NULL)",
    "predicates (number INTEGER PRIMARY KEY, word TEXT UNIQUE NOT NULL, stated INTEGER DEFAULT 0)",
    # `source` is a photo or a data file, and `name` tells a data file's scenes apart. `model` is
    # the digest of the one that guessed the relations, `sought` counts the labels looked for, and
    # `file` is the name by which a model cites the photo.
    """photos (id INTEGER PRIMARY KEY AUTOINCREMENT, source BLOB NOT NULL, name TEXT NOT NULL,
        version TEXT NOT NULL, digest BLOB NOT NULL, model TEXT, sought INTEGER,
        file TEXT NOT NULL, UNIQUE (source, name))""",
    "scenes (id INTEGER PRIMARY KEY, found BLOB NOT NULL, told BLOB NOT NULL)",
    "facts (id INTEGER PRIMARY KEY, records BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "features (id INTEGER PRIMARY KEY, detector TEXT NOT NULL, record BLOB NOT NULL)",
    "blocks (number INTEGER PRIMARY KEY, revision INTEGER NOT NULL)",
    # A lesson `is_merged` if a later one took over its update of the other photos.
    """lessons (id INTEGER PRIMARY KEY AUTOINCREMENT, photo INTEGER, lesson BLOB NOT NULL,
        is_merged INTEGER DEFAULT 0)""",
    "updates (id INTEGER PRIMARY KEY AUTOINCREMENT, lesson INTEGER, task BLOB, next_photo INTEGER)",
    "sketches (id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT NOT NULL, strokes BLOB NOT NULL)",
    "changes (lesson INTEGER, photo INTEGER, change BLOB NOT NULL, PRIMARY KEY (lesson, photo))",
)
_INDEXES = ("photos (digest)", "photos (file)", "lessons (photo)")
_CANNOT_WRITE = ("FULL", "READONLY", "IOERR", "CANTOPEN", "PERM")


class Database:
    def __init__(self, path: str | Path) -> None:
        self.name, self.path = str(path), expanded(path).absolute()
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN", create=False) as connection:
            yield connection

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """When the block has ended, its changes are on the disk. If it raises, there are none."""
        with self._transaction("BEGIN IMMEDIATE", create=create) as connection:
            yield connection

    def rows(self, statement: str, *values: Any) -> list[Any]:
        with self.reading() as connection:
            return connection.execute(statement, values).fetchall()

    def setting(self, key: str) -> bytes | None:
        rows = self.rows("SELECT value FROM settings WHERE key = ?", key)
        return rows[0][0] if rows else None

    def set_setting(self, key: str, value: bytes) -> None:
        with self.writing() as connection:
            connection.execute("REPLACE INTO settings VALUES (?, ?)", (key, value))

    def damaged(self, cause: object) -> InputError:
        return InputError(f"{self.name}: the library is damaged ({cause}); index into a new file")

    @contextmanager
    def decoding(self) -> Iterator[None]:
        try:
            yield
        except (zlib.error, msgspec.DecodeError, TypeError) as error:
            raise self.damaged(error) from error

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _transaction(self, begin: str, *, create: bool) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            connection = self._connection = self._connection or self._opened(create=create)
            if connection.in_transaction:
                yield connection
                return
            with connection:
                connection.execute(begin)
                yield connection

    def _opened(self, *, create: bool) -> sqlite3.Connection:
        if self.path.is_dir() or not (create or self.path.exists()):
            raise InputError(f"{self.name}: no such library; `relsage index` makes one")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(
            self.path, WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute("PRAGMA secure_delete = FAST")
            if not connection.execute("PRAGMA page_count").fetchone()[0]:
                _make_tables(connection)
            self._check(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _check(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{self.name}: not a relsage library")
        if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise InputError(
                f"{self.name}: written by a newer relsage (format {version}; "
                f"this one reads up to {FORMAT_VERSION}); upgrade relsage"
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            kind = getattr(error, "sqlite_errorname", "_").split("_")[1]
            if kind == "NOTADB":
                raise InputError(f"{self.name}: not a relsage library") from error
            if kind == "BUSY":
                raise OutputError(f"{self.name}: another run is holding it") from error
            if kind in _CANNOT_WRITE:
                raise OutputError(f"{self.name}: cannot write: {error}") from error
            raise self.damaged(error) from error


def _make_tables(connection: sqlite3.Connection) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for table in _TABLES:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        for index in _INDEXES:
            connection.execute(f'CREATE INDEX IF NOT EXISTS "{index}" ON {index}')
        connection.execute("INSERT OR IGNORE INTO predicates VALUES (0, '', 0)")
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
