"""The archive that holds a model: a zip of a JSON manifest and arrays."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from relsage.errors import ModelError
from relsage.storage.output import resolved, write_file

FORMAT_VERSIONS = {"sketch": 2, "relation": 2}
"""The version that each kind is written in, if not 1. Every earlier one is read."""
MAX_UNPACKED_BYTES = 8 << 30
MANIFEST = "manifest.json"

Arrays = Mapping[str, NDArray[Any]]
Model = TypeVar("Model")


class Origin(NamedTuple):
    """The file that a model last came from or went to, and what that file then held."""

    path: Path
    digest: str


def unless_origin(origin: Origin | None, file: Path) -> str | None:
    """A model may replace its own file, if nobody has changed that since."""
    if origin is None or origin.path != file:
        return "already exists (to add to it, start from it with --model, or load it)"
    if _digest(file.read_bytes()) != origin.digest:
        return "was changed by another run since it was loaded (run this again)"
    return None


def save_archive(
    path: str | Path, kind: str, content: Any, arrays: Arrays, *, origin: Origin | None, force: bool
) -> Origin:
    """Write a model whole or not at all. `content` is anything that msgspec encodes as JSON."""
    packed = _pack(
        {"kind": kind, "version": FORMAT_VERSIONS.get(kind, 1), "content": content}, arrays
    )
    write_file(path, packed, force=force, objection=partial(unless_origin, origin))
    return Origin(resolved(path), _digest(packed))


def load_archive(
    path: str | Path, kind: str, build: Callable[[Any, Arrays], Model]
) -> tuple[Model, Origin]:
    """Read an archive, and `build` a model from its content and arrays.

    `build` raises ValueError, KeyError or the like at what it cannot use, and must check every
    index that compiled code will follow.
    """
    try:
        packed = resolved(path).read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: cannot read the model: {error.strerror}") from error
    if not packed:
        raise ModelError(f"{path}: the model file is empty")
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ModelError(f"{path}: unpacks to over {MAX_UNPACKED_BYTES >> 30} GB")
            manifest = msgspec.json.decode(archive.read(MANIFEST))
            _check_manifest(path, manifest, kind)
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        return build(manifest["content"], arrays), Origin(resolved(path), _digest(packed))
    except _DAMAGE as error:
        raise ModelError(f"{path}: damaged, or not a relsage model: {error}") from error


def archive_kind(path: str | Path) -> str | None:
    """Which kind of model a file holds, or None if it cannot be read as one."""
    try:
        with zipfile.ZipFile(resolved(path)) as archive:
            return str(msgspec.json.decode(archive.read(MANIFEST))["kind"])
    except _DAMAGE:
        return None


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    msgspec.MsgspecError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _check_manifest(path: str | Path, manifest: Any, kind: str) -> None:
    if manifest["version"] > (newest := FORMAT_VERSIONS.get(manifest["kind"], 1)):
        raise ModelError(
            f"{path}: written by a newer relsage (format {manifest['version']}; "
            f"this one reads up to {newest}); upgrade relsage"
        )
    if manifest["kind"] != kind:
        raise ModelError(f"{path}: holds a {manifest['kind']} model, not a {kind} model")


def _pack(manifest: Any, arrays: Arrays) -> bytes:
    members = {MANIFEST: msgspec.json.encode(manifest)}
    for name, array in arrays.items():
        member = io.BytesIO()
        np.save(member, array, allow_pickle=False)
        members[f"{name}.npy"] = member.getvalue()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            # A ZipInfo carries a fixed date, so equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=4)
    return packed.getvalue()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
