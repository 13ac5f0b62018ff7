"""How much a person would want to hear of an object, or of a predicate. It never alters a score."""

from functools import lru_cache

import numpy as np

from relsage.arrays import Doubles
from relsage.lexicon.categories import Category, category
from relsage.lexicon.predicates import implied_by, is_place, meaning, place_of, stem

SIZE_POWER = 0.2  # of an object's share of the photo
OFF_CENTER = (3.0, 1.5)  # sideways, and up or down
LIKELY, LIKELY_ACTION = 0.3, 0.47
"""The least chance of a line, if both of its objects are there."""
TAUGHT = 4.0  # for a predicate that a user taught, against others of the same pair
NAMESAKES = 0.4  # for a line between two things of one label
USUAL_GARMENT = 300  # examples; a commoner one is duller, as nearly everyone wears it
AS_SUBJECT: dict[Category, float] = {
    "person": 1.0,
    "animal": 1.2,
    "vehicle": 1.0,
    "thing": 1.0,
    "part": 0.15,
    "garment": 0.1,
    "ground": 0.05,
    "backdrop": 0.05,
    "setting": 0.0,
}
AS_OBJECT: dict[Category, float] = {
    "person": 0.6,
    "animal": 1.2,
    "vehicle": 1.0,
    "thing": 1.0,
    "part": 0.05,
    "garment": 0.2,
    "ground": 0.5,
    "backdrop": 0.25,
    "setting": 0.4,
}
TELLING = {
    "action": 1.0,
    "gaze": 0.8,
    "hold": 0.8,
    "posture": 0.6,
    "wear": 0.5,
    "contact": 0.35,
    "side": 0.2,
    "has": 0.15,
    "vague": 0.12,
}
_GROUPS = {
    **dict.fromkeys(("hold", "carry"), "hold"),
    **dict.fromkeys(("look at", "watch"), "gaze"),
    **dict.fromkeys(("in", "on", "at"), "contact"),
    **dict.fromkeys(("next to", "in front of"), "side"),
    "wear": "wear",
    "has": "has",
}


def visibility(boxes: Doubles) -> Doubles:
    """Of boxes in fractions of the photo: the large and the central are noticed first."""
    sizes = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1).clip(1e-6, 1)
    offsets = ((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5).clip(-0.5, 0.5)
    return np.asarray(sizes**SIZE_POWER * np.exp(-(offsets**2) @ OFF_CENTER))


def of_label(kind: Category, count: int | None) -> tuple[float, float]:
    """As a subject and as an object. `count` is how common its label is; 0 if it was asked for."""
    as_subject, as_object = AS_SUBJECT[kind], AS_OBJECT[kind]
    if count == 0:
        as_object = max(as_object, 1)
    elif count and kind == "garment":
        as_object *= min((USUAL_GARMENT / count) ** 0.5, 1.5)
    return as_subject, as_object


@lru_cache(maxsize=1 << 16)
def telling(predicate: str, subject: Category, object_: Category, asked_for: bool) -> float:
    """How much the predicate says of two such things, from 0 to 1. `asked_for` is the object."""
    name, place, alive = meaning(predicate), place_of(predicate), subject in ("person", "animal")
    if not (place or name in _GROUPS):
        return 0.0 if object_ == "setting" else TELLING["action"]
    if not asked_for and _goes_without_saying(name, subject, object_):
        return 0.0
    if object_ == "garment" and name != "wear" and (place or name == "has"):
        return 0.0  # `wear` says it better
    if place and name != place:  # only what lives has a posture worth telling
        plain = TELLING[_GROUPS.get(place, "vague")]
        return plain * (TELLING["posture"] / TELLING["contact"] if alive else 0.5)
    if not (place or alive):  # a table holds nothing worth the word
        return TELLING["has"] / (1 if name == "has" else 2)
    return TELLING[_GROUPS.get(name, "vague")]


def _goes_without_saying(name: str, subject: Category, object_: Category) -> bool:
    """Or else is nonsense. `name` is a place or one of the commonest verbs."""
    place, scenery = place_of(name), {"ground", "backdrop"}
    if object_ == "setting":
        return name != "in"
    if subject in ("part", "garment") and place:  # it is told as its owner's
        return True
    if object_ == "part" and subject in ("person", "animal"):  # everyone has a face
        return place not in ("on", "in")
    if not place:
        return name != "has" and object_ in ("part", "backdrop")
    under_the_sky = "backdrop" in (subject, object_) and place in ("above", "under")
    return under_the_sky or {subject, object_} <= scenery


@lru_cache(maxsize=1 << 16)
def telling_of(predicate: str, subject: Category, label: str, asked_for: bool) -> float:
    """`telling`, where the object has this label."""
    tells = telling(predicate, subject, category(label), asked_for)
    return tells / 2 if _repeats_label(predicate, label) else tells


@lru_cache(maxsize=1 << 12)
def telling_each(
    predicates: tuple[str, ...], subject: Category, label: str, asked_for: bool
) -> Doubles:
    return np.array([telling_of(word, subject, label, asked_for) for word in predicates])


@lru_cache(maxsize=1 << 16)
def least_chance(predicate: str) -> float:
    """Under an action's, a plainer word is told in its place."""
    return LIKELY if is_place(predicate) else LIKELY_ACTION


@lru_cache(maxsize=16)
def least_chances(predicates: tuple[str, ...]) -> Doubles:
    return np.array(list(map(least_chance, predicates)))


def _repeats_label(predicate: str, label: str) -> bool:
    """As `skateboard on` does for a skateboard, where `ride` says as much."""
    return bool(implied_by(predicate)) and stem(label).startswith(stem(predicate).partition(" ")[0])
