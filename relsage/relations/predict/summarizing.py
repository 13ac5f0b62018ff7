"""Each pair's most telling predicate that is likely true, as the candidates for a summary."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.lexicon.categories import category
from relsage.relations.cases.pairs import Pairs, gather, pairs_among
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
    places = [np.fromiter(own, np.int64)[pairs_among(len(own))] for own in objects]
    pairs = gather(scenes, places)
    pools, (chances, scores) = np.zeros(len(pairs.ends), np.int64), np.zeros((2, len(pairs.ends)))
    favors = np.where(predictor.only_taught, interest.TAUGHT, 1)
    tellings, telling_rows = _tellings(pairs, names, counts)

    def choose(rows: Indices, some: Pairs, votes: PairVotes) -> None:
        truths = predictor.truths(votes, side_by_side(len(rows)))
        is_likely = truths.final >= interest.least_chances(names)
        if corrected := list(votes.taught):  # such a pair must not come back the other way round
            is_likely[np.setdiff1d(side_by_side(len(rows))[corrected], corrected)] = False
        for row, items in votes.taught.items():  # in the user's word, not one that it implies
            is_likely[row] &= np.isin(np.arange(len(names)), predictor.taught_pools(items))
        pair, pool = likely = np.divmod(np.flatnonzero(is_likely), len(names))
        tells = tellings[telling_rows[rows[pair]], pool] * favors[pool]
        worth = tells * truths.final[likely]
        worth *= 1 + 1e-6 * truths.voted[likely]  # of synonyms, the one voted for
        best = np.lexsort((-worth, pair))[np.diff(pair, prepend=-1) > 0]
        best = best[worth[best] > 0]
        pools[rows[pair[best]]], chances[rows[pair[best]]] = pool[best], truths.final[likely][best]
        if predictor.scores_truth(request):
            scores[rows] = chances[rows] * some.presence
        else:
            found = pair_scores(predictor, some, votes, request)
            scores[rows] = found.scores_of(pools[rows, None])[:, 0]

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


def _tellings(
    pairs: Pairs, names: tuple[str, ...], counts: Mapping[str, int]
) -> tuple[Doubles, Indices]:
    """How much each predicate tells, [row, pool], and each pair's row."""
    kinds = list(dict.fromkeys(categories := list(map(category, pairs.words))))
    subjects, objects = pairs.things.labels[pairs.ends].T
    subject_kinds = np.array(list(map(kinds.index, categories)), np.int64)[subjects]
    keys, rows = np.unique(objects * len(kinds) + subject_kinds, return_inverse=True)
    tellings = [
        interest.telling_each(names, kinds[kind], label, counts.get(label) == 0)
        for word, kind in (divmod(key, len(kinds)) for key in keys.tolist())
        for label in [pairs.words[word]]
    ]
    return np.array(tellings), rows
