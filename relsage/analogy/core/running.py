"""Calling compiled jobs from Python, each thread with a workspace of its own."""

import mmap
import threading
from collections.abc import Callable

import numpy as np

from relsage.analogy.core.layout import Rules
from relsage.analogy.core.workspace import (
    FULL,
    MAX_EFFORT,
    MAX_HYPOTHESES,
    NOT_FLAT,
    TOO_HARD,
    UNSATISFIABLE,
    WORK,
)
from relsage.errors import InputError, LimitError


class Workspace:
    """One thread's WORK, with the views of it that Python uses."""

    def __init__(self) -> None:
        self.memory = np.frombuffer(mmap.mmap(-1, WORK.itemsize, access=mmap.ACCESS_COPY), WORK)
        for side in ("base", "target"):
            self.memory[side]["latest"] = -1
        self.used, self.mappings = self.memory["used"], self.memory["mappings"][0]
        self.matched, self.done = self.memory["matched"][0], self.memory["done"]
        self._rules: Rules | None = None

    def obey(self, rules: Rules) -> None:
        if rules is self._rules:
            return
        arrays = rules.links, rules.required, rules.excluded
        self.memory["rules"] = (*rules.settings, rules.anchors, *map(len, arrays))
        for name, array in zip(("links", "required_nodes", "excluded_nodes"), arrays, strict=True):
            if len(array):
                self.memory[name][0, : len(array)] = array
        self._rules = rules


_threads = threading.local()


def run(job: Callable[..., int], rules: Rules, *arguments: object) -> Workspace:
    """Call a compiled job that matches nothing, with this thread's memory."""
    space = _borrow(rules)
    return _give_back(space, job(space.memory, *arguments))


def run_matching(
    job: Callable[..., int], rules: Rules, *arguments: object, start: int = 0
) -> Workspace:
    """Call a compiled job that matches the rows of a batch, from `start` on.

    Its second argument is None at first, which leaves the general matcher uncompiled. If it then
    meets a case that is not flat, it is called again, and goes on from row `done`.
    """
    space = _borrow(rules)
    space.done[0] = start
    status = job(space.memory, None, *arguments)
    if status == NOT_FLAT:
        status = job(space.memory, True, *arguments)
    return _give_back(space, status)


def _borrow(rules: Rules) -> Workspace:
    space: Workspace = _threads.__dict__.pop("space", None) or Workspace()
    space.obey(rules)
    return space


def _give_back(space: Workspace, status: int) -> Workspace:
    """After a failure the memory is in no known state, and is dropped."""
    if status == UNSATISFIABLE:
        raise InputError("the required correspondences cannot all hold in one mapping")
    if status == FULL:
        raise LimitError(f"too large to match: the room is for {MAX_HYPOTHESES:,} hypotheses")
    if status == TOO_HARD:
        raise LimitError(f"too tangled to match: over {MAX_EFFORT:,} tests of consistency")
    _threads.space = space
    return space
