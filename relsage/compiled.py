"""Compiled loops, and running them over all cores.

`compiled` and `vectorized` are for loops that may allocate. The general matcher works in fixed
memory, and uses `entry`, `step` and `inlined`: without reference counts, which would cost it more
than the matching does.
"""

import hashlib
import logging
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import current_thread
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler import Compiler
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_WORKER = "relsage-slice"
_IMPORT = re.compile(rb"^from (relsage[\w.]*) import", re.MULTILINE)
_REORDERED = {"reassoc", "contract", "nsz"}
_FIXED_MEMORY = {"_nrt": False, "error_model": "numpy"}


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first call and cache on disk. The result runs without the GIL."""
    # Numba's cache watches only the function's own file. It names its files after the function,
    # so a name that changes with the imported files too never finds stale machine code.
    function.__qualname__ += f"_{_sources_digest(function.__module__)}"
    options |= {"cache": True, "nogil": True, "error_model": "numpy"}
    return cast(Function, numba.njit(pipeline_class=_NoticedCompiler, **options)(function))


def vectorized(function: Function) -> Function:
    """As `compiled`, and sums may be reordered so that they use vector instructions."""
    return compiled(function, fastmath=_REORDERED)


def entry(function: Function) -> Function:
    """As `compiled`, in fixed memory."""
    return compiled(function, **_FIXED_MEMORY)


def vectorized_entry(function: Function) -> Function:
    """As `vectorized`, in fixed memory."""
    return compiled(function, fastmath=_REORDERED, **_FIXED_MEMORY)


def step(function: Function, **options: Any) -> Function:
    """A function for compiled code to call, in fixed memory. Python calls it uncompiled."""
    jitable = register_jitable(no_cfunc_wrapper=True, **_FIXED_MEMORY, **options)
    return cast(Function, jitable(function))


def inlined(function: Function) -> Function:
    """A `step` of an inner loop."""
    return step(function, forceinline=True)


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


@cache
def _source(module: str) -> bytes:
    path = Path(__file__).parents[1].joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()


@cache
def _sources_digest(module: str) -> str:
    """Changes with the module, and with any of ours that it imports, however indirectly."""
    modules = [module]
    for each in modules:
        imported = map(bytes.decode, _IMPORT.findall(_source(each)))
        modules += [name for name in dict.fromkeys(imported) if name not in modules]
    return hashlib.sha256(b"".join(map(_source, modules))).hexdigest()[:10]


class _NoticedCompiler(Compiler):  # type: ignore[misc]
    """Runs only when the cache has nothing. Says so, and clears out what is outdated there."""

    def define_pipelines(self) -> Any:
        _say_compiling()
        function = self.state.func_id.func
        source = Path(function.__code__.co_filename)
        for file in source.parent.glob(f"__pycache__/{source.stem}.*.nb?"):
            if _sources_digest(function.__module__) not in file.name:
                with suppress(OSError):
                    file.unlink()
        return super().define_pipelines()


@cache
def _say_compiling() -> None:
    logging.getLogger("relsage").info("Compiling for this machine; this happens once.")
