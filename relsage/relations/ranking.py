"""From probabilities to each scene's ranked relations."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned import Indices
from relsage.compiled import in_slices
from relsage.errors import InputError
from relsage.relations.editing import pool_named
from relsage.relations.judge import Judge
from relsage.relations.pairs import Pairs, annotated_pairs, every_pair, gather
from relsage.relations.voting import Votes
from relsage.scene import Relation, Scene, check_predicate

BATCH_PAIRS = 1 << 15
_SLICE_CELLS = 1 << 16  # pairs × pools that one thread decides at a time


class Request(NamedTuple):
    k: int | None
    top: int | None
    min_score: float
    annotated_pairs: bool
    balance: bool
    predicate: str | None = None

    def check(self) -> None:
        for name, limit in (("k", self.k), ("top", self.top)):
            if limit is not None and not (isinstance(limit, int | np.integer) and limit >= 1):
                raise InputError(f"{name} is a whole number from 1, or None for no limit")
        if self.predicate is not None:
            check_predicate(self.predicate)
        if not 0 <= self.min_score <= 1:
            raise InputError(f"min_score is from 0 to 1, not {self.min_score}")


def relate(judge: Judge, scenes: Sequence[Scene], request: Request) -> list[Scene]:
    choose = annotated_pairs if request.annotated_pairs else every_pair
    pairs = gather(scenes, list(map(choose, scenes)))
    found = list(_answers(judge, pairs, request))
    if not found:
        return [scene.replace(relations=[], unrelated=[]) for scene in scenes]
    pools, scores = map(np.concatenate, zip(*found, strict=True))
    bounds = np.searchsorted(pairs.scene_numbers, np.arange(len(scenes) + 1)).tolist()
    names, places = np.array(judge.memory.symbols.pools.words, object), pairs.places
    related = []
    for scene, (start, stop) in zip(scenes, pairwise(bounds), strict=True):
        own = scores[start:stop].ravel()
        order = np.argsort(-own, kind="stable")[: request.top]
        order = order[own[order] >= request.min_score]
        subjects, objects = places[start + order // scores.shape[1]].T.tolist()
        predicates = names[pools[start:stop].ravel()[order]].tolist()
        relations = list(map(Relation, subjects, predicates, objects, own[order].tolist()))
        related.append(scene.replace(relations=relations, unrelated=[]))
    return related


def _answers(judge: Judge, pairs: Pairs, request: Request) -> Iterator[tuple[Indices, Votes]]:
    """Each pair's best pools and their scores, [pair, k], some pairs at a time."""
    for start in range(0, len(pairs.ends), 2 * BATCH_PAIRS):
        yield from _answer_batch(judge, pairs.take(slice(start, start + 2 * BATCH_PAIRS)), request)


def _answer_batch(judge: Judge, pairs: Pairs, request: Request) -> list[tuple[Indices, Votes]]:
    decide = judge.open(pairs, balance=request.balance)
    only = None if request.predicate is None else pool_named(judge.memory, request.predicate)

    def answer(part: slice) -> tuple[Indices, Votes]:
        verdict = decide(part)
        chances = verdict.predicates[:, 1:]
        if only is not None:
            best = np.full((len(chances), 1), only - 1)
        elif request.k == 1:
            best = chances.argmax(axis=1)[:, None]
        else:
            best = np.argsort(-chances, axis=1, kind="stable")[:, : request.k]
        scores = np.take_along_axis(chances, best, axis=1)
        if not request.annotated_pairs:
            scores *= (verdict.related * pairs.things.scores[pairs.ends[part]].prod(axis=1))[
                :, None
            ]
        return best + 1, np.minimum(scores, 1)

    size = min(max(_SLICE_CELLS // len(judge.memory.symbols.pools), 16), 1024)
    return in_slices(answer, len(pairs.ends), size=size)
