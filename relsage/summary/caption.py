"""A summary as a sentence or two of English, fit for alt text."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from relsage.lexicon.english import counted, participle
from relsage.lexicon.predicates import is_place, meaning
from relsage.summary.lines import Line
from relsage.summary.objects import SURE_ALONE, Told

LINES, SUBJECTS, CLAUSES, OTHER_THINGS = 3, 2, 2, 3
SURE_CLAUSE = 0.25  # prose has no room for a score, so it leaves out more than the list does
SURE_FIRST = 0.2


def caption(
    lines: Sequence[Sequence[Line]], alone: Sequence[int], objects: Mapping[int, Told]
) -> str:
    """A sentence of the first `lines`, each given with its repeats; then one of what is `alone`."""
    told: set[int] = set()

    def name(places: Sequence[int]) -> str:
        label, known = objects[places[0]].label, told.issuperset(places)
        another = any(objects[place].label == label for place in told)
        told.update(places)
        return counted(label, len(places), "the" if known else "another" if another else "a")

    def clause(line: Sequence[Line]) -> str:
        places = sorted({each.relation.object for each in line})
        return f"{_doing(line[0].words[1])} {name(places)}"

    phrases, last_named = list[str](), set[int]()
    for subjects, own in _by_subject(lines, objects).items():
        deeds, places = ([x for x in own if is_place(x[0].words[1]) == kind] for kind in (0, 1))
        goes_on = {*subjects} == last_named and not deeds  # as in "a cup on a plate on a table"
        start = phrases.pop() if goes_on else name(subjects)
        parts = start, " and ".join(map(clause, deeds)), " and ".join(map(clause, places))
        phrases.append(" ".join(filter(None, parts)))
        last_named = {each.relation.object for each in (places or deeds)[-1]}
    told_labels = {objects[place].label for place in told}
    first_ends = sorted(lines[0][0].ends) if lines and not phrases else []
    untold = [n for n in first_ends if objects[n].presence >= SURE_ALONE]
    rest = [n for n in (*untold, *alone) if objects[n].label not in told_labels]
    setting = [n for n in rest if objects[n].category == "setting"][:1]
    things = [n for n in rest if objects[n].category != "setting"]
    others = [name(list(own)) for _, own in groupby(things, lambda place: objects[place].label)]
    sentences = list(filter(None, [", and ".join(phrases), _listed(others[:OTHER_THINGS])]))
    if setting:
        sentences[:1] = [", in ".join([*sentences[:1], name(setting)])]
    text = " Also ".join(f"{sentence}." for sentence in sentences)
    return text[:1].upper() + text[1:]


def _by_subject(
    lines: Sequence[Sequence[Line]], objects: Mapping[int, Told]
) -> dict[tuple[int, ...], list[Sequence[Line]]]:
    """What is said of the first subjects. Nothing is told of one alone and again among several."""
    said: dict[tuple[int, ...], list[Sequence[Line]]] = {}
    for number, line in enumerate(lines[:LINES]):
        subjects, object_ = (
            tuple(sorted({x.relation.subject for x in line})),
            objects[line[0].relation.object],
        )
        is_detail = object_.category in ("part", "garment") and not object_.asked_for
        if line[0].truth < (SURE_CLAUSE if number else SURE_FIRST) or (said and is_detail):
            continue
        named = {end for own in said.values() for each in own for end in each[0].ends}
        if line[0].ends <= named:
            continue
        if subjects in said or (
            len(said) < SUBJECTS and all({*x}.isdisjoint(subjects) for x in said)
        ):
            said.setdefault(subjects, []).append(line)
    return {subjects: own[:CLAUSES] for subjects, own in said.items()}


def _doing(predicate: str) -> str:
    if meaning(predicate) == "has":
        return "with"
    return predicate if is_place(predicate) else participle(predicate)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
