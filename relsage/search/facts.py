"""What is known of photos, as arrays that a query can run over."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.arrays import Doubles, Indices, Singles, rows_of
from relsage.scene import Relation, Scene, word_key

Records = NDArray[Any]
Number = Callable[[str], int]
Numbers = NDArray[np.signedinteger[Any]]

OBJECT = np.dtype([("label", "<u4"), ("presence", "<f4"), ("box", "<u2")])
"""`box` is the position of the first object that is a reading of the same box."""
LINK = np.dtype([("subject", "<u2"), ("object", "<u2"), ("predicate", "<u2"), ("chance", "<f2")])
"""`chance` takes it that both objects are there."""
ANY_PREDICATE = 0
"""Each linked pair is also listed under this number, with its best chance."""


class Facts(NamedTuple):
    """Of one photo."""

    objects: Records
    links: Records
    lines: Records  # the few links that tell the photo, most telling first


def object_records(scene: Scene, label_number: Number) -> Records:
    firsts: dict[object, int] = {}
    rows = [
        (label_number(word_key(o.label)), 1.0, n)
        if o.score is None
        else (
            label_number(word_key(o.label)),
            o.score,
            firsts.setdefault(o.box, n) if o.score else n,
        )
        for n, o in enumerate(scene.objects)
    ]
    return np.array(rows, OBJECT)


def link_records(
    objects: Records, relations: Iterable[Relation], predicate_number: Number
) -> Records:
    """A relation without a score is certain."""
    presences = objects["presence"].tolist()
    rows = [
        (
            r.subject,
            r.object,
            predicate_number(word_key(r.predicate)),
            1 if r.score is None else min(r.score / both, 1),
        )
        for r in relations
        if r.subject != r.object and (both := presences[r.subject] * presences[r.object])
    ]
    return np.array(rows, LINK)


def pair_numbers(links: Records) -> Indices:
    return np.asarray(links["subject"].astype(np.int64) << 16 | links["object"])


def with_best_of_pairs(links: Records) -> Records:
    links = links[links["predicate"] != ANY_PREDICATE]
    links = links[np.argsort(-links["chance"].astype(np.float32), kind="stable")]
    best = links[np.unique(pair_numbers(links), return_index=True)[1]]
    best["predicate"] = ANY_PREDICATE
    return np.concatenate([links, best])


class Links(NamedTuple):
    """Between rows of a block's objects."""

    subjects: NDArray[np.int32]
    steps: NDArray[np.int16]  # from the subject to the object
    chances: NDArray[np.float16]


class Block:
    """Some photos' facts, end to end, with the links grouped by predicate."""

    def __init__(self, ids: Sequence[int], facts: Sequence[Facts]) -> None:
        self.ids = np.array(ids, np.int64)
        objects, links, lines = (
            _joined([each[n] for each in facts], kind)
            for n, kind in enumerate((OBJECT, LINK, LINK))
        )
        sizes = [[len(column) for column in each] for each in facts]
        counts, link_counts, line_counts = np.array(sizes, np.int64).reshape(-1, 3).T
        self.starts = (np.cumsum(counts) - counts).astype(np.int32)
        self.photos = np.arange(len(ids), dtype=np.int32).repeat(counts)
        self.labels, self.presences = objects["label"].astype(np.int32), objects["presence"].copy()
        self.boxes = self.starts[self.photos] + objects["box"]
        predicates = np.ascontiguousarray(links["predicate"])
        order = np.argsort(predicates, kind="stable")
        self._bounds = [0, *np.cumsum(np.bincount(predicates)).tolist()]
        self._links = rows_of(self._placed(links, link_counts), order)
        self.lines, self.line_predicates = (
            self._placed(lines, line_counts),
            lines["predicate"].copy(),
        )

    def links_of(self, predicate: int) -> Links:
        start, end = [*self._bounds[predicate : predicate + 2], 0, 0][:2]
        return rows_of(self._links, slice(start, end))

    @cached_property
    def label_presences(self) -> tuple[Indices, Indices, Singles]:
        """A row for each photo and label that it has, with the best presence."""
        keys, which = np.unique(
            self.photos.astype(np.int64) << 32 | self.labels, return_inverse=True
        )
        np.maximum.at(presences := np.zeros(len(keys), np.float32), which, self.presences)
        return (keys >> 32).astype(np.int32), keys.astype(np.int32), presences

    @cached_property
    def label_totals(self) -> Doubles:
        """For each label, in how many photos it is expected to be."""
        return np.asarray(np.bincount(*self.label_presences[1:]), float)

    @cached_property
    def line_kinds(self) -> tuple[Indices, Numbers, Numbers, Singles]:
        """The distinct wordings, [part, wording]; then each line's wording, photo and score."""
        subjects, objects = self.lines.subjects, self.lines.subjects + self.lines.steps
        columns = np.array(
            [self.labels[subjects], self.line_predicates, self.labels[objects]], np.int64
        )
        _, firsts, which = np.unique(columns[0] << 40 | columns[2] << 16 | columns[1], True, True)
        scores = self.lines.chances * self.presences[subjects] * self.presences[objects]
        return columns[:, firsts], which, self.photos[subjects], scores

    def _placed(self, links: Records, counts: Indices) -> Links:
        steps = (links["object"] - links["subject"]).view(np.int16)
        return Links(self.starts.repeat(counts) + links["subject"], steps, links["chance"].copy())


def _joined(parts: list[Records], kind: np.dtype[Any]) -> Records:
    # As bytes, since NumPy is slow to join arrays of records.
    return np.frombuffer(b"".join(part.tobytes() for part in parts), kind)
