"""A picture's objects and the relations between them: the data that every stage shares."""

import io
import math
import os
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec.structs import force_setattr
from numpy.typing import NDArray

from relsage.errors import InputError, LimitError

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in continuous pixels of the upright image, from its top-left corner."""

Convention = Literal["xyxy", "xywh", "cxcywh", "yxyx"]
Names = Sequence[str] | Mapping[int, str]
"""The label of each class id."""

MAX_OBJECTS = 2000
MAX_COORDINATE = 1e9
MAX_MASK_PIXELS = 1 << 28


@lru_cache(maxsize=1 << 16)
def word_key(word: str) -> str:
    """The form in which words are compared: `Traffic_Light` is `traffic light`."""
    return " ".join(unicodedata.normalize("NFKC", word).lower().replace("_", " ").split())


def tidy(number: float) -> float:
    """A coordinate without the noise that a change of box convention adds; whole if it can be."""
    return int(number) if number % 1 == 0 else round(number, 9)


def to_box(
    numbers: Sequence[float], convention: Convention, scale: Sequence[float] = (1, 1)
) -> Box:
    """A box from another convention. `scale` is the pixels in one unit, across and down."""
    a, b, c, d = numbers
    if convention in ("xywh", "cxcywh") and (c < 0 or d < 0):
        raise InputError(f"the box {list(numbers)} is reversed: its width or height is negative")
    match convention:
        case "xyxy":
            x0, y0, x1, y1 = a, b, c, d
        case "yxyx":
            x0, y0, x1, y1 = b, a, d, c
        case "xywh":
            x0, y0, x1, y1 = a, b, a + c, b + d
        case "cxcywh":
            x0, y0, x1, y1 = a - c / 2, b - d / 2, a + c / 2, b + d / 2
        case _:
            raise InputError(f"a box convention is xyxy, xywh, cxcywh or yxyx, not {convention!r}")
    across, down = scale
    return tidy(x0 * across), tidy(y0 * down), tidy(x1 * across), tidy(y1 * down)


def check_predicate(predicate: str) -> None:
    if not isinstance(predicate, str) or not word_key(predicate):
        raise InputError(f"a predicate is a word, not {predicate!r}")
    if word_key(predicate) == "unrelated":
        raise InputError(f"{predicate!r} is not a predicate; list such pairs under 'unrelated'")


def check_mask_size(size: tuple[int, int]) -> None:
    if min(size) < 1:
        raise InputError(f"a mask's size is its height and width, not {list(size)}")
    if size[0] * size[1] > MAX_MASK_PIXELS:
        raise LimitError(f"a mask of size {list(size)}; the limit is {MAX_MASK_PIXELS:,} pixels")


def _covers(counts: str, pixels: int) -> bool:
    """Whether compressed run lengths are well formed, and add up to `pixels`.

    A character holds five bits of a signed number, low bits first, and a sixth that means "more
    to come". From the fourth run on, the number is the difference from the run two before.
    """
    codes = np.frombuffer(counts.encode(errors="surrogatepass"), np.uint8).astype(np.int64) - 48
    if not counts or (codes >> 6).any() or codes[-1] & 32:
        return False
    ends = np.flatnonzero(codes < 32)
    starts = np.concatenate(([0], ends[:-1] + 1))
    lengths = ends + 1 - starts
    if lengths.max() > 6:
        return False
    shifts = 5 * (np.arange(len(codes)) - starts.repeat(lengths))
    runs = np.add.reduceat((codes & 31) << shifts, starts) - (codes[ends] >> 4 << 5 * lengths)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return bool(runs.min() >= 0 and runs.max() <= pixels and runs.sum() == pixels)


class Mask(msgspec.Struct, frozen=True):
    """An object's pixels, as COCO's compressed run lengths. `size` is height, then width."""

    size: tuple[int, int]
    counts: str

    def __post_init__(self) -> None:
        # pycocotools would read or write past its buffers.
        check_mask_size(self.size)
        if not _covers(self.counts, self.size[0] * self.size[1]):
            raise InputError(f"the mask's run lengths do not fill its size {list(self.size)}")

    @classmethod
    def from_array(cls, pixels: NDArray[Any]) -> "Mask":
        from pycocotools.mask import encode

        if pixels.ndim != 2:
            raise InputError(f"a mask is a height × width array, not one of shape {pixels.shape}")
        check_mask_size(pixels.shape)
        return cls(
            pixels.shape, encode(np.asfortranarray(pixels != 0).view(np.uint8))["counts"].decode()
        )

    def to_array(self) -> NDArray[np.bool_]:
        from pycocotools.mask import decode

        return np.asarray(decode({"size": list(self.size), "counts": self.counts})).view(np.bool_)


class SceneObject(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One thing in a picture. `score` is the probability that it is really there."""

    label: str
    box: Box
    score: float | None = None
    mask: Mask | None = None

    def __post_init__(self) -> None:
        box = tuple(map(float, self.box))
        if len(box) != 4 or not (
            -MAX_COORDINATE <= box[0] <= box[2] <= MAX_COORDINATE
            and -MAX_COORDINATE <= box[1] <= box[3] <= MAX_COORDINATE
        ):
            raise _bad_box(box)
        if not isinstance(self.label, str):
            raise InputError(f"a label is a word, not {self.label!r}")
        if not word_key(self.label):
            raise InputError("an object's label is empty")
        if self.score is not None and not 0 <= self.score <= 1:
            raise InputError(f"an object's score is from 0 to 1, not {self.score}")
        force_setattr(self, "box", box)


class Relation(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """`subject predicate object`, the two ends being positions in the scene's objects."""

    subject: int
    predicate: str
    object: int
    score: float | None = None


class Scene(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True
):
    """One picture. `unrelated` lists (subject, object) pairs stated to have no relation."""

    image: str = ""
    width: int | None = None
    height: int | None = None
    # With a factory of their own, these two are written even when empty.
    objects: list[SceneObject] = msgspec.field(default_factory=lambda: [])  # noqa: PIE807
    relations: list[Relation] = msgspec.field(default_factory=lambda: [])  # noqa: PIE807
    unrelated: list[tuple[int, int]] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        if not isinstance(self.image, str):
            if not isinstance(self.image, os.PathLike):
                raise InputError(f"a scene's image is a name or a path, not {_brief(self.image)}")
            force_setattr(self, "image", os.fsdecode(self.image))
        try:
            self._check_objects()
            self._check_relations()
        except InputError:
            raise
        except (AttributeError, TypeError, ValueError) as error:
            # Types are looked at only now, so that a valid scene pays nothing for it.
            raise InputError(self._wrong_type() or f"not a valid scene: {error}") from error

    def _wrong_type(self) -> str | None:
        for name, kind in ("objects", SceneObject), ("relations", Relation):
            parts = getattr(self, name)
            if not isinstance(parts, list | tuple):
                return f"{name} is a list of {kind.__name__}s, not {_brief(parts)}"
            for part in parts:
                if not isinstance(part, kind):
                    fields = ", ".join(kind.__struct_fields__[:3])
                    return f"each of {name} is a {kind.__name__}({fields}), not {_brief(part)}"
        for relation in self.relations:
            for end in relation.subject, relation.object:
                if not hasattr(end, "__index__"):
                    return f"a relation's ends are positions in objects, from 0, not {_brief(end)}"
        return None

    def _check_objects(self) -> None:
        if len(self.objects) > MAX_OBJECTS:
            raise LimitError(
                f"{len(self.objects)} objects in one scene; the limit is {MAX_OBJECTS}"
            )
        if any(side is not None and not 0 < side <= MAX_COORDINATE for side in self._size):
            raise InputError(f"an image cannot be {self.width} × {self.height} pixels")
        sizes = {(thing.mask.size[1], thing.mask.size[0]) for thing in self.objects if thing.mask}
        if len(sizes if None in self._size else sizes | {self._size}) > 1:
            found = " and ".join(f"{width} × {height}" for width, height in sorted(sizes))
            raise InputError(f"masks must all have the image's size, and these are {found}")

    def _check_relations(self) -> None:
        count = len(self.objects)
        for relation in self.relations:
            if not (0 <= relation.subject < count and 0 <= relation.object < count):
                raise _out_of_range(relation.subject, relation.object, count)
            if relation.score is not None and not math.isfinite(relation.score):
                raise InputError(f"a relation's score is a finite number, not {relation.score}")
        for subject, object_ in self.unrelated:
            if not (0 <= subject < count and 0 <= object_ < count):
                raise _out_of_range(subject, object_, count)
        for predicate in {relation.predicate for relation in self.relations}:
            check_predicate(predicate)

    @property
    def _size(self) -> tuple[int | None, int | None]:
        return self.width, self.height

    def replace(self, **changes: Any) -> "Scene":
        """A copy with some fields changed."""
        return Scene(**(msgspec.structs.asdict(self) | changes))

    @classmethod
    def from_arrays(
        cls,
        boxes: Any,
        labels: Iterable[Any],
        *,
        convention: Convention,
        normalized: bool = False,
        names: Names | None = None,
        scores: Any = None,
        masks: Any = None,
        **fields: Any,
    ) -> "Scene":
        """A scene from N × 4 boxes and their labels, as lists, arrays or tensors.

        Labels are words, or class ids into `names`. `normalized` boxes run from 0 to 1, and need
        `width` and `height`. Masks are N × height × width, true or above 0.5 on the object.
        `fields` are the scene's others: `image`, `width`, `height`, `relations`.
        """
        scale = (fields.get("width", 0), fields.get("height", 0)) if normalized else (1, 1)
        if not all(scale):
            raise InputError("normalized boxes need the image's width= and height=")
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
        for what, column in columns.items():
            if len(column) != count:
                raise InputError(f"there are {count} boxes but {len(column)} {what}")
        return cls(objects=list(map(SceneObject, *columns.values())), **fields)

    @classmethod
    def from_torchvision(cls, output: Mapping[str, Any], names: Names, **fields: Any) -> "Scene":
        """One image's output from a torchvision detector. `names`: `weights.meta["categories"]`."""
        extras: dict[str, Any] = {key: output.get(key) for key in ("scores", "masks")}
        return cls.from_arrays(
            output["boxes"], output["labels"], convention="xyxy", names=names, **extras, **fields
        )

    @classmethod
    def from_detectron2(cls, instances: Any, names: Names, **fields: Any) -> "Scene":
        """detectron2's predicted `Instances`. `names` is the metadata's `thing_classes`."""
        height, width = map(int, instances.image_size)
        return cls.from_arrays(
            instances.pred_boxes.tensor,
            instances.pred_classes,
            convention="xyxy",
            names=names,
            scores=getattr(instances, "scores", None),
            masks=getattr(instances, "pred_masks", None),
            **{"width": width, "height": height, **fields},
        )

    @classmethod
    def from_supervision(
        cls, detections: Any, names: Names | None = None, **fields: Any
    ) -> "Scene":
        """supervision's `Detections`. Without `names`, labels come from its `class_name` data."""
        labels = detections.data.get("class_name") if names is None else detections.class_id
        if labels is None and len(detections.xyxy):
            raise InputError("these detections need `class_name` data, or `class_id` and names=")
        return cls.from_arrays(
            detections.xyxy,
            [] if labels is None else labels,
            convention="xyxy",
            names=names,
            scores=detections.confidence,
            masks=detections.mask,
            **fields,
        )

    def _repr_png_(self) -> bytes:
        """How a notebook shows the scene."""
        from relsage.report.pictures import draw_scene

        picture = io.BytesIO()
        draw_scene(self).save(picture, "PNG")
        return picture.getvalue()


def _brief(value: object) -> str:
    return " ".join(reprlib.repr(value).split())


def _bad_box(box: tuple[float, ...]) -> InputError:
    if len(box) != 4 or not all(map(math.isfinite, box)):
        return InputError(f"a box is four finite numbers, not {list(box)}")
    if box[2] < box[0] or box[3] < box[1]:
        return InputError(f"the box {list(box)} is reversed: it should be [x0, y0, x1, y1]")
    return LimitError(f"the box {list(box)} is past the limit of {MAX_COORDINATE:,.0f}")


def _out_of_range(subject: int, object_: int, count: int) -> InputError:
    return InputError(f"the pair ({subject}, {object_}) is out of range: there are {count} objects")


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
