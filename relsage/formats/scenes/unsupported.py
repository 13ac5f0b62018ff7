"""Files that are not read, each named for what it is, with what to do instead."""

import re

from relsage.errors import InputError
from relsage.formats.scenes.source import Source

USE_TAG = "`relsage tag` finds the objects in photos"
_EXPORT = "which is not read; export COCO, Pascal VOC or YOLO instead"
_SCRIPT = "which is not read; turn its boxes into scenes with `Scene.from_arrays`"
_TEXT_SUFFIXES = ("", ".json", ".jsonl", ".ndjson", ".csv", ".xml", ".txt", ".yaml")

_SIGNATURES = {
    rb"PK\x03\x04.*(\[Content_Types\]|xl/|mimetype)": "an office document; save a table as CSV",
    rb"PK\x03\x04.*(\.pkl|\.npy)": f"saved torch or NumPy arrays, {_SCRIPT}",
    rb"PK\x03\x04|\x1f\x8b|BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|.{257}ustar": "an archive; unpack it",
    rb"\x80[\x02-\x05]|\x93NUMPY": f"a pickle or a NumPy array, {_SCRIPT}",
    rb"PAR1|ARROW1": f"a Parquet or Arrow table, {_SCRIPT}",
    rb"SQLite format 3": "a database; export the annotations from the tool that keeps it",
    rb"%PDF-": "a PDF document, not annotations",
    rb"version https://git-lfs": "a Git LFS pointer; get the file itself with `git lfs pull`",
    rb"\xff\xd8\xff.|\x89PNG": f"a photo, not annotations; {USE_TAG}",
}
_SUFFIXES = {
    **dict.fromkeys((".tfrecord", ".record"), f"a TFRecord, {_EXPORT}"),
    **dict.fromkeys((".mp4", ".mov", ".avi", ".mkv", ".webm"), "a video, not annotations"),
}
# The keys that give a JSON file away: of its first record, or of the first that it lists by name.
_KEYS = {
    "subject/objects trajectories": f"VidVRD or VidOR video relations, {_SCRIPT}",
    "bbox_labels rel_pairs": (
        "Scene-Graph-Benchmark's custom_prediction.json, whose boxes are those of resized "
        "photos; scale them, and make scenes with `Scene.from_arrays`"
    ),
    "rel_categories": "a rel.json, which has no boxes; name the COCO file beside it instead",
    "hoi_annotation": (
        "interactions whose ids could be any dataset's; if they are HICO-DET's or V-COCO's, give "
        "--format hico-det or --format v-coco"
    ),
    "idx_to_label": "VG150's words; name the .h5 file beside them instead",
    "annotator annotation_id": "Label Studio's JSON-MIN, which is not read; export the full JSON",
    "annotator id": "Label Studio's JSON-MIN, which is not read; export the full JSON",
    "image annotations": f"Create ML JSON, {_EXPORT}",
    "imagefilename": f"Create ML JSON, {_EXPORT}",
    "_via_img_metadata": f"a VGG Image Annotator project, {_EXPORT}",
    "filename regions": f"VGG Image Annotator JSON, {_EXPORT}",
    "assets": f"a VoTT export, {_EXPORT}",
    "asset regions": f"a VoTT export, {_EXPORT}",
    "items categories": f"Datumaro JSON, {_EXPORT}",
    "size objects": f"Supervisely JSON, {_EXPORT}",
    "imgheight objects": f"Cityscapes polygons, {_SCRIPT}",
    "data_row": f"a Labelbox export, {_SCRIPT}",
    "name labels": f"BDD100K or Scalabel JSON, {_EXPORT}",
    "word drawing": "Quick, Draw! drawings, which `relsage sketch` reads",
    "url width height": "Visual Genome's sizes; name relationships.json or scene_graphs.json",
    "id regions": "Visual Genome's regions; name relationships.json or scene_graphs.json",
    "image_id attributes": "Visual Genome's attributes; name scene_graphs.json",
    "image_id caption": "captions, which have no boxes",
}
_ROOTS = {
    "svg": "a drawing, which `relsage sketch` reads",
    "view": "Label Studio's labeling configuration; export the tasks as JSON",
    "dataset": f"dlib's imglab XML, {_EXPORT}",
    "html": "a web page, not annotations",
}
_FIRST_LINES = {
    r"ImageID\W.*LabelName\b": "Open Images' boxes or labels; name its relationships CSV",
    r"image\W+subject\W+predicate": "relsage's CSV, which is not read back; write .jsonl instead",
    r"(filename|image)\W.*xmin\b(?! ?1)": f"a TensorFlow or VoTT CSV, {_EXPORT}",
    r"filename\W.*region_shape": f"a VGG Image Annotator CSV, {_EXPORT}",
    r"^([\d.-]+ ){8}[a-z]|^imagesource:": f"DOTA's oriented boxes, {_EXPORT}",
    r"^[a-z_]+( [\d.-]+){14}": f"KITTI labels, {_EXPORT}",
    r"^\d+, ?-?\d+(, ?[\d.-]+){5,8}$": f"MOT tracks, {_EXPORT}",
}


def refuse_binary(source: Source) -> None:
    if source.path.suffix == ".txt" and source.path.absolute().parent.parent.name == "ImageSets":
        _refuse("Pascal VOC's list of a split; name the dataset's folder, and give --split")
    suffix = source.path.suffix.lower()
    if suffix not in _TEXT_SUFFIXES and not source.path.is_dir():
        from relsage.images import SUFFIXES  # loads Pillow

        _refuse(f"a photo, not annotations; {USE_TAG}" if suffix in SUFFIXES else None)
        _refuse(_SUFFIXES.get(suffix))
    for signature, what in _SIGNATURES.items():
        _refuse(what if re.match(signature, source.signature, re.DOTALL) else None)


def refuse_text(source: Source) -> None:
    _refuse(by_keys(source))
    _refuse(_ROOTS.get(source.xml.tag.rpartition("}")[2].lower()))
    if not source.opener:
        _refuse(by_line(source.head[0][1]))


def by_keys(source: Source) -> str | None:
    """What a JSON file is, if it is known not to be read."""
    for keys, what in _KEYS.items():
        if {*keys.split()} <= source.keys or (" " in keys and {*keys.split()} <= source.inner_keys):
            return what
    return None


def by_line(line: str) -> str | None:
    """What a text file is, if it is known not to be read."""
    found = (what for sign, what in _FIRST_LINES.items() if re.search(sign, line.strip(), re.I))
    return next(found, None)


def _refuse(what: str | None) -> None:
    if what is not None:
        raise InputError(f"this is {what}")
