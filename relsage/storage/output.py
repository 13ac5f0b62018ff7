"""The one rule for replacing a file, and writing a file whole or not at all.

An input is never replaced. Any other file is replaced only by `force`, or if the writer has no
`objection`, because the file is its own: the one that a model came from, the output of the job
that is being resumed, or a page or picture that relsage generated.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from relsage.errors import OutputError

Objection = Callable[[Path], str | None]
"""Why a file that exists is not the writer's own, or None if it is."""


def always(file: object) -> str:
    return "already exists"


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises at `~name`)


def resolved(path: str | Path) -> Path:
    """The file that a write to `path` reaches, through any links."""
    return Path(os.path.realpath(expanded(path)))


def hidden(file: Path, suffix: str) -> Path:
    return file.with_name(f".{file.name.removeprefix('.')}.{suffix}")


def check_output(
    path: str | Path,
    *,
    force: bool,
    objection: Objection = always,
    inputs: Iterable[str | Path | None] = (),
) -> None:
    """Raise OutputError if the rule forbids this write. `inputs` are files, listed only at need."""
    target = resolved(path)
    with _blamed_on(path):
        if not target.exists():
            return
        if not target.is_file():
            raise OutputError(f"{path}: cannot write: it is a folder or a device, not a file")
        for source in map(resolved, filter(None, inputs)):
            if source.exists() and source.samefile(target):
                raise OutputError(f"{path}: is part of the input; write somewhere else")
        if not force and target.stat().st_size and (reason := objection(target)):
            raise refusal(path, reason)


def refusal(path: str | Path, reason: str) -> OutputError:
    return OutputError(f"{path}: {reason}; replace it with --force (force=True)")


@contextmanager
def atomic_write(
    path: str | Path, *, force: bool, objection: Objection = always
) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place once the block has ended, if the rule still allows it.

    Until then it has no name, so a kill leaves nothing behind.
    """
    check_output(path, force=force, objection=objection)
    target = resolved(path)
    with _blamed_on(path), _unnamed_file(target.parent) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        if _link(file, target):  # fails, and changes nothing, if anything is there by now
            return
        with locked(path):
            check_output(path, force=force, objection=objection)
            _replace(file, target)


def write_file(
    path: str | Path, content: bytes, *, force: bool, objection: Objection = always
) -> None:
    with atomic_write(path, force=force, objection=objection) as file:
        file.write(content)


@contextmanager
def locked(path: str | Path, seconds: float = 30, name: str | None = None) -> Iterator[None]:
    """Keep other runs from writing a file, after waiting so long for one that is at it."""
    from filelock import FileLock, Timeout  # slow to import

    lock_file = hidden(resolved(path), "lock")
    with _blamed_on(name or path):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(lock_file)
        try:
            lock.acquire(seconds)
        except Timeout:
            raise OutputError(f"{name or path}: another run is writing it") from None
    try:
        yield
    finally:
        # Safe while held: filelock tries again if the file that it got has been removed.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def _unnamed_file(folder: Path) -> BinaryIO:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    except (AttributeError, OSError):  # only Linux has files that can be given a name later
        return tempfile.TemporaryFile(dir=folder)


def _link(file: BinaryIO, name: Path) -> bool:
    try:
        # Python follows the link in /proc only if it is also given a descriptor.
        os.link(f"/proc/self/fd/{file.fileno()}", name, src_dir_fd=file.fileno())
    except (NotImplementedError, OSError):
        return False
    return True


def _replace(file: BinaryIO, target: Path) -> None:
    draft = hidden(target, "part")  # always the same, so the next write clears one that was left
    draft.unlink(missing_ok=True)
    try:
        if not _link(file, draft):
            file.seek(0)
            with draft.open("xb") as copy:
                shutil.copyfileobj(file, copy)
                copy.flush()
                os.fsync(copy.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _blamed_on(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror or error}") from error
