"""A detector's lists, arrays or tensors as the fields of objects."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relsage.errors import InputError
from relsage.scene.boxes import Convention, to_box
from relsage.scene.mask import Mask

Names = Sequence[str] | Mapping[int, str]
"""The label of each class id."""


def object_columns(
    boxes: Any,
    labels: Iterable[Any],
    scores: Any,
    masks: Any,
    extras: Mapping[str, Any],
    convention: Convention,
    scale: Sequence[float],
    names: Names | None,
) -> list[list[Any]]:
    """The objects' labels, boxes, scores, masks and extras, as five lists of one length."""
    rows = _array(boxes, "boxes")
    if rows.size and rows.shape[1:] != (4,):
        raise InputError(f"boxes are an N × 4 array, not one of shape {rows.shape}")
    columns: dict[str, list[Any]] = {
        "labels": [_label(label, names) for label in labels],
        "boxes": [to_box(row, convention, scale) for row in rows.tolist() if row],
    }
    count = len(columns["boxes"])
    columns["scores"] = (
        [None] * count if scores is None else _array(scores, "scores").ravel().tolist()
    )
    columns["masks"] = [None] * count if masks is None else [_mask(mask) for mask in masks]
    own = {key: each.tolist() if hasattr(each, "tolist") else each for key, each in extras.items()}
    for what, column in [*columns.items(), *own.items()]:
        if len(column) != count:
            raise InputError(f"there are {count} boxes but {len(column)} {what}")
    return [*columns.values(), [{key: own[key][n] for key in own} for n in range(count)]]


def _array(values: Any, what: str) -> NDArray[np.float64]:
    if hasattr(values, "detach"):  # a tensor, on any device
        values = values.detach().cpu().double()
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} are not an array of numbers: {error}") from error


def _mask(pixels: Any) -> Mask:
    inside = _array(pixels, "masks") > 0.5
    return Mask.from_array(inside[0] if inside.ndim == 3 and len(inside) == 1 else inside)


def _label(label: Any, names: Names | None) -> str:
    if isinstance(label, str):
        return str(label)  # not numpy's subclass
    if names is None:
        raise InputError(f"the label {label} is not a word; pass names= to give class ids words")
    if int(label) not in (names if isinstance(names, Mapping) else range(len(names))):
        raise InputError(f"class id {int(label)} is not among the {len(names)} names")
    return str(names[int(label)])
