"""Chooses a writer by name, or by the file's suffix."""

from collections.abc import Iterable
from pathlib import Path

from relsage.errors import OutputError
from relsage.formats import coco, jsonl, results, vrd
from relsage.formats.reading import is_read_with
from relsage.scene import Scene
from relsage.storage import expanded

_WRITERS = {
    "scenes": jsonl.write,
    "coco": coco.write,
    "vrd": vrd.write,
    "csv": results.write_csv,
    "dot": results.write_dot,
}
_SUFFIXES = {
    ".jsonl": "scenes",
    ".ndjson": "scenes",
    ".json": "coco",
    ".csv": "csv",
    ".dot": "dot",
    ".gv": "dot",
}


def write_scenes(
    scenes: Iterable[Scene] | Scene, path: str | Path, *, format: str | None = None
) -> None:
    """Write a file whole or not at all: as scenes, coco, vrd, csv or dot, or else by its suffix."""
    write = _WRITERS[output_format(path, format)]
    write([scenes] if isinstance(scenes, Scene) else scenes, expanded(path))


def output_format(path: str | Path, format: str | None = None) -> str:
    """The name of the format that `write_scenes` would use."""
    name = _SUFFIXES.get(Path(path).suffix.lower()) if format is None else format.lower()
    if name is None:
        raise OutputError(f"{path}: cannot tell the format; end the name in {', '.join(_SUFFIXES)}")
    if name not in _WRITERS:
        raise OutputError(f"{path}: cannot write {format!r}, only {', '.join(_WRITERS)}")
    return name


def check_not_input(path: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse to write over an input, a file in an input folder, or a file read along with one."""
    target = expanded(path).resolve()
    if not target.is_file():
        return
    for source in filter(Path.exists, (expanded(source).resolve() for source in inputs)):
        if target.samefile(source) or target.is_relative_to(source) or is_read_with(target, source):
            raise OutputError(f"{path}: is part of the input; write somewhere else")
