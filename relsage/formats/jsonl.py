"""Relsage's own format: one scene a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from relsage.errors import InputError
from relsage.formats.files import Json, check_spelling, decode, located
from relsage.formats.masks import RunLengths, from_run_lengths
from relsage.scene import Relation, Scene, SceneObject
from relsage.storage import atomic_write

_DECODER = msgspec.json.Decoder(Scene)
ENCODER = msgspec.json.Encoder(enc_hook=lambda number: number.item())  # numpy's and torch's


def read(lines: Iterable[tuple[int, str]]) -> Iterator[Scene]:
    for number, line in lines:
        if not line.isspace():
            with located(f"line {number}"):
                scene = decode_scene(line.rstrip())
            yield scene


def read_array(records: list[msgspec.Raw]) -> Iterator[Scene]:
    for number, record in enumerate(records, 1):
        with located(f"scene {number}"):
            scene = decode_scene(record)
        yield scene


def write(scenes: Iterable[Scene], path: Path) -> None:
    with atomic_write(path) as file:
        file.writelines(map(encode_scene, scenes))


def encode_scene(scene: Scene) -> bytes:
    """One line of a scenes file, with its newline."""
    return ENCODER.encode(scene) + b"\n"


def decode_scene(text: Json) -> Scene:
    try:
        return _DECODER.decode(text)
    except msgspec.DecodeError:
        return _decode_loosely(text)


def _decode_loosely(text: Json) -> Scene:
    """Allow extra keys, nulls, keys in capitals and uncompressed masks, or name the fault."""
    whole = decode(text, dict[str, Any])
    record = _known_fields(whole, Scene)
    if not record:
        raise InputError("not a scene: it has neither 'image' nor 'objects'")
    keys = [key.strip().lower() for key in whole]
    unknown = [key for key in keys if key not in Scene.__struct_fields__]
    if unknown and "objects" not in keys:  # its objects may be under one of those keys
        raise InputError(f"not a scene: it has no 'objects', and unknown keys {unknown[:5]}")
    for key, kind in ("objects", SceneObject), ("relations", Relation):
        if isinstance(record.get(key), list):
            record[key] = [_known_fields(part, kind) for part in record[key]]
    return msgspec.convert(record, Scene, strict=False)


def _known_fields(record: Any, kind: type[msgspec.Struct]) -> Any:
    if not isinstance(record, dict):
        return record  # for msgspec to refuse, with its place in the scene
    known = kind.__struct_fields__
    record = {key.strip().lower(): value for key, value in record.items()}
    check_spelling(tuple(record), known)
    fields = {key: record[key] for key in known if record.get(key) is not None}
    if "mask" in fields:
        mask = from_run_lengths(msgspec.convert(fields["mask"], RunLengths, strict=False))
        fields["mask"] = msgspec.structs.asdict(mask)
    return fields
