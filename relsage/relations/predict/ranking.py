"""From probabilities to each scene's ranked relations."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relsage.arrays import Indices
from relsage.compiled import in_slices
from relsage.relations.cases.pairs import Pairs
from relsage.relations.predict.predictor import Predictor
from relsage.relations.request import Request
from relsage.scene import Relation, Scene

_SLICE_CELLS = 1 << 17  # pairs × pools that one thread works on at a time


def relate(predictor: Predictor, pairs: Pairs, request: Request) -> Iterator[Scene]:
    symbols, words = predictor.pools.symbols, predictor.state.likeness.read(pairs.words)
    predicates = symbols.pools.words[1:]
    only = None if request.predicate is None else symbols.pool_named(request.predicate) - 1
    shape = (
        len(pairs.ends),
        min(request.k or len(predicates), len(predicates)) if only is None else 1,
    )
    best, scores = np.empty(shape, np.int64), np.empty(shape)
    # Pairs with the same labels share their retrieval, and those of one scene their geons.
    by_labels = np.lexsort(pairs.things.labels[pairs.ends].T)
    order = np.arange(len(by_labels)) if predictor.second_step else by_labels

    def answer(part: slice) -> None:
        rows = order[part]
        some = pairs.take(rows)
        encoded = predictor.encode(some, words)
        votes = predictor.rule.pool_votes(encoded)
        found = predictor.probabilities(some, encoded, votes, balance=request.balance)
        chances = found.predicates[:, 1:]
        best[rows] = likeliest(chances, request.k) if only is None else only
        scores[rows] = np.take_along_axis(chances, best[rows], axis=1)
        if not request.annotated_pairs:
            scores[rows] *= (found.related * some.presence)[:, None]

    in_slices(answer, len(order), size=min(max(_SLICE_CELLS // len(symbols.pools), 16), 2048))
    return ranked_scenes(pairs, predicates, best, np.minimum(scores, 1), request)


def likeliest(chances: NDArray[Any], k: int | None) -> Indices:
    """[pair, k]: the columns with the highest chances."""
    if k == 1:
        return np.asarray(chances.argmax(axis=1)[:, None])
    return np.argsort(-chances, axis=1, kind="stable")[:, :k]


def ranked_scenes(
    pairs: Pairs, predicates: Sequence[str], best: Indices, scores: NDArray[Any], request: Request
) -> Iterator[Scene]:
    """`best` (positions in `predicates`) and `scores` are [pair, k]."""
    bounds = np.searchsorted(pairs.scene_numbers, np.arange(len(pairs.scenes) + 1)).tolist()
    names, places = np.array(predicates, object), pairs.places
    for scene, (start, stop) in zip(pairs.scenes, pairwise(bounds), strict=True):
        own = scores[start:stop].ravel()
        order = np.argsort(-own, kind="stable")[: request.top]
        order = order[own[order] >= request.min_score]
        subjects, objects = places[start + order // scores.shape[1]].T.tolist()
        words = names[best[start:stop].ravel()[order]].tolist()
        relations = list(map(Relation, subjects, words, objects, own[order].tolist()))
        yield scene.replace(relations=relations, unrelated=[])
