"""A picture's objects and the relations between them: the data that every stage shares."""

import math
import unicodedata
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import force_setattr
from numpy.typing import NDArray

from relsage.errors import InputError, LimitError

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in continuous pixels of the upright image, from its top-left corner."""

MAX_OBJECTS = 2000


@lru_cache(maxsize=1 << 16)
def word_key(word: str) -> str:
    """The form under which labels and predicates are compared: `Traffic_Light` is `traffic light`."""
    return " ".join(unicodedata.normalize("NFKC", word).lower().replace("_", " ").split())


class Mask(msgspec.Struct, frozen=True):
    """An object's pixels, as COCO's compressed run lengths. `size` is height, then width."""

    size: tuple[int, int]
    counts: str

    @classmethod
    def from_array(cls, pixels: NDArray[Any]) -> "Mask":
        from pycocotools.mask import encode

        rle = encode(np.asfortranarray(pixels != 0).view(np.uint8))
        return cls((int(rle["size"][0]), int(rle["size"][1])), rle["counts"].decode())

    def to_array(self) -> NDArray[np.bool_]:
        from pycocotools.mask import decode

        return np.asarray(decode({"size": list(self.size), "counts": self.counts})).view(np.bool_)


class SceneObject(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing in a picture. `score` is the probability that it is really there."""

    label: str
    box: Box
    score: float | None = None
    mask: Mask | None = None

    def __post_init__(self) -> None:
        box = tuple(map(float, self.box))
        if len(box) != 4 or not all(map(math.isfinite, box)):
            raise InputError(f"a box is four finite numbers, not {list(box)}")
        if box[2] < box[0] or box[3] < box[1]:
            raise InputError(f"the box {list(box)} is reversed: it should be [x0, y0, x1, y1]")
        if not word_key(self.label):
            raise InputError("an object's label is empty")
        if self.score is not None and not 0 <= self.score <= 1:
            raise InputError(f"an object's score is from 0 to 1, not {self.score}")
        force_setattr(self, "box", box)


class Relation(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """`subject predicate object`, the two ends being positions in the scene's objects."""

    subject: int
    predicate: str
    object: int
    score: float | None = None


class Scene(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One picture. `unrelated` lists (subject, object) pairs stated to have no relation."""

    image: str = ""
    width: int | None = None
    height: int | None = None
    # With a factory of their own, these two are written even when empty.
    objects: list[SceneObject] = msgspec.field(default_factory=lambda: [])  # noqa: PIE807
    relations: list[Relation] = msgspec.field(default_factory=lambda: [])  # noqa: PIE807
    unrelated: list[tuple[int, int]] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        count = len(self.objects)
        if count > MAX_OBJECTS:
            raise LimitError(f"{count} objects in one scene; the limit is {MAX_OBJECTS}")
        ends = [(relation.subject, relation.object) for relation in self.relations]
        for subject, object_ in (*ends, *self.unrelated):
            if not (0 <= subject < count and 0 <= object_ < count):
                raise InputError(f"the pair ({subject}, {object_}) is not among {count} objects")

    def replace(self, **changes: Any) -> "Scene":
        """A copy with some fields changed."""
        return Scene(**(msgspec.structs.asdict(self) | changes))
