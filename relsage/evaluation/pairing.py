"""Finds the predicted scene for each true one, by the image's name."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PureWindowsPath

from relsage.errors import InputError
from relsage.evaluation.protocol import Thing, things_of
from relsage.images import SUFFIXES
from relsage.scene import Relation, Scene, SceneObject, word_key

MIN_SHARED_IMAGES = 0.1

log = logging.getLogger("relsage")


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
    forth, back = _nearest(names, by_name), _nearest(by_name, names)
    found = {name: other for name, other in forth.items() if back[other] == name}
    if len(found) < MIN_SHARED_IMAGES * min(len(names), len(by_name)) or not found:
        theirs = next((name for name in by_name if name not in found.values()), "")
        raise InputError(
            f"its image names are not the truth's: {len(found)} of {len(by_name)} are there "
            f"(it has {theirs!r}; the truth has {next(n for n in names if n not in found)!r})"
        )
    if strays := len(by_name) - len(found):
        log.warning(f"{strays:,} of {len(by_name):,} images are not in the truth, and are ignored")
    return [_merged(by_name[found[name]]) if name in found else None for name in names]


def _nearest(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Each name's namesake among `others`: the one with which it shares the most folders."""
    exact = dict.fromkeys(others)
    by_stem = defaultdict(list)
    for other in exact:
        by_stem[_parts(other)[0]].append(other)
    nearest = {}
    for name in names:
        namesakes = [name] if name in exact else by_stem.get(_parts(name)[0], [])
        shared = {other: _shared_parts(name, other) for other in namesakes}
        most = max(shared.values(), default=0)
        best = [other for other in namesakes if shared[other] == most]
        if len(best) > 1:
            raise InputError(f"the image {name!r} could be {best[0]!r} or {best[1]!r}")
        if best:
            nearest[name] = best[0]
    return nearest


def _parts(name: str) -> list[str]:
    """A name's stem, then its folders from the inside out."""
    path = PureWindowsPath(word_key(name))  # splits at either kind of slash
    stem = path.stem if path.suffix in SUFFIXES else path.name
    return [stem.lstrip("0"), *reversed(path.parent.parts)]


def _shared_parts(a: str, b: str) -> int:
    pairs = zip(_parts(a), _parts(b), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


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
