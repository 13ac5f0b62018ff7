"""Recognizes a file's format from what it holds, and reads its scenes."""

from collections.abc import Iterator
from pathlib import Path

from relsage.formats import jsonl, vrd
from relsage.formats.files import Fields, decode, located, read_lines
from relsage.scene import Scene


def read_scenes(path: str | Path, *, images: str | Path | None = None) -> list[Scene]:
    return list(stream_scenes(path, images=images))


def stream_scenes(path: str | Path, *, images: str | Path | None = None) -> Iterator[Scene]:
    path = Path(path)
    with located(path):
        if path.suffix == ".json":
            yield from vrd.read(path, decode(path.read_bytes(), Fields))
        else:
            yield from jsonl.read(read_lines(path))
