"""Relations for other programs: CSV for spreadsheets and DOT for Graphviz. Words stay text."""

import csv
import io
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from relsage.formats.scenes.jsonl import ENCODER
from relsage.scene import Scene, tidy
from relsage.scene.exports import RELATION_COLUMNS

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_PREFIXES = "", "subject_", "object_", "relation_"
# Graphviz reads backslash escapes and HTML entities inside quotes.
_DOT_ESCAPES = {
    **dict.fromkeys((*range(0x20), *range(0x7F, 0xA0)), " "),
    **str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}),
}


def write_csv(scenes: Iterable[Scene], file: BinaryIO) -> None:
    """Users' own keys get further columns. The rows wait on disk until all of those are known."""
    extra_columns: dict[tuple[str, str], None] = {}
    text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
    with tempfile.TemporaryFile(
        "w+", encoding="utf-8", errors="backslashreplace", newline=""
    ) as spool:
        csv.writer(spool).writerows(row for scene in scenes for row in _rows(scene, extra_columns))
        header = list(RELATION_COLUMNS)
        for name in (_cell(prefix + key) for prefix, key in extra_columns):
            header.append(f"own_{name}" if name in header else name)
        spool.seek(0)
        csv.writer(text).writerow(header)
        if extra_columns:
            csv.writer(text).writerows(
                row + [""] * (len(header) - len(row)) for row in csv.reader(spool)
            )
        else:
            shutil.copyfileobj(spool, text)
    text.detach()


def _rows(scene: Scene, extra_columns: dict[tuple[str, str], None]) -> Iterator[list[object]]:
    image = _cell(scene.image)
    labels = [_cell(thing.label) for thing in scene.objects]
    places = [[id_, *map(tidy, thing.box)] for id_, thing in enumerate(scene.objects)]
    for relation in scene.relations:
        subject, object_ = relation.subject, relation.object
        words = image, labels[subject], _cell(relation.predicate), labels[object_]
        row: list[object] = [*words, relation.score, *places[subject], *places[object_]]
        ends = scene.objects[subject].extras, scene.objects[object_].extras
        owners = scene.extras, *ends, relation.extras
        extras = {
            (p, k): v for p, own in zip(_PREFIXES, owners, strict=True) for k, v in own.items()
        }
        extra_columns.update(dict.fromkeys(extras))
        yield row + [_extra_cell(extras.get(column, "")) for column in extra_columns]


def _extra_cell(value: object) -> str:
    if isinstance(value, str):
        return _cell(value)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", ENCODER.encode(value).decode())


def _cell(text: str) -> str:
    """A spreadsheet would run `=1+1`; after an apostrophe it is text."""
    text = _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_dot(scenes: Iterable[Scene], file: BinaryIO) -> None:
    file.write(b"digraph scenes {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n")
    for number, scene in enumerate(scenes):
        file.write("".join(_cluster(scene, number)).encode(errors="backslashreplace"))
    file.write(b"}\n")


def _cluster(scene: Scene, number: int) -> Iterator[str]:
    yield f"  subgraph cluster_{number} {{\n    label={_quoted(scene.image)};\n"
    for id_, thing in enumerate(scene.objects):
        yield f"    n{number}_{id_} [label={_quoted(thing.label)}];\n"
    for relation in scene.relations:
        label = relation.predicate + ("" if relation.score is None else f" {relation.score:.2f}")
        ends = f"n{number}_{relation.subject} -> n{number}_{relation.object}"
        yield f"    {ends} [label={_quoted(label)}];\n"
    yield "  }\n"


def _quoted(text: str) -> str:
    return f'"{text.translate(_DOT_ESCAPES)}"'
