"""Files that a release wrote. They are never rewritten, and must keep giving these answers."""

import json
from pathlib import Path

import pytest

from relsage import Ink, RelationModel, SketchModel
from relsage.analogy import Case, Pools
from relsage.scene import Relation
from tests.relations.poses import posed
from tests.relations.world import RULES, situation, world

FOLDER = Path(__file__).parent / "format-1"
EXPECTED = json.loads((FOLDER / "answers.json").read_text())
HUT = [[(1, 4), (1, 10), (9, 10), (9, 4), (1, 4)], [(0, 5), (5, 1), (10, 5)]]


def relation_answers(path):
    model = RelationModel.load(path)
    scenes = [*world(2), situation("man", RULES[0][1], None, "pony"), posed("lie on", 100)]
    return {
        f"{n} {r.subject} {r.predicate} {r.object}": r.score
        for n, scene in enumerate(model.predict_many(scenes, top=2))
        for r in scene.relations
    }


def sketch_answers(path):
    answer = SketchModel.load(path).predict(Ink.from_strokes(HUT))
    return {each.label: each.score for each in answer.labels}


def pool_answers(path):
    pools = Pools.load(path)
    found = pools.retrieve([Case.parse("(cause (hot z) (melts z))")])
    return {pools.names[found.pools[0, 0]]: float(found.similarities[0, 0])}


READERS = {"relations": relation_answers, "sketch": sketch_answers, "pools": pool_answers}


@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_and_answers_as_it_did(name):
    answers = READERS[name.partition("-")[0]](FOLDER / f"{name}.relsage")
    assert answers == pytest.approx(EXPECTED[name], abs=1e-3)


def test_it_can_go_on_learning():
    model = RelationModel.load(FOLDER / "relations-default.relsage")
    model.learn([posed("lie on", 7), world(1)[0].replace(relations=[Relation(0, "pet", 1)])])
    assert {"pet", "groom", "lie on"} <= set(model.predicates)
