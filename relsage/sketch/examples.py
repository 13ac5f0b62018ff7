"""Labeled drawings as users give them, and what a model remembers of each."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, repeat
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
import numpy as np

from relsage.errors import InputError
from relsage.ink import Drawing, Ink, Points
from relsage.sketch.encoding import check_ink
from relsage.storage.names import file_name

PEN_UP = 255


class Example(msgspec.Struct, frozen=True, array_like=True, gc=False):
    label: str
    source: str  # its file's name, after that of its folder if the folder gave the label
    fingerprint: str
    thumbnail: bytes = b""  # its points as pairs of bytes, with a PEN_UP pair after each stroke
    distance: float | None = None  # from its label's first example, for the next few

    @classmethod
    def of(cls, drawing: Drawing, number: int) -> "Example":
        source = drawing.source or f"example {number}"
        label = clean_label(drawing.label, source)
        folder = f"{label}/" if PureWindowsPath(source).parent.name == drawing.label else ""
        return cls(
            label, folder + file_name(source), fingerprint(drawing.ink), _shrunk(drawing.ink)
        )

    def strokes(self) -> list[Points]:
        """In a square from 0 to 254. A model of format 1 kept none."""
        points = np.frombuffer(self.thumbnail, np.uint8)[: len(self.thumbnail) // 2 * 2].reshape(
            -1, 2
        )
        strokes = np.split(points.astype(float), np.flatnonzero(points[:, 0] == PEN_UP) + 1)
        return [stroke[:-1] for stroke in strokes if len(stroke) > 1]


def _shrunk(ink: Ink) -> bytes:
    points = np.rint(ink.fitted(PEN_UP - 1).points).astype(np.uint8)
    pairs = np.insert(points, ink.starts[1:], PEN_UP, axis=0).ravel().view(np.uint16)
    return bytes(pairs[np.append(True, pairs[1:] != pairs[:-1])].data)


def clean_label(label: str | None, source: str) -> str:
    """Letter case is kept, since A and a are drawn differently."""
    if label is None:
        raise InputError(
            f"{source}: has no label; give one (--label, labels=), give each row of a stroke "
            'file a "word", or keep pictures in a folder named for each label'
        )
    if not isinstance(label, str):
        raise InputError(f"{source}: a label is text, not {type(label).__name__}")
    if not label.strip():
        raise InputError(f"{source}: a label cannot be blank")
    text = " ".join(label.encode(errors="backslashreplace").decode().split())
    return unicodedata.normalize("NFC", text)


def fingerprint(ink: Ink) -> str:
    return hashlib.blake2b(ink.points.tobytes(), digest_size=6).hexdigest()


def labeled_drawings(drawings: Any, labels: str | Iterable[str] | None) -> Iterator[Drawing]:
    if isinstance(drawings, Mapping):
        raise InputError("expected (ink, label) pairs, not a dict")
    if isinstance(drawings, str | Path):
        raise InputError(f"{drawings}: expected drawings, not a path; see stream_drawings")
    if not isinstance(labels, Iterable | None):
        raise InputError(f"a label is text, not {type(labels).__name__}")
    examples: Iterable[Any] = [drawings] if isinstance(drawings, Ink | Drawing) else drawings
    names = repeat(labels) if labels is None or isinstance(labels, str) else iter(labels)
    number = 0
    for number, example in enumerate(examples, 1):
        is_record = isinstance(example, tuple) and 1 <= len(example) <= len(Drawing._fields)
        drawing = Drawing(*example) if is_record else Drawing(example)
        check_ink(drawing.ink)
        if labels is not None:
            if not (name := list(islice(names, 1))):
                raise InputError(f"there are more drawings than labels ({number - 1:,})")
            drawing = drawing._replace(label=name[0])
        clean_label(drawing.label, drawing.source or f"drawing {number}")
        yield drawing
    if not isinstance(names, repeat) and next(names, None) is not None:
        raise InputError(f"there are more labels than drawings ({number:,})")
