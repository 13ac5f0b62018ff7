"""Chooses a writer by name, or by the file's suffix."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from relsage.errors import OutputError
from relsage.formats.decoding import remark
from relsage.formats.scenes import coco, jsonl, tables, vrd
from relsage.scene import Scene
from relsage.storage.output import atomic_write

_WRITERS = {
    "scenes": jsonl.write,
    "coco": coco.write,
    "csv": tables.write_csv,
    "dot": tables.write_dot,
}
_FORMATS = (*_WRITERS, "vrd")
_SUFFIXES = {
    ".jsonl": "scenes",
    ".ndjson": "scenes",
    ".json": "coco",
    ".csv": "csv",
    ".dot": "dot",
    ".gv": "dot",
}


def write_scenes(
    scenes: Iterable[Scene] | Scene,
    path: str | Path,
    *,
    format: str | None = None,
    force: bool = False,
) -> None:
    """Write a file whole or not at all: as scenes, coco, vrd, csv or dot, or else by its suffix.

    Replacing a file takes `force`.
    """
    name, stream = output_format(path, format), [scenes] if isinstance(scenes, Scene) else scenes
    if name in ("vrd", "dot"):
        stream = _telling_of_extras(stream, path)
    with atomic_write(path, force=force) as file:
        if name == "vrd":
            vrd.write(stream, Path(path), file)
        else:
            _WRITERS[name](stream, file)


def output_format(path: str | Path, format: str | None = None) -> str:
    """The name of the format that `write_scenes` would use."""
    name = _SUFFIXES.get(Path(path).suffix.lower()) if format is None else format.lower()
    if name is None:
        raise OutputError(f"{path}: cannot tell the format; end the name in {', '.join(_SUFFIXES)}")
    if name not in _FORMATS:
        raise OutputError(f"{path}: cannot write {format!r}, only {', '.join(_FORMATS)}")
    return name


def _telling_of_extras(scenes: Iterable[Scene], path: str | Path) -> Iterator[Scene]:
    keys: dict[str, object] = {}
    for scene in scenes:
        for own in [
            scene.extras,
            *(o.extras for o in scene.objects),
            *(r.extras for r in scene.relations),
        ]:
            keys |= own
        yield scene
    remark(
        path, "this format has no place for your own keys, and leaves out", list(map(repr, keys))
    )
