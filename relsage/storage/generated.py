"""Pages and pictures carry a mark, by which a later run knows that it may replace them."""

import re
from collections.abc import Iterable
from pathlib import Path

from relsage.errors import OutputError
from relsage.storage.output import check_output, write_file

PICTURE_MARK = "drawn by relsage"
_MARKS = re.compile(f'{PICTURE_MARK}|<meta name="generator" content="relsage">'.encode())


def is_generated(file: Path) -> bool:
    with file.open("rb") as opened:
        return bool(_MARKS.search(opened.read(1024)))


def unless_generated(file: Path) -> str | None:
    return None if is_generated(file) else "already exists, and is not relsage's"


def write_picture(path: str | Path, content: bytes, *, force: bool) -> None:
    write_file(path, content, force=force, objection=unless_generated)


def check_generated(
    path: Path | None, suffix: str, *, force: bool, inputs: Iterable[str | Path | None]
) -> None:
    """Before the work starts, refuse a page or a picture that could not be written after it."""
    if path:
        if path.suffix.lower() not in (suffix, suffix.replace(".html", ".htm")):
            raise OutputError(f"{path}: this file's name should end in {suffix}")
        check_output(path, force=force, objection=unless_generated, inputs=inputs)
