"""`relsage tag`: photos to objects and relations."""

from typing import Annotated

import typer

from relsage.cli import options, results


@results.with_shared_options
def tag(
    shared: results.SharedOptions,
    photos: Annotated[
        list[str], typer.Argument(metavar="PHOTO_OR_FOLDER...", help="Paths or URIs.")
    ],
    detector: options.DetectorOption = None,
    labels: options.LabelsOption = None,
    also_labels: options.AlsoLabelsOption = None,
    ray: options.RayOption = None,
) -> None:
    """Find the objects in photos, and say how they relate."""
    from relsage.tagging import Tagger
    from relsage.tagging.jobs.tasks import model_settings, tag_job
    from relsage.tagging.photos import gather_photos, tagged_photos

    detection = options.detection_settings(shared.config, detector)
    words, more = (
        options.labels_in(labels, "--labels"),
        options.labels_in(also_labels, "--also-labels"),
    )
    listed = gather_photos(photos)
    delivery = shared.delivery()
    delivery.check([shared.config, detection.detector, *(photo.place for photo in listed)])
    tagger = Tagger(
        options.load_model(shared.model, shared.sense),
        detector=detection,
        labels=words or None,
        also_labels=more,
        summary=shared.summarizes(shared.request()),
        masks=shared.masks,
        find=shared.find,
        request=shared.request(),
    )
    job = tag_job(tagger, listed, model_settings(shared.model, shared.sense), ray)
    results.show_results(shared, delivery, job, tagger.relater, tagged_photos(listed), len(listed))
