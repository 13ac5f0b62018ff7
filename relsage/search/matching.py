"""Answering a query by an exact join over a block's objects and links.

The chance that an object is the thing asked for is its presence, times that of each of its links.
For `n` objects, it is the product of the `n` best chances; for none, 1 less the best.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relsage.arrays import Flags, Indices, Singles, joined
from relsage.lexicon.predicates import implied_by, inverse_of, meaning
from relsage.scene import Relation
from relsage.search.facts import ANY_PREDICATE, Block, Facts, Numbers
from relsage.search.query import Link, Query, Thing


class Match(NamedTuple):
    """What answers to a query in one photo."""

    objects: list[int]
    relations: list[Relation]


class _Candidates(NamedTuple):
    """A row for each link from an owner to an object that may be the other thing."""

    owners: Numbers
    others: Numbers
    chances: Singles  # of the link
    values: Singles  # of the link and the other thing
    sources: Indices


def implying(wanted: Sequence[str], predicates: Sequence[str]) -> list[tuple[int, bool]]:
    """The predicates that make a wanted one true, and whether of the pair the other way round."""
    if not wanted:
        return [(ANY_PREDICATE, False)]
    meanings, found = set(map(meaning, wanted)), []
    for number, predicate in enumerate(predicates[1:], 1):
        implied = {meaning(predicate), *implied_by(predicate)}
        found += [(number, False)] * bool(meanings & implied)
        found += [(number, True)] * bool(meanings.intersection(map(inverse_of, implied)))
    return found


class Matcher:
    """`labels` and `predicates` are what the numbers in the blocks stand for."""

    def __init__(self, query: Query, labels: Sequence[str], predicates: Sequence[str]) -> None:
        self._query, self._predicates = query, predicates
        self._fits = {thing: fitting(thing, labels) for thing in query.all_things}
        self._sources = {link: implying(link.predicates, predicates) for link in query.links}

    def scores(self, block: Block) -> Singles:
        """For each photo."""
        scores = np.ones(len(block.ids), np.float32)
        for thing in self._query.things:
            rows = np.flatnonzero((chances := self._chances(block, thing)) > 0)
            scores *= _counted(
                thing, len(scores), block.photos[rows], block.boxes[rows], chances[rows]
            )
        return scores

    def match(self, facts: Facts) -> Match:
        block, found = Block([0], [facts]), Match([], [])
        for thing in self._query.things:
            chances = self._chances(block, thing)
            for row in _leading(thing, block.boxes, chances):
                self._gather(block, facts, thing, row, found)
        return Match(list(dict.fromkeys(found.objects)), list(dict.fromkeys(found.relations)))

    def _chances(self, block: Block, thing: Thing) -> Singles:
        chances = self._fits[thing].take(block.labels) * block.presences
        for link in thing.links:
            found = self._candidates(block, link, chances > 0)
            chances *= _counted(
                link.other, len(chances), found.owners, block.boxes[found.others], found.values
            )
        return np.asarray(chances)

    def _candidates(self, block: Block, link: Link, may_own: Flags) -> _Candidates:
        none = np.empty(0, np.int64)
        parts = [_Candidates(none, none, np.empty(0, "f"), np.empty(0, "f"), none)]
        if not may_own.any():
            return parts[0]
        of_other = self._chances(block, link.other)
        may_be_other = of_other > 0
        for number, (predicate, inverse) in enumerate(self._sources[link]):
            links, forward = block.links_of(predicate), link.reversed == inverse
            first, second = (may_own, may_be_other) if forward else (may_be_other, may_own)
            rows = np.flatnonzero(first.take(links.subjects))
            subjects = links.subjects.take(rows)
            kept = np.flatnonzero(second.take(objects := subjects + links.steps.take(rows)))
            if len(kept):
                owners, others = (subjects[kept], objects[kept])[:: 1 if forward else -1]
                chances = links.chances.take(rows[kept]).astype(np.float32)
                sources = np.full(len(kept), number)
                parts.append(
                    _Candidates(owners, others, chances, chances * of_other[others], sources)
                )
        return joined(parts)

    def _gather(self, block: Block, facts: Facts, thing: Thing, row: int, found: Match) -> None:
        found.objects.append(row)
        for link in thing.links:
            own = self._candidates(block, link, np.arange(len(block.labels)) == row)
            for each in _leading(link.other, block.boxes[own.others], own.values):
                predicate, inverse = self._sources[link][own.sources[each]]
                other = int(own.others[each])
                ends = (row, other) if link.reversed == inverse else (other, row)
                predicate = predicate or _best_predicate(facts, *ends)
                score = float(own.chances[each] * block.presences[row] * block.presences[other])
                found.relations.append(
                    Relation(ends[0], self._predicates[predicate], ends[1], score)
                )
                self._gather(block, facts, link.other, other, found)


def fitting(thing: Thing, labels: Sequence[str]) -> Singles:
    """For each label's number, 1 if it answers to the thing, and else 0."""
    return np.array([*map(thing.fits, labels), 0], np.float32)


def _counted(thing: Thing, size: int, groups: Numbers, boxes: Numbers, values: Singles) -> Singles:
    """For each group, the chance that the thing's count is met. A box counts once."""
    if thing.least <= 1 and not thing.most:
        np.maximum.at(best := np.zeros(size, np.float32), groups, values)
        return best if thing.least else 1 - best
    order = np.argsort(keys := groups.astype(np.int64) << 32 | boxes)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    groups, values = groups[order[starts]], np.maximum.reduceat(values[order], starts)
    order = np.argsort(groups - values.astype(np.float64) / 2)  # by group, and then the best first
    groups, values = groups[order], values[order]
    ranks = np.arange(len(groups)) - np.searchsorted(groups, groups)
    chances = (np.bincount(groups, minlength=size) >= thing.least).astype(np.float32)
    np.multiply.at(chances, groups[ranks < thing.least], values[ranks < thing.least])
    if thing.most is not None:
        chances[groups[ranks == thing.most]] *= 1 - values[ranks == thing.most]
    return chances


def _leading(thing: Thing, boxes: Numbers, values: Singles) -> Iterator[int]:
    """The rows that the thing's count rests on."""
    taken: set[int] = set()
    for row in np.argsort(-values, kind="stable").tolist():
        if len(taken) < thing.least and values[row] > 0 and boxes[row] not in taken:
            taken.add(boxes[row])
            yield row


def _best_predicate(facts: Facts, subject: int, object_: int) -> int:
    links = facts.links
    own = links[
        (links["subject"] == subject) & (links["object"] == object_) & (links["predicate"] > 0)
    ]
    return int(own["predicate"][own["chance"].argmax()])
