"""The neural baselines: an MLP on labels and box ratios, a CNN on labels and box masks."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from relsage.evaluation.baselines.base import UNKNOWN_LABEL, Baseline, Inputs, Probabilities
from relsage.evaluation.baselines.training import Examples, Recipe, outputs, train
from relsage.images import PhotoFolder, read_image
from relsage.scene import Scene

MASK_SIZE = 32
THUMBNAIL_SIZE = 160

View = Callable[[Tensor], Tensor]
"""What a network sees of some rows of pairs, beside their labels."""


class _Network(nn.Module):
    """Two label embeddings and an encoding of the view, through a few dense layers."""

    def __init__(
        self, encoder: nn.Module, width: int, labels: int, predicates: int, recipe: Recipe
    ) -> None:
        super().__init__()
        self.encoder, self.label_dropout = encoder, recipe.label_dropout
        self.embedding = nn.Embedding(labels, recipe.embedding)
        nn.init.normal_(self.embedding.weight, std=0.3)
        widths = (width + 2 * recipe.embedding, *recipe.hidden)
        self.head = nn.Sequential()
        for before, after in pairwise(widths):
            self.head.extend([nn.Linear(before, after), nn.ReLU(), nn.Dropout(recipe.dropout)])
        self.head.append(nn.Linear(widths[-1], predicates + 1))

    def forward(self, labels: Tensor, view: Tensor) -> Tensor:
        if self.training:  # so that an unknown label has an embedding too
            hidden = torch.rand(labels.shape, device=labels.device) < self.label_dropout
            labels = labels.masked_fill(hidden, UNKNOWN_LABEL)
        joined = torch.cat([self.embedding(labels).flatten(1), self.encoder(view)], dim=1)
        logits: Tensor = self.head(joined)
        return logits


class _Neural(Baseline):
    def __init__(self, recipe: Recipe | None = None) -> None:
        super().__init__()
        self.recipe = recipe or Recipe()
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

    @abstractmethod
    def _encoder(self) -> tuple[nn.Module, int]:
        """The layers that read a view, and how many numbers they give."""

    @abstractmethod
    def _view(self, scenes: Sequence[Scene], scene: Tensor, boxes: Tensor) -> View: ...

    def _fit(self, scenes: Sequence[Scene], pairs: Inputs, targets: NDArray[np.int64]) -> None:
        def build() -> nn.Module:
            sizes = len(self.labels) + 1, len(self.predicates)
            return _Network(*self._encoder(), *sizes, self.recipe).to(self.device)

        examples = Examples(self._inputs(scenes, pairs), self._put(targets), self._put(pairs.scene))
        self._network = train(build, examples, self.recipe)

    def _probabilities(
        self, scenes: Sequence[Scene], pairs: Inputs
    ) -> tuple[Probabilities, Probabilities]:
        rows = torch.arange(len(pairs.scene), device=self.device)
        logits = outputs(self._network, self._inputs(scenes, pairs), rows).cpu()
        return logits[:, :-1].softmax(dim=1).numpy(), logits[:, -1].sigmoid().numpy()

    def _inputs(
        self, scenes: Sequence[Scene], pairs: Inputs
    ) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
        labels = self._put(pairs.labels)
        view = self._view(scenes, self._put(pairs.scene), self._put(pairs.boxes))
        return lambda rows: (labels[rows], view(rows))

    def _put(self, array: NDArray[np.generic]) -> Tensor:
        return torch.as_tensor(array, device=self.device)


class MLP(_Neural):
    """Sees the two labels and `box_ratios`."""

    def _encoder(self) -> tuple[nn.Module, int]:
        return nn.Identity(), box_ratios(torch.ones(1, 2, 4)).shape[1]

    def _view(self, scenes: Sequence[Scene], scene: Tensor, boxes: Tensor) -> View:
        return box_ratios(boxes).__getitem__


class CNN(_Neural):
    """Sees the two labels and the two boxes as masks; with `photos`, also the pixels under them."""

    def __init__(self, recipe: Recipe | None = None, photos: PhotoFolder | None = None) -> None:
        super().__init__(recipe)
        self.photos = photos

    def _encoder(self) -> tuple[nn.Module, int]:
        width = 128
        layers = nn.Sequential(
            *(nn.Conv2d(5 if self.photos else 2, 16, 4, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(16, 32, 3, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(32, 32, 3, stride=2, padding=1), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(32 * (MASK_SIZE // 8) ** 2, width), nn.LayerNorm(width)),
        )
        return layers, width

    def _view(self, scenes: Sequence[Scene], scene: Tensor, boxes: Tensor) -> View:
        if self.photos is None:
            return lambda rows: box_masks(boxes[rows])
        thumbnails = _thumbnails(scenes, self.photos)
        pixels, sizes = self._put(thumbnails[0]), self._put(thumbnails[1])

        def masks_and_crop(rows: Tensor) -> Tensor:
            crop = _crops(
                pixels, scene[rows], _cell_edges(boxes[rows]) / sizes[scene[rows], :, None]
            )
            return torch.cat([box_masks(boxes[rows]), crop], dim=1)

        return masks_and_crop


def box_ratios(boxes: Tensor) -> Tensor:
    """(pairs, 2, 4) boxes as numbers of about unit size that neither moving nor scaling changes."""
    low, high = boxes[..., :2], boxes[..., 2:]
    span = (high.amax(1) - low.amin(1)).clamp(min=1e-6)[:, None]
    size = torch.maximum(high - low, 1e-3 * span)
    shared = (high.amin(1) - low.amax(1)).clamp(min=0)[:, None] / size
    offset = (low + high).diff(dim=1) / 2
    parts = [
        2 * low.diff(dim=1) / span,
        2 * high.diff(dim=1) / span,
        3 * offset / span,
        (offset / size).asinh(),
        size.log().diff(dim=1),
        size.log().diff(dim=2),
        span.log().diff(dim=2),
        3 * size / span - 1.5,
        2 * shared - 1,
        2 * shared.prod(dim=2) - 1,
    ]
    return torch.cat([part.flatten(1) for part in parts], dim=1)


def box_masks(boxes: Tensor) -> Tensor:
    """(pairs, 2, rows, columns): how much each box fills of each cell of the pair's square."""
    edges = _cell_edges(boxes)[:, None]
    inside = edges.clamp(boxes[..., :2, None], boxes[..., 2:, None]).diff()
    filled = inside / (edges[..., 1:2] - edges[..., :1]).clamp(min=1e-9)
    return filled[:, :, 1, :, None] * filled[:, :, 0, None, :]


def _cell_edges(boxes: Tensor) -> Tensor:
    """(pairs, x or y, MASK_SIZE + 1): a grid on the square that is centered on both boxes."""
    low, high = boxes[..., :2].amin(1), boxes[..., 2:].amax(1)
    steps = torch.linspace(-0.5, 0.5, MASK_SIZE + 1, device=boxes.device)
    return (low + high)[..., None] / 2 + (high - low).amax(1)[:, None, None] * steps


def _thumbnails(
    scenes: Sequence[Scene], photos: PhotoFolder
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Each scene's photo, shrunk to one size, and the width and height that its boxes refer to."""
    pixels = np.zeros((len(scenes), THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3), np.uint8)
    sizes = np.ones((len(scenes), 2), np.float32)
    for index, scene in enumerate(scenes):
        if scene.objects:
            photo = read_image(photos.find(scene.image))
            pixels[index] = np.asarray(photo.resize((THUMBNAIL_SIZE,) * 2, reducing_gap=2))
            sizes[index] = scene.width or photo.width, scene.height or photo.height
    return pixels, sizes


def _crops(pixels: Tensor, scene: Tensor, edges: Tensor) -> Tensor:
    """(pairs, color, rows, columns): the thumbnails at the cells' centers; `edges` are 0 to 1."""
    centers = (edges[..., 1:] + edges[..., :-1]) / 2
    x, y = (centers * THUMBNAIL_SIZE).long().clamp(0, THUMBNAIL_SIZE - 1).unbind(1)
    return (
        pixels[scene[:, None, None], y[:, :, None], x[:, None, :]].permute(0, 3, 1, 2) / 255 - 0.5
    )
