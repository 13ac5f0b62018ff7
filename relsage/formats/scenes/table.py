"""The formats that are read. The first that recognizes a file reads it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from relsage.errors import InputError
from relsage.formats.scenes import (
    coco,
    coco_results,
    cvat,
    gqa,
    hico,
    jsonl,
    labelme,
    labelstudio,
    openimages,
    panoptic,
    psg,
    unsupported,
    vcoco,
    vg150,
    visual_genome,
    voc,
    vrd,
    yolo,
)
from relsage.formats.scenes.source import Source
from relsage.scene import Scene


class Format(NamedTuple):
    name: str
    recognizes: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Scene]]
    companions: tuple[str, ...] = ()
    """Patterns for the names of the files that it reads beside the one that is named."""
    file_a_photo: bool = False
    """Whether a dataset can be a folder of such files."""


# Those that do not read the file as text come first.
FORMATS = (
    Format("vg150", vg150.recognizes, vg150.read, (vg150.WORD_FILES, visual_genome.SIZES_FILE)),
    Format("yolo", yolo.recognizes, yolo.read, (*yolo.NAME_FILES, "notes.json")),
    Format("hico-det", hico.recognizes, hico.read),
    Format("scenes", jsonl.recognizes, jsonl.read),
    Format("v-coco", vcoco.recognizes, vcoco.read),
    Format("psg", psg.recognizes, psg.read),
    Format("coco-panoptic", panoptic.recognizes, panoptic.read),
    Format("coco", coco.recognizes, coco.read, (coco.REL_FILE,)),
    Format("coco-results", coco_results.recognizes, coco_results.read),
    Format("label-studio", labelstudio.recognizes, labelstudio.read, file_a_photo=True),
    Format("labelme", labelme.recognizes, labelme.read, file_a_photo=True),
    Format("voc", voc.recognizes, voc.read, file_a_photo=True),
    Format("cvat", cvat.recognizes, cvat.read),
    Format(
        "visual-genome", visual_genome.recognizes, visual_genome.read, (visual_genome.SIZES_FILE,)
    ),
    Format("gqa", gqa.recognizes, gqa.read),
    Format("open-images", openimages.recognizes, openimages.read),
    Format("vrd", vrd.recognizes, vrd.read, vrd.WORD_LISTS),
)
_NAMES = ", ".join(sorted(each.name for each in FORMATS))


def plain_name(name: str) -> str:
    """`Label Studio`, `label-studio` and `labelstudio` are one name."""
    return "".join(filter(str.isalnum, name.lower()))


def named(name: str) -> Format:
    for each in FORMATS:
        if plain_name(each.name) == plain_name(name):
            return each
    raise InputError(f"cannot read {name!r}, only {_NAMES}")


def format_of(source: Source) -> Format:
    """The format that the user names, or else the one that recognizes the file."""
    unsupported.refuse_binary(source)
    if source.reading.format is not None:
        return named(source.reading.format)
    for each in FORMATS:
        if each.recognizes(source):
            return each
    unsupported.refuse_text(source)
    if source.opener == "{" or "image" in source.keys:
        return named("scenes")  # whose reader says what is missing
    if source.opener == "[" and not source.records:
        raise InputError("it holds no scenes")
    raise InputError(f"not in a format that is read: {_NAMES}")
