"""Fit the probes that tell background from objects in OWL-ViT's middle layers.

    python scripts/fit_merging.py DATA/vrd/train-photos

They are ridge regressions on the network's own final logits, so no annotation is used.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from relsage import RelationModel
from relsage.detection import DetectionSettings
from relsage.detection.merging import MERGES, PROBES_FILE, Tokens
from relsage.detection.owl import OwlDetector
from relsage.detection.owl_quick import QuickTowers
from relsage.images import list_photos, read_image

RIDGE = 100


def probe(rows: Tensor, targets: Tensor) -> Tensor:
    rows = rows - rows.mean(dim=0)
    gram = rows.T @ rows + RIDGE * torch.eye(rows.shape[1])
    weights: Tensor = torch.linalg.solve(gram, rows.T @ (targets - targets.mean()))
    return weights


def main(photos: Path) -> None:
    seen: dict[int, list[Tensor]] = {layer: [] for layer in MERGES}

    def record(layer: int, tokens: Tokens, _keys: Tensor) -> Tokens:
        if layer in seen:
            seen[layer].append(tokens.standardized()[1:])
        return tokens

    labels = RelationModel.pretrained("general").sought_labels
    detector = OwlDetector(DetectionSettings(device="cpu"), labels)
    if not isinstance(detector.towers, QuickTowers):
        sys.exit("this needs an x86 CPU with AVX2")
    detector.towers.merge = record
    patches = (detector.patches_of(read_image(photo)) for photo in list_photos([photos]))
    best = torch.cat([torch.from_numpy(detector.proposals(each)[0].best) for each in patches])
    np.save(PROBES_FILE, torch.stack([probe(torch.cat(rows), best) for rows in seen.values()]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
