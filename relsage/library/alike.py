"""Photos like this one."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.errors import InputError
from relsage.lexicon.matching import covers
from relsage.library.relating import unstored_facts
from relsage.library.results import Hit, Results, hit_of, image_name
from relsage.library.store import Entry, Store
from relsage.scene import Scene
from relsage.search.likeness import Depiction, Likeness
from relsage.storage.names import file_name
from relsage.storage.output import resolved
from relsage.tagging.photos import name_of

if TYPE_CHECKING:
    from relsage.library.library import Library, Place

REMINDED = 50
MOST_REMINDED = 2000


def photos_like(
    library: "Library",
    example: "Place | Scene | int",
    part: Sequence[int | str] | None,
    top: int | None,
) -> Results:
    blocks, store, entry = library.blocks(), library.store, _entry_of(library, example)
    name = image_name(entry) or "the scene"
    if entry.facts is not None and part is None:
        wanted = Depiction.of(entry.facts, store.labels, store.predicates)
    else:
        scene = entry.scene if part is None else _part_of(entry.scene, part, name)
        model = None if entry.model is None else library.setup.model
        wanted = Depiction.of(*unstored_facts(model, Entry("", "", scene, model=entry.model)))
    likeness = Likeness(wanted, blocks, store.labels, store.predicates)
    ids, rough = (
        np.concatenate([np.empty(0, np.int64), *(block.ids for block in blocks)]),
        likeness.reminders(),
    )
    rough[ids == entry.id] = 0
    best = np.argsort(-rough, kind="stable")[: min(max(REMINDED, 2 * (top or 0)), MOST_REMINDED)]
    hits = {}
    for other in store.entries(ids[best[rough[best] > 0]]):
        assert other.facts
        assert other.told
        found = Depiction.of(other.facts, store.labels, store.predicates)
        score, pairs = likeness.compare(found)
        reason = "; ".join(
            f"{wanted.objects[a][0]} #{a} is {found.objects[b][0]} #{b}" for a, b in pairs[:4]
        )
        hit = hit_of(store, other, score, other.told, [b for _, b in pairs], reason)
        hits[hit.id] = hit._replace(counterparts=pairs)
    hits = {id_: hit for id_, hit in hits.items() if hit.score > 0}

    def hits_of(chosen: Indices, _: Doubles) -> list[Hit]:
        return [hits[id_] for id_ in chosen.tolist()]

    told = [
        f"{wanted.objects[s][0]} {word} {wanted.objects[o][0]}"
        for s, word, o, _ in wanted.lines[:3]
    ]
    about = ", ".join(told or [label for label, _ in wanted.objects.values()][:3]) or "no objects"
    scores = np.array([hit.score for hit in hits.values()])
    return Results(
        np.array(list(hits), np.int64), scores, hits_of, f"like {file_name(name)} ({about})"
    )


def _entry_of(library: "Library", example: "Place | Scene | int") -> Entry:
    if isinstance(example, Scene):
        stated = [relation for relation in example.relations if relation.score is None]
        return Entry("", "scene", example.with_answers(stated), model=None if stated else "")
    id_ = example if isinstance(example, int) else _id_of(library.store, os.fspath(example))
    if id_ is None:
        assert not isinstance(example, int)
        if not Path(example).is_file():
            raise InputError(f"{example}: no such photo, here or in {library.database.name}")
        finder = library.finder()
        return Entry("", "photo", finder.split(finder.tag(example))[0], model="")
    return library.store.entry(id_)


def _id_of(store: Store, name: str) -> int | None:
    """The photo at this path, or else the only one of this name."""
    statement = "SELECT id FROM photos WHERE source = ? AND name = ''"
    if rows := store.database.rows(statement, store.stored_place(str(resolved(name)))):
        return int(rows[0][0])
    entries = store.entries(store.ids_named(file_name(name_of(name))))
    if Path(name).is_file():
        entries = [x for x in entries if store.photo_of(x) in (None, str(resolved(name)))]
    entries = [x for x in entries if name in (x.file, image_name(x)) or Path(name).is_file()]
    if len(entries) > 1:
        raise InputError(f"{name}: could be {' or '.join(map(image_name, entries[:2]))}")
    return entries[0].id if entries else None


def _part_of(scene: Scene, part: Sequence[int | str], name: str) -> Scene:
    kept = set[int]()
    for end in [part] if isinstance(part, str) else part:
        places = [
            place
            for place, thing in enumerate(scene.objects)
            if str(end) == str(place)
            or (not str(end).isdecimal() and covers(str(end), thing.label))
        ]
        if not places:
            listed = ", ".join(f"{thing.label} #{n}" for n, thing in enumerate(scene.objects[:10]))
            raise InputError(f"{name}: has no object {end!r}; its first are {listed}")
        kept.update(places)
    objects = [
        o if n in kept else msgspec.structs.replace(o, score=0.0)
        for n, o in enumerate(scene.objects)
    ]
    return scene.replace(objects=objects)
