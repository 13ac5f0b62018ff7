"""Recognizes a file's format from what it holds, and reads its scenes."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import Fields, Json, check_size, decode, located, read_lines
from relsage.formats.scenes import (
    coco,
    coco_results,
    jsonl,
    labelstudio,
    openimages,
    psg,
    visual_genome,
    vrd,
    yolo,
)
from relsage.scene import Scene
from relsage.storage.output import expanded, hidden

if TYPE_CHECKING:
    from relsage.images import PhotoFolder

Lines = Iterator[tuple[int, str]]

_COMPANIONS = {*vrd.WORD_LISTS, coco.REL_FILE, visual_genome.SIZES_FILE, *yolo.NAME_FILES}
_UNKNOWN = "not scenes, VRD, COCO, Visual Genome, PSG, Open Images, Label Studio or YOLO"
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv")
_USE_TAG = "`relsage tag` finds the objects in photos"
_MAX_TITLE_LINES = 20


def read_scenes(
    path: str | Path, *, images: str | Path | None = None, split: str | None = None
) -> list[Scene]:
    """All the scenes in a file of any supported format, or in a dataset's folder.

    `images` is the folder of the photos, from which sizes are filled in or checked.
    `split` takes the "train" or "test" part of a PSG file, the one format that holds both;
    other formats ignore it.
    """
    return list(stream_scenes(path, images=images, split=split))


def stream_scenes(
    path: str | Path, *, images: str | Path | None = None, split: str | None = None
) -> Iterator[Scene]:
    """As `read_scenes`, one at a time. A scenes file takes no more memory than one line."""
    path = expanded(path)
    with located(path):
        source = _annotations_in(path) if path.is_dir() else path
    with located(source):
        scenes = _read(source, images, split)
        if (first := next(scenes, None)) is None:
            raise InputError("it holds no scenes")
        yield first
        yield from scenes


def files_read(
    sources: Iterable[Path | None], images: Path | None = None, *others: str | Path | None
) -> Iterator[str | Path | None]:
    """The files that reading `sources` may open, the photos in `images`, and `others`."""
    yield from others
    for path in map(expanded, filter(None, sources)):
        yield path
        if not (path.is_file() or path.is_dir()):
            continue
        with located(path):
            source = _annotations_in(path) if path.is_dir() else path
            if source.is_dir() or _is_yolo(source):
                yield from yolo.files_read(source)
                continue
            with source.open("rb") as opened:
                is_results = re.match(rb'(?s)\W*?\[.*"category_id"', opened.read(1 << 16))
            yield source
            for file in source.parent.iterdir():
                if _is_companion(file) or (is_results and file.suffix == ".json"):
                    yield file
    if images:
        from relsage.images import list_photos  # loads Pillow

        yield from list_photos([images])


def _is_companion(file: Path) -> bool:
    return file.name in _COMPANIONS or openimages.is_name_list(file)


def _annotations_in(folder: Path) -> Path:
    """The folder's one annotation file, or the folder itself if it holds YOLO labels."""
    if yolo.names_file(folder) and yolo.label_files(folder):
        return folder
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _SUFFIXES
        and not (file.name.startswith(".") or _is_companion(file))
    ]
    # A job may write into the folder that it reads.
    files = [file for file in files if not hidden(file, "job").exists()] or files
    if len(files) > 1:
        raise InputError(f"name one of its files: {', '.join(file.name for file in files[:8])}")
    if not (files or yolo.names_file(folder) or yolo.label_files(folder)):
        raise InputError(f"the folder holds no annotations; {_USE_TAG}")
    return files[0] if files else folder


def _read(path: Path, images: str | Path | None, split: str | None) -> Iterator[Scene]:
    if path.is_dir() or _is_yolo(path):
        return yolo.read(path, images)
    if _is_photo(path):
        raise InputError(f"a photo, not annotations; {_USE_TAG}")
    if images is None:
        return _read_file(path, None, split)
    # These load Pillow, which is slow to import.
    from relsage.formats.scenes.sizes import with_sizes
    from relsage.images import PhotoFolder

    photos = PhotoFolder(images)
    return with_sizes(_read_file(path, photos, split), photos)


def _is_photo(path: Path) -> bool:
    if path.suffix.lower() in ("", *_SUFFIXES):
        return False
    from relsage.images import SUFFIXES  # loads Pillow

    return path.suffix.lower() in SUFFIXES


def _is_yolo(path: Path) -> bool:
    if path.suffix.lower() == ".txt":
        first = next((line for line in read_lines(path) if line.strip()), "0")
        return bool(re.match(r"\s*-?\d", first))
    return path.suffix.lower() in (".yaml", ".yml")


def _read_file(path: Path, photos: "PhotoFolder | None", split: str | None) -> Iterator[Scene]:
    if path.suffix.lower() in (".json", ".csv"):
        check_size(path)
    rest = enumerate(read_lines(path), 1)
    number, first = next(((number, line) for number, line in rest if not line.isspace()), (0, ""))
    if not first:
        raise InputError("the file is empty")
    lines = chain([(number, first)], rest)
    if not re.match(r"\s*[{[]", first):
        return _read_table(path, lines, photos)
    if _starts_scene_lines(path, first):
        return jsonl.read(lines)
    text = _whole_text(path, lines)
    if re.match(r"\s*\[", first):
        return _read_array(path, decode(text, list[msgspec.Raw]), photos)
    return _read_object(path, text, split)


def _whole_text(path: Path, lines: Lines) -> Json:
    check_size(path)
    # A pipe cannot be read again.
    return path.read_bytes() if path.is_file() else "".join(line for _, line in lines)


def _starts_scene_lines(path: Path, line: str) -> bool:
    named_so = path.suffix.lower() in (".jsonl", ".ndjson")
    try:
        return _kind_of(decode(line, Fields)) in (("scene", "vrd") if named_so else ("scene",))
    except (InputError, msgspec.DecodeError):
        goes_on_below = re.match(r"\s*\[", line) or line.rstrip().endswith(("{", "[", ","))
        return named_so and not goes_on_below


def _kind_of(document: Fields) -> str:
    keys = {key.lower() for key in document}
    if keys & {"image", "objects"}:
        return "scene"
    if keys & {"images", "categories"}:
        return "coco"
    if keys & {"thing_classes", "predicate_classes"}:
        return "psg"
    if "rel_categories" in keys:
        return "rel.json"
    return "vrd" if all(bytes(rows)[:1] == b"[" for rows in document.values()) else "scene"


def _read_object(path: Path, text: Json, split: str | None) -> Iterator[Scene]:
    document = decode(text, Fields)
    match _kind_of(document):
        case "coco":
            return coco.read(path, document)
        case "psg":
            return psg.read(text, split)
        case "vrd":
            return vrd.read(path, document) if document else iter(())
        case "scene":
            return iter([jsonl.decode_scene(text)])
    raise InputError("these relations have no boxes; name the COCO file beside them instead")


def _read_array(
    path: Path, records: list[msgspec.Raw], photos: "PhotoFolder | None"
) -> Iterator[Scene]:
    if not records:
        return iter(())
    keys = (
        {key.lower() for key in decode(records[0], Fields)}
        if bytes(records[0])[:1] == b"{"
        else set()
    )
    if "data" in keys:
        return labelstudio.read(path, records, photos)
    if "annotator" in keys and not keys & {"objects", "image_id"}:
        raise InputError("Label Studio's JSON-MIN cannot be read; export the full JSON")
    if keys & {"category_id", "bbox"}:
        return coco_results.read(path, records)
    if "image_id" in keys and "image" not in keys and "url" not in keys:
        return visual_genome.read(path, records)
    if keys & {"image", "objects"}:
        return jsonl.read_array(records)
    raise InputError(_UNKNOWN)


def _read_table(path: Path, lines: Lines, photos: "PhotoFolder | None") -> Iterator[Scene]:
    for number, line in islice(lines, _MAX_TITLE_LINES):
        if openimages.HEADER.search(line):
            return openimages.read(path, chain([(number, line)], lines), photos)
    raise InputError(_UNKNOWN)
