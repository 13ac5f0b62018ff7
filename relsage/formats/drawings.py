"""Drawings from files and folders: Quick, Draw! ndjson, SVG and bitmaps."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path

import msgspec

from relsage.errors import InputError, LimitError
from relsage.formats.decoding import decode, located, read_lines
from relsage.images import SUFFIXES, image_size
from relsage.ink import Drawing, Ink
from relsage.storage.generated import is_generated
from relsage.storage.output import expanded

MAX_LINE = 32 << 20
QUICKDRAW_SUFFIXES = {".ndjson", ".jsonl"}
DRAWING_SUFFIXES = {".svg", *QUICKDRAW_SUFFIXES, *SUFFIXES}
CONVERSIONS = {".pdf": "SVG or PNG", ".svgz": "plain SVG"}

log = logging.getLogger("relsage")

Skip = Callable[[InputError], None]


class _Word(msgspec.Struct):
    word: str | None = None

    @property
    def label(self) -> str | None:
        return (self.word or "").strip() or None


class _QuickDrawRow(_Word, kw_only=True):
    drawing: list[list[list[float]]]
    recognized: bool | None = None


def read_ink(path: str | Path) -> Ink:
    """The one drawing in an SVG file, a bitmap or a Quick, Draw! file of one line."""
    drawings = list(islice(_read_file(expanded(path), None, None), 2))
    if not drawings:
        raise InputError(f"{path}: the file is empty")
    if len(drawings) > 1:
        raise InputError(f"{path}: holds several drawings; read them with stream_drawings")
    return drawings[0].ink


def stream_drawings(
    path: str | Path, *, skip: Skip | None = None, folder_labels: bool = True
) -> Iterator[Drawing]:
    """Every drawing in a file, or in a folder and those below it, in name order.

    A Quick, Draw! row is labeled by its `word`, or by its file's name if no row has one, and a
    picture by the subfolder that it is in. If `folder_labels` is false, only a `word` labels.
    A drawing that cannot be read raises an InputError, or is handed to `skip` and passed over.
    """
    root = expanded(path)
    with located(root):
        files = _drawing_files(root) if root.is_dir() else [root]
        labeled = [file for file in files if folder_labels and root not in (file, file.parent)]
        _check_namesakes(labeled)
    labels = {file: file.parent.name for file in labeled}
    for file in files:
        label = labels.get(file)
        is_numbered = label is not None and file.stem.isdigit()  # as in star/01.ndjson
        if folder_labels and file.suffix.lower() in QUICKDRAW_SUFFIXES and not is_numbered:
            label = file.stem
        yield from _read_file(file, label, skip)


def gather_drawings(
    paths: Sequence[Path],
    skip: Skip | None = None,
    *,
    folder_labels: bool = True,
) -> Iterator[Drawing]:
    """As `stream_drawings`, for each path.

    A folder labels its own pictures if it has no subfolders, or is one of several.
    """
    homes: dict[str | None, set[Path]] = {}
    for path in paths:
        is_label = path.is_dir() and (len(paths) > 1 or not any(path.glob("[!._]*/")))
        name = path.resolve().name if is_label else None
        for drawing in stream_drawings(path, skip=skip, folder_labels=folder_labels):
            if drawing.label == (folder := Path(drawing.source).parent).name:
                homes.setdefault(drawing.label, set()).add(folder)
            is_row = Path(drawing.source).suffix.lower().partition(":")[0] in QUICKDRAW_SUFFIXES
            yield drawing if is_row else drawing._replace(label=drawing.label or name)
    if joined := [sorted(folders) for folders in homes.values() if len(folders) > 1]:
        log.warning(
            f"folders of one name are taken as one label, such as {joined[0][0]} and {joined[0][1]}"
        )


def drawing_files(paths: Sequence[Path]) -> Iterator[Path]:
    """The files that `gather_drawings` reads."""
    for path in paths:
        below = _files_under(path, set()) if path.is_dir() else ()
        yield from [path, *(file for file in below if file.suffix.lower() in DRAWING_SUFFIXES)]


def _drawing_files(folder: Path) -> list[Path]:
    files = sorted(_files_under(folder, set()), key=_name_order)
    if others := [file for file in files if file.suffix.lower() not in DRAWING_SUFFIXES]:
        names = ", ".join(str(file.relative_to(folder)) for file in others[:3])
        more = f" and {len(others) - 3:,} more" if len(others) > 3 else ""
        log.warning(f"{folder}: left out, as not .ndjson, .svg or bitmaps: {names}{more}")
    if len(others) == len(files):
        raise InputError("no drawings (.ndjson, .svg or bitmaps) in this folder")
    return [file for file in files if file.suffix.lower() in DRAWING_SUFFIXES]


def _check_namesakes(files: list[Path]) -> None:
    """Neither star/old and moon/old nor train/cat and test/cat should become one label."""
    folders: dict[str, Path] = {}
    for folder in (file.parent for file in files if file.suffix.lower() not in QUICKDRAW_SUFFIXES):
        if (first := folders.setdefault(folder.name, folder)) != folder:
            raise InputError(
                f"{first} and {folder} would both be the label {folder.name!r}; keep each label's "
                "pictures in one folder, or take one part at a time (--label names it)"
            )


def _files_under(folder: Path, above: set[Path]) -> Iterator[Path]:
    above = above | {folder.resolve()}  # a link may lead back up
    for entry in folder.iterdir():
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if not entry.is_dir():
            if not (entry.suffix == ".png" and entry.is_file() and is_generated(entry)):
                yield entry
        elif entry.resolve() not in above:
            yield from _files_under(entry, above)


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

            _check_unconverted(path)
            yield Drawing(trace_bitmap(path), label, str(path))


def _check_unconverted(path: Path) -> None:
    if wanted := CONVERSIONS.get(path.suffix.lower()):
        try:
            image_size(path)  # it may be a JPEG that kept its old name
        except InputError as error:
            kind = path.suffix[1:].upper()
            raise InputError(f"{path}: {kind} cannot be read; convert it to {wanted}") from error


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
    has_words = cache(partial(_has_words, path))  # asked only of a file with a row that lacks one
    for number, line in enumerate(_lines(path), 1):
        source = f"{path}:{number}"
        if line.strip():
            with _handed_to(skip), located(source):
                if len(line) > MAX_LINE:
                    raise LimitError(f"a line is limited to {MAX_LINE >> 20} MB")
                row = decode(line.removeprefix("\ufeff"), _QuickDrawRow)
                ink = Ink.from_strokes(row.drawing, layout="xy")
                own = row.label or (label if label and not has_words() else None)
                yield Drawing(ink, own, source, row.recognized)


def _has_words(path: Path) -> bool:
    with suppress(InputError):  # what cannot be read is reported in its turn
        for line in read_lines(path):
            with suppress(InputError):
                if decode(line.removeprefix("\ufeff"), _Word).label:
                    return True
    return False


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
