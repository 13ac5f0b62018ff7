"""A tagger for a library: it relates nothing, and hands on the detector's features."""

import base64
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from relsage.detection import DetectionSettings
from relsage.detection.base import Findings
from relsage.scene import Scene, SceneObject
from relsage.tagging.tagger import Tagger

_FEATURES = "features"  # they travel as text in a scene's extras, so also through Ray


class ObjectFinder(Tagger):
    library_labels: Sequence[str] = ()
    """All that its library had asked for when it was made."""

    @property
    def method(self) -> Any:
        """What decides the objects of a photo, besides labels that can be looked for later."""
        detector = self.settings["detector"]
        if isinstance(self._choice, DetectionSettings):
            hardware = DetectionSettings().device, DetectionSettings().precision
            detector[0] = replace(self._choice, device=hardware[0], precision=hardware[1])
        return detector, self.labels

    @property
    def detector_name(self) -> str:
        return self._choice.detector if isinstance(self._choice, DetectionSettings) else ""

    @staticmethod
    def split(scene: Scene) -> tuple[Scene, bytes | None]:
        text = scene.extras.get(_FEATURES)
        return scene.replace(extras={}), base64.b64decode(text) if text else None

    def _with_objects(self, scene: Scene, objects: list[SceneObject]) -> Scene:
        if not isinstance(objects, Findings):
            return scene.replace(objects=objects)
        text = base64.b64encode(objects.features()).decode()
        return scene.replace(objects=list(objects), extras={_FEATURES: text})

    def _relate(self, scenes: list[Scene]) -> list[Scene]:
        return scenes
