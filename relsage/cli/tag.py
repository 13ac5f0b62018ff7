"""`relsage tag`: photos to objects and relations."""

import os
from typing import Annotated

import typer

from relsage.cli import options, results


def tag(
    photos: Annotated[
        list[str], typer.Argument(metavar="PHOTO_OR_FOLDER...", help="Paths or URIs.")
    ],
    model: options.ModelOption = None,
    config: options.ConfigOption = None,
    detector: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A hub model, faster-rcnn, mask-rcnn, a checkpoint, or detectron2:CONFIG.",
        ),
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,...", help="The objects to look for. [default: the model's]"),
    ] = None,
    masks: results.MasksOption = False,
    sense: options.SenseOption = None,
    balance: options.BalanceOption = False,
    k: results.KOption = 1,
    top: results.TopOption = None,
    min_score: results.MinScoreOption = 0.0,
    find: results.FindOption = None,
    out: results.OutOption = None,
    draw: results.DrawOption = None,
    report: results.ReportOption = None,
    as_json: options.JsonOption = False,
    force: results.ForceOption = False,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on Ray: local, auto, or a cluster's HOST:PORT."),
    ] = None,
) -> None:
    """Find the objects in photos, and say how they relate."""
    from relsage.tagging import Tagger
    from relsage.tagging.jobs import model_settings, tag_job
    from relsage.tagging.photos import gather_photos, tagged_photos

    detection = options.detection_settings(config, detector)
    words = [word for text in labels or () for word in options.split_commas(text)]
    if labels and not words:
        raise typer.BadParameter("names no label", param_hint="--labels")
    listed = gather_photos(photos)
    shown = results.Results(out, draw, report, as_json, force, model, sense)
    shown.protect([config, *filter(os.path.isfile, [detection.detector, *photos])])
    tagger = Tagger(
        options.load_model(model, sense),
        detector=detection,
        labels=words or None,
        masks=masks,
        k=k,
        top=top,
        min_score=min_score,
        balance=balance,
        find=find,
    )
    job = tag_job(tagger, listed, model_settings(model, sense), ray)
    shown.deliver(job, tagger.relater, lambda: tagged_photos(listed), total=len(listed))
