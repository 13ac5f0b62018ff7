"""The annotation files that a dataset's folder stands for."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

import msgspec

from relsage.errors import InputError
from relsage.formats.scenes import openimages, voc, yolo
from relsage.formats.scenes.source import Reading, Source
from relsage.formats.scenes.splits import SPLITS, SplitChoice, split_in_name
from relsage.formats.scenes.table import FORMATS, Format, format_of, named
from relsage.formats.scenes.unsupported import USE_TAG
from relsage.storage.output import hidden

_COMMON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv")
_SUFFIXES = (*_COMMON_SUFFIXES, ".xml", ".h5", ".mat", ".tfrecord")
_COMPANIONS = [pattern for each in FORMATS for pattern in each.companions]
_BESIDE_INSTANCES = ("captions_", "person_keypoints_", "image_info_")
_SAMPLED_FILES, _SAMPLED_BYTES = 5, 1 << 25

Found = list[tuple[Path, str]]
"""Files, each with the folder of its photos within the dataset."""


def files_in(folder: Path, reading: Reading) -> tuple[Found, Format | None]:
    """What to read, and its format if that is a file a photo. YOLO's folder is read as a whole."""
    wanted = None if reading.format is None else named(reading.format)
    if wanted is named("yolo") or (wanted is None and yolo.is_dataset(folder)):
        return [(folder, "")], None
    if wanted in (None, named("v-coco")) and (lists := _vcoco_lists(folder)):
        parts = [name for name in lists if name != "trainval"] or list(lists)
        chosen = reading.split.among(lists) if reading.split.name else parts
        return [(lists[name], "") for name in chosen], None
    found, format = _search(folder, reading, wanted)
    if found:
        return found, format
    if wanted is None and (yolo.names_file(folder) or yolo.has_labels(folder)):
        return [(folder, "")], None  # for its reader to say what is missing
    raise InputError(f"the folder holds no annotations; {USE_TAG}")


def candidates(folder: Path) -> Iterator[Path]:
    """Every file that `files_in` may choose, in whatever format and split."""
    yield from _vcoco_lists(folder).values()
    if files := _annotations(folder):
        yield from files
        return
    for part in _splits(folder) or _annotation_folders(folder):
        yield from candidates(part)


def is_companion(file: Path) -> bool:
    return any(fnmatch(file.name, name) for name in _COMPANIONS) or openimages.is_name_list(file)


def _search(folder: Path, reading: Reading, wanted: Format | None) -> tuple[Found, Format | None]:
    if files := _annotations(folder):
        chosen, format = _choose(files, wanted, reading.split)
        if format is named("voc"):
            chosen = voc.of_split(chosen, reading)
        return [(file, "") for file in chosen], format
    parts = {part.name: part for part in _splits(folder) if any(candidates(part))}
    if not parts:
        inner = _annotation_folders(folder)
        return _search(inner[0], reading, wanted) if inner else ([], None)
    found, formats = [], set()
    for name in reading.split.among(parts):
        files_of_part, format = _search(parts[name], reading, wanted)
        found += [(file, f"{name}/{prefix}") for file, prefix in files_of_part]
        formats.add(format)
    if len(formats) > 1:
        raise InputError(f"its splits differ in format; name one of them: {', '.join(parts)}")
    return found, formats.pop()


def _annotations(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        names = sorted(entry.name for entry in entries if entry.is_file())
    files = [
        folder / name
        for name in names
        # Label Studio's target storage names each annotation by its number alone.
        if (name.lower().endswith(_SUFFIXES) or name.isdecimal()) and not name.startswith(".")
    ]
    files = [file for file in files if file.suffix == ".xml" or not is_companion(file)]
    # A job may write into the folder that it reads.
    jobs = {name for name in names if name.endswith(".job")}
    return [file for file in files if not jobs or hidden(file, "job").name not in jobs] or files


def _vcoco_lists(folder: Path) -> dict[str, Path]:
    """By split. The instances file above them is plain COCO, and has none of the relations."""
    found = (sorted(folder.glob(f"{at}vcoco_*.json")) for at in ("", "vcoco/", "data/vcoco/"))
    lists = next(filter(None, found), [])
    if not lists or _format(lists[0]) is not named("v-coco"):
        return {}
    by_split = {split_in_name(file.name): file for file in lists}
    others = [f for f in _annotations(folder) if f not in lists and "instances" not in f.name]
    return {} if others or len(by_split) < len(lists) else by_split


def _splits(folder: Path) -> list[Path]:
    """In the order of training, validation and test. LabelMe's collections have any names."""
    parts = {part.name.lower(): part for part in sorted(_subfolders(folder))}
    splits = [parts[name] for name in SPLITS if name in parts]
    return splits or (list(parts.values()) if folder.name.lower() == "annotations" else [])


def _annotation_folders(folder: Path) -> list[Path]:
    """Pascal VOC's and COCO's, also under the folders of a VOCdevkit with one year."""
    parts = _subfolders(folder)
    years = [part for part in parts if part.name.startswith("VOC")]
    own = [part for part in parts if part.name.lower() == "annotations"]
    return own or (years if len(years) == 1 else [])


def _subfolders(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return [folder / entry.name for entry in entries if entry.is_dir()]


def _choose(
    files: list[Path], wanted: Format | None, split: SplitChoice
) -> tuple[list[Path], Format | None]:
    by_suffix: dict[str, list[Path]] = {}
    for file in files:
        by_suffix.setdefault(file.suffix.lower(), []).append(file)
    sets = [
        (group, format)
        for group in by_suffix.values()
        if len(files) > 1 and (format := _file_a_photo(group)) and wanted in (None, format)
    ]
    others = [file for suffix, group in by_suffix.items() for file in group if suffix != ""]
    others = [file for file in others if file.suffix.lower() in _COMMON_SUFFIXES] or files
    if len(sets) == 1 and (wanted or others is files or sets[0][0][0] in others):
        return sets[0]
    if wanted and len(files) > 1:
        others = [file for file in files if _format(file) is wanted] or others
    if len(others) > 1 and split.name and not sets:
        others = _of_split(others, split)
    if len(others) == 1 and not sets:
        return others, _file_a_photo(others) if others[0].suffix == ".xml" else None
    names = ", ".join(file.name for file in others[:8])
    kinds = " or ".join(f"--format {format.name}" for _, format in sets)
    raise InputError(f"name one of its files: {names}" + (f"; or give {kinds}" if sets else ""))


def _of_split(files: list[Path], split: SplitChoice) -> list[Path]:
    """By their names. COCO has captions and keypoints beside each split's instances."""
    if all(split_in_name(file.name) for file in files if not split.is_required):
        files = [f for f in files if not f.name.startswith(_BESIDE_INSTANCES)] or files
        held = dict.fromkeys(filter(None, (split_in_name(file.name) for file in files)))
        chosen = split.among(held) if held else [""]
        return [file for file in files if split_in_name(file.name) in chosen]
    return files


def _file_a_photo(files: list[Path]) -> Format | None:
    for file in files[:_SAMPLED_FILES]:
        format = _format(file) if file.stat().st_size < _SAMPLED_BYTES else None
        # Label Studio's whole exports are arrays, and two of them may hold the same tasks.
        if format and format.file_a_photo and Source(file).opener != "[":
            return format
    return None


def _format(file: Path) -> Format | None:
    with suppress(InputError, msgspec.DecodeError, UnicodeError):
        return format_of(Source(file))
    return None
