"""What relation models, sketch models, pools and case libraries all promise.

A change takes effect whole or, if it raises, not at all. Changes from several threads take turns,
and whoever reads or saves meanwhile sees the state before a change or the state after it.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from relsage.errors import ModelError
from relsage.storage.archive import Arrays, Origin, load_archive, save_archive, unless_origin
from relsage.storage.output import check_output


class Learner(ABC):
    """A subclass makes each change under `_lock.writing()`.

    It either changes a copy of its state and swaps that in, and then its readers need no lock, or
    changes the state in place, undoes that on failure, and reads under `_lock.reading()`.
    """

    KIND: ClassVar[str]

    def __init__(self) -> None:
        self._lock, self._saving = ReadWriteLock(), threading.Lock()
        self._origin: Origin | None = None

    @classmethod
    def load(cls, path: str | Path) -> Self:
        learner, origin = load_archive(path, cls.KIND, cls.from_state)
        learner._origin = origin
        return learner

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write one file. Replacing any but the one last loaded or saved takes `force`."""
        with self._saving:
            state = self.to_state()
            self._origin = save_archive(path, self.KIND, *state, origin=self._origin, force=force)

    def check_save(
        self, path: str | Path, *, force: bool = False, inputs: Iterable[str | Path | None] = ()
    ) -> None:
        """Raise now if `save` would refuse or would replace an input, so no work is in vain."""
        check_output(
            path, force=force, objection=partial(unless_origin, self._origin), inputs=inputs
        )

    @abstractmethod
    def to_state(self) -> tuple[Any, Arrays]:
        """Content that msgspec can encode, and named arrays."""

    @classmethod
    @abstractmethod
    def from_state(cls, content: Any, arrays: Arrays) -> Self:
        """Raises ValueError, KeyError or the like if the state is unsound."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles hold one whole state, and have locks of their own."""
        content, arrays = self.to_state()
        return self.from_state, (msgspec.to_builtins(content), arrays), {"_origin": self._origin}


class ReadWriteLock:
    """Any number of readers, or one writer. A writer that waits goes before later readers."""

    def __init__(self) -> None:
        self._turn, self._idle = threading.Lock(), threading.Condition()
        self._readers = 0
        self._writer: int | None = None

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._turn, self._idle:
            self._readers += 1
        try:
            yield
        finally:
            with self._idle:
                self._readers -= 1
                self._idle.notify()

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self._writer == threading.get_ident():
            raise ModelError("a model cannot be changed by the examples that it is learning")
        with self._turn:
            with self._idle:
                self._idle.wait_for(lambda: not self._readers)
            try:
                self._writer = threading.get_ident()
                yield
            finally:
                self._writer = None
