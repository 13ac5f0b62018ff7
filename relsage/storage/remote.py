"""Files named by a URI such as `s3://bucket/photos`, reached as Ray reaches them: by pyarrow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from relsage.errors import InputError, OutputError, RelsageError

_URI = re.compile(r"([a-z][a-z0-9]+://[^/?]*)([^?]*)(\?.*)?", re.DOTALL)


def is_uri(place: object) -> bool:
    return isinstance(place, str) and _URI.fullmatch(place) is not None


def list_files(uri: str) -> list[tuple[str, str, str]]:
    """The file, or the folder's files in order: each one's URI, path below `uri`, and version."""
    with _reaching(uri, InputError) as (store, path):
        from pyarrow import fs

        files = [store.get_file_info(path)]
        if files[0].type == fs.FileType.Directory:
            below = store.get_file_info(fs.FileSelector(path, recursive=True))
            files = sorted((f for f in below if f.is_file), key=lambda f: f.path.split("/"))
    folder, mark, options = uri.partition("?")
    return [
        (folder.rstrip("/") + below + mark + options, below, f"{file.size} {file.mtime_ns}")
        for file in files
        for below in [file.path.removeprefix(path)]
    ]


def exists(uri: str) -> bool:
    with _reaching(uri, OutputError) as (store, path):
        return bool(store.get_file_info(path).size)


def download(uri: str) -> bytes:
    with _reaching(uri, InputError) as (store, path), store.open_input_file(path) as file:
        return bytes(file.read())


def upload(source: Path, uri: str) -> None:
    """Copy under another name and then move, so that half a file never stands at `uri`."""
    with _reaching(uri, OutputError) as (store, path):
        from pyarrow import fs

        if store.type_name == "local":  # object stores have no folders to make
            store.create_dir(path.rpartition("/")[0])
        fs.copy_files(str(source), f"{path}.part", destination_filesystem=store)
        store.move(f"{path}.part", path)


@contextmanager
def _reaching(uri: str, failure: type[RelsageError]) -> Iterator[tuple[Any, str]]:
    parts = _URI.fullmatch(uri)
    assert parts is not None
    try:
        store, root = _store(f"{parts[1]}/{parts[3] or ''}")
        yield store, root.rstrip("/") + parts[2].rstrip("/")
    except ImportError as error:
        raise RelsageError(f"{uri}: a URI needs relsage's `ray` extra") from error
    except (OSError, ValueError, NotImplementedError) as error:
        raise failure(f"{uri}: {' '.join(str(error).split())}") from error


@cache
def _store(root: str) -> Any:
    from pyarrow import fs

    return fs.FileSystem.from_uri(root)
