"""The raw records that are kept beside the pools."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from relsage.analogy.aligned.bits import Bits
from relsage.arrays import Indices

MAX_DATASETS = 16
WHOLE_PAIR = 60
"""A pair with several predicates is shared among them, in parts of which a pair has so many."""

_FIELDS = {
    "pool": (0, 16),
    "subject": (40, 20),
    "object": (20, 20),
    "taught": (60, 3),
    "dataset": (16, 4),
}
"""Where each field of a Group starts when it is packed, and its bits."""
_PLACE_BITS = 16


class Group(NamedTuple):
    """The part of a pool within which examples may merge. Exact labels all count as label 0."""

    pool: Indices
    subject: Indices
    object: Indices
    taught: Indices
    dataset: Indices

    @property
    def labels(self) -> Indices:
        """[row, role]"""
        return np.column_stack([self.subject, self.object])

    def packed(self) -> Indices:
        """One number, which is all that the engine knows of a group."""
        return np.asarray(sum(getattr(self, name) << start for name, (start, _) in _FIELDS.items()))

    @classmethod
    def of(cls, packed: Indices) -> "Group":
        return cls(*((packed >> start) & ((1 << bits) - 1) for start, bits in _FIELDS.values()))


class Sample(NamedTuple):
    """The examples that weights are fitted on: those with the lowest `sample_keys`."""

    ids: Indices  # of their items
    keys: Indices
    cases: Bits


class Triples(NamedTuple):
    """How often each predicate has joined two labels."""

    groups: Indices
    counts: Indices
    parts: Indices  # their examples' parts of a WHOLE_PAIR, added up

    def summed(self) -> "Triples":
        distinct, which = np.unique(self.groups, return_inverse=True)
        sums = (np.bincount(which, column).astype(np.int64) for column in (self.counts, self.parts))
        return Triples(distinct, *sums)


class Edit(msgspec.Struct, frozen=True):
    """A probability set by hand. It overrides the counts, and leaves them as they are."""

    item: int
    fact: int
    probability: float


class Source(msgspec.Struct, frozen=True):
    """A training example: its image's name, and the two objects' positions in that scene."""

    image: str
    subject: int
    object: int


def pack_sources(images: Indices, places: Indices) -> Indices:
    """The engines know a source as one number. `places` is [..., role]."""
    return (((images << _PLACE_BITS) | places[..., 0]) << _PLACE_BITS) | places[..., 1]


def unpack_sources(sources: Indices) -> tuple[Indices, Indices]:
    places = np.stack([sources >> _PLACE_BITS, sources], axis=-1) & ((1 << _PLACE_BITS) - 1)
    return sources >> (2 * _PLACE_BITS), places


def named_sources(sources: Iterable[int], image_names: Sequence[str]) -> list[Source]:
    images, places = unpack_sources(np.fromiter(sources, np.int64))
    return [Source(image_names[n], *ends) for n, ends in zip(images, places.tolist(), strict=True)]
