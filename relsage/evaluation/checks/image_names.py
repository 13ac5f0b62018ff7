"""Finds the predicted scene for each true one, by the image's name."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath

from relsage.errors import InputError
from relsage.evaluation.protocol import Thing, things_of
from relsage.images import SUFFIXES
from relsage.scene import Relation, Scene, SceneObject, word_key

MIN_SHARED_IMAGES = 0.1


def pair_images(truth: Sequence[Scene], scenes: Sequence[Scene]) -> list[Scene | None]:
    """For each true scene, all that `scenes` say of its image, or None if they leave it out.

    Two names are of one image if they agree but for folders, suffix, letter case or leading zeros.
    """
    names = [scene.image for scene in truth]
    if names == [scene.image for scene in scenes]:
        return [_merged([scene]) for scene in scenes]
    if len(set(names)) < len(names):
        raise InputError(
            "the truth has scenes with one image name, or none, so these must come in its order"
        )
    by_name = defaultdict(list)
    for scene in scenes:
        by_name[scene.image].append(scene)
    found = _mutual_namesakes(names, list(by_name))
    if len(found) < MIN_SHARED_IMAGES * min(len(names), len(by_name)) or not found:
        theirs = next((name for name in by_name if name not in found.values()), "")
        raise InputError(
            f"its image names are not the truth's: {len(found)} of {len(by_name)} are there "
            f"(it has {theirs!r}; the truth has {next(n for n in names if n not in found)!r})"
        )
    return [_merged(by_name[found[name]]) if name in found else None for name in names]


def _mutual_namesakes(names: list[str], others: list[str]) -> dict[str, str]:
    forth, back = _nearest(names, others), _nearest(others, names)
    found = {}
    for name in names:
        for other in (other for other in forth[name] if name in back[other]):
            for one, rivals in ((name, forth[name]), (other, back[other])):
                if len(rivals) > 1:
                    raise InputError(f"the image {one!r} could be {rivals[0]!r} or {rivals[1]!r}")
            found[name] = other
    return found


def _nearest(names: list[str], others: list[str]) -> dict[str, list[str]]:
    """Each name's namesakes among `others`: those with which it shares the most folders."""
    exact, by_ending = set(others), defaultdict(list)
    for other in others:
        for ending in _endings(other):
            by_ending[ending].append(other)
    return {
        name: [name]
        if name in exact
        else next((by_ending[ending] for ending in _endings(name) if ending in by_ending), [])
        for name in names
    }


def _endings(name: str) -> list[tuple[str, ...]]:
    """A name's stem with all of its folders, then with ever fewer."""
    path = PureWindowsPath(word_key(name))  # splits at either kind of slash
    stem = path.stem if path.suffix in SUFFIXES else path.name
    parts = (*path.parent.parts, stem.lstrip("0"))
    return [parts[start:] for start in range(len(parts))]


def _merged(scenes: list[Scene]) -> Scene:
    """One scene with each of the scenes' objects once, and all of their relations."""
    first = scenes[0]
    if len(scenes) == 1 and len(set(things_of(first))) == len(first.objects):
        return first
    places: dict[Thing, int] = {}
    objects: dict[int, SceneObject] = {}
    relations = []
    for scene in scenes:
        place = [places.setdefault(thing, len(places)) for thing in things_of(scene)]
        for index, each in zip(place, scene.objects, strict=True):
            if index not in objects or (each.score or 0) > (objects[index].score or 0):
                objects[index] = each
        relations += [
            Relation(place[each.subject], each.predicate, place[each.object], each.score)
            for each in scene.relations
        ]
    return first.replace(objects=list(objects.values()), relations=relations, unrelated=[])
