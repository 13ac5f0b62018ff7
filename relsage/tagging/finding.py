"""`--find`: a query over scenes that are related as they come, with no library."""

from collections.abc import Sequence

from relsage.errors import InputError, nearest_words
from relsage.lexicon.predicates import stem
from relsage.relations import RelationModel, Request
from relsage.scene import Relation, Scene
from relsage.scene.graph import MATCH
from relsage.search.facts import Block, Facts, link_records, object_records, with_best_of_pairs
from relsage.search.matching import Matcher
from relsage.search.query import Query, Thing
from relsage.search.reading import read_query


class Finder:
    def __init__(self, text: str, model: RelationModel) -> None:
        self._model = model
        self.query = read_query(
            text, [*model.labels, *model.sought_labels], model.predicates, open_labels=True
        )
        self._predicates = _model_predicates(self.query, model)

    def find(self, scenes: Sequence[Scene], request: Request) -> list[Scene]:
        """Each scene with only the relations that match."""
        needed = [x for thing in self.query.things for x in thing.family(denied=False)]
        hopeful = {n: s for n, s in enumerate(scenes) if all(_objects_of(x, s) for x in needed)}
        answers = [
            self._model.predict_many(hopeful.values(), request, top=None, predicate=predicate)
            for predicate in self._predicates
        ]
        results = [scene.with_answers([]) for scene in scenes]
        for number, *own in zip(hopeful, *answers, strict=True):
            relations = [r for scene in own for r in scene.relations if r.score]
            results[number] = self._matched(results[number], relations, request.top)
        return results

    def _matched(self, scene: Scene, relations: list[Relation], top: int | None) -> Scene:
        things, links = self.query.all_things, self.query.links
        if len(things) == 2 == len(links) + 1 and all(
            (x.least, x.most) == (1, None) for x in things
        ):
            subjects, objects = (
                _objects_of(x, scene) for x in things[:: -1 if links[0].reversed else 1]
            )
            kept = [r for r in relations if r.subject in subjects and r.object in objects]
            return scene.replace(relations=sorted(kept, key=lambda r: -(r.score or 0))[:top])
        labels, predicates = dict[str, int](), {"": 0}
        records = object_records(scene, lambda word: labels.setdefault(word, len(labels)))
        found = link_records(
            records, relations, lambda word: predicates.setdefault(word, len(predicates))
        )
        facts = Facts(records, with_best_of_pairs(found), found[:0])
        matcher = Matcher(self.query, list(labels), list(predicates))
        if not (score := float(matcher.scores(Block([0], [facts]))[0])):
            return scene
        return scene.replace(
            relations=matcher.match(facts).relations[:top], extras=scene.extras | {MATCH: score}
        )


def _model_predicates(query: Query, model: RelationModel) -> list[str | None]:
    """None stands for each pair's best."""
    for link in query.links:
        known = [word for word in link.predicates if word in model.predicates]
        if not known and link.words != "*":
            hint = nearest_words(link.words, model.predicates, stem)
            raise InputError(f"the model has no predicate {link.words!r}{hint}")
    wanted = (word for link in query.links for word in link.predicates or [None])
    return [word for word in dict.fromkeys(wanted) if word is None or word in model.predicates]


def _objects_of(thing: Thing, scene: Scene) -> set[int]:
    return {place for place, each in enumerate(scene.objects) if thing.fits(each.label)}
