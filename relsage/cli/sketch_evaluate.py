"""`relsage sketch evaluate` and `compare`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli.console import print_json, print_table, print_text, progress, say
from relsage.cli.evaluate import check_output
from relsage.cli.options import ConfigOption, JsonOption
from relsage.errors import InputError

if TYPE_CHECKING:
    from relsage.evaluation.sketches.splits import Split
    from relsage.ink import Drawing

METHODS = "default,tu-berlin-paper,single-level,hog-svm,lenet,food-cnn,resnet-50,dinov2-probe"

DataArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...", help="Quick, Draw! files, or a folder with a subfolder for each label."
    ),
]
TestOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Test on each label's last N. [default: a fifth]"),
]
FoldsOption = Annotated[
    int | None, typer.Option(min=2, metavar="N", help="Test on each of N runs of them in turn.")
]
ReportOption = Annotated[
    Path | None, typer.Option(metavar="X.html", help="Write the tables and plots as a page.")
]


def evaluate(
    data: DataArgument,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="FILE", help="Test this model on all of DATA, unsplit."),
    ] = None,
    config: ConfigOption = None,
    train: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Learn each label's first N. [default: the rest]"),
    ] = None,
    test: TestOption = None,
    folds: FoldsOption = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="X.png", help="Draw the confusion matrix.")
    ] = None,
    report: ReportOption = None,
    as_json: JsonOption = False,
) -> None:
    """Split DATA as the papers do, train and test; or test a model."""
    from msgspec.structs import asdict

    from relsage.config import read_config
    from relsage.evaluation.sketches import scores, splits, trials
    from relsage.report import sketch_scores
    from relsage.sketch import SketchModel, SketchSettings

    if model and any((config, train, test, folds)):
        raise typer.BadParameter("--config, --train, --test and --folds have no use with --model")
    check_output(plot, ".png", [*data, model])
    check_output(report, ".html", [*data, model])
    drawings = progress(read_drawings(data), "reading")
    notes = []
    if model:
        learner, tests = SketchModel.load(model), splits.labeled(drawings)
        evaluation = scores.score(trials.answer(learner, tests))
        if both := learner.count_learned(each.ink for each in tests):
            notes.append(f"The model learned {both:,} of these drawings: that flatters it.")
        about = f"{model.name} on {_names(data)}"
    else:
        settings = read_config(config, "sketch", SketchSettings)
        rounds = splits.divide(drawings, train=train, test=test, folds=folds)
        evaluation = trials.run_trial("", lambda: SketchModel(settings), rounds).evaluation
        about = f"{_describe(data, rounds)} and {len(rounds[0].train):,} to train"
    for note in notes:
        say(note)
    if report:
        sketch_scores.write_evaluation(report, evaluation, ". ".join([about, *notes]))
    if plot:
        _write(plot, sketch_scores.confusion_matrix(evaluation))
    if as_json:
        print_json({**asdict(evaluation), "notes": notes})
    else:
        print_text("\n".join([about, *sketch_scores.evaluation_notes(evaluation)]))
        for table in sketch_scores.evaluation_tables(evaluation):
            print_text("")
            print_table(table.columns, table.rows, table.title)


def compare(
    data: DataArgument,
    methods: Annotated[
        str, typer.Option(metavar="A,B,...", help="Baselines, bundled configs or TOML files.")
    ] = METHODS,
    train: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="Learn each label's first N. Repeat for curves."),
    ] = None,
    test: TestOption = None,
    folds: FoldsOption = None,
    plot: Annotated[Path | None, typer.Option(metavar="X.png", help="Draw the accuracies.")] = None,
    report: ReportOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train this method and the baselines on the same splits; show their accuracy and cost."""
    from relsage.evaluation.sketches import splits, trials
    from relsage.report import sketch_scores

    check_output(plot, ".png", [*data])
    check_output(report, ".html", [*data])
    names = filter(None, map(str.strip, methods.split(",")))
    makers = {name: trials.method_named(name) for name in names}
    if not makers:
        raise typer.BadParameter("name a method", param_hint="--methods")
    drawings = list(progress(read_drawings(data), "reading"))
    sizes: list[int | None] = [*sorted(set(train))] if train else [None]
    plans = [splits.divide(drawings, train=size, test=test, folds=folds) for size in sizes]
    results = []
    for name, make in makers.items():
        for rounds in plans:
            say(f"training {name} on {len(rounds[0].train):,} drawings")
            results.append(trials.run_trial(name, make, rounds))
            if as_json:
                print_json(results[-1].as_record())
    about, table = _describe(data, plans[0]), sketch_scores.comparison_table(results)
    if report:
        sketch_scores.write_comparison(report, results, about)
    if plot:
        _write(plot, sketch_scores.accuracy_plot(results))
    if not as_json:
        print_table(table.columns, table.rows, about)


def read_drawings(
    paths: Sequence[Path],
    skip: Callable[[InputError], None] | None = None,
    *,
    folder_labels: bool = True,
) -> "Iterator[Drawing]":
    """A folder labels its own pictures if it has no subfolders, or is one of several."""
    from relsage.formats import stream_drawings

    homes: dict[str | None, set[Path]] = {}
    for path in paths:
        is_label = path.is_dir() and (len(paths) > 1 or not any(path.glob("[!._]*/")))
        name = path.resolve().name if is_label else None
        for drawing in stream_drawings(path, skip=skip, folder_labels=folder_labels):
            if drawing.label == (folder := Path(drawing.source).parent).name:
                homes.setdefault(drawing.label, set()).add(folder)
            yield drawing._replace(label=drawing.label or name)
    if joined := [sorted(folders) for folders in homes.values() if len(folders) > 1]:
        say(
            f"folders of one name are taken as one label, such as {joined[0][0]} and {joined[0][1]}"
        )


def _names(data: Sequence[Path]) -> str:
    return ", ".join(path.resolve().name for path in data[:3]) + " and more" * (len(data) > 3)


def _describe(data: Sequence[Path], rounds: "Sequence[Split]") -> str:
    folds = f"{len(rounds)} folds, the first with " if len(rounds) > 1 else ""
    return f"{_names(data)}: {folds}{len(rounds[0].test):,} drawings to test"


def _write(path: Path, picture: bytes) -> None:
    from relsage.storage import atomic_write

    with atomic_write(path) as file:
        file.write(picture)
