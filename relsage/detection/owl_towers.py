"""What the OWL detector asks of a network: a tower for photos, and one for texts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor


class Heads(NamedTuple):
    """The last layers' outputs, each [photo, patch, number]."""

    boxes: Tensor  # center and size, in fractions of the square
    embeddings: Tensor
    shift: Tensor
    scale: Tensor


class Towers(ABC):
    side: int
    """Of the square that it sees, in pixels."""
    pads: bool
    """Whether a photo is padded to that square, and not stretched."""
    is_calibrated: bool
    text_projection: Tensor

    @abstractmethod
    def see(self, pixels: Tensor) -> Heads:
        """From bytes: [photo, channel, row, column]."""

    @abstractmethod
    def read(self, texts: Sequence[str]) -> Tensor:
        """[text, number], before the projection."""
