"""Compiled loops, and running them over all cores."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import current_thread
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_WORKER = "relsage-slice"


def compiled(function: Function) -> Function:
    """Compile on first call and cache on disk. The result runs without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def vectorized(function: Function) -> Function:
    """As `compiled`, and sums may be reordered so that they use vector instructions."""
    options = {"cache": True, "nogil": True, "error_model": "numpy"}
    return cast(Function, numba.njit(fastmath={"reassoc", "contract", "nsz"}, **options)(function))


def core_count() -> int:
    """The cores that this process may use; NUMBA_NUM_THREADS lowers it."""
    return int(numba.config.NUMBA_NUM_THREADS)


def in_slices(
    work: Callable[[slice], Result], count: int, *, size: int, threads: int | None = None
) -> list[Result]:
    """Call `work` on consecutive slices of `range(count)`, on threads, and keep their order.

    The slices do not depend on the number of threads, so neither do the results. Numba's own
    parallel loops are avoided: their fallback layer aborts when two threads call at once.
    """
    slices = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    threads = threads or core_count()
    # A worker that waited for other workers could wait forever.
    if threads == 1 or len(slices) <= 1 or current_thread().name.startswith(_WORKER):
        return [work(part) for part in slices]
    return list(_workers(threads, os.getpid()).map(work, slices))


@cache
def _workers(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, since a forked child inherits none of the threads.
    return ThreadPoolExecutor(threads, thread_name_prefix=_WORKER)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("relsage"):
            self.said = True
            logging.getLogger("relsage").info("Compiling for this machine; this happens once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
