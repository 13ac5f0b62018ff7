"""OWL-ViT and OWLv2: detectors that find whatever they are asked for by name."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from relsage.arrays import Doubles, Singles
from relsage.detection import int8
from relsage.detection.base import Findings, Prepared
from relsage.detection.calibration import NAMED, WEIGHTS, Patches, Proposals, dot_products, propose
from relsage.detection.features import cues_for, pack, stored_dots
from relsage.detection.hardware import Hardware
from relsage.detection.network import Candidates, NetworkDetector, pixels_of
from relsage.detection.owl_quick import QuickTowers
from relsage.detection.owl_towers import Towers
from relsage.detection.queries import phrase_queries
from relsage.detection.settings import OWL_VIT, DetectionSettings, Labels
from relsage.detection.vocabulary import Vocabulary
from relsage.errors import InputError
from relsage.scene import SceneObject
from relsage.scene.adaptation import Adaptation


class OwlDetector(NetworkDetector):
    """With `named`, a score is the chance that a box is right and that a person would name it."""

    def __init__(
        self,
        settings: DetectionSettings,
        labels: Labels,
        *,
        named: bool = False,
        adaptation: Adaptation | None = None,
    ) -> None:
        if not labels:
            raise InputError(f"{settings.detector} needs at least one label to look for")
        self.vocabulary = Vocabulary.of(labels)
        super().__init__(settings, self.vocabulary.labels, gpu_batch=16)
        self.towers = _load_towers(settings, self.hardware)
        calibrated = self.towers.is_calibrated
        self.weights = WEIGHTS if calibrated else {"logit": 1.0}
        self.queries = phrase_queries(self.vocabulary.phrases, self.towers)
        # For each label, weights on the cues of NAMED and then on a patch's embedding.
        self._usual_offsets = np.zeros(len(NAMED) + self.queries.shape[1], np.float32)
        self._usual_offsets[: len(NAMED)] = list(NAMED.values()) if named and calibrated else 0
        self.adapt(adaptation)

    def adapt(self, adaptation: Adaptation | None) -> None:
        """In place of any earlier one."""
        self._offsets = np.tile(self._usual_offsets, (len(self.classes), 1))
        self._adapted = np.zeros(len(self.classes), bool)
        if adaptation and adaptation.detector == self.settings.detector:
            for label, weights in zip(adaptation.labels, adaptation.weights, strict=True):
                self._adapted |= (own := np.array(self.classes) == label)
                self._offsets[own] = weights

    def weights_of(self, label: str) -> Singles:
        """As a row of an `Adaptation`."""
        return np.array(self._offsets[self.classes.index(label)])

    def keep_only(self, labels: Collection[str]) -> None:
        """It was asked for nothing else."""

    def prepare(self, image: Image.Image) -> Prepared:
        side, pads = self.towers.side, self.towers.pads
        stretch = [max(image.size) / length if pads else 1.0 for length in image.size]
        width, height = (max(1, round(side / factor)) for factor in stretch)
        resized = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
        pixels = pixels_of(resized.crop((0, 0, side, side)))  # black past the edge
        return Prepared({"pixels": pixels, "stretch": torch.tensor(stretch * 2)}, image.size)

    def propose(self, inputs: dict[str, Tensor]) -> list[Candidates]:
        return list(map(self.candidates, self.look(inputs)))

    def patches_of(self, image: Image.Image) -> Patches:
        inputs = self.prepare(image).inputs
        return self.look({name: x[None].to(self.hardware.device) for name, x in inputs.items()})[0]

    @torch.inference_mode()
    def look(self, inputs: dict[str, Tensor]) -> list[Patches]:
        """Run the image tower. No label plays a part yet."""
        heads = self.towers.see(inputs["pixels"])
        centers, sizes = heads.boxes.chunk(2, dim=-1)
        columns = (
            torch.cat([centers - sizes / 2, centers + sizes / 2], -1) * inputs["stretch"][:, None],
            functional.normalize(heads.embeddings, dim=-1),
            heads.shift,
            functional.elu(heads.scale) + 1,
        )
        return [Patches(*photo) for photo in zip(*(c.cpu().numpy() for c in columns), strict=True)]

    def proposals(self, patches: Patches) -> tuple[Proposals, Doubles]:
        """Labeled boxes, and the log odds of each."""
        boosts = np.zeros((len(patches.boxes), len(self.classes)), np.float32)
        boosts[:, self._adapted] = dot_products(
            patches.embeddings, self._offsets[self._adapted, len(NAMED) :]
        )
        found = propose(patches, self.queries, self.vocabulary, self.weights, boosts)
        cues = np.column_stack([found.cues[name] for name in NAMED])
        offsets = (cues * self._offsets[found.labels, : len(NAMED)]).sum(axis=1)
        return found, found.log_odds(self.weights) + offsets + boosts[found.patches, found.labels]

    def candidates(self, patches: Patches) -> Candidates:
        found, log_odds = self.proposals(patches)
        scores, boxes = expit(log_odds), patches.boxes[found.patches]
        return Candidates(boxes, scores, found.labels, features=partial(pack, *patches, found.best))

    def objects_in(self, found: Candidates, size: tuple[int, int]) -> list[SceneObject]:
        objects = super().objects_in(found, size)
        return Findings(objects, found.features) if found.features else objects

    def scores_in(self, records: NDArray[Any], label: str) -> Singles:
        """[photo, patch]: a label's scores, from stored features."""
        number = self.classes.index(label)
        queries = np.split(self.queries, self.vocabulary.first_phrases[1:])[number]
        cues = cues_for(records, queries) | {"commonness": self.vocabulary.commonness[number]}
        offsets, direction = np.split(self._offsets[number], [len(NAMED)])
        terms = [*self.weights.items(), *zip(NAMED, offsets, strict=True)]
        log_odds = sum(weight * cues[name] for name, weight in terms)
        if self._adapted[number]:
            log_odds += stored_dots(records, direction)
        return np.asarray(expit(log_odds), np.float32)


def _load_towers(settings: DetectionSettings, hardware: Hardware) -> Towers:
    is_default = (settings.detector, settings.precision) == (OWL_VIT, "auto")
    if is_default and hardware.is_cpu and int8.is_supported():
        return QuickTowers()
    from relsage.detection.owl_stock import StockTowers  # loads transformers

    return StockTowers(settings.detector, hardware)
