"""Chooses a writer by name, or by the file's suffix."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from relsage.errors import OutputError
from relsage.formats.decoding import remark
from relsage.formats.scenes import coco, jsonl, labelstudio_tasks, tables, vrd
from relsage.formats.scenes.table import FORMATS, plain_name
from relsage.scene import Scene
from relsage.storage.output import atomic_write

_WRITERS = {
    "scenes": jsonl.write,
    "coco": coco.write,
    "csv": tables.write_csv,
    "dot": tables.write_dot,
    "label-studio": labelstudio_tasks.write,
    "label-studio-config": labelstudio_tasks.write_config,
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
    """Write a file whole or not at all: in the `format` named, or else by its suffix.

    The formats are scenes, coco, vrd, csv, dot, label-studio and label-studio-config.
    Replacing a file takes `force`.
    """
    name, stream = output_format(path, format), [scenes] if isinstance(scenes, Scene) else scenes
    if name in ("vrd", "dot"):
        stream = _telling_of_extras(stream, path)
    if name == "label-studio":
        stream = _telling_of_masks(stream, path)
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
    for known in _FORMATS:
        if plain_name(known) == plain_name(name):
            return known
    is_read = plain_name(name) in (plain_name(each.name) for each in FORMATS)
    hint = "; the format of the input is given with --from" if is_read else ""
    raise OutputError(f"{path}: cannot write {format!r}, only {', '.join(_FORMATS)}{hint}")


def _telling_of_masks(scenes: Iterable[Scene], path: str | Path) -> Iterator[Scene]:
    masked = []
    for scene in scenes:
        masked += [scene.image] * any(thing.mask for thing in scene.objects)
        yield scene
    remark(path, "only boxes are written, and not the masks, of", masked)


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
