"""`relsage compare`: analogy and the baselines, side by side."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli.console import print_json, print_tables, say
from relsage.cli.options import (
    ForceOption,
    FormatOption,
    GuessesOption,
    IncompleteOption,
    JsonOption,
    MethodsOption,
    ScoreReportOption,
    reading,
    split_commas,
)
from relsage.storage.generated import check_generated, write_picture
from relsage.storage.names import name_to_share

if TYPE_CHECKING:
    from relsage.evaluation.comparison import Result
    from relsage.evaluation.protocol import Task


def compare(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="What every method learns from.")],
    test: Annotated[
        Path | None,
        typer.Argument(metavar="[TEST]", help="The truth. Without it, TRAIN is cross-validated."),
    ] = None,
    methods: MethodsOption = "default,vrd-paper,frequency,mlp,cnn",
    folds: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Folds, without TEST. [default: 5]")
    ] = None,
    k: Annotated[
        int, typer.Option("-k", min=1, metavar="N", help="Score at this k as well as at k=1.")
    ] = 70,
    detections: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A detector's objects: adds RELDT on them.")
    ] = None,
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="All training and test photos, for the CNN's crops."),
    ] = None,
    predictions: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]FILE", help="Your PREDT predictions, as a row. Repeatable."),
    ] = None,
    reldt_predictions: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]FILE", help="The same for RELDT.")
    ] = None,
    curves: Annotated[
        bool, typer.Option("--curves", help="Also learn from 100, 400, 1,600... images.")
    ] = False,
    size: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="A size for the curves, in their place. Repeatable."),
    ] = None,
    draws: Annotated[
        int, typer.Option(min=1, metavar="N", help="Random subsets averaged at each size.")
    ] = 3,
    partial: Annotated[
        bool, typer.Option("--partial", help="Do not take unannotated pairs as unrelated.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="For the folds and the subsets.")] = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="X.png", help="Draw the learning curves.")
    ] = None,
    format: FormatOption = None,
    allow_incomplete: IncompleteOption = False,
    report: ScoreReportOption = None,
    as_json: JsonOption = False,
    accept_guesses: GuessesOption = False,
    force: ForceOption = False,
) -> None:
    """Train this method and the baselines on one split; show their accuracy and cost."""
    from relsage.evaluation import comparison
    from relsage.formats import files_read, read_scenes
    from relsage.formats.decoding import located
    from relsage.images import PhotoFolder
    from relsage.scene.guesses import without_guesses

    if test and folds:
        raise typer.BadParameter("give only one of TEST and --folds")
    names = list(dict.fromkeys(split_commas(methods)))
    files = _named_files({"predt": predictions or [], "reldt": reldt_predictions or []}, names)
    if not names and (plot or not files):
        raise typer.BadParameter("name a method to train", param_hint="--methods")
    inputs = [train, test, detections, *(path for each in files.values() for path in each.values())]
    for page, suffix in (plot, ".png"), (report, ".html"):
        check_generated(page, suffix, force=force, inputs=files_read(inputs, images, *names))
    photos = PhotoFolder(images) if images else None
    makers = {name: comparison.method_named(name, photos) for name in names}

    given = reading(format, allow_incomplete)
    scenes = read_scenes(train, images=images, prefer_split="train" if test else None, **given)
    if not accept_guesses:
        with located(train):
            scenes = list(without_guesses(scenes))
    if test:
        truth = read_scenes(test, images=images, prefer_split="test", **given)
        splits = [comparison.Split(scenes, truth)]
        about = f"Trained on {train.name}, tested on {test.name}"
    else:
        splits = comparison.cross_validation(scenes, folds or 5, seed)
        about = f"{len(splits)}-fold cross-validation on {train.name}"
    contest = comparison.Comparison(
        splits,
        detections=detections,
        k=k,
        partial=partial,
        seed=seed,
        allow_incomplete=allow_incomplete,
    )
    if photos and "cnn" in names:
        contest.check_photos(photos)
    sizes = contest.curve_sizes(size or ()) if size or curves or plot else []
    read = [contest.read(name, each) for name, each in files.items()]
    notes = [*contest.truth.notes, *(note for result in read for note in result.notes)]
    for note in notes:
        say(note)
    results = []
    for name, make in makers.items():
        say(f"training and scoring {name}")
        results.append(contest.run(name_to_share(name), make, sizes, draws))
    about += f": {contest.training_images:,} training and {len(contest.truth.scenes):,} test images"
    _show([*results, *read], about, notes, as_json, plot, report, force)


def _named_files(
    given: "dict[Task, list[str]]", methods: list[str]
) -> "dict[str, dict[Task, Path]]":
    files: dict[str, dict[Task, Path]] = {}
    for task, texts in given.items():
        for text in texts:
            name, _, path = text.partition("=")
            if not path or Path(text).exists():
                name, path = name_to_share(text), text
            if name in methods or task in files.setdefault(name, {}):
                raise typer.BadParameter(f"two rows are called {name!r}; use NAME=FILE")
            files[name][task] = Path(path)
    return files


def _show(
    results: "list[Result]",
    about: str,
    notes: list[str],
    as_json: bool,
    plot: Path | None,
    report: Path | None,
    force: bool,
) -> None:
    from relsage.report.scores.tables import comparison_tables

    if as_json:
        for result in results:
            print_json({**result.as_record(), "notes": notes})
    else:
        print_tables(about, comparison_tables(results))
    if plot:
        from relsage.report.scores.relations import curve_plot

        write_picture(plot, curve_plot(results), force=force)
    if report:
        from relsage.report.scores.relations import comparison_page

        comparison_page(results, about, notes).write(report, force=force)
