"""Files that a release wrote. They are never rewritten, and must keep giving these answers."""

import json
import shutil
from pathlib import Path

import pytest

from relsage import Ink, Library, RelationModel, SketchModel
from relsage.analogy import Case, Pools
from relsage.library.sketchbook import Sketchbook
from relsage.scene import Relation
from tests.relations.poses import posed
from tests.relations.world import RULES, situation, world

HERE = Path(__file__).parent
EXPECTED = {
    f"{file.parent.name}/{name}": answers
    for file in sorted(HERE.glob("format-*/answers.json"))
    for name, answers in json.loads(file.read_text()).items()
}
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
    answers = READERS[Path(name).name.partition("-")[0]](HERE / f"{name}.relsage")
    assert answers == pytest.approx(EXPECTED[name], abs=1e-3)


def test_it_can_go_on_learning():
    model = RelationModel.load(HERE / "format-1/relations-default.relsage")
    model.learn([posed("lie on", 7), world(1)[0].replace(relations=[Relation(0, "pet", 1)])])
    assert {"pet", "groom", "lie on"} <= set(model.predicates)


def test_a_library_keeps_its_photos_its_lessons_and_its_unfinished_work(tmp_path):
    with Library(shutil.copy(HERE / "library-1/photos.db", tmp_path)) as library:

        def found(query):
            return sorted(Path(hit.image).name for hit in library.search(query, min_score=0.4))

        assert found("person riding a horse") == ["000.png", "002.png"]
        assert found("person wearing a helmet") == ["002.png"]
        assert found("person grooming a horse") == ["001.png"]
        list(library.catch_up())
        assert found("person grooming a horse") == ["001.png", "003.png"]
        assert library.teacher.lessons()[0].words == "helmet, not hat"
        assert Sketchbook(library.database).model.examples == {"hut": 1}
