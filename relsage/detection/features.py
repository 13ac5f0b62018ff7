"""Enough of OWL's view of a photo, in 12 KB, to look for a new label without the photo.

The patches that are most like any thing are kept. Each one's embedding is stored as its difference
from the photo's mean, in four bits a number.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from relsage.arrays import Singles
from relsage.compiled import in_slices, vectorized
from relsage.detection.regions import areas, pairwise_iou, unrepeated

PATCHES = 40
_SAME_BOX = 0.6
_MIDDLE, _STEP = 7.5, 0.34  # of the 16 levels; a step is in standard deviations
_USUAL_SUPPORT = 0.3


def layout(size: int) -> np.dtype[Any]:
    """One photo's record, for embeddings of this size."""
    numbers = [(name, "<f4", PATCHES) for name in ("shift", "scale", "best", "step")]
    means = [("mean", "<f2", size), ("mean_scale", "<f4"), ("mean_baseline", "<f4")]
    return np.dtype(
        [("boxes", "<f2", (PATCHES, 4)), *numbers, *means, ("codes", "u1", (PATCHES, size // 2))]
    )


def pack(
    boxes: Singles, embeddings: Singles, shift: Singles, scale: Singles, best: Singles
) -> bytes:
    """A row a patch. `best` is its highest logit for any word."""
    order = np.argsort(-best, kind="stable")[: 5 * PATCHES]
    rows = order[unrepeated(pairwise_iou(boxes[order], boxes[order]) > _SAME_BOX)][:PATCHES]
    record, count = np.zeros((), layout(embeddings.shape[1])), len(rows)
    record["mean"] = (embeddings * scale).sum(axis=0) / scale.sum()
    record["mean_scale"], record["mean_baseline"] = scale.mean(), (shift * scale).mean()
    apart = embeddings[rows] - record["mean"]
    steps = apart.std(axis=1, keepdims=True) * _STEP + 1e-9
    low, high = np.hsplit(np.rint(apart / steps + _MIDDLE).clip(0, 15).astype(np.uint8), 2)
    record["codes"][:count], record["boxes"][:count] = low | high << 4, boxes[rows].clip(0, 1)
    for name, column in (
        ("shift", shift[rows]),
        ("scale", scale[rows]),
        ("best", best[rows]),
        ("step", steps),
    ):
        record[name][:count] = column.ravel()
    return record.tobytes()


def embeddings_of(record: Any) -> Singles:
    """[patch, number], of one photo."""
    levels = np.hstack([record["codes"] & 15, record["codes"] >> 4]) - np.float32(_MIDDLE)
    return np.asarray(record["mean"] + levels * record["step"][:, None], np.float32)


def stored_dots(records: NDArray[Any], direction: Singles) -> Singles:
    """[photo, patch]: each kept embedding's dot product with the direction."""
    return _dot_products(records, direction)[0]


def _dot_products(records: NDArray[Any], direction: Singles) -> tuple[Singles, Singles]:
    """With each kept embedding, [photo, patch], and with each photo's mean, [photo, 1]."""
    sums, direction = np.empty((len(records), PATCHES), np.float32), direction.astype(np.float32)
    in_slices(
        lambda part: _sum_levels(records["codes"][part], direction, sums[part]), len(sums), size=256
    )
    means = np.einsum("pn,n->p", records["mean"].astype(np.float32), direction)[:, None]
    return means + records["step"] * (sums - np.float32(_MIDDLE) * direction.sum()), means


def cues_for(records: NDArray[Any], queries: Singles) -> dict[str, Any]:
    """As `calibration.propose` has them, for a label with these phrases; each [photo, patch]."""
    dots, means = map(
        np.maximum.reduce, zip(*(_dot_products(records, q) for q in queries), strict=True)
    )
    sizes = areas(records["boxes"].reshape(-1, 4).astype(np.float32)).reshape(dots.shape)
    logits = np.where(sizes > 0, (dots + records["shift"]) * records["scale"], -99)
    return {
        "constant": 1.0,
        "logit": logits,
        "baseline": records["shift"] * records["scale"],
        "scale": records["scale"],
        "behind_best_box": logits.max(axis=1, keepdims=True) - logits,
        "behind_best_label": (records["best"] - logits).clip(0),
        "mean_logit": means * records["mean_scale"][:, None] + records["mean_baseline"][:, None],
        "area": np.log(sizes + 1e-6),
        "support": _USUAL_SUPPORT,
        "within_namesake": 0.0,
    }


@vectorized
def _sum_levels(codes: Any, direction: Singles, sums: Singles) -> None:
    half = codes.shape[2]
    row = np.empty(half, np.uint8)
    for photo in range(len(codes)):
        for patch in range(PATCHES):
            for n in range(half):
                row[n] = codes[photo, patch, n]
            total = np.float32(0)
            for n in range(half):
                total += np.float32(row[n] & 15) * direction[n]
                total += np.float32(row[n] >> 4) * direction[half + n]
            sums[photo, patch] = total
