"""`relsage sketch`: learn drawings, classify them, and see why."""

from itertools import chain, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli.console import print_json, print_record, print_table, progress, say
from relsage.cli.options import ConfigOption, ForceOption, JsonOption
from relsage.cli.sketch_evaluate import DataArgument, compare, evaluate
from relsage.errors import InputError
from relsage.storage.generated import check_generated, write_picture

if TYPE_CHECKING:
    from relsage.ink import Drawing
    from relsage.sketch.retrieval import Prediction

TABLE_LABELS = 3
LISTED_LABELS = 10

app = typer.Typer(help="Recognize drawings, and show why.", no_args_is_help=True)

SketchModelOption = Annotated[
    Path, typer.Option("--model", metavar="FILE", help="A model from `sketch train`.")
]


@app.command()
def train(
    data: DataArgument,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Where to write the model.")],
    model: Annotated[
        Path | None, typer.Option("--model", metavar="FILE", help="A model to add to.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="The label of every drawing in DATA.")
    ] = None,
    config: ConfigOption = None,
    force: ForceOption = False,
) -> None:
    """Learn labeled drawings in one pass, or add them to a model."""
    from relsage.config import read_config
    from relsage.formats.drawings import drawing_files, gather_drawings
    from relsage.sketch import SketchModel, SketchSettings

    if model and config:
        raise typer.BadParameter("a model keeps the settings it began with", param_hint="--config")
    settings = read_config(config, "sketch", SketchSettings)
    learner = SketchModel.load(model) if model else SketchModel(settings)
    learner.check_save(out, force=force, inputs=chain([config], drawing_files(data)))
    before = learner.examples
    learner.learn(progress(gather_drawings(data, folder_labels=label is None), "learning"), label)
    learner.save(out, force=force)
    added = sum(learner.examples.values()) - sum(before.values())
    new = [repr(name) for name in learner.labels if name not in before]
    listed = ", ".join(new if len(new) <= LISTED_LABELS else [*new[:LISTED_LABELS], "..."])
    news = f"{len(new):,} new: {listed}" if new else "none new"
    say(f"{out}: drawings added: {added:,}; labels: {len(learner.labels):,} ({news})")


@app.command()
def classify(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="SVG, bitmaps, ndjson, or folders.")
    ],
    model: SketchModelOption,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Labels for each drawing. [default: 3; JSON: all]"),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the labels for each drawing. One that cannot be read is reported and passed over."""
    from relsage.formats.drawings import gather_drawings
    from relsage.sketch import SketchModel

    problems = []

    def skip(problem: InputError) -> None:
        problems.append(problem)
        say(f"error: {problem}")

    learner = SketchModel.load(model)
    drawings, again = tee(gather_drawings(files, skip, folder_labels=False))
    top = top if as_json else top or TABLE_LABELS
    rows = []
    predictions = learner.predict_many((drawing.ink for drawing in again), top=top)
    for drawing, found in progress(zip(drawings, predictions, strict=True), "classifying"):
        source = drawing.source.encode(errors="backslashreplace").decode()
        if as_json:
            flag = {"unknown": found.unknown, "familiarity": found.familiarity, "none": found.none}
            print_json({"source": source, "labels": found.labels, **flag})
        else:
            rows.append([source, _ranked(found), "unknown" if found.unknown else ""])
    if rows:
        print_table(["drawing", "labels", "flag"], rows)
    if problems:
        raise typer.Exit(1)


def _ranked(found: "Prediction") -> str:
    scores = [*((each.label, each.score) for each in found.labels), ("none of these", found.none)]
    scores.sort(key=lambda pair: -pair[1])
    shown = [pair for pair in scores if round(pair[1], 2)] or scores[:1]
    return ", ".join(f"{label} {score:.2f}" for label, score in shown)


@app.command()
def explain(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="SVG, a bitmap, or ndjson.")],
    model: SketchModelOption,
    number: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Which drawing, if FILE has several.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Why this label. [default: the best]")
    ] = None,
    versus: Annotated[
        str | None, typer.Option(metavar="NAME", help="Why not this one. [default: the next]")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "--draw", metavar="X.png", help="Draw the explanation.")
    ] = None,
    as_json: JsonOption = False,
    force: ForceOption = False,
) -> None:
    """Show which parts of a drawing speak for a label, and what they matched."""
    from relsage.sketch import SketchModel

    check_generated(out, ".png", force=force, inputs=[file, model])
    drawing = _one_drawing(file, number)
    explanation = SketchModel.load(model).explain(drawing.ink, label, versus=versus)
    if out:
        from relsage.report.pictures.sketch_explanation import draw_explanation

        write_picture(out, draw_explanation(drawing.ink, explanation), force=force)
    print_record(explanation, as_json)


def _one_drawing(file: Path, number: int | None) -> "Drawing":
    from relsage.formats.drawings import gather_drawings

    drawings = list(islice(gather_drawings([file], folder_labels=False), number or 2))
    if number is None and len(drawings) > 1:
        raise InputError(f"{file}: holds several drawings; choose one with --number")
    if len(drawings) < (number or 1):
        raise InputError(f"{file}: has no drawing {number or 1}, only {len(drawings)}")
    return drawings[-1]


app.command()(evaluate)
app.command()(compare)
