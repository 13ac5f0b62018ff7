"""Each pair's most telling predicate that is likely true, as the candidates for a summary."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.lexicon.categories import category
from relsage.relations.cases.pairs import Pairs, gather
from relsage.relations.predict.predictor import PairVotes, Predictor
from relsage.relations.predict.scoring import pair_scores, side_by_side, vote_in_slices
from relsage.relations.request import Request
from relsage.scene import Relation, Scene
from relsage.summary import interest
from relsage.summary.choosing import summarize
from relsage.summary.lines import Candidate
from relsage.summary.objects import tellable


def summaries(
    predictor: Predictor, scenes: Sequence[Scene], request: Request, counts: Mapping[str, int]
) -> Iterator[Scene]:
    objects, names = (
        [tellable(scene, counts) for scene in scenes],
        tuple(predictor.pools.symbols.pools.words),
    )
    places = [np.array(list(permutations(own, 2)), np.int64).reshape(-1, 2) for own in objects]
    pairs = gather(scenes, places)
    pools, (chances, scores) = np.zeros(len(pairs.ends), np.int64), np.zeros((2, len(pairs.ends)))
    categories = list(map(category, pairs.words))
    favors = np.where(predictor.only_taught, interest.TAUGHT, 1)

    def telling(subject: int, object_: int) -> Doubles:
        label = pairs.words[object_]
        return interest.telling_each(names, categories[subject], label, counts.get(label) == 0)

    def choose(rows: Indices, some: Pairs, votes: PairVotes) -> None:
        truths, each = predictor.truths(votes, side_by_side(len(rows))), np.arange(len(rows))
        tells = np.array([telling(*labels) for labels in some.things.labels[some.ends].tolist()])
        likely = truths.final * (truths.final >= interest.least_chances(names))
        if corrected := list(votes.taught):  # such a pair must not come back the other way round
            likely[np.setdiff1d(side_by_side(len(rows))[corrected], corrected)] = 0
        worth = tells * favors * likely**interest.TRUTH_POWER
        best = (worth * (1 + 1e-6 * truths.voted)).argmax(axis=1)  # of synonyms, the one voted for
        pools[rows], chances[rows] = best, likely[each, best]
        if predictor.scores_truth(request):
            scores[rows] = chances[rows] * some.presence
        else:
            scores[rows] = pair_scores(predictor, some, votes, request).scores[each, best]

    vote_in_slices(predictor, pairs, choose)
    candidates: list[list[Candidate]] = [[] for _ in scenes]
    rows = np.flatnonzero((chances > 0) & (scores >= request.min_score))
    columns = (
        x[rows].tolist() for x in (pairs.scene_numbers, pairs.places, pools, chances, scores)
    )
    for number, (subject, object_), pool, chance, score in zip(*columns, strict=True):
        relation = Relation(subject, names[pool], object_, min(score, 1.0))
        candidates[number].append(Candidate(relation, chance))
    for scene, own, told in zip(scenes, candidates, objects, strict=True):
        yield summarize(scene, own, told, request.top)
