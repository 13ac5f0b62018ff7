"""Reads the scenes of a file or a dataset's folder, in any format of the table."""

import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TypedDict

from relsage.errors import InputError
from relsage.formats.decoding import located, remark
from relsage.formats.scenes import coco_results, folders, voc, yolo
from relsage.formats.scenes.source import Reading, Source
from relsage.formats.scenes.splits import SplitChoice
from relsage.formats.scenes.table import Format, format_of
from relsage.scene import Scene
from relsage.storage.output import expanded


class ReadOptions(TypedDict, total=False):
    """What a user may say about a file, to pass on to `read_scenes`."""

    format: str | None
    allow_incomplete: bool


def read_scenes(
    path: str | Path,
    *,
    images: str | Path | None = None,
    split: str | None = None,
    prefer_split: str | None = None,
    format: str | None = None,
    allow_incomplete: bool = False,
) -> list[Scene]:
    """All the scenes in a file of any supported format, or in a dataset's folder.

    `images` is the folder of the photos, from which sizes are filled in or checked.
    `split` takes the "train", "val" or "test" part of a dataset, and raises if it has none.
    `prefer_split` instead lets "val" and "test" stand in for each other, with a warning, and takes
    all of data that has no splits.
    `format` names the format, which is otherwise recognized from what the file holds.
    `allow_incomplete` goes on without Open Images' photos, or the names for COCO results.
    """
    options = ReadOptions(format=format, allow_incomplete=allow_incomplete)
    return list(
        stream_scenes(path, images=images, split=split, prefer_split=prefer_split, **options)
    )


def stream_scenes(
    path: str | Path,
    *,
    images: str | Path | None = None,
    split: str | None = None,
    prefer_split: str | None = None,
    format: str | None = None,
    allow_incomplete: bool = False,
) -> Iterator[Scene]:
    """As `read_scenes`, one at a time. A scenes file takes no more memory than two lines."""
    choice = SplitChoice(split or prefer_split, is_required=bool(split))
    path, reading = expanded(path), Reading(None, choice, format, allow_incomplete)
    with located(path):
        files, kind = folders.files_in(path, reading) if path.is_dir() else ([(path, "")], None)
    whole = files[0][0] if len(files) == 1 else path
    with located(whole):
        scenes = _read(files, whole, kind, reading)
        if images is not None:
            # These load Pillow, which is slow to import.
            from relsage.formats.scenes.sizes import with_sizes
            from relsage.images import PhotoFolder

            reading.photos = PhotoFolder(images)
            scenes = with_sizes(scenes, reading.photos, reading.notes)
        if (first := next(scenes, None)) is None:
            part = f"its {choice.stand_in or choice.name} split" if choice.is_found else "it"
            raise InputError(f"{part} holds no scenes")
        choice.check(path, path if kind else whole)
        if choice.stand_in:
            remark(path, f"it has no {choice.name} split, so this one is read", [choice.stand_in])
        if choice.is_unsplit:
            remark(path, "it has no splits, so all of it is read as", [str(choice.name)])
        yield first
        yield from scenes
    for what, places in reading.notes.items():
        remark(whole, what, places)


def _read(
    files: folders.Found, whole: Path, kind: Format | None, reading: Reading
) -> Iterator[Scene]:
    for file, prefix in files:
        source = Source(file, reading, prefix)
        with nullcontext() if file is whole else located(prefix + file.name):
            if kind and not kind.recognizes(source):
                source.note(f"files that are not {kind.name} are left out", file.name)
                continue
            for scene in (kind or format_of(source)).read(source):
                yield scene.replace(image=prefix + scene.image) if prefix else scene


def files_read(
    sources: Iterable[Path | None], images: Path | None = None, *others: str | Path | None
) -> Iterator[str | Path | None]:
    """The files that reading `sources` may open, the photos in `images`, and `others`."""
    from relsage.images import list_photos  # loads Pillow

    yield from others
    for path in map(expanded, filter(None, sources)):
        yield path
        if not (path.is_file() or path.is_dir()):
            continue
        with located(path):
            with suppress(InputError, UnicodeError):  # which reading will report
                if yolo.is_dataset(path) if path.is_dir() else yolo.recognizes(Source(path)):
                    yield from yolo.files_read(path)
            files = list(folders.candidates(path)) if path.is_dir() else [path]
            yield from files
            for file in {file.parent: file for file in files}.values():
                yield from _beside(file)
                yield from list_photos(file.parent.glob("panoptic*/"))
    if images:
        yield from list_photos([images])


def _beside(file: Path) -> Iterator[Path]:
    yield from filter(folders.is_companion, file.parent.iterdir())
    if file.suffix.lower() == ".xml":
        yield from voc.split_lists(file.parent).values()
    with file.open("rb") as opened:
        head = opened.read(1 << 16)
    if re.match(rb'(?s)\W*?\[.*"(category_id|ann_id|image_id":\s*\[)', head):
        yield from coco_results.nearby_files(file)
