"""Label Studio's JSON: tasks with their annotations or predictions, whole or a file each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import Json, decode, decode_record, located
from relsage.formats.scenes.labelstudio_regions import Annotation, Result, make_scene
from relsage.formats.scenes.labelstudio_tasks import KEPT, Kept
from relsage.formats.scenes.source import Source, fields_of
from relsage.scene import Scene

_PHOTO = re.compile(r"\.(jpe?g|png|gif|bmp|tiff?|webp|avif|heic)($|[?#&])", re.IGNORECASE)

View = tuple[str, int | None]
"""One of a task's photos: its key in the data, and its position if that holds a list."""


class Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[Annotation] | None = None
    completions: list[Annotation] | None = None  # as versions before 1.0 call them
    predictions: list[Annotation | int] | None = None  # an export may give only their ids

    @property
    def done(self) -> list[Annotation]:
        done = [
            each for each in self.annotations or self.completions or () if not each.was_cancelled
        ]
        return [each for each in done if each.ground_truth] or done

    @property
    def guess(self) -> Annotation | None:
        """The last prediction, if nobody has annotated the task."""
        guesses = [each for each in self.predictions or () if isinstance(each, Annotation)]
        return guesses[-1] if guesses and not self.done else None


def recognizes(source: Source) -> bool:
    return {"result", "task"} <= source.keys or bool(fields_of(source.fields.get("data", b"")))


def read(source: Source) -> Iterator[Scene]:
    tasks = []
    for number, record in enumerate(source.records, 1):
        with located(f"task {number}"):
            tasks.append(_task(record))
    is_reviewed = any(task.done for task in tasks)
    for number, task in enumerate(tasks, 1):
        with located(f"task {number}"):
            done, guess = task.done, task.guess
            annotation = done[-1] if done else guess or Annotation([])
            views = _views(task.data, annotation.result or [])
            kept = msgspec.convert(task.data.get(KEPT, {}), Kept, strict=False)
            names = {view: kept.image or _name(source, task.data, view) for view in views}
        place = f"task {number} ({', '.join(names.values())})"
        if guess and is_reviewed:
            source.note("tasks that have only predictions are left out", place)
            continue
        if guess:
            source.note("there are only predictions, which nobody has reviewed, for", place)
        if len(done) > 1:
            source.note("only the last of several annotations is read for", place)
        with located(place):
            _check_arrows(annotation.result or [])
        shown = {KEPT, *(key for key, _ in views)}
        own = {key: value for key, value in task.data.items() if key not in shown} | kept.extras
        for view, results in views.items():
            with located(place):
                scene = make_scene(source, place, names[view], results, kept, guess)
            yield scene.replace(extras=own) if own else scene


def _task(record: Json) -> Task:
    """Cloud storage gets each annotation with its task inside."""
    fields = fields_of(record)
    if "data" in fields or "task" not in fields:
        return decode_record(record, Task)
    if "data" not in fields_of(fields["task"]):
        raise InputError("this annotation does not name its photo; export the tasks as JSON")
    data = decode(fields_of(fields["task"])["data"], dict[str, Any])
    return Task(data, [decode(record, Annotation)])


def _views(data: dict[str, Any], results: list[Result]) -> dict[View, list[Result]]:
    """Each photo's regions, with every arrow. A region names a tag, which need not be a key."""
    tags = {result.to_name for result in results if result.is_drawn}
    keys = {tag: _key(data, tag, alone=len(tags) == 1) for tag in tags} or {"": _key(data, "")}
    views: dict[View, list[Result]] = defaultdict(list)
    for key in sorted(set(keys.values()), key=list(data).index):
        is_list = isinstance(data[key], list)
        views |= {(key, n): [] for n in (range(len(data[key])) if is_list else [None])}
    for result in results:
        if result.to_name in keys and not result.is_arrow:
            key = keys[result.to_name]
            view = key, _position(result) if isinstance(data[key], list) else None
            if view not in views:
                raise InputError(f"region {result.id!r} is on photo {view[1]}, which it lacks")
            views[view].append(result)
    arrows = [result for result in results if result.is_arrow]
    return {view: regions + arrows for view, regions in views.items()}


def _check_arrows(results: list[Result]) -> None:
    ends = {end for result in results if result.is_arrow for end in (result.from_id, result.to_id)}
    for end in ends - {result.id for result in results}:
        raise InputError(f"a relation has the end {end!r}, and there is no such region")


def _position(result: Result) -> int:
    """A Repeater numbers its tags."""
    numbered = re.search(r"_(\d{1,9})$", result.to_name)
    return int(numbered[1]) if numbered and result.item_index is None else result.item_index or 0


def _key(data: dict[str, Any], tag: str, *, alone: bool = True) -> str:
    usable = [key for key, value in data.items() if _address(value) and key != KEPT]
    photos = [key for key in usable if _PHOTO.search(_address(data[key]))]
    if tag in (photos or usable):
        return tag
    lists = [key for key in photos if isinstance(data[key], list)]
    if not alone and len(photos) > 1 and not (len(lists) == 1 and re.search(r"_\d+$", tag)):
        raise InputError(f"cannot tell which of {photos} the tag {tag!r} shows; name them alike")
    usable = [key for key in usable if key == "image" or " " not in _address(data[key])]
    for choice in lists * (not alone), ["image"] * ("image" in usable), photos, usable:
        if len(choice) == 1 or (choice and not tag and choice is photos):
            return choice[0]
    raise InputError("its data has no 'image'")


def _address(value: Any) -> str:
    """A text itself, or the first in a list or a record."""
    if isinstance(value, dict | list):
        texts = list(map(_address, value.values() if isinstance(value, dict) else value[:1]))
        return next(
            filter(_PHOTO.search, texts), texts[0] if isinstance(value, list) and texts else ""
        )
    return value if isinstance(value, str) else ""


def _name(source: Source, data: dict[str, Any], view: View) -> str:
    key, position = view
    address = _address(data[key] if position is None else data[key][position])
    if local := re.search(r"/data/local-files/?\?d=([^&]*)", address):
        return unquote(local[1])
    if upload := re.search(r"/upload/(?:\d+/)?((?:[0-9a-f]{8}-)?([^/?]+))$", address):
        # An upload gains a random prefix, which exported photos keep and the user's own lack.
        stored, original = unquote(upload[1]), unquote(upload[2])
        return stored if source.photo(stored) else original
    url = re.match(r"\w+://[^/]*/([^?#]*)", address)
    return unquote(url[1]) if url else address
