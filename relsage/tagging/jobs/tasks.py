"""The two long jobs: tagging photos, and relating the objects of a dataset."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from relsage.formats import ReadOptions, encode_scene, stream_scenes
from relsage.relations.model import BUNDLED_MODELS, bundled_name
from relsage.scene import Scene
from relsage.storage.output import resolved
from relsage.tagging.jobs.runner import Job, Outcome
from relsage.tagging.relater import Relater

if TYPE_CHECKING:
    from relsage.detection import DetectionSettings
    from relsage.tagging.photos import Photo
    from relsage.tagging.tagger import Tagger


def tag_job(
    tagger: "Tagger", photos: Sequence["Photo"], settings: Mapping[str, Any], ray: str | None = None
) -> "Job[Photo]":
    """Tag here, or on the Ray cluster at the address `ray`. Either resumes the other's job."""
    from relsage.tagging.jobs.ray_cluster import tag_on_ray
    from relsage.tagging.photos import is_deleted

    return Job(
        items=lambda: photos,
        identify=lambda _, photo: ascii(tuple(photo)).encode(),
        work=tagger.tag_batches if ray is None else partial(tag_on_ray, tagger, address=ray),
        settings={**settings, **tagger.settings},
        is_deleted=is_deleted,
    )


def relate_job(
    relater: Relater,
    data: Path,
    images: Path | None,
    settings: Mapping[str, Any],
    masks: "DetectionSettings | None" = None,
    **reading: Unpack[ReadOptions],
) -> Job[Scene]:
    """Relate the scenes of `data`. With `masks`, objects that lack one first get one."""
    # A pipe cannot be read a second time, so a job on one never counts as an earlier job.
    once = None if data.is_file() or data.is_dir() else secrets.token_hex()
    return Job(
        items=lambda: stream_scenes(data, images=images, **reading),
        identify=lambda position, scene: b"%d %b" % (position, encode_scene(scene)),
        work=(
            partial(_with_masks, relater, images, masks)
            if masks and images
            else relater.relate_batches
        ),
        settings={**settings, **relater.settings, "masks": masks, "pipe": once},
    )


def model_settings(model: Path | None, senses: Sequence[str] | None) -> dict[str, Any]:
    """What tells one job's model from another's."""
    file = BUNDLED_MODELS[name] if (name := bundled_name(model)) else resolved(str(model))
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    return {"model": digest, "sense": senses or []}


def _with_masks(
    relater: Relater, images: Path, settings: "DetectionSettings", scenes: Iterable[Scene]
) -> Iterator[Sequence[Outcome]]:
    from relsage.detection.loading import mask_each

    for outcome in mask_each(scenes, images, settings):
        yield relater.relate([outcome]) if isinstance(outcome, Scene) else [outcome]
