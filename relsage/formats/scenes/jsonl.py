"""Relsage's own format: one scene a line."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import Json, check_spelling, decode, located, mistakable
from relsage.formats.scenes import unsupported
from relsage.formats.scenes.masks import RunLengths, from_run_lengths
from relsage.formats.scenes.source import Source
from relsage.scene import Relation, Scene, SceneObject

_DECODER = msgspec.json.Decoder(Scene)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):  # as numpy's and torch's numbers and arrays have
        raise InputError(f"a {type(value).__name__} cannot be written as JSON")
    return value.tolist()


ENCODER = msgspec.json.Encoder(enc_hook=_plain)


def recognizes(source: Source) -> bool:
    if _is_broken_line(source):
        return True
    keys = source.keys
    if "image" in keys:
        return "objects" in keys or (source.opener == "{" and not unsupported.by_keys(source))
    is_others = keys & {"image_id", "id", "annotation", "annotations"} or unsupported.by_keys(
        source
    )
    # Where another format has objects too, ours are told by their boxes.
    return "objects" in keys and (
        not is_others or b'"box"' in bytes(source.fields.get("objects", b""))
    )


def read(source: Source) -> Iterator[Scene]:
    if source.line_fields is not None or _is_broken_line(source):
        records: Iterable[tuple[str, Json]] = (
            (f"line {number}", line.rstrip()) for number, line in source.lines() if line.strip()
        )
    else:
        records = ((f"scene {n}", record) for n, record in enumerate(source.records, 1))
    for place, record in records:
        with located(place):
            scene = decode_scene(record)
        yield scene


def _is_broken_line(source: Source) -> bool:
    """Whether a file that is named as JSON Lines starts with a line that is not JSON."""
    if source.path.suffix.lower() not in (".jsonl", ".ndjson") or source.opener != "{":
        return False
    return source.line_fields is None and not re.search(r"[{[,]\s*$", source.head[0][1][-80:])


def write(scenes: Iterable[Scene], file: BinaryIO) -> None:
    file.writelines(map(encode_scene, scenes))


def encode_scene(scene: Scene) -> bytes:
    """One line of a scenes file, with its newline. Extras stand beside our own keys."""
    line = ENCODER.encode(scene)
    if b'"extras":' in line:
        record = _flattened(scene)
        record["objects"] = list(map(_flattened, scene.objects))
        record["relations"] = list(map(_flattened, scene.relations))
        line = ENCODER.encode(record)
    return line + b"\n"


def decode_scene(text: Json) -> Scene:
    if '"extras"' not in (text if isinstance(text, str) else str(text, errors="replace")):
        with suppress(msgspec.DecodeError):
            return _DECODER.decode(text)
    return _decode_loosely(text)


def own_keys(kind: type[Scene | SceneObject | Relation]) -> tuple[str, ...]:
    return kind.__struct_fields__[:-1]  # all but `extras`


def _flattened(part: Scene | SceneObject | Relation) -> dict[str, Any]:
    """An extra with the name of one of our keys is renamed, and none is left to pass for a slip."""
    keys = own_keys(type(part))
    record = {key: value for key in keys if (value := getattr(part, key)) not in (None, "", [])}
    for key, value in part.extras.items():
        record[f"own_{key}" if str(key).strip().lower() in keys else str(key)] = value
    return record | dict.fromkeys(mistakable(tuple(record), keys))


def _decode_loosely(text: Json) -> Scene:
    """Allow users' own keys, nulls, keys in capitals and uncompressed masks, or name the fault."""
    whole = decode(text, dict[str, Any])
    record = _known_fields(whole, Scene)
    if record.keys() == {"extras"}:
        raise InputError("not a scene: it has neither 'image' nor 'objects'")
    unknown = list(record["extras"])
    if unknown and not any(key.strip().lower() == "objects" for key in whole):
        # Its objects may be under one of those keys.
        raise InputError(f"not a scene: it has no 'objects', and unknown keys {unknown[:5]}")
    for key, kind in ("objects", SceneObject), ("relations", Relation):
        if isinstance(record.get(key), list):
            record[key] = [_known_fields(part, kind) for part in record[key]]
    return msgspec.convert(record, Scene, strict=False)


def _known_fields(record: Any, kind: type[Scene | SceneObject | Relation]) -> Any:
    if not isinstance(record, dict):
        return record  # for msgspec to refuse, with its place in the scene
    known, lowered = own_keys(kind), {key.strip().lower(): value for key, value in record.items()}
    check_spelling(tuple(lowered), known)
    fields = {key: lowered[key] for key in known if lowered.get(key) is not None}
    fields["extras"] = {k: value for k, value in record.items() if k.strip().lower() not in known}
    if "mask" in fields:
        mask = from_run_lengths(msgspec.convert(fields["mask"], RunLengths, strict=False))
        fields["mask"] = msgspec.structs.asdict(mask)
    return fields
