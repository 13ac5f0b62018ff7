"""`relsage relate`: relations between objects that are already known."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli import options, results

if TYPE_CHECKING:
    from relsage.tagging.photos import PhotoOf


def relate(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="Objects, in any format read.")],
    model: options.ModelOption = None,
    config: options.ConfigOption = None,
    images: options.ImagesOption = None,
    masks: results.MasksOption = False,
    sense: options.SenseOption = None,
    balance: options.BalanceOption = False,
    annotated_pairs: options.AnnotatedPairsOption = False,
    k: results.KOption = 1,
    top: results.TopOption = None,
    min_score: results.MinScoreOption = 0.0,
    find: results.FindOption = None,
    out: results.OutOption = None,
    draw: results.DrawOption = None,
    report: results.ReportOption = None,
    as_json: options.JsonOption = False,
    force: results.ForceOption = False,
) -> None:
    """Say how the objects that DATA already has relate."""
    from relsage.tagging.jobs import model_settings, relate_job
    from relsage.tagging.relater import Relater

    if masks and images is None:
        raise typer.BadParameter("needs the photos: give --images", param_hint="--masks")
    shown = results.Results(out, draw, report, as_json, force, model, sense)
    shown.protect([config, data])
    relater = Relater(
        options.load_model(model, sense),
        k=k,
        top=top,
        min_score=min_score,
        annotated_pairs=annotated_pairs,
        balance=balance,
        find=find,
    )
    masking = images is not None and (masks or relater.model.has_shapes)
    detection = options.detection_settings(config) if masking or config else None
    settings = model_settings(model, sense)
    job = relate_job(relater, data, images, settings, detection if masking else None)
    shown.deliver(job, relater, lambda: _photos(data, images))


def _photos(data: Path, images: Path | None) -> "PhotoOf":
    from relsage.tagging.photos import dataset_photos  # slow to import, and seldom needed

    return dataset_photos(data, images)
