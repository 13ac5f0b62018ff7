"""Drawings from files and folders: Quick, Draw! ndjson, SVG and bitmaps."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import msgspec

from relsage.errors import InputError, LimitError
from relsage.formats.files import decode, located, read_lines
from relsage.images import SUFFIXES
from relsage.ink import Drawing, Ink

MAX_LINE = 32 << 20
QUICKDRAW_SUFFIXES = {".ndjson", ".jsonl"}
DRAWING_SUFFIXES = {".svg", *QUICKDRAW_SUFFIXES, *SUFFIXES}

Skip = Callable[[InputError], None]


class _QuickDrawRow(msgspec.Struct):
    drawing: list[list[list[float]]]
    word: str | None = None
    recognized: bool | None = None


def read_ink(path: str | Path) -> Ink:
    """The one drawing in an SVG file, a bitmap or a Quick, Draw! file of one line."""
    drawings = list(islice(_read_file(Path(path), None, None), 2))
    if not drawings:
        raise InputError(f"{path}: the file is empty")
    if len(drawings) > 1:
        raise InputError(f"{path}: holds several drawings; read them with stream_drawings")
    return drawings[0].ink


def stream_drawings(path: str | Path, *, skip: Skip | None = None) -> Iterator[Drawing]:
    """Every drawing in a file, or in a folder and those below it, in name order.

    A Quick, Draw! row is labeled by its `word`, a picture by the subfolder that it is in.
    A drawing that cannot be read raises an InputError, or is handed to `skip` and passed over.
    """
    root = Path(path)
    with located(root):
        files = sorted(_drawing_files(root, set()), key=_name_order) if root.is_dir() else [root]
        if not files:
            raise InputError("no drawings (.ndjson, .svg or bitmaps) in this folder")
    for file in files:
        yield from _read_file(file, None if root in (file, file.parent) else file.parent.name, skip)


def _drawing_files(folder: Path, above: set[Path]) -> Iterator[Path]:
    above = above | {folder.resolve()}  # a link may lead back up
    for entry in folder.iterdir():
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if not entry.is_dir():
            if entry.suffix.lower() in DRAWING_SUFFIXES:
                yield entry
        elif entry.resolve() not in above:
            yield from _drawing_files(entry, above)


def _name_order(path: Path) -> list[str]:
    """Sorts numbers by their value, so that 9.png comes before 10.png."""
    padded = [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), part) for part in path.parts]
    return [*padded, str(path)]


def _read_file(path: Path, label: str | None, skip: Skip | None) -> Iterator[Drawing]:
    """Tells the kind of file by its first character, since names mislead."""
    with _handed_to(skip):
        with located(path):
            first = _first_character(path)
        if first == b"<":
            from relsage.formats.svg import read_svg

            yield Drawing(read_svg(path), label, str(path))
        elif first in (b"{", b"[") or path.suffix.lower() in QUICKDRAW_SUFFIXES:
            yield from _read_quickdraw(path, label, skip)
        else:
            from relsage.formats.bitmap import trace_bitmap

            yield Drawing(trace_bitmap(path), label, str(path))


def _first_character(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise InputError("a folder, pipe or device, where a file was expected")
    with path.open("rb") as file:
        head = file.read(4096)
    # Byte-order marks and UTF-16's zero bytes are no part of the first character.
    if first := head.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:1]:
        return first
    raise InputError("the file is empty")


def _read_quickdraw(path: Path, label: str | None, skip: Skip | None) -> Iterator[Drawing]:
    for number, line in enumerate(_lines(path), 1):
        source = f"{path}:{number}"
        if line.strip():
            with _handed_to(skip), located(source):
                if len(line) > MAX_LINE:
                    raise LimitError(f"a line is limited to {MAX_LINE >> 20} MB")
                row = decode(line.removeprefix("\ufeff"), _QuickDrawRow)
                ink = Ink.from_strokes(row.drawing, layout="xy")
                yield Drawing(ink, (row.word or "").strip() or label, source, row.recognized)


def _lines(path: Path) -> Iterator[str]:
    with located(path):
        yield from read_lines(path)


@contextmanager
def _handed_to(skip: Skip | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if skip is None:
            raise
        skip(error)
