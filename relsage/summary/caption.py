"""A summary as a sentence or two of English, fit for alt text."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from relsage.lexicon.english import counted, participle
from relsage.lexicon.predicates import is_place, meaning
from relsage.summary.lines import Line
from relsage.summary.objects import SURE_ALONE, Told

LINES, SUBJECTS, CLAUSES, OTHER_THINGS = 3, 2, 2, 3
SURE_CLAUSE = 0.25  # prose has no room for a score, so it leaves out more than the list does
CROWD = 3
_BE = re.compile("^(is|are|be) ")


def caption(
    lines: Sequence[Sequence[Line]], alone: Sequence[int], objects: Mapping[int, Told]
) -> str:
    """A sentence of the first `lines`, each given with its repeats; then one of what is `alone`."""
    told: set[int] = set()

    def name(places: Sequence[int], *, one_each: bool = False) -> str:
        label, known = objects[places[0]].label, told.issuperset(places)
        another = any(objects[place].label == label for place in told)
        told.update(places)
        return counted(
            label,
            len(places),
            "the" if known else "" if one_each else "another" if another else "a",
        )

    def clauses(own: Sequence[Sequence[Line]]) -> str:
        """A verb is said once: "holding a cup and a spoon", "cutting a cake with a knife"."""
        words, verb = [], ""
        for line in own:
            places = sorted({each.relation.object for each in line})
            thing, before = name(places, one_each=len(places) == len(line) > 1), verb
            verb = _doing(line[0].words[1])
            shared = before and f"{verb} ".startswith(f"{before} ")
            words += [
                (verb.removeprefix(before).strip() or "and")
                if shared
                else f"{'and ' * bool(before)}{verb}",
                thing,
            ]
        return " ".join(words)

    phrases, last_named = list[str](), set[int]()
    for subjects, own in _by_subject(lines, objects).items():
        deeds, places = ([x for x in own if is_place(x[0].words[1]) == kind] for kind in (0, 1))
        goes_on = {*subjects} == last_named and not deeds  # as in "a cup on a plate on a table"
        start = phrases.pop() if goes_on else name(subjects)
        parts = start, clauses(deeds), clauses(places)
        phrases.append(" ".join(filter(None, parts)))
        last_named = {each.relation.object for each in (places or deeds)[-1]}
    told_labels = {objects[place].label for place in told}
    rest = [n for n in alone if objects[n].label not in told_labels]
    people = [
        n
        for n, x in objects.items()
        if x.label == "person" and x.presence >= SURE_ALONE and n not in told
    ]
    rest = [*people, *rest] if len(people) >= CROWD and "person" in told_labels else rest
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
        if (number and line[0].truth < SURE_CLAUSE) or (said and is_detail):
            continue
        named = {end for own in said.values() for each in own for end in each[0].ends}
        joins_namesakes = line[0].words[0] == line[0].words[2] and is_place(line[0].words[1])
        if line[0].ends <= named or (said and joins_namesakes):
            continue
        if subjects in said or (
            len(said) < SUBJECTS and all({*x}.isdisjoint(subjects) for x in said)
        ):
            said.setdefault(subjects, []).append(line)
    return {subjects: own[:CLAUSES] for subjects, own in said.items()}


def _doing(predicate: str) -> str:
    if meaning(predicate) == "has":
        return "with"
    return _BE.sub("", predicate) if is_place(predicate) else participle(predicate)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
