"""Bringing a library up to date with some folders, photos and data files."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from relsage.errors import InputError
from relsage.formats import encode_scene, stream_scenes
from relsage.images import SUFFIXES, PhotoFolder
from relsage.library.relating import guess, store_guesses
from relsage.library.setup import Setup
from relsage.library.store import Entry, Store
from relsage.relations.cases.pairs import batches
from relsage.scene import Scene
from relsage.storage import remote
from relsage.storage.output import resolved
from relsage.tagging.photos import file_version, gather_photos

if TYPE_CHECKING:
    from relsage.tagging.object_finder import ObjectFinder

Watch = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
"""Passes items through, as a progress bar does. It is told what they are, and how many."""
SAVE_SECONDS = 2.0


def unwatched(items: Iterable[Any], what: str, total: int | None) -> Iterable[Any]:
    return items


@dataclass
class Tally:
    added: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    errors: list[InputError] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {name: count for name, count in vars(self).items() if name != "errors"}
        counts["could not be read"] = len(self.errors)
        return (
            ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "nothing"
        )


class Sources:
    """What was given, sorted into photos and data. Paths are made absolute, so each counts once."""

    def __init__(self, given: Iterable[str]) -> None:
        self.roots: list[str] = []
        self.data: list[str] = []
        for place in given:
            if not (remote.is_uri(place) or resolved(place).exists()):
                raise InputError(f"{place}: no such file or folder")
            is_photos = remote.is_uri(place) or _holds_only_photos(resolved(place))
            (self.roots if is_photos else self.data).append(
                place if remote.is_uri(place) else str(resolved(place))
            )
        self.photos = gather_photos(self.roots)


def _holds_only_photos(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in SUFFIXES
    return not any((path / name).exists() for name in ("data.yaml", "classes.txt", "obj.names"))


class Indexer:
    def __init__(self, store: Store, setup: Setup, watch: Watch) -> None:
        self._store, self._setup, self._watch = store, setup, watch
        self._database, self.tally = store.database, Tally()

    def add_photos(self, sources: Sources, finder: "ObjectFinder", ray: str | None) -> None:
        from relsage.tagging.jobs.tasks import tag_job

        # Another detector would find other objects, so it counts as a change of every photo.
        way = _digest(msgspec.json.encode(finder.method)).hex()[:8]
        listed = {photo.place: f"{way} {photo.version}" for photo in sources.photos}
        rows = self._database.rows("SELECT source, id, version FROM photos WHERE name = ''")
        known = {self._store.place_of(source): (id_, version) for source, id_, version in rows}
        fresh = [p for p in sources.photos if known.get(p.place, (0, ""))[1] != listed[p.place]]
        self.tally.unchanged += len(listed) - len(fresh)
        gone = {
            id_
            for place, (id_, _) in known.items()
            if place not in listed and _is_under(place, sources.roots)
        }
        unread = []
        for photo in self._watch(fresh, "Checking", len(fresh)) if known else fresh:
            entry = Entry(
                photo.place, "", Scene(), listed[photo.place], id=known.get(photo.place, (None,))[0]
            )
            if not (known and self._follow(entry, way, gone)):
                unread.append((photo, entry))
        self._store.remove(sorted(gone))
        self.tally.removed += len(gone)
        outcomes = (
            tag_job(finder, [photo for photo, _ in unread], {}, ray).run() if unread else iter(())
        )
        found = zip(
            (entry for _, entry in unread),
            self._watch(outcomes, "Indexing", len(unread)),
            strict=True,
        )
        for batch in _timed_batches(found):
            self._add_found(batch, finder)

    def _follow(self, entry: Entry, way: str, gone: set[int]) -> bool:
        """If the same picture is known, and was only touched or moved, note that."""
        entry.digest = _photo_digest(entry.source)
        statement = (
            "SELECT id, source FROM photos WHERE digest = ? AND name = '' AND version LIKE ?"
        )
        for id_, source in (
            self._database.rows(statement, entry.digest, f"{way} %") if entry.digest else ()
        ):
            if id_ == entry.id or id_ in gone or not file_version(self._store.place_of(source)):
                with self._database.writing() as connection:
                    self._store.remove([entry.id] if entry.id and entry.id != id_ else [])
                    own = self._store.stored_place(entry.source), entry.version, entry.file, id_
                    connection.execute(
                        "UPDATE photos SET source = ?, version = ?, file = ? WHERE id = ?", own
                    )
                gone.discard(id_)
                self.tally.moved += id_ != entry.id
                self.tally.unchanged += id_ == entry.id
                return True
        return False

    def _add_found(
        self, batch: list[tuple[Entry, Scene | InputError]], finder: "ObjectFinder"
    ) -> None:
        entries, features, choices = [], [], self._setup.choices
        for entry, outcome in batch:
            if isinstance(outcome, InputError):
                self.tally.errors.append(outcome)
                self._store.remove([entry.id] if entry.id else [])
                continue
            scene, record = finder.split(outcome)
            sought = len(finder.library_labels) if record else None
            digest = entry.digest or _photo_digest(entry.source)
            entry = replace(entry, found=scene.replace(image=""), digest=digest, sought=sought)
            entry.model = choices.model_digest
            for old in self._store.entries(filter(None, [entry.id])):
                if old.lessons and old.digest == digest:
                    entry.found, entry.lessons = (
                        _with_corrected_objects(entry.found, old),
                        old.lessons,
                    )
            entries.append(entry)
            features.append(record)
        self._write(entries, features, finder.detector_name)

    def add_data(self, file: str, images: str | Path | None) -> None:
        """Scenes are known by their images' names, and then by their order."""
        store, folder = self._store, PhotoFolder(images) if images else None
        statement = "SELECT name, id, digest FROM photos WHERE source = ?"
        known = {
            name: (id_, digest)
            for name, id_, digest in self._database.rows(statement, store.stored_place(file))
        }
        others = self._database.rows("SELECT DISTINCT source FROM photos WHERE name != ''")
        lost = {source for (source,) in others if not file_version(store.place_of(source))}
        uses, model = Counter[str](), self._setup.choices.model_digest
        for batch in batches(
            self._watch(stream_scenes(file, images=images), "Indexing", None), 1 << 17
        ):
            entries = []
            for scene in batch:
                uses[scene.image] += 1
                name, found = f"{uses[scene.image]} {scene.image}", _as_stated(scene)
                photo = folder and folder.get(scene.image)
                version = os.fsdecode(store.stored_place(str(resolved(photo)))) if photo else ""
                entry = Entry(
                    file,
                    name,
                    found,
                    version,
                    _digest(encode_scene(found)),
                    None if found.relations else model,
                )
                entry.id, digest = known.pop(name, (None, None))
                if digest == entry.digest:
                    self.tally.unchanged += 1
                    self._note_photo(entry)
                elif not (lost and self._follow_scene(entry, lost)):
                    entries.append(entry)
            self._write(entries, [None] * len(entries), "")
        store.remove([id_ for id_, _ in known.values()])
        self.tally.removed += len(known)

    def _note_photo(self, entry: Entry) -> None:
        if entry.version:
            with self._database.writing() as connection:
                statement = "UPDATE photos SET version = ?1 WHERE id = ?2 AND version != ?1"
                connection.execute(statement, (entry.version, entry.id))

    def _follow_scene(self, entry: Entry, lost: set[bytes]) -> bool:
        """If the scene is known from a data file that is no longer there, it has moved."""
        statement = "SELECT id, source FROM photos WHERE digest = ? AND name = ?"
        for id_, source in self._database.rows(statement, entry.digest, entry.name):
            if source in lost and entry.id is None:
                with self._database.writing() as connection:
                    own = self._store.stored_place(entry.source), id_
                    connection.execute("UPDATE photos SET source = ? WHERE id = ?", own)
                self.tally.moved += 1
                return True
        return False

    def _write(
        self, entries: Sequence[Entry], features: Sequence[bytes | None], detector: str
    ) -> None:
        if not entries:
            return
        model = self._setup.model if any(entry.model is not None for entry in entries) else None
        guesses, replaced = guess(model, entries), [entry.id for entry in entries if entry.id]
        with self._database.writing() as connection:
            self._store.remove([entry.id for entry in entries if entry.id and not entry.lessons])
            store_guesses(self._store, model, entries, guesses)
            rows = [
                (entry.id, detector, x) for entry, x in zip(entries, features, strict=True) if x
            ]
            connection.executemany("REPLACE INTO features VALUES (?, ?, ?)", rows)
        self.tally.changed += len(replaced)
        self.tally.added += len(entries) - len(replaced)


def _with_corrected_objects(found: Scene, old: Entry) -> Scene:
    """When the same picture is read by another detector, its lessons must keep their objects."""
    kept = {end for lesson in old.lessons.values() for end in lesson.ends}
    objects = [
        thing if place in kept else msgspec.structs.replace(thing, score=0.0)
        for place, thing in enumerate(old.found.objects[: max(kept) + 1])
    ]
    return found.replace(objects=[*objects, *found.objects])


def _as_stated(scene: Scene) -> Scene:
    """Relations with scores were some model's guesses, and are guessed anew."""
    stated = [relation for relation in scene.relations if relation.score is None]
    return scene.with_answers(stated).replace(unrelated=scene.unrelated)


def _is_under(place: str, roots: Sequence[str]) -> bool:
    return any(
        place == root
        or place.startswith(root.rstrip("/\\") + ("/" if remote.is_uri(root) else os.sep))
        for root in roots
    )


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _photo_digest(place: str) -> bytes:
    """Empty if it is not on this machine, or cannot be read."""
    try:
        with Path(place).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()[:16]
    except OSError:
        return b""


def _timed_batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    batch, start = [], time.monotonic()
    for item in items:
        batch.append(item)
        if time.monotonic() - start > SAVE_SECONDS:
            yield batch
            batch, start = [], time.monotonic()
    if batch:
        yield batch
