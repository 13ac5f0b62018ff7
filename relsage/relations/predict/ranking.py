"""From probabilities to each scene's ranked relations."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relsage.arrays import Indices
from relsage.relations.cases.pairs import Pairs
from relsage.relations.predict.predictor import PairVotes, Predictor
from relsage.relations.predict.scoring import pair_scores, vote_in_slices
from relsage.relations.request import Request
from relsage.scene import Relation, Scene


def relate(predictor: Predictor, pairs: Pairs, request: Request) -> Iterator[Scene]:
    symbols = predictor.pools.symbols
    predicates = symbols.pools.words[1:]
    only = None if request.predicate is None else symbols.pool_named(request.predicate) - 1
    each = min(request.k or len(predicates), len(predicates)) if only is None else 1
    best, scores = np.empty((len(pairs.ends), each), np.int64), np.empty((len(pairs.ends), each))

    def choose(rows: Indices, some: Pairs, votes: PairVotes) -> None:
        found = pair_scores(predictor, some, votes, request)
        best[rows] = likeliest(found.preference[:, 1:], request.k) if only is None else only
        scores[rows] = found.scores_of(best[rows] + 1)

    vote_in_slices(predictor, pairs, choose)
    return ranked_scenes(pairs, predicates, best, scores, request)


def likeliest(chances: NDArray[Any], k: int | None) -> Indices:
    """[pair, k]: the columns with the highest chances."""
    if k == 1:
        return np.asarray(chances.argmax(axis=1)[:, None])
    return np.argsort(-chances, axis=1, kind="stable")[:, :k]


def ranked_scenes(
    pairs: Pairs, predicates: Sequence[str], best: Indices, scores: NDArray[Any], request: Request
) -> Iterator[Scene]:
    """`best` (positions in `predicates`) and `scores` are [pair, k]."""
    bounds = pairs.scene_numbers.searchsorted(np.arange(len(pairs.scenes) + 1)).tolist()
    names, places = np.array(predicates, object), pairs.places
    for scene, (start, stop) in zip(pairs.scenes, pairwise(bounds), strict=True):
        own = scores[start:stop].ravel()
        order = (-own).argsort(kind="stable")[: request.top]
        order = order[own[order] >= request.min_score]
        subjects, objects = places[start + order // scores.shape[1]].T.tolist()
        words = names[best[start:stop].ravel()[order]].tolist()
        relations = list(map(Relation, subjects, words, objects, own[order].tolist()))
        yield scene.with_answers(relations)
