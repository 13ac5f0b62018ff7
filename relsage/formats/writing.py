"""Chooses a writer by name, or by the file's suffix."""

from collections.abc import Iterable
from pathlib import Path

from relsage.formats import jsonl, vrd
from relsage.scene import Scene


def write_scenes(scenes: Iterable[Scene], path: str | Path, *, format: str | None = None) -> None:
    (vrd.write if format == "vrd" else jsonl.write)(scenes, Path(path))
