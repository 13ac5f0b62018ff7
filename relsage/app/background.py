"""The work that goes on between requests: indexing, and applying lessons to the other photos."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from relsage.errors import RelsageError
from relsage.library import Library
from relsage.library.spreading import Progress

MOST_PROBLEMS = 20
_LONGEST_PAUSE, _RETRY_SECONDS = 2.0, 30.0


class Background:
    def __init__(self, library: Library) -> None:
        self._library, self._wake = library, threading.Event()
        self._requests, self._idle = 0, threading.Condition()
        self.jobs: dict[str, Progress] = {}
        self.problems: list[str] = []
        self._is_stopped = False

    def start(self, folders: list[Path] | None) -> None:
        """With `folders` it also indexes, which even with an empty list applies a new model.

        Every step is saved, so the threads may simply end with the process.
        """
        self.jobs["start"] = Progress("Getting ready", 0, 0)
        threading.Thread(target=self._catch_up, daemon=True).start()
        if folders is not None:
            self.jobs["index"] = Progress("Indexing", 0, 0)
            threading.Thread(target=self._index, args=[folders], daemon=True).start()

    def stop(self) -> None:
        """Lessons that are still to be applied wait for the next start."""
        self._is_stopped = True
        self._wake.set()

    def wake(self) -> None:
        self.jobs.setdefault("lessons", Progress("Applying a lesson", 0, 0))
        self._wake.set()

    @contextmanager
    def request(self) -> Iterator[None]:
        """Lessons wait for it, since they would take turns with it on the interpreter."""
        with self._idle:
            self._requests += 1
        try:
            yield
        finally:
            with self._idle:
                self._requests -= 1
                self._idle.notify_all()

    def _catch_up(self) -> None:
        with self._reported("start"):
            self._library.warm_up()
        while not self._is_stopped:
            self._wake.clear()
            with self._reported("lessons"):
                for progress in self._library.catch_up():
                    if self._is_stopped:
                        return
                    self.jobs["lessons"] = progress
                    with self._idle:
                        self._idle.wait_for(lambda: not self._requests, _LONGEST_PAUSE)
            self._wake.wait(_RETRY_SECONDS)

    def _index(self, folders: list[Path]) -> None:
        def watch(items: Iterable[Any], what: str, total: int | None) -> Iterator[Any]:
            for done, item in enumerate(items):
                self.jobs["index"] = Progress(what, done, total or 0)
                yield item

        start = time.monotonic()
        with self._reported("index"):
            tally = self._library.index(folders, watch=watch)
            for error in tally.errors:
                self._note(str(error))
            logging.getLogger("relsage").info(
                f"Indexed in {time.monotonic() - start:.0f} s: {tally}."
            )

    @contextmanager
    def _reported(self, job: str) -> Iterator[None]:
        try:
            yield
        except (RelsageError, OSError) as error:
            self._note(str(error))
        finally:
            self.jobs.pop(job, None)

    def _note(self, problem: str) -> None:
        if problem not in self.problems:
            logging.getLogger("relsage").warning(f"error: {problem}")
            self.problems = [*self.problems, problem][-MOST_PROBLEMS:]
