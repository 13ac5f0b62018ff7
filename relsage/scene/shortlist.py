"""The few relations of a scene that are worth a line in a table or an arrow in a picture."""

from relsage.scene import Relation, Scene, word_key

FAINTEST = 0.1
"""A relation is left out if its score is under this share of the best one's."""


def shortlist(scene: Scene, limit: int = 12, *, whole: bool = False) -> list[Relation]:
    """The best relations, with no wording twice and no pair told again the other way round.

    `whole` is for a scene that the user has already cut: only what is ruled out is then dropped.
    """
    ranked = sorted(filter(certainty, scene.relations), key=certainty, reverse=True)
    if whole:
        return ranked
    best = certainty(ranked[0]) if ranked else 0.0
    labels = [word_key(thing.label) for thing in scene.objects]
    chosen: dict[tuple[str, str, str], Relation] = {}
    pairs = set()
    for relation in ranked:
        if len(chosen) >= limit or (best > 0 and certainty(relation) < FAINTEST * best):
            break
        subject, object_ = relation.subject, relation.object
        wording = (labels[subject], word_key(relation.predicate), labels[object_])
        if subject != object_ and wording not in chosen and (object_, subject) not in pairs:
            chosen[wording] = relation
            pairs.add((subject, object_))
    return list(chosen.values())


def certainty(relation: Relation) -> float:
    """The score; an annotation has none, and is certain."""
    return 1.0 if relation.score is None else relation.score
