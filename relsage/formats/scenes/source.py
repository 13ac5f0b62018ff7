"""A file that is being read: what it holds, looked at once, and what the user said about it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import Fields, Json, check_size, decode, read_lines
from relsage.formats.scenes.splits import SplitChoice

if TYPE_CHECKING:
    from relsage.images import PhotoFolder

GO_ON = "--allow-incomplete (allow_incomplete=True)"
_HEAD_LINES = 20  # a table's header may come after a title

Size = tuple[int | None, int | None]


@dataclass
class Reading:
    """What the files of one dataset share."""

    photos: "PhotoFolder | None" = None
    split: SplitChoice = field(default_factory=SplitChoice)
    format: str | None = None
    allow_incomplete: bool = False
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """What befell some records, and which. Each is told once, at the end."""


@dataclass
class Source:
    """Each view is empty if the file is not of its kind. A pipe is read only once."""

    path: Path
    reading: Reading = field(default_factory=Reading)
    prefix: str = ""
    """The folder of this file's photos within the dataset, such as `train/`."""

    def note(self, what: str, place: str) -> None:
        places = self.reading.notes[what]
        if places[-1:] != [place]:
            places.append(place)

    def photo(self, name: str) -> Path | None:
        photos = self.reading.photos
        return photos.get(self.prefix + name) if photos and name else None

    def size(self, name: str, width: int | None, height: int | None) -> Size:
        """The stated size, or else the photo's. Tools write 0 for one that they do not know."""
        if not (width and height) and (photo := self.photo(name)):
            from relsage.images import image_size  # loads Pillow

            return image_size(photo)
        return width or None, height or None

    @cached_property
    def signature(self) -> bytes:
        if not os.path.isfile(self.path):  # noqa: PTH113 (Path's raises on overlong names)
            return b""
        with self.path.open("rb") as file:
            return file.read(512)

    @cached_property
    def _rest(self) -> Iterator[tuple[int, str]]:
        if self.path.suffix.lower() in (".json", ".csv", ".xml"):
            check_size(self.path)
        return enumerate(read_lines(self.path), 1)

    @cached_property
    def head(self) -> list[tuple[int, str]]:
        """The first lines that are not blank, with their numbers."""
        filled = (line for line in self._rest if not line[1].isspace())
        if not (head := list(islice(filled, 1))):
            raise InputError("the file is empty")
        return head + list(islice(filled, 1 if _opener(head[0][1]) else _HEAD_LINES))

    def lines(self) -> Iterator[tuple[int, str]]:
        return chain(self.head, self._rest)

    @cached_property
    def opener(self) -> str:
        """The bracket with which JSON or XML starts."""
        return _opener(self.head[0][1])

    @cached_property
    def text(self) -> Json:
        if len(self.head) == 1:
            return self.head[0][1]
        check_size(self.path)
        if self.opener != "<" and self.path.is_file():
            return self.path.read_bytes()
        return "".join(line for _, line in self.lines())

    @cached_property
    def line_fields(self) -> Fields | None:
        """The first line's, if that is a whole JSON object."""
        with suppress(InputError, msgspec.DecodeError):
            return decode(self.head[0][1], Fields) if self.opener == "{" else None
        return None

    @cached_property
    def document(self) -> Fields:
        """The file as one JSON object."""
        is_all = self.line_fields is not None and len(self.head) == 1
        return self.line_fields or {} if is_all else decode(self.text, Fields)

    @cached_property
    def records(self) -> list[Json]:
        """The members of a JSON array, the lines of JSON Lines, or the one JSON object."""
        if self.line_fields is not None:
            return [line for _, line in self.lines() if not line.isspace()]
        return [self.text] if self.opener == "{" else decode(self.text, list[msgspec.Raw])

    @cached_property
    def fields(self) -> Fields:
        """The first record's."""
        if self.opener == "{":
            return self.document if self.line_fields is None else self.line_fields
        return fields_of(self.records[0]) if self.opener == "[" and self.records else {}

    @cached_property
    def keys(self) -> set[str]:
        return {key.lower() for key in self.fields}

    @cached_property
    def inner_keys(self) -> set[str]:
        """Where a JSON object lists records under their names, the first one's keys."""
        first = next(iter(self.fields.values()), b"") if self.opener == "{" else b""
        return set(fields_of(first))

    @cached_property
    def xml(self) -> ElementTree.Element:
        """The root. The parser opens no linked file, and bounds what entities may add."""
        if self.opener != "<":
            return ElementTree.Element("")
        try:
            return ElementTree.fromstring(str(self.text).lstrip())
        except ElementTree.ParseError as error:
            raise InputError(f"not valid XML: {error}") from error


def fields_of(value: Json) -> Fields:
    """A JSON value's fields, if it is an object."""
    with suppress(msgspec.ValidationError):
        fields: Fields = decode(value, Fields) if len(value) else {}
        return fields
    return {}


def _opener(line: str) -> str:
    found = re.match(r"\s*([{[<])", line)
    return found[1] if found else ""
