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

    kinds = list(dict.fromkeys(categories))
    kind_of = np.array(list(map(kinds.index, categories)), np.int64)

    def telling(object_: int, kind: int) -> Doubles:
        label = pairs.words[object_]
        return interest.telling_each(names, kinds[kind], label, counts.get(label) == 0)

    least = interest.least_chances(names)

    def choose(rows: Indices, some: Pairs, votes: PairVotes) -> None:
        truths, labels = predictor.truths(votes, side_by_side(len(rows))), some.things.labels[some.ends]
        ways, way_of = np.unique(kind_of[labels[:, 0]] + len(kinds) * labels[:, 1], return_inverse=True)
        tells = np.array([telling(*divmod(way, len(kinds))) for way in ways.tolist()])
        likely, pool = np.divmod(np.flatnonzero(truths.final >= least), len(names))
        worth = tells[way_of[likely], pool] * truths.final[likely, pool] ** interest.TRUTH_POWER
        worth *= 1 + 1e-6 * truths.voted[likely, pool]  # of synonyms, the one voted for
        order = np.lexsort((-worth, likely))
        firsts = order[(np.diff(likely, prepend=-1) > 0) & (worth[order] > 0)]
        best, chance = np.zeros(len(rows), np.int64), np.zeros(len(rows))
        best[likely[firsts]] = pool[firsts]
        chance[likely[firsts]] = truths.final[likely[firsts], pool[firsts]]
        pools[rows], chances[rows] = best, chance
        if predictor.scores_truth(request):
            scores[rows] = chances[rows] * some.presence
        else:
            scores[rows] = pair_scores(predictor, some, votes, request).scores(best[:, None])[:, 0]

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
