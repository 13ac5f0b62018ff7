"""Choosing a scene's lines and their order, and the things that are named outside them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from relsage.lexicon.categories import category
from relsage.lexicon.predicates import is_place, meaning
from relsage.scene import Scene
from relsage.scene.graph import ALONE, CAPTION
from relsage.summary.caption import caption
from relsage.summary.lines import Candidate, Line, consistent_lines
from relsage.summary.objects import SURE_ALONE, Told

LINES, LONE_LABELS = 8, 4
LEAST_TRUTH = (0.14, 0.28, 0.28, 0.4)
"""For the first line, the second and so on: only the main thing is worth a guess."""
SURE_REPEAT = 0.3
FEW, DULLEST = 3, 0.003  # past the first few, a duller line is left out
GARMENTS = 3
BOTH_TOLD = 0.4  # the interest left to a line whose two labels have been told
PROMINENT = 0.2


def summarize(
    scene: Scene, candidates: Iterable[Candidate], objects: Mapping[int, Told], top: int | None
) -> Scene:
    """The scene with only the lines worth telling, in order, each followed by its repeats."""
    lines = consistent_lines(scene, candidates, objects)
    groups = list(_in_telling_order(lines, objects, top or LINES))
    alone = _lone_objects(objects, [line for group in groups for line in group])
    extras = scene.extras | {CAPTION: caption(groups, alone, objects), ALONE: alone}
    relations = [line.relation for group in groups for line in group]
    return scene.replace(relations=relations, unrelated=[], extras=extras)


def _in_telling_order(
    lines: list[Line], objects: Mapping[int, Told], most: int
) -> Iterator[list[Line]]:
    by_words = defaultdict(list)
    for line in lines:
        by_words[line.words].append(line)
    pairs, labels = set[frozenset[int]](), set[str]()

    def interest_now(line: Line) -> float:
        return line.interest * (BOTH_TOLD if labels.issuperset(line.words[::2]) else 1)

    def may_be_told(line: Line, count: int) -> bool:
        if line.ends in pairs:
            return False
        if objects[line.relation.object].asked_for and not is_place(line.words[1]):
            return line.truth >= LEAST_TRUTH[min(count, 1)]
        is_garment = objects[line.relation.object].category == "garment"
        garments = sum(category(label) == "garment" for label in labels) if is_garment else 0
        is_dull = garments >= GARMENTS or (count >= FEW and interest_now(line) < DULLEST)
        return line.truth >= LEAST_TRUTH[min(count, len(LEAST_TRUTH) - 1)] and not is_dull

    def next_line(count: int) -> Line | None:
        best, highest = None, 0.0
        for own in by_words.values():
            if own[0].interest <= highest:  # and those that follow have less still
                break
            first = next((x for x in own if may_be_told(x, count)), None)
            if first and interest_now(first) > highest:
                best, highest = first, interest_now(first)
        return best

    for count in range(most):
        best = next_line(count)
        if best is None:
            return
        least = (
            min(SURE_REPEAT, best.truth) if objects[best.relation.object].asked_for else SURE_REPEAT
        )
        repeats = [x for x in by_words.pop(best.words) if x.truth >= least and x.ends not in pairs]
        group = _one_of_each([best, *repeats])
        pairs.update(line.ends for line in group)
        labels.update(best.words[::2])
        yield group


def _one_of_each(lines: list[Line]) -> list[Line]:
    """`5 × person wear hat` is five people, `3 × cup on table` three cups, and `2 × bus has wheel`
    two wheels."""
    counts_objects = meaning(lines[0].words[1]) == "has"
    kept, members = [], set[int]()
    for line in lines:
        if (line.relation.object if counts_objects else line.relation.subject) not in members:
            kept.append(line)
            members |= line.ends
    return kept


def _lone_objects(objects: Mapping[int, Told], lines: list[Line]) -> list[int]:
    """The large, sure things whose labels no line names, the likeliest to be noticed first."""
    named = {label for line in lines for label in line.words[::2]}
    ranked = sorted(objects, key=lambda place: -objects[place].prominence)
    sure = [
        n for n in ranked if objects[n].presence >= SURE_ALONE and objects[n].label not in named
    ]
    leading = [n for n in sure if objects[n].prominence >= PROMINENT or objects[n].asked_for]
    if not (leading or lines):
        leading = sure = sure or ranked[:1]
    labels = list(dict.fromkeys(objects[place].label for place in leading))[:LONE_LABELS]
    return [place for label in labels for place in sure if objects[place].label == label]
