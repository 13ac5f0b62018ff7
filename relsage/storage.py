"""Atomic writes, and the archive that holds a model: a zip of a JSON manifest and arrays."""

import hashlib
import io
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from relsage.errors import ModelError, OutputError

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 8 << 30
MANIFEST = "manifest.json"

Arrays = Mapping[str, NDArray[Any]]
Model = TypeVar("Model")


class Origin(NamedTuple):
    """The file that a model last came from or went to, and what that file then held."""

    path: Path
    digest: str


def expanded(path: str | Path) -> Path:
    """Where a write to `path` goes: `~` is the home folder. Any check before it must look here."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises at `~name`)


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """A binary file that takes `path`'s place only once the block has ended without error."""
    target = _resolved(path)
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        if target.exists() and not target.is_file():
            raise OutputError(f"{path}: cannot write: it is a folder or a device, not a file")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror or error}") from error


def write_file(path: str | Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def check_replaceable(path: str | Path, origin: Origin | None, *, force: bool) -> None:
    """Refuse to replace a file, unless it is the model's own and nobody has changed it since."""
    target = _resolved(path)
    if force or not target.is_file() or target.stat().st_size == 0:
        return
    if origin is None or origin.path != target:
        raise OutputError(
            f"{path}: already exists; to add to it, start from it with --model (load it); "
            "to discard it, use --force (force=True)"
        )
    if _digest(target.read_bytes()) != origin.digest:
        raise OutputError(f"{path}: changed by another run since it was loaded; run this again")


def save_archive(
    path: str | Path, kind: str, content: Any, arrays: Arrays, *, origin: Origin | None, force: bool
) -> Origin:
    """Write a model whole or not at all. `content` is anything that msgspec encodes as JSON."""
    packed = _pack({"kind": kind, "version": FORMAT_VERSION, "content": content}, arrays)
    target = _resolved(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _locked(target):
            check_replaceable(path, origin, force=force)
            with atomic_write(path) as file:
                file.write(packed)
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror or error}") from error
    return Origin(target, _digest(packed))


def load_archive(
    path: str | Path, kind: str, build: Callable[[Any, Arrays], Model]
) -> tuple[Model, Origin]:
    """Read an archive, and `build` a model from its content and arrays.

    `build` raises ValueError, KeyError or the like at what it cannot use, and must check every
    index that compiled code will follow.
    """
    try:
        packed = _resolved(path).read_bytes()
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
        return build(manifest["content"], arrays), Origin(_resolved(path), _digest(packed))
    except _DAMAGE as error:
        raise ModelError(f"{path}: damaged, or not a relsage model: {error}") from error


def archive_kind(path: str | Path) -> str | None:
    """Which kind of model a file holds, or None if it cannot be read as one."""
    try:
        with zipfile.ZipFile(_resolved(path)) as archive:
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


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    from filelock import FileLock  # slow to import, and only writers need it

    lock = target.with_name(f".{target.name[:100]}.lock")
    with FileLock(lock):
        try:
            yield
        finally:
            # Safe while held: filelock tries again if the file that it got has been removed.
            with suppress(OSError):
                lock.unlink()


def _check_manifest(path: str | Path, manifest: Any, kind: str) -> None:
    if manifest["version"] > FORMAT_VERSION:
        raise ModelError(
            f"{path}: written by a newer relsage (format {manifest['version']}; "
            f"this one reads up to {FORMAT_VERSION}); upgrade relsage"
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


def _resolved(path: str | Path) -> Path:
    return expanded(path).resolve()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
