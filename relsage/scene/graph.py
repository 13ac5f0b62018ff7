"""Scenes, their objects and relations, and the checks that each must pass."""

import copy
import io
import math
import os
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import force_setattr

from relsage.errors import InputError, LimitError
from relsage.scene import exports
from relsage.scene.arrays import Names, object_columns
from relsage.scene.boxes import Box, Convention
from relsage.scene.mask import Mask

MAX_OBJECTS = 2000
MAX_COORDINATE = 1e9
# What a summary adds to a scene's `extras`: a caption, and the objects that it names outside lines.
CAPTION, ALONE = "caption", "named_alone"
MATCH = "match_score"  # and what `--find` adds for a query of more than one relation


@lru_cache(maxsize=1 << 16)
def word_key(word: str) -> str:
    """The form in which words are compared: `Traffic_Light` is `traffic light`."""
    return " ".join(unicodedata.normalize("NFKC", word).lower().replace("_", " ").split())


def check_predicate(predicate: str) -> None:
    if not isinstance(predicate, str) or not word_key(predicate):
        raise InputError(f"a predicate is a word, not {predicate!r}")
    if word_key(predicate) == "unrelated":
        raise InputError(f"{predicate!r} is not a predicate; list such pairs under 'unrelated'")


class _Record(
    msgspec.Struct,
    frozen=True,
    omit_defaults=True,
    repr_omit_defaults=True,
    forbid_unknown_fields=True,
):
    """Each kind has `extras`: the user's own keys, such as `track_id`, which are only carried."""


class SceneObject(_Record, frozen=True):
    """One thing in a picture. `score` is the probability that it is really there."""

    label: str
    box: Box
    score: float | None = None
    mask: Mask | None = None
    extras: dict[str, Any] = {}

    def __hash__(self) -> int:
        return hash((self.label, self.box, self.score, self.mask))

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


class Relation(_Record, frozen=True, gc=False):
    """`subject predicate object`, the two ends being positions in the scene's objects."""

    subject: int
    predicate: str
    object: int
    score: float | None = None
    extras: dict[str, Any] = {}

    def __hash__(self) -> int:
        return hash((self.subject, self.predicate, self.object, self.score))


class Scene(_Record, frozen=True, kw_only=True):
    """One picture. `unrelated` lists (subject, object) pairs stated to have no relation."""

    image: str = ""
    width: int | None = None
    height: int | None = None
    # With a factory of their own, these two are written even when empty.
    objects: list[SceneObject] = msgspec.field(default_factory=lambda: [])  # noqa: PIE807
    relations: list[Relation] = msgspec.field(default_factory=lambda: [])  # noqa: PIE807
    unrelated: list[tuple[int, int]] = []
    extras: dict[str, Any] = {}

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

    @property
    def is_summary(self) -> bool:
        return ALONE in self.extras

    @property
    def caption(self) -> str:
        """A summary's sentence or two; or the text under the user's own key of that name."""
        return text if isinstance(text := self.extras.get(CAPTION), str) else ""

    def triples(self) -> list[tuple[str, str, str]]:
        """The relations in words: subject, predicate, object."""
        return list(map(self.words, self.relations))

    def words(self, relation: Relation) -> tuple[str, str, str]:
        subject, object_ = self.objects[relation.subject], self.objects[relation.object]
        return subject.label, relation.predicate, object_.label

    def with_answers(self, relations: list[Relation], *, check: bool = True) -> "Scene":
        """A copy with these relations, and without what was said of the former ones."""
        stale = (MATCH, CAPTION, ALONE) if self.is_summary else (MATCH,)
        extras = {key: value for key, value in self.extras.items() if key not in stale}
        changes = {"relations": relations, "unrelated": [], "extras": extras}
        if check:
            return self.replace(**changes)
        twin = copy.copy(self)
        for name, value in changes.items():
            force_setattr(twin, name, value)
        return twin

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
        columns: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> "Scene":
        """A scene from N × 4 boxes and their labels, as lists, arrays or tensors.

        Labels are words, or class ids into `names`. `normalized` boxes run from 0 to 1, and need
        `width` and `height`. Masks are N × height × width, true or above 0.5 on the object.
        `columns` become the objects' `extras`, as in {"track_id": [4, 7]}. `fields` are the
        scene's others: `image`, `width`, `height`, `relations`, `extras`.
        """
        scale = (fields.get("width", 0), fields.get("height", 0)) if normalized else (1, 1)
        if not all(scale):
            raise InputError("normalized boxes need the image's width= and height=")
        own = object_columns(boxes, labels, scores, masks, columns or {}, convention, scale, names)
        return cls(objects=list(map(SceneObject, *own)), **fields)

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
        own = {**detections.data, "class_name": None}
        own["tracker_id"] = getattr(detections, "tracker_id", None)
        return cls.from_arrays(
            detections.xyxy,
            [] if labels is None else labels,
            convention="xyxy",
            names=names,
            scores=detections.confidence,
            masks=detections.mask,
            columns={key: column for key, column in own.items() if column is not None},
            **{"extras": dict(getattr(detections, "metadata", {})), **fields},
        )

    def to_supervision(self, names: Names | None = None) -> Any:
        """The objects as supervision's `Detections`, with `extras` as its data.

        Class ids are positions in `names`, or else among this scene's sorted labels.
        """
        return exports.detections(self, names)

    def to_networkx(self) -> Any:
        """A `MultiDiGraph`: its nodes are the objects' positions, and its edges the relations."""
        return exports.graph(self)

    def to_dataframe(self, rows: exports.Rows = "relations") -> Any:
        """A pandas `DataFrame`, with a row for each of the "relations" or of the "objects"."""
        return exports.frame(self, rows)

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
