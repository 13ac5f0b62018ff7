"""The detector interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PIL.Image import Image

from relsage.scene import SceneObject


class Prepared(NamedTuple):
    """A photo as a detector takes it, and its original width and height."""

    inputs: Any
    size: tuple[int, int]


class Findings(list[SceneObject]):
    """A photo's objects, with a way to get the features in which other labels can be looked for."""

    def __init__(self, objects: list[SceneObject], features: Callable[[], bytes]) -> None:
        super().__init__(objects)
        self.features = features


class Detector(ABC):
    """Finds objects in photos. `prepare` may run on many threads, ahead of `detect`."""

    labels: tuple[str, ...] = ()
    """The words that it can answer with."""
    batch_size: int = 1
    """How many photos `detect` is best given at once."""
    has_masks: bool = False

    @abstractmethod
    def prepare(self, image: Image) -> Prepared:
        """Resize an upright RGB image for the network."""

    @abstractmethod
    def detect(self, batch: Sequence[Prepared]) -> list[list[SceneObject]]:
        """Each photo's objects, best first, with boxes in its original pixels."""
