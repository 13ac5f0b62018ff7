"""A relation model's state, to and from the content and arrays of its archive."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from relsage.relations.juries import SHARPNESS
from relsage.relations.likeness import Profiles
from relsage.relations.memory import Edit, Group, Memory, Sample, Sources, Triples
from relsage.relations.settings import RelationSettings
from relsage.relations.symbols import Numbering, StoredSymbols, Symbols
from relsage.relations.weights import Weights
from relsage.storage import Arrays

KIND = "relation"


class State(NamedTuple):
    memory: Memory
    weights: Weights
    profiles: Profiles
    senses: dict[str, str]
    sharpness: float = SHARPNESS  # of the second step


class _Content(msgspec.Struct):
    settings: RelationSettings
    symbols: StoredSymbols
    senses: dict[str, str]
    images: list[str]
    edits: list[Edit]
    shapes: Any
    sharpness: Annotated[float, msgspec.Meta(ge=0, le=500)]


def flatten(state: State) -> tuple[Any, Arrays]:
    memory = state.memory
    shapes, full = memory.shapes.flatten() if memory.shapes else (None, {})
    words = memory.symbols.stored(), state.senses, memory.images.words
    content = _Content(memory.settings, *words, memory.edits, shapes, state.sharpness)
    tables = memory.sources, memory.sample, memory.triples, state.weights, state.profiles
    arrays = {
        f"{type(table).__name__.lower()}/{field}": _narrowed(array)
        for table in tables
        for field, array in table._asdict().items()
    }
    rough = memory.pools.to_arrays("rough")
    return content, {**arrays, "label_counts": memory.label_counts, **rough, **full}


def restore(stored: Any, arrays: Arrays) -> State:
    content = msgspec.convert(stored, _Content)
    exact = content.settings.labels == "exact"
    memory = Memory(content.settings, Symbols(content.symbols, exact_labels=exact))
    memory.pools.restore(arrays, "rough")
    memory.sources = Sources(*_read(arrays, Sources))
    memory.sample = Sample(*_read(arrays, Sample))
    memory.triples = Triples(*_read(arrays, Triples))
    memory.label_counts = arrays["label_counts"].astype(np.int64)
    memory.images, memory.edits = Numbering(content.images, "images"), content.edits
    if content.shapes is not None:
        memory.get_shapes().restore(content.shapes, arrays)
    fitted = Weights(*_read(arrays, Weights)), Profiles(*_read(arrays, Profiles))
    state = State(memory, *fitted, content.senses, content.sharpness)
    if not all(_checks(state)):
        raise ValueError("its parts do not fit together")
    return state


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    small = array.dtype == np.int64 and array.max(initial=0) < 1 << 31
    return array.astype(np.int32) if small else array


def _read(arrays: Arrays, table: Any) -> list[NDArray[Any]]:
    widths = {"i": np.int64, "u": np.uint64, "f": np.float32}
    found = (arrays[f"{table.__name__.lower()}/{field}"] for field in table._fields)
    return [np.ascontiguousarray(array, widths[array.dtype.kind]) for array in found]


def _within(numbers: NDArray[Any], end: int) -> bool:
    return numbers.dtype == np.int64 and bool(((numbers >= 0) & (numbers < end)).all())


def _checks(state: State) -> Iterator[object]:
    """Compiled code follows these indices without looking."""
    memory, weights, profiles, *_ = state
    symbols, items = memory.symbols, memory.pools.items
    labels, facts = len(symbols.labels), len(symbols.facts)
    for group in memory.groups, Group.of(memory.triples.groups):
        yield _within(group.pool, len(symbols.pools)) and _within(group.taught, 2)
        yield _within(group.subject, labels) and _within(group.object, labels)
    yield not symbols.exact_labels or not (memory.groups.subject | memory.groups.object).any()
    for table in memory.sources, memory.sample, memory.triples:
        yield len({len(column) for column in table}) == 1
    yield (
        np.isin(memory.sources.ids, items.ids).all() and np.isin(memory.sample.ids, items.ids).all()
    )
    yield _within(memory.sources.images, len(memory.images))
    yield memory.sources.places.shape[1:] == (2,)
    yield memory.sample.cases.shape[1:] == items.visible.shape[1:]
    yield memory.sample.cases.dtype == np.uint64
    yield all(0 <= edit.fact < facts and 0 <= edit.probability <= 1 for edit in memory.edits)
    yield not memory.shapes or (memory.shapes.owners < len(symbols.pools)).all()
    yield memory.label_counts.shape == (labels,)
    yield profiles.shares.shape[1:] == profiles.parts.shape and _within(profiles.parts, 4)
    yield len(profiles.shares) > np.flatnonzero(memory.label_counts).max(initial=-1) + 1
    yield all(np.isfinite(array).all() for array in (*weights, profiles.shares))
    yield weights.grown(memory)
