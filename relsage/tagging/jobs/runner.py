"""A long job: input streams through in batches, and results go to a file as they come."""

import hashlib
import logging
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

from relsage.errors import InputError
from relsage.formats import output_format, write_scenes
from relsage.scene import Scene
from relsage.search.ranking import BestFirst
from relsage.storage import remote
from relsage.storage.output import always, check_output, hidden, refusal, resolved
from relsage.tagging.jobs.journal import Journal

Item = TypeVar("Item")
Outcome = Scene | InputError


@dataclass(frozen=True)
class Job(Generic[Item]):
    items: Callable[[], Iterable[Item]]
    """Reads the input; a job that resumes does so twice."""
    identify: Callable[[int, Item], bytes]
    """From an item's position and the item: differs for any other item, or a changed one."""
    work: Callable[[Iterable[Item]], Iterator[Sequence[Outcome]]]
    """Gives an outcome for each item, in order, batch by batch."""
    settings: Mapping[str, Any]
    """All else that decides the results."""
    is_deleted: Callable[[str], bool] = lambda _: False
    """From a finished scene's image: whether its input is gone, so that the record may stay."""

    def run(
        self, out: str | None = None, *, force: bool = False, ranked: bool = False
    ) -> Iterator[Outcome]:
        """Every outcome, starting with those that an earlier run left in `out`.

        A scenes file grows as the job runs. Any other `out`, or one that is to be `ranked` best
        first, is written at the end from a hidden scenes file.
        """
        if out is None:
            yield from chain.from_iterable(self.work(self.items()))
            return
        path = _local_path(out)
        direct = (
            output_format(out.partition("?")[0] if remote.is_uri(out) else out) == "scenes"
            and not ranked
            and not remote.is_uri(out)
        )
        if not direct:
            _check_free(out, force)
        settings = {**self.settings, "relsage's version": _version()}
        journal = Journal(path if direct else hidden(path, "jsonl"), settings, out)
        with journal.opened((key for key, _ in self._keyed()), self.is_deleted, force=force):
            if journal.done:
                logging.getLogger("relsage").info(f"{out}: {len(journal.done):,} already done.")
            yield from journal.scenes()
            complete = True
            for outcome in self._resume(journal):
                complete &= isinstance(outcome, Scene)
                yield outcome
            if not (complete or journal.count):
                return
            if direct:
                journal.add([])  # an empty input gives an empty file
                return
            _export(BestFirst(journal.scenes()) if ranked else journal.scenes(), out, force)
            if complete:
                journal.remove()

    def _keyed(self) -> Iterator[tuple[int, Item]]:
        for position, item in enumerate(self.items()):
            yield int.from_bytes(_digest(self.identify(position, item))), item

    def _resume(self, journal: Journal) -> Iterator[Outcome]:
        keys: deque[int] = deque()

        def pending() -> Iterator[Item]:
            for key, item in self._keyed():
                if key not in journal.done:
                    keys.append(key)
                    yield item

        for batch in self.work(pending()):
            keyed = [(keys.popleft(), outcome) for outcome in batch]
            if records := [(key, one) for key, one in keyed if isinstance(one, Scene)]:
                journal.add(records)
            yield from batch


def _version() -> str:
    from importlib.metadata import version  # slow to import

    return version("relsage")


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=8).digest()


def _local_path(out: str) -> Path:
    """For a URI, the job's own files lie in the current folder."""
    if not remote.is_uri(out):
        return resolved(out)
    return Path(f"{_digest(out.encode()).hex()}-{Path(out.partition('?')[0]).name}")


def _check_free(out: str, force: bool) -> None:
    if not remote.is_uri(out):
        check_output(out, force=force)
    elif not force and remote.exists(out):
        raise refusal(out, always(out))


def _export(scenes: Iterable[Scene], out: str, force: bool) -> None:
    if not remote.is_uri(out):
        write_scenes(scenes, out, force=force)
        return
    with tempfile.TemporaryDirectory() as folder:
        write_scenes(scenes, copy := Path(folder, _local_path(out).name))
        _check_free(out, force)
        remote.upload(copy, out)
