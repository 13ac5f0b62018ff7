"""`relsage relate`: relations between objects that are already known."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli import options, results

if TYPE_CHECKING:
    from relsage.tagging.photos import PhotoOf


@results.with_shared_options
def relate(
    shared: results.SharedOptions,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="Objects, in any format read.")],
    images: options.ImagesOption = None,
    format: options.FormatOption = None,
    allow_incomplete: options.IncompleteOption = False,
    annotated_pairs: options.AnnotatedPairsOption = False,
) -> None:
    """Say how the objects that DATA already has relate."""
    from relsage.formats import files_read
    from relsage.tagging.jobs.tasks import model_settings, relate_job
    from relsage.tagging.relater import Relater

    if shared.masks and images is None:
        raise typer.BadParameter("needs the photos: give --images", param_hint="--masks")
    delivery, request = shared.delivery(), shared.request(annotated_pairs=annotated_pairs)
    delivery.check(files_read([data], images, shared.config))
    model = options.load_model(shared.model, shared.sense)
    relater = Relater(model, request, shared.find, summary=shared.summarizes(request))
    masking = images is not None and (shared.masks or relater.model.has_shapes)
    detection = options.detection_settings(shared.config) if masking or shared.config else None
    settings = model_settings(shared.model, shared.sense)
    job = relate_job(
        relater,
        data,
        images,
        settings,
        detection if masking else None,
        **options.reading(format, allow_incomplete),
    )
    photo_of = _photos(data, images) if shared.draw or shared.report else lambda _: None
    results.show_results(shared, delivery, job, relater, photo_of)


def _photos(data: Path, images: Path | None) -> "PhotoOf":
    from relsage.tagging.photos import dataset_photos  # slow to import, and seldom needed

    return dataset_photos(data, images)
