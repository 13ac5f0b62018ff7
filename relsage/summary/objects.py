"""Which of a scene's objects may be told: the sure ones, each under one label."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles
from relsage.lexicon import kinship, senses
from relsage.lexicon.categories import Category, category, is_vague
from relsage.lexicon.matching import alike, covers
from relsage.scene import Scene, SceneObject, word_key
from relsage.summary import interest

FAINTEST, FAINTEST_SETTING, SURE_ALONE = 0.2, 0.55, 0.5
MOST_OBJECTS = 200  # the most prominent; pairs grow as the square of this
SAME_PLACE, NEAR_PLACE = 0.6, 0.4  # IoU at which kin, and close kin, are one thing
KIN, CLOSE_KIN = 0.5, 0.8
NARROWER = 0.4
"""A better name for an object is preferred down to this share of the score of its surest."""


class Told(NamedTuple):
    """An object that may be told."""

    label: str
    category: Category
    presence: float
    asked_for: bool
    as_subject: float  # its interest
    as_object: float

    @property
    def prominence(self) -> float:
        return max(self.as_subject, self.as_object)

    @property
    def sureness(self) -> float:
        """That such a thing is there. A street may be, though its box is seldom exact."""
        return (
            math.sqrt(self.presence) if self.category in ("ground", "backdrop") else self.presence
        )


def tellable(scene: Scene, counts: Mapping[str, int]) -> dict[int, Told]:
    """By position in the scene. `counts` says how common labels are: 0 for those asked for."""
    boxes = np.array([thing.box for thing in scene.objects]).reshape(-1, 4)
    extent = boxes[:, 2:].max(axis=0, initial=1)
    frame = np.tile([scene.width or extent[0], scene.height or extent[1]], 2)
    found, visibilities = {}, interest.visibility(boxes / frame).tolist()
    for place, thing in enumerate(scene.objects):
        label, presence = word_key(thing.label), 1.0 if thing.score is None else thing.score
        kind, count = category(label), counts.get(label)
        if presence >= (FAINTEST_SETTING if kind == "setting" else FAINTEST):
            worth = (presence * visibilities[place] * x for x in interest.of_label(kind, count))
            found[place] = Told(label, kind, presence, count == 0, *worth)
    places = sorted(found, key=lambda n: -found[n].prominence)[:MOST_OBJECTS]
    places.sort(key=lambda n: -found[n].presence)
    overlaps = _overlaps(boxes[places], boxes[places])
    kept = {place: found[place] for place in sorted(places)}
    for a, b in np.argwhere(np.triu(overlaps > NEAR_PLACE, 1)).tolist():
        surer, other = kept.get(places[a]), kept.get(places[b])
        if surer and other and _is_one_thing(surer, other, overlaps[a, b]):
            del kept[places[a if _is_better_name(other, surer) else b]]
    return kept


def _overlaps(boxes: Doubles, others: Doubles) -> Doubles:
    """IoU, [box, other]."""
    low = np.maximum(boxes[:, None, :2], others[:, :2])
    shared = (np.minimum(boxes[:, None, 2:], others[:, 2:]) - low).clip(0).prod(axis=2)
    own, theirs = ((each[:, 2:] - each[:, :2]).prod(axis=1) for each in (boxes, others))
    return np.asarray(shared / (own[:, None] + theirs - shared + 1e-9))


@lru_cache(maxsize=1 << 16)
def are_kin(label: str, other: str, *, closely: bool = False) -> bool:
    if alike(label, other) or covers(label, other) or covers(other, label):
        return True
    least = CLOSE_KIN if closely else KIN
    return any(kinship(a, b) >= least for a in senses(label)[:1] for b in senses(other)[:1])


def _is_one_thing(surer: Told, other: Told, overlap: float) -> bool:
    if other.presence == 1:  # annotated, and so two things unless drawn twice
        return overlap > 0.9 and (
            covers(surer.label, other.label) or covers(other.label, surer.label)
        )
    return _are_twins(surer.label, other.label, overlap)


def _are_twins(label: str, other: str, overlap: float) -> bool:
    if category(label) != category(other) or not are_kin(label, other):
        return overlap > 0.999
    return overlap > SAME_PLACE or (label != other and are_kin(label, other, closely=True))


def twins_of(objects: Sequence[SceneObject], place: int) -> list[int]:
    """The other detections of the same thing, which a summary hides behind it."""
    boxes, label = np.array([thing.box for thing in objects]), word_key(objects[place].label)
    overlaps = _overlaps(boxes[[place]], boxes)[0]
    return [
        other
        for other in np.flatnonzero(overlaps > NEAR_PLACE).tolist()
        if other != place
        and objects[other].score
        and _are_twins(label, word_key(objects[other].label), overlaps[other])
    ]


def _is_better_name(other: Told, surer: Told) -> bool:
    narrower = covers(surer.label, other.label) and not alike(surer.label, other.label)
    narrower |= is_vague(surer.label) and not is_vague(other.label)
    narrower |= other.asked_for and not surer.asked_for and surer.category == other.category
    whole = surer.category in ("part", "garment") and other.category in ("person", "animal")
    return (narrower or whole) and other.presence >= NARROWER * surer.presence
