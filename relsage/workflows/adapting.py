"""The step of `train --images` that adapts the open-vocabulary detector to the user's boxes."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relsage.advice import Advice
from relsage.relations import RelationModel
from relsage.scene import Scene, word_key

if TYPE_CHECKING:
    from relsage.detection import DetectionSettings

MAX_PHOTOS = 5000
LEAST_PHOTOS = 10


def adapt_detector(
    model: RelationModel,
    scenes: Sequence[Scene],
    images: Path,
    settings: "DetectionSettings",
    watch: Callable[[Iterable[Any]], Iterable[Any]] = iter,
) -> list[Advice]:
    """Store an adaptation in the model, if held-out photos gain by it."""
    scenes = [scene for scene in scenes if scene.objects]
    if len(scenes) < LEAST_PHOTOS:
        return [
            Advice(
                "remark", f"The detector is left as it is: adapting it takes {LEAST_PHOTOS} photos"
            )
        ]
    from relsage.detection import adaptation, load_detector
    from relsage.detection.examples import gather_examples
    from relsage.detection.owl import OwlDetector

    named, earlier = model.settings.scores == "mention", model.adaptation
    detector = load_detector(settings, model.sought_labels, named=named, adaptation=earlier)
    if not isinstance(detector, OwlDetector):
        return []
    labels = {word_key(thing.label) for scene in scenes for thing in scene.objects}
    photos = adaptation.judge_photos(detector, watch(gather_examples(scenes, images)), labels)
    found, before, after = adaptation.adapt(detector, list(photos))
    figures = f"on held-out photos its average precision goes from {before:.1f} to {after:.1f}"
    if found is None:
        return [Advice("remark", f"The detector is left as it is: {figures}")]
    model.keep_adaptation(found.over(earlier))
    return [Advice("remark", f"Adapted the detector for {len(found.labels):,} labels: {figures}")]
