"""`relsage sketch evaluate` and `compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli.console import print_json, print_table, print_tables, progress, say
from relsage.cli.options import (
    ConfigOption,
    JsonOption,
    MethodsOption,
    ScoreReportOption,
    check_output,
    split_commas,
)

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
) -> None:
    """Split DATA as the papers do, train and test; or test a model."""
    from msgspec.structs import asdict

    from relsage.config import read_config
    from relsage.evaluation.sketches import scores, splits, trials
    from relsage.formats.ink_files import gather_drawings
    from relsage.report import sketch_scores
    from relsage.sketch import SketchModel, SketchSettings
    from relsage.storage import write_file

    if model and any((config, train, test, folds)):
        raise typer.BadParameter("--config, --train, --test and --folds have no use with --model")
    check_output(plot, ".png", [*data, model])
    check_output(report, ".html", [*data, model])
    drawings = progress(gather_drawings(data), "reading")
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
        write_file(plot, sketch_scores.confusion_matrix(evaluation))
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
) -> None:
    """Train this method and the baselines on the same splits; show their accuracy and cost."""
    from relsage.evaluation.sketches import splits, trials
    from relsage.formats.ink_files import gather_drawings
    from relsage.report import sketch_scores
    from relsage.storage import write_file

    check_output(plot, ".png", [*data])
    check_output(report, ".html", [*data])
    makers = {name: trials.method_named(name) for name in split_commas(methods)}
    if not makers:
        raise typer.BadParameter("name a method", param_hint="--methods")
    drawings = list(progress(gather_drawings(data), "reading"))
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
        write_file(plot, sketch_scores.accuracy_plot(results))
    if not as_json:
        print_table(table.columns, table.rows, about)


def _names(data: Sequence[Path]) -> str:
    return ", ".join(path.resolve().name for path in data[:3]) + " and more" * (len(data) > 3)


def _describe(data: Sequence[Path], rounds: "Sequence[Split]") -> str:
    folds = f"{len(rounds)} folds, the first with " if len(rounds) > 1 else ""
    return f"{_names(data)}: {folds}{len(rounds[0].test):,} drawings to test"
