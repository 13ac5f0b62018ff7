"""Relations for other programs: CSV for spreadsheets and DOT for Graphviz. Words stay text."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from relsage.scene import Scene, tidy
from relsage.storage import atomic_write

_COLUMNS = (
    *("image", "subject", "predicate", "object", "score"),
    *(f"{end}_{part}" for end in ("subject", "object") for part in ("id", "x0", "y0", "x1", "y1")),
)
# Graphviz reads backslash escapes and HTML entities inside quotes.
_DOT_ESCAPES = {
    **dict.fromkeys(range(0x20), " "),
    **str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}),
}


def write_csv(scenes: Iterable[Scene], path: Path) -> None:
    with atomic_write(path) as file:
        file.write(_csv_text([_COLUMNS]))
        file.writelines(_csv_text(_rows(scene)) for scene in scenes)


def _csv_text(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def _rows(scene: Scene) -> Iterator[list[object]]:
    image = _cell(scene.image)
    labels = [_cell(thing.label) for thing in scene.objects]
    places = [[id_, *map(tidy, thing.box)] for id_, thing in enumerate(scene.objects)]
    for relation in scene.relations:
        subject, object_ = relation.subject, relation.object
        words = image, labels[subject], _cell(relation.predicate), labels[object_]
        yield [*words, relation.score, *places[subject], *places[object_]]


def _cell(text: str) -> str:
    """A spreadsheet would run `=1+1`; after an apostrophe it is text."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_dot(scenes: Iterable[Scene], path: Path) -> None:
    with atomic_write(path) as file:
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
