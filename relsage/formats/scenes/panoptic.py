"""COCO's panoptic segments, whose masks are the colors of one PNG for each photo."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import decode, located, look_up
from relsage.formats.scenes import coco
from relsage.formats.scenes.masks import RunLengths, from_run_lengths
from relsage.formats.scenes.source import Source
from relsage.scene import Box, Mask, Scene, SceneObject, to_box


class Segment(msgspec.Struct):
    id: int
    category_id: coco.Id
    bbox: Box


class Entry(msgspec.Struct):
    image_id: coco.Id
    file_name: str
    segments_info: list[Segment]


def recognizes(source: Source) -> bool:
    annotations = source.fields.get("annotations", b"")
    return "images" in source.keys and b'"segments_info"' in bytes(memoryview(annotations)[:1024])


def read(source: Source) -> Iterator[Scene]:
    document = source.document
    images, labels = coco.images_by_id(document), coco.names_by_id(document, "categories")
    for entry in decode(document.get("annotations", b"[]"), list[Entry]):
        image = look_up(images, str(entry.image_id), "image")
        with located(f"image {image.file_name or image.id!r}"):
            segments = entry.segments_info
            picture = Path(source.path.stem, entry.file_name)
            masks = segment_masks(source, picture, [segment.id for segment in segments])
            objects = [
                SceneObject(
                    look_up(labels, str(segment.category_id), "category"),
                    to_box(segment.bbox, "xywh"),
                    mask=mask,
                )
                for segment, mask in zip(segments, masks, strict=True)
            ]
            scene = coco.make_scene(source, image, [], labels, {}).replace(objects=objects)
        yield scene


def segment_masks(source: Source, picture: Path, ids: Sequence[int]) -> Sequence[Mask | None]:
    """From the PNG at this path, beside the annotations or in the folder of photos."""
    photos = source.reading.photos
    folders = [source.path.parent, *([photos.folder] if photos else [])]
    for folder in folders:
        if os.path.isfile(folder / picture):  # noqa: PTH113 (Path's raises on overlong names)
            return _masks(folder / picture, ids)
    if photos or os.path.isdir(folders[0] / picture.parent):  # noqa: PTH112
        source.note("there are no masks without the PNG", str(picture))
    return [None] * len(ids)


def _masks(file: Path, ids: Sequence[int]) -> list[Mask | None]:
    """A segment's id is red + 256 green + 256² blue. The runs of all segments are found at once."""
    import numpy as np
    from PIL.Image import Transpose

    from relsage.images import open_image

    with open_image(file) as image:
        size = image.height, image.width
        by_column = image.convert("RGBA").transpose(Transpose.TRANSPOSE).tobytes()
    colors = np.frombuffer(by_column, "<u4") & 0xFFFFFF
    edges = np.concatenate(([0], np.flatnonzero(colors[1:] != colors[:-1]) + 1, [colors.size]))
    owners = colors[edges[:-1]]
    masks: list[Mask | None] = []
    for id_ in ids:
        if not (runs := np.flatnonzero(owners == id_)).size:
            raise InputError(f"{file.name} has no segment with id {id_}")
        ends = np.stack([edges[runs], edges[runs + 1]], axis=1).ravel()
        counts = np.diff(ends, prepend=0, append=colors.size).tolist()
        masks.append(from_run_lengths(RunLengths(size, counts if counts[-1] else counts[:-1])))
    return masks
