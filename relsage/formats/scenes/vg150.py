"""VG150 (Xu et al. 2017): Visual Genome's commonest labels and predicates, as HDF5 tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import load, located, look_up
from relsage.formats.scenes.source import Source
from relsage.formats.scenes.visual_genome import SIZES_FILE, sizes_beside
from relsage.scene import Relation, Scene, SceneObject

WORD_FILES = "*-dicts*.json"
_LONG_SIDE = 1024
_UNREADABLE_PHOTOS = {1592, 1722, 4616, 4617}  # listed in image_data.json, and not in the tables
_SPLITS = {"train": 0, "val": 1, "test": 2}
_RANGES = ("img_to_first_box", "img_to_last_box", "img_to_first_rel", "img_to_last_rel")
_TABLES = ("split", *_RANGES, "boxes_1024", "labels", "relationships", "predicates")


class Words(msgspec.Struct):
    idx_to_label: dict[int, str]
    idx_to_predicate: dict[int, str]


def recognizes(source: Source) -> bool:
    return source.signature.startswith(b"\x89HDF")


def read(source: Source) -> Iterator[Scene]:
    words, sizes = _words(source.path), sizes_beside(source.path)
    try:
        yield from _scenes(source, _tables(source.path), words, sizes)
    except InputError:
        raise
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"its tables are not shaped as VG150's: {error}") from error


def _words(path: Path) -> Words:
    files = sorted(path.parent.glob(WORD_FILES))
    if not (files and path.with_name(SIZES_FILE).is_file()):
        raise InputError(
            f"this is HDF5, as VG150 is; to read or convert that, put VG-SGG-dicts.json and "
            f"{SIZES_FILE} beside it"
        )
    files = [file for file in files if file.stem.replace("-dicts", "") == path.stem] or files
    first, *others = (load(file, Words) for file in files)
    if any(other != first for other in others):
        raise InputError(f"{' and '.join(file.name for file in files)} differ; keep one beside it")
    words: Words = first
    return words


def _tables(path: Path) -> dict[str, Any]:
    import h5py

    with h5py.File(path, "r") as file:
        for name in _TABLES:
            # A link or an external dataset would read from some other file.
            is_own = isinstance(file.get(name, getlink=True), h5py.HardLink)
            if not (is_own and isinstance(table := file[name], h5py.Dataset)) or (
                table.external or table.is_virtual
            ):
                raise InputError(f"this HDF5 file is not VG150: it has no table {name!r}")
        return {name: file[name][()] for name in _TABLES}


def _scenes(
    source: Source, tables: dict[str, Any], words: Words, sizes: dict[int | None, tuple[int, int]]
) -> Iterator[Scene]:
    splits = tables["split"].tolist()
    if len(sizes) != len(splits):
        sizes = {id_: size for id_, size in sizes.items() if id_ not in _UNREADABLE_PHOTOS}
    if len(sizes) != len(splits):
        raise InputError(f"it has {len(splits):,} images, and {SIZES_FILE} has {len(sizes):,}")
    held = [name for name, code in _SPLITS.items() if code in splits]
    chosen = {_SPLITS[name] for name in source.reading.split.among(held)}
    corners = tables["boxes_1024"].astype(float)  # center and size; the center was rounded down
    corners[:, :2] -= corners[:, 2:] // 2
    corners[:, 2:] += corners[:, :2]
    labels, predicates = (tables[name].ravel().tolist() for name in ("labels", "predicates"))
    ranges = zip(*(tables[name].tolist() for name in _RANGES), strict=True)
    for (id_, size), split, ends in zip(sizes.items(), splits, ranges, strict=True):
        if split not in chosen:
            continue
        first, last, first_link, last_link = ends
        things = slice(first, last + 1) if first >= 0 else slice(0)
        links = slice(first_link, last_link + 1) if first_link >= 0 else slice(0)
        boxes = (corners[things] * (max(size) / _LONG_SIDE)).tolist()
        pairs = tables["relationships"][links].tolist()
        with located(f"image {id_}"):
            objects = [
                SceneObject(look_up(words.idx_to_label, label, "label"), box)
                for label, box in zip(labels[things], boxes, strict=True)
            ]
            relations = [
                Relation(s - first, look_up(words.idx_to_predicate, code, "predicate"), o - first)
                for (s, o), code in zip(pairs, predicates[links], strict=True)
            ]
            scene = Scene(
                image=f"{id_}.jpg",
                width=size[0],
                height=size[1],
                objects=objects,
                relations=relations,
            )
        yield scene
