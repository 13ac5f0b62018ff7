"""`relsage sketch evaluate` and `compare`."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli.console import print_json, print_table, print_tables, progress, say
from relsage.cli.options import (
    ConfigOption,
    ForceOption,
    JsonOption,
    MethodsOption,
    ScoreReportOption,
    split_commas,
)
from relsage.storage.generated import check_generated, write_picture
from relsage.storage.names import name_to_share

if TYPE_CHECKING:
    from relsage.evaluation.sketches.splits import Split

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
    report: ScoreReportOption = None,
    as_json: JsonOption = False,
    force: ForceOption = False,
) -> None:
    """Split DATA as the papers do, train and test; or test a model."""
    from msgspec.structs import asdict

    from relsage.config import read_config
    from relsage.evaluation.sketches import comparison, scoring, splits
    from relsage.formats.drawings import gather_drawings
    from relsage.report.scores import sketches as sketch_scores
    from relsage.sketch import SketchModel, SketchSettings

    if model and any((config, train, test, folds)):
        raise typer.BadParameter("--config, --train, --test and --folds have no use with --model")
    _check_outputs(plot, report, force, data, [model, config])
    drawings = progress(gather_drawings(data), "reading")
    notes = []
    if model:
        learner, tests = SketchModel.load(model), splits.labeled(drawings)
        evaluation = scoring.score(comparison.answer(learner, tests))
        if both := learner.count_learned(each.ink for each in tests):
            notes.append(f"The model learned {both:,} of these drawings: that flatters it.")
        about = f"{model.name} on {_names(data)}"
    else:
        settings = read_config(config, "sketch", SketchSettings)
        rounds = splits.divide(drawings, train=train, test=test, folds=folds)
        evaluation = comparison.run_trial("", lambda: SketchModel(settings), rounds).evaluation
        about = f"{_describe(data, rounds)} and {len(rounds[0].train):,} to train"
    for note in notes:
        say(note)
    if report:
        sketch_scores.evaluation_page(evaluation, ". ".join([about, *notes])).write(
            report, force=force
        )
    if plot:
        write_picture(plot, sketch_scores.confusion_matrix(evaluation), force=force)
    if as_json:
        print_json({**asdict(evaluation), "notes": notes})
    else:
        heading = "\n".join([about, *sketch_scores.evaluation_notes(evaluation)])
        print_tables(heading, sketch_scores.evaluation_tables(evaluation))


def compare(
    data: DataArgument,
    methods: MethodsOption = METHODS,
    train: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="Learn each label's first N. Repeat for curves."),
    ] = None,
    test: TestOption = None,
    folds: FoldsOption = None,
    plot: Annotated[Path | None, typer.Option(metavar="X.png", help="Draw the accuracies.")] = None,
    report: ScoreReportOption = None,
    as_json: JsonOption = False,
    force: ForceOption = False,
) -> None:
    """Train this method and the baselines on the same splits; show their accuracy and cost."""
    from relsage.evaluation.sketches import comparison, splits
    from relsage.formats.drawings import gather_drawings
    from relsage.report.scores import sketches as sketch_scores

    _check_outputs(plot, report, force, data, split_commas(methods))
    makers = {name: comparison.method_named(name) for name in split_commas(methods)}
    if not makers:
        raise typer.BadParameter("name a method", param_hint="--methods")
    drawings = list(progress(gather_drawings(data), "reading"))
    sizes: list[int | None] = [*sorted(set(train))] if train else [None]
    plans = [splits.divide(drawings, train=size, test=test, folds=folds) for size in sizes]
    results = []
    for name, make in makers.items():
        for rounds in plans:
            say(f"training {name} on {len(rounds[0].train):,} drawings")
            results.append(comparison.run_trial(name_to_share(name), make, rounds))
            if as_json:
                print_json(results[-1].as_record())
    about, table = _describe(data, plans[0]), sketch_scores.comparison_table(results)
    if report:
        sketch_scores.comparison_page(results, about).write(report, force=force)
    if plot:
        write_picture(plot, sketch_scores.accuracy_plot(results), force=force)
    if not as_json:
        print_table(table.columns, table.rows, about)


def _check_outputs(
    plot: Path | None,
    report: Path | None,
    force: bool,
    data: list[Path],
    others: Sequence[str | Path | None],
) -> None:
    from relsage.formats.drawings import drawing_files

    for page, suffix in (plot, ".png"), (report, ".html"):
        check_generated(page, suffix, force=force, inputs=chain(others, drawing_files(data)))


def _names(data: Sequence[Path]) -> str:
    names = ", ".join(path.resolve().name for path in data[:3])
    return f"{names} and more" if len(data) > 3 else names


def _describe(data: Sequence[Path], rounds: "Sequence[Split]") -> str:
    folds = f"{len(rounds)} folds, the first with " if len(rounds) > 1 else ""
    return f"{_names(data)}: {folds}{len(rounds[0].test):,} drawings to test"
