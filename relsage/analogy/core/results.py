"""Which results of a greedy merge are kept, and how they are written out as mappings."""

import numpy as np

from relsage.analogy.core.sorting import best_first, sort_keys
from relsage.analogy.core.workspace import GROUP, VALUE, Work
from relsage.compiled import inlined, step


@inlined
def falls_short(score: float, best: float, cutoff: float) -> bool:
    """Whether a score is too far under the best to keep. Supplied scores can be negative."""
    floor = np.float32(cutoff) * np.float32(best) if best >= 0 else (2 - cutoff) * best
    return bool(cutoff >= 0 and np.float32(score) < floor)


@inlined
def add_candidate(work: Work, score: float, first_part: int) -> None:
    result = work.candidates[work.used.candidates]
    result.score, result.first, result.last = score, first_part, work.used.parts
    work.used.candidates += 1


@inlined
def list_candidates(work: Work, first: int) -> int:
    for index in range(first, work.used.candidates):
        work.keys[GROUP, index - first] = best_first(work.candidates[index].score, index)
    return int(work.used.candidates - first)


@step
def rank_results(work: Work, first: int) -> int:
    """List the candidates from `first` on, best first. Returns how many pass the cutoff."""
    count = list_candidates(work, first)
    sort_keys(work, GROUP, count)
    for position in range(1, count):
        best = work.candidates[work.keys[GROUP, 0] & VALUE]
        result = work.candidates[work.keys[GROUP, position] & VALUE]
        if falls_short(result.score, best.score, work.rules.cutoff):
            return position
    return count


@inlined
def add_matched(
    work: Work, base: int, target: int, flags: int, local: float, score: float
) -> float:
    row = work.matched[work.used.matched]
    row.base, row.target, row.flags, row.local, row.score = base, target, flags, local, score
    work.used.matched += 1
    return score


@inlined
def add_mapping(work: Work, score: float, start: int) -> None:
    """Rank the rows of `matched` from `start` on. Scores equal but for rounding keep order."""
    place = work.used.mappings
    while place > 0 and score - work.mappings[place - 1].score > 1e-12 * abs(score):
        work.mappings[place] = work.mappings[place - 1]
        place -= 1
    mapping = work.mappings[place]
    mapping.score, mapping.first, mapping.last = score, start, work.used.matched
    work.used.mappings += 1
