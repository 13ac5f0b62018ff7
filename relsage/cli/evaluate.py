"""`relsage evaluate`: score a model, or anyone's predictions, against the truth."""

from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from relsage.cli.console import advise, print_json, print_tables, progress, say
from relsage.cli.options import (
    BalanceOption,
    ConfigOption,
    ForceOption,
    FormatOption,
    IncompleteOption,
    JsonOption,
    ModelOption,
    ScoreReportOption,
    SenseOption,
    detection_settings,
    load_model,
    reading,
)
from relsage.storage.generated import check_generated
from relsage.storage.names import name_to_share

LISTED_PREDICATES = 10


class Task(StrEnum):
    predt = "predt"
    reldt = "reldt"
    phrdt = "phrdt"


def evaluate(
    truth_file: Annotated[Path, typer.Argument(metavar="TRUTH", help="The true relations.")],
    task: Annotated[
        Task,
        typer.Option(
            case_sensitive=False,
            help="Name the predicates of the true pairs; find whole relations; find phrases.",
        ),
    ] = Task.predt,
    k: Annotated[
        int, typer.Option("-k", "--k", min=1, metavar="N", help="Predicates that count for a pair.")
    ] = 1,
    per_pair: Annotated[
        bool, typer.Option("--per-pair", help="Strict PREDT: ask once a pair, not once a row.")
    ] = False,
    at: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="Recall at N. Repeatable. [default: 50, 100]"),
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score this file instead of a model.")
    ] = None,
    model_file: ModelOption = None,
    balance: BalanceOption = False,
    sense: SenseOption = None,
    detections: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The objects for the model to relate.")
    ] = None,
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Score the photos in DIR; detect objects in them."),
    ] = None,
    detector: Annotated[str | None, typer.Option(metavar="NAME", help="As for `tag`.")] = None,
    config: ConfigOption = None,
    train: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATA", help="Training data, for zero-shot. [default: the model's]"),
    ] = None,
    all_predicates: Annotated[
        bool, typer.Option("--all-predicates", help="List every predicate in the table.")
    ] = False,
    format: FormatOption = None,
    allow_incomplete: IncompleteOption = False,
    report: ScoreReportOption = None,
    as_json: JsonOption = False,
    force: ForceOption = False,
) -> None:
    """Score a model, or anyone's predictions, against the truth."""
    from relsage.evaluation import answers
    from relsage.evaluation.protocol import Protocol
    from relsage.evaluation.scoring import score
    from relsage.formats import files_read, read_scenes
    from relsage.tagging.labels_met import LabelsMet

    protocol = Protocol(task.value, k, per_pair, tuple(dict.fromkeys(at or (50, 100))))
    detects = bool(images) and task != Task.predt and not (predictions or detections)
    if predictions:
        for_model = {"model": model_file, "balance": balance, "sense": sense, "config": config}
        _refuse("with --predictions", **for_model, detections=detections)
    elif task == Task.predt:
        _refuse(
            "for PREDT, which is given the true objects; add --task reldt", detections=detections
        )
    elif not (detections or images):
        raise typer.BadParameter(f"{task} needs --detections, --images or --predictions")
    if not detects:
        _refuse("unless RELDT or PHRDT detects objects in --images", detector=detector)
    if not images:
        _refuse("without --images; a model's own settings come from `train`", config=config)
    data = [truth_file, predictions, detections, *(train or ())]
    check_generated(
        report, ".html", force=force, inputs=files_read(data, images, model_file, config)
    )
    detection = detection_settings(config, detector)

    given = reading(format, allow_incomplete)
    true_scenes = read_scenes(truth_file, images=images, prefer_split="test", **given)
    truth = answers.Truth(true_scenes, images, truth_file, allow_incomplete=allow_incomplete)
    training = [s for path in train or () for s in read_scenes(path, prefer_split="train", **given)]
    seen = truth.triples_in(training) if training else None
    if predictions:
        source, scenes = predictions.name, truth.read_predictions(predictions, protocol)
    else:
        model_file = model_file or Path(answers.bundled_for(truth))
        model = load_model(model_file, sense)
        seen = model.triples if seen is None else seen
        answering = answers.ask_model(
            model, truth, protocol, detections=detections, detection=detection, balance=balance
        )
        scenes = list(progress(answering, "answering", len(truth.scenes)))
        advise(chain.from_iterable(map(LabelsMet(model).add, scenes)))
        source = _describe(model_file, balance, detections, detection.detector if detects else None)
    evaluation = score(truth.scenes, scenes, protocol, seen=seen)

    notes = [*truth.notes, *evaluation.notes]
    about = f"{source}, against {truth_file.name}"
    if as_json:
        coverage = {"missing_images": truth.missing, "images_without_photo": truth.without_photo}
        print_json({**evaluation.as_record(), **coverage, "source": source, "notes": notes})
    else:
        from relsage.report.scores.tables import figure_table, predicate_table

        limit = None if all_predicates else LISTED_PREDICATES
        print_tables(about, [figure_table(evaluation), predicate_table(evaluation, limit)])
    for note in notes:
        say(note)
    if report:
        from relsage.report.scores.relations import evaluation_page

        evaluation_page(evaluation, about, notes).write(report, force=force)


def _refuse(where: str, **options: object) -> None:
    for name, value in options.items():
        if value:
            raise typer.BadParameter(f"it has no use {where}", param_hint=f"--{name}")


def _describe(model: Path, balance: bool, detections: Path | None, detector: str | None) -> str:
    from relsage.relations.model import bundled_name

    objects = detections.name if detections else detector
    name = f"the bundled model {bundled}" if (bundled := bundled_name(model)) else model.name
    name += " with --balance" if balance else ""
    return f"{name} on {name_to_share(objects)}" if objects else name
