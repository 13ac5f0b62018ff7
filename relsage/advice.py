"""Advice as data. The command line and the app each add their own way to act on it."""

from typing import Literal

import msgspec


class Advice(msgspec.Struct, frozen=True):
    """Something that a user may want to put right, and the `words` that it is about."""

    kind: Literal["similar predicate", "unknown label", "unlearned label", "remark"]
    text: str
    words: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text
