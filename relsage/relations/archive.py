"""A relation model's state, to and from the content and arrays of its archive."""

from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.pools import MAX_SOURCES, NO_SOURCE
from relsage.arrays import Indices, within
from relsage.errors import check_stored
from relsage.relations.cases.symbols import Numbering, StoredSymbols, Symbols
from relsage.relations.pools.records import (
    MAX_DATASETS,
    WHOLE_PAIR,
    Edit,
    Group,
    Sample,
    Triples,
    pack_sources,
    unpack_sources,
)
from relsage.relations.pools.store import RelationPools
from relsage.relations.settings import RelationSettings
from relsage.relations.state import State
from relsage.relations.vote.likeness import Profiles
from relsage.relations.vote.weights import Weights
from relsage.scene.adaptation import Adaptation
from relsage.storage.archive import Arrays
from relsage.storage.names import file_name

# Each table's members, in the order of its fields. These names are the file format.
_MEMBERS = {
    "sources": "ids images places",
    "sample": "ids lots cases",
    "triples": "groups counts parts",
    "weights": "facts pool_facts pools items support roles pool_roles label_roles odds "
    "confidence unmentioned",
    "profiles": "shares parts classes",
}
_USUALLY_UNMENTIONED = 2.0
_FULL_SOURCES = "full/item_sources"


class _Content(msgspec.Struct):
    settings: RelationSettings
    symbols: StoredSymbols
    senses: dict[str, str]
    images: list[str]
    edits: list[Edit]
    shapes: Any
    sharpness: Annotated[float, msgspec.Meta(ge=0, le=500)]
    datasets: list[str]
    selected: list[str]
    sought: dict[str, Annotated[int, msgspec.Meta(ge=0)] | None]
    adapted: tuple[str, list[str]] | None  # the detector, and the labels


def flatten(state: State) -> tuple[Any, Arrays]:
    """Only the images that some item cites are named, so a dropped lesson leaves no trace."""
    pools, items = state.pools, state.pools.rough.items
    shapes, full = pools.full.flatten() if pools.full else (None, {})
    names, cited = Numbering([], "images"), items.sources != NO_SOURCE
    images, places = unpack_sources(_renumbered(items.sources[cited], pools.images, names))
    if full:
        sources = full[_FULL_SOURCES]
        in_use = np.arange(sources.shape[1]) < full["full/item_count"][:, None]
        sources[in_use] = _renumbered(sources[in_use], pools.images, names)
    tables: dict[str, Any] = {
        "sources": (items.ids.repeat(cited.sum(axis=1)), images, places),
        "sample": pools.sample,
        "triples": pools.triples,
        "weights": state.weights,
        "profiles": state.profiles,
    }
    arrays = {
        f"{name}/{member}": _narrowed(array)
        for name, table in tables.items()
        for member, array in zip(_MEMBERS[name].split(), table, strict=True)
    }
    words = pools.symbols.stored(), state.senses, names.words
    adapted = None
    if state.adaptation:
        adapted = state.adaptation.detector, state.adaptation.labels
        arrays["adaptation"] = state.adaptation.weights
    content = _Content(
        pools.settings,
        *words,
        pools.edits,
        shapes,
        state.sharpness,
        pools.datasets.words,
        sorted(pools.selected),
        pools.sought,
        adapted,
    )
    rough = pools.rough.to_arrays("rough")
    return content, {**arrays, "label_counts": pools.label_counts, **rough, **full}


def restore(stored: Any, arrays: Arrays) -> State:
    if "datasets" not in stored:
        stored, arrays = _from_format_1(stored, arrays)
    if "profiles/classes" not in arrays:  # each label is its own
        arrays = {**arrays, "profiles/classes": np.arange(len(arrays["profiles/shares"]) - 1)}
    content = msgspec.convert(stored, _Content)
    exact = content.settings.labels == "exact"
    pools = RelationPools(content.settings, Symbols(content.symbols, exact_labels=exact))
    pools.rough = pools.rough.restored(arrays, "rough", _sources(arrays, len(content.images)))
    pools.sample = Sample(*_read(arrays, "sample"))
    pools.triples = Triples(*_read(arrays, "triples"))
    pools.label_counts, pools.edits = arrays["label_counts"].astype(np.int64), content.edits
    pools.images = Numbering(list(map(file_name, content.images)), "images")
    pools.datasets, pools.sought = (
        Numbering(content.datasets, "datasets", MAX_DATASETS),
        content.sought,
    )
    pools.selected = frozenset(content.selected)
    if content.shapes is not None:
        pools.full_pools().restore(content.shapes, arrays)
        check_stored(
            within(unpack_sources(arrays[_FULL_SOURCES])[0], 0, len(pools.images) or 1), "sources"
        )
    weights, profiles = Weights(*_read(arrays, "weights")), Profiles(*_read(arrays, "profiles"))
    _check_pools(pools)
    _check_fitted(pools, weights, profiles)
    adaptation = content.adapted and Adaptation(*content.adapted, arrays["adaptation"].astype("f"))
    if adaptation:
        rows = adaptation.weights
        check_stored(
            rows.shape[:-1] == (len(adaptation.labels),) and np.isfinite(rows).all(), "adaptations"
        )
    return State(pools, weights, profiles, content.senses, content.sharpness, adaptation)


def _from_format_1(stored: Any, arrays: Arrays) -> tuple[Any, Arrays]:
    """One dataset without a name, and the settings under which it answers as it did."""
    settings = stored["settings"] | {"scores": "mention", "plausibility": False}
    added = {
        "triples/parts": arrays["triples/counts"].astype(np.int64) * WHOLE_PAIR,
        "weights/odds": arrays["weights/odds"][None],
        "weights/unmentioned": np.array([_USUALLY_UNMENTIONED], np.float32),
    }
    fields: Any = {
        "settings": settings,
        "datasets": [""],
        "selected": [],
        "sought": {},
        "adapted": None,
    }
    return stored | fields, {**arrays, **added}


def _renumbered(sources: Indices, old: Numbering, new: Numbering) -> Indices:
    images, places = unpack_sources(sources)
    return pack_sources(
        np.array([new.add(old.words[n]) for n in images.tolist()], np.int64), places
    )


def _sources(arrays: Arrays, image_count: int) -> Indices:
    """[item, example], from a table with a row for each source."""
    (ids, images, places), item_ids = _read(arrays, "sources"), arrays["rough/ids"]
    check_stored(np.isin(ids, item_ids).all() and within(images, 0, image_count), "sources")
    sources = np.full((len(item_ids), MAX_SOURCES), NO_SOURCE)
    turns = np.arange(len(ids)) - ids.searchsorted(ids)
    check_stored(places.shape == (len(ids), 2) and within(places, 0, 1 << 16), "sources")
    sources[item_ids.searchsorted(ids), turns] = pack_sources(images, places)
    return sources


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    small = array.dtype == np.int64 and array.max(initial=0) < 1 << 31
    return array.astype(np.int32) if small else array


def _read(arrays: Arrays, table: str) -> list[NDArray[Any]]:
    widths = {"i": np.int64, "u": np.uint64, "f": np.float32}
    found = (arrays[f"{table}/{member}"] for member in _MEMBERS[table].split())
    return [np.ascontiguousarray(array, widths[array.dtype.kind]) for array in found]


def _check_pools(pools: RelationPools) -> None:
    """Compiled code follows these indices without looking."""
    symbols, sample, labels = pools.symbols, pools.sample, len(pools.symbols.labels)
    grouped_labels = 1 if symbols.exact_labels else labels
    for group, end in (pools.groups, grouped_labels), (Group.of(pools.triples.groups), labels):
        check_stored(within(group.pool, 0, len(symbols.pools)), "predicates")
        check_stored(within(group.subject, 0, end) and within(group.object, 0, end), "labels")
        check_stored(within(group.taught, 0, 2), "lessons")
        check_stored(
            within(group.dataset * (1 - group.taught), 0, len(pools.datasets) or 1), "datasets"
        )
    check_stored(len({column.shape for column in pools.triples}) == 1, "triples")
    check_stored(
        min(pools.triples.counts.min(initial=1), pools.triples.parts.min(initial=1)) > 0, "triples"
    )
    check_stored(sample.ids.shape == sample.keys.shape == sample.cases.shape[:1], "samples")
    check_stored(np.isin(sample.ids, pools.rough.items.ids).all(), "sampled items")
    check_stored(sample.cases.shape[1:] == pools.rough.items.visible.shape[1:], "sampled cases")
    check_stored(sample.cases.dtype == np.uint64, "sampled cases")
    check_stored(pools.label_counts.shape == (labels,), "counts of labels")
    check_stored(not pools.full or within(pools.full.owners, -1, len(symbols.pools)), "full pools")
    for edit in pools.edits:
        check_stored(
            0 <= edit.fact < pools.rough.fact_count and 0 <= edit.probability <= 1, "edits"
        )


def _check_fitted(pools: RelationPools, weights: Weights, profiles: Profiles) -> None:
    last_learned = np.flatnonzero(pools.label_counts).max(initial=-1)
    check_stored(profiles.shares.shape[1:] == profiles.parts.shape, "profiles")
    check_stored(
        within(profiles.parts, 0, 4) and len(profiles.shares) > last_learned + 1, "profiles"
    )
    classes, labels = profiles.classes, len(pools.symbols.labels)
    check_stored(classes.ndim == 1 and len(classes) <= labels, "classes of labels")
    check_stored(within(classes, 0, len(np.unique(classes))), "classes of labels")
    check_stored(all(np.isfinite(array).all() for array in (*weights, profiles.shares)), "weights")
    check_stored((weights.odds.shape[1:], weights.confidence.shape) == ((2,), (1,)), "calibrations")
    weights.grown(pools)  # raises if their shapes do not fit
