"""A summary of relations that are already known, where no model is asked."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from relsage.lexicon.predicates import inverse_of, is_place
from relsage.scene import Relation, Scene
from relsage.summary import interest
from relsage.summary.choosing import summarize
from relsage.summary.lines import Candidate
from relsage.summary.objects import tellable


def summarize_links(
    scene: Scene,
    links: Iterable[tuple[int, str, int, float]],
    counts: Mapping[str, int],
    taught: Collection[str],
    first: Sequence[Relation],
) -> Scene:
    """A link is a subject, a predicate, an object and a chance. The `first` are always told."""
    objects = tellable(scene, counts)
    best: dict[tuple[int, int], tuple[float, str, float]] = {}
    for subject, predicate, object_, chance in links:
        if (
            subject not in objects
            or object_ not in objects
            or chance < interest.least_chance(predicate)
        ):
            continue
        ways = [
            (subject, predicate, object_),
            (
                object_,
                inverse_of(predicate) if chance < 1 and is_place(predicate) else None,
                subject,
            ),
        ]
        for a, word, b in ways:
            if word:
                tells = interest.telling_of(
                    word, objects[a].category, objects[b].label, objects[b].asked_for
                )
                tells *= interest.TAUGHT if word in taught else 1
                found = tells * chance, word, chance
                best[a, b] = max(best.get((a, b), found), found)
    candidates = [
        Candidate(Relation(a, word, b, chance * objects[a].presence * objects[b].presence), chance)
        for (a, b), (_, word, chance) in best.items()
    ]
    told = summarize(scene, candidates, objects, None)
    listed = {(r.subject, r.predicate, r.object) for r in told.relations}
    untold = [r for r in first if (r.subject, r.predicate, r.object) not in listed]
    return told.replace(relations=[*untold, *told.relations]) if untold else told
