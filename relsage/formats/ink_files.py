"""Drawings from files and folders: Quick, Draw! ndjson, SVG and bitmaps."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec

from relsage.errors import InputError, LimitError
from relsage.ink import Drawing, Ink

MAX_LINE_BYTES = 32 << 20
QUICKDRAW_SUFFIXES = {".ndjson", ".jsonl"}
PICTURE_SUFFIXES = {".svg", ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp"}

Skip = Callable[[InputError], None]


class _QuickDrawRow(msgspec.Struct):
    drawing: list[list[list[float]]]
    word: str | None = None
    recognized: bool | None = None


_decode_row = msgspec.json.Decoder(_QuickDrawRow).decode


def read_ink(path: str | Path) -> Ink:
    """The one drawing in an SVG file, a bitmap or a Quick, Draw! file of one line."""
    drawings = list(islice(_read_file(Path(path), None, None), 2))
    if len(drawings) > 1:
        raise InputError(f"{path}: holds several drawings; read them with stream_drawings")
    return drawings[0].ink


def stream_drawings(path: str | Path, *, skip: Skip | None = None) -> Iterator[Drawing]:
    """Every drawing in a file, or in a folder and those below it, in name order.

    A Quick, Draw! row is labeled by its `word`, a picture by the subfolder that it is in.
    A drawing that cannot be read raises an InputError, or is handed to `skip` and passed over.
    """
    root = Path(path)
    if not root.is_dir():
        yield from _read_file(root, None, skip)
        return
    with _reading(str(root), None):
        files = sorted(_drawing_files(root, set()), key=_name_order)
        if not files:
            raise InputError("no drawings (.ndjson, .svg or bitmaps) in this folder")
    for file in files:
        yield from _read_file(file, file.parent.name if file.parent != root else None, skip)


def _drawing_files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen = seen | {folder.resolve()}  # a link may lead back up
    for entry in folder.iterdir():
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if not entry.is_dir():
            if entry.suffix.lower() in QUICKDRAW_SUFFIXES | PICTURE_SUFFIXES:
                yield entry
        elif entry.resolve() not in seen:
            yield from _drawing_files(entry, seen)


def _name_order(path: Path) -> list[str]:
    """Sorts numbers by their value, so that 9.png comes before 10.png."""
    return [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _read_file(path: Path, label: str | None, skip: Skip | None) -> Iterator[Drawing]:
    """Tells the kind of file by its first character, since names mislead."""
    first = None
    with _reading(str(path), skip), path.open("rb") as file:
        # Byte-order marks and UTF-16's zero bytes are no part of the first character.
        first = file.read(4096).lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:1]
    if first is None:
        return
    if first == b"{" or (first and path.suffix.lower() in QUICKDRAW_SUFFIXES):
        yield from _read_quickdraw(path, label, skip)
        return
    with _reading(str(path), skip):
        if not first:
            raise InputError("the file is empty")
        yield Drawing(_read_picture(path, is_xml=first == b"<"), label, str(path))


def _read_picture(path: Path, *, is_xml: bool) -> Ink:
    if is_xml:
        from relsage.formats.svg import read_svg

        return read_svg(path)
    from relsage.formats.bitmap import trace_bitmap

    return trace_bitmap(path)


def _read_quickdraw(path: Path, label: str | None, skip: Skip | None) -> Iterator[Drawing]:
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), 1):
            source = f"{path}:{number}"
            if len(line) == MAX_LINE_BYTES:
                raise LimitError(f"{source}: a line is limited to {MAX_LINE_BYTES >> 20} MB")
            if line := line.removeprefix(codecs.BOM_UTF8).strip():
                with _reading(source, skip):
                    row = _decode_row(line)
                    ink = Ink.from_strokes(row.drawing, layout="xy")
                    yield Drawing(ink, (row.word or "").strip() or label, source, row.recognized)


@contextmanager
def _reading(source: str, skip: Skip | None) -> Iterator[None]:
    """Puts `source` in front of whatever goes wrong, then raises it or hands it to `skip`."""
    try:
        yield
        return
    except InputError as error:
        problem = type(error)(f"{source}: {str(error).removeprefix(f'{source}: ')}")
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        problem = InputError(f"{source}: not a Quick, Draw! drawing in UTF-8: {error}")
    except OSError as error:
        problem = InputError(f"{source}: cannot read: {error.strerror or error}")
    if skip is None:
        raise problem from None
    skip(problem)
