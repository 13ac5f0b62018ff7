"""Every predicate that may be true of some pairs, as a sparse table for searching."""

from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Indices, joined, rows_of
from relsage.relations.cases.pairs import Pairs
from relsage.relations.predict.predictor import PairVotes, Predictor
from relsage.relations.predict.scoring import vote_in_slices

LEAST_CHANCE = 0.01


class LikelyLinks(NamedTuple):
    """A row for each pair and predicate, scene after scene."""

    scenes: Indices
    places: Indices  # [row, role]
    predicates: Indices  # into the model's
    chances: Doubles  # by its own votes, if both objects are there


_NONE = np.empty(0, np.int64)
NO_LINKS = LikelyLinks(_NONE, _NONE.reshape(0, 2), _NONE, np.empty(0))


def likely_links(predictor: Predictor, pairs: Pairs) -> LikelyLinks:
    parts = [NO_LINKS]

    def keep(_: Indices, some: Pairs, votes: PairVotes) -> None:
        voted = predictor.truths(votes, np.arange(len(some.ends))).voted
        rows, pools = np.nonzero(voted >= LEAST_CHANCE)
        parts.append(
            LikelyLinks(some.scene_numbers[rows], some.places[rows], pools - 1, voted[rows, pools])
        )

    vote_in_slices(predictor, pairs, keep)
    found = joined(parts)
    return rows_of(found, np.lexsort((*found.places.T[::-1], found.scenes)))
