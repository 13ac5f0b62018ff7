"""A scenes file that grows as a job runs, and survives a kill at any moment.

Beside the file lies a hidden ledger: a line of JSON that describes the job, then for each record
the key of its input and the record's length and checksum. An entry is on disk before its record
is, so whatever the ledger does not vouch for is someone else's, and is left alone.
"""

import os
import struct
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from relsage.errors import OutputError
from relsage.formats.decoding import remark
from relsage.formats.scenes.jsonl import decode_scene, encode_scene
from relsage.scene import Scene
from relsage.storage.output import always, check_output, hidden, locked, refusal

ENTRY = struct.Struct("<QQI")  # the input's key, the record's length, the record's CRC


class Journal:
    """`job` holds all that decides the records, apart from the input. Messages say `name`."""

    def __init__(self, path: Path, job: Mapping[str, Any], name: str) -> None:
        self.path = path
        self.ledger = hidden(self.path, "job")
        self.name = name
        self.header = msgspec.json.encode(job, order="sorted") + b"\n"
        self.done: dict[int, int] = {}
        """The keys of the records that earlier runs left, and where each record starts."""
        self.count = 0
        self._size = 0
        self._begun = False

    @contextmanager
    def opened(
        self, keys: Iterable[int], is_deleted: Callable[[str], bool], *, force: bool
    ) -> Iterator[None]:
        """Take over the records of an earlier run of this job on input with these keys.

        A record without its input is kept if `is_deleted` holds for its image.
        """
        check_output(self.path, force=True)
        with locked(self.path, seconds=0, name=self.name):
            with self._writing():
                objection = self._recover() or self._check_input(keys, is_deleted)
            if objection:
                if not force:
                    raise refusal(self.name, objection)
                self.done, self._size = {}, 0
            self.count = len(self.done)
            yield

    def scenes(self) -> Iterator[Scene]:
        """The records that are whole so far."""
        if self.count:
            with self.path.open("rb") as file:
                yield from map(decode_scene, islice(file, self.count))

    def add(self, records: Sequence[tuple[int, Scene]]) -> None:
        lines = [encode_scene(scene) for _, scene in records]
        entries = [
            ENTRY.pack(key, len(line), zlib.crc32(line))
            for (key, _), line in zip(records, lines, strict=True)
        ]
        with self._writing():
            if not self._begun:
                self._begin()
            _append(self.ledger, b"".join(entries))
            _append(self.path, b"".join(lines))
        self.count += len(records)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self.ledger.unlink(missing_ok=True)

    def _begin(self) -> None:
        """Cut off what is torn. Nothing is touched until there is something to write."""
        if not self.done:
            self.ledger.write_bytes(self.header)
        with self.path.open("ab") as file:
            file.truncate(self._size)
        os.truncate(self.ledger, len(self.header) + len(self.done) * ENTRY.size)
        self._begun = True

    def _recover(self) -> str | None:
        """Note which records are whole, or say why the file is not this job's."""
        if not self.path.exists() or self.path.stat().st_size == 0:
            return None
        if not self.ledger.is_file():
            return always(self.path)
        with self.ledger.open("rb") as ledger, self.path.open("rb") as file:
            if (header := ledger.readline()) != self.header:
                return f"holds the results of a run with {_difference(header, self.header)}"
            for line in file:
                entry = ledger.read(ENTRY.size)
                key, length, crc = ENTRY.unpack(entry) if len(entry) == ENTRY.size else (0, 0, 0)
                if (len(line), zlib.crc32(line)) == (length, crc):
                    self.done[key] = self._size
                    self._size += length
                elif not _is_torn(line, length, crc):
                    return "has been changed since relsage wrote it"
        return None

    def _check_input(self, keys: Iterable[int], is_deleted: Callable[[str], bool]) -> str | None:
        """Say which record is not of this input, if there is one."""
        strays = dict(self.done)
        for key in keys if strays else ():
            strays.pop(key, None)
        deleted = []
        for image in self._images_at(strays.values()):
            # With none of its input left, this is another job, or is run from another folder.
            if not is_deleted(image) or len(strays) == len(self.done):
                named = f" ({image})" if image else ""
                return f"holds results for other input, or for input that has changed{named}"
            deleted.append(image)
        remark(self.name, "the records of deleted photos are kept", deleted)
        return None

    def _images_at(self, starts: Collection[int]) -> Iterator[str]:
        if starts:
            with self.path.open("rb") as file:
                for start in starts:
                    file.seek(start)
                    yield decode_scene(file.readline()).image

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kept = (
                "; what is done is kept, and the same command resumes"
                if self._begun or self.count
                else ""
            )
            raise OutputError(f"{self.name}: cannot write: {error.strerror}{kept}") from error


def _append(path: Path, content: bytes) -> None:
    with path.open("ab") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _is_torn(line: bytes, length: int, crc: int) -> bool:
    """Whether a line is the start of the record that an entry describes."""
    if line.endswith(b"\n") or len(line) >= length or not line.startswith(b"{"):
        return False
    try:
        msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return True
    return zlib.crc32(line + b"\n") == crc


def _difference(old: bytes, new: bytes) -> str:
    try:
        before, now = (msgspec.json.decode(header, type=dict[str, Any]) for header in (old, new))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return "a damaged ledger"
    changed = [name for name in now if before.get(name) != now[name]]
    return f"other settings ({', '.join(changed)})"
