"""What the 2021 paper leaves open, and how each choice changes an answer."""

import pytest
from msgspec.structs import replace

from relsage import Relation, RelationModel, RelationSettings, Scene, SceneObject, read_scenes
from relsage.analogy import Case, match
from relsage.config import read_config
from relsage.evaluation.protocol import Protocol
from relsage.evaluation.scoring import score
from relsage.relations.cases.full import VOCABULARY
from tests.relations.poses import POSES, posed
from tests.relations.world import answer

PAPER = read_config("vrd-paper", "relations", RelationSettings)
ABOVE, ABOVE_LEFT = (20, -40, 80, 20), (-10, -40, 50, 20)


def pair(subject, box, predicate="?"):
    things = [SceneObject(subject, box), SceneObject("table", (0, 0, 110, 100))]
    return Scene(objects=things, relations=[Relation(0, predicate, 1)])


def learned(scenes, **changes):
    model = RelationModel(replace(PAPER, **changes))
    model.learn(scenes)
    return model


def test_a_tie_goes_to_the_larger_item_or_the_older(tmp_path):
    scenes = [pair("cup", ABOVE, "near"), *[pair("cup", ABOVE, "on")] * 2]
    learned(scenes).save(tmp_path / "model")
    assert answer(RelationModel.load(tmp_path / "model"), scenes[0]).predicate == "on"
    assert answer(learned(scenes, ties="older"), scenes[0]).predicate == "near"


def test_a_heavy_category_outweighs_the_boxes(tmp_path):
    scenes = [pair("lamp", ABOVE, "over"), pair("cup", ABOVE_LEFT, "on")]
    learned(scenes).save(tmp_path / "model")
    assert answer(RelationModel.load(tmp_path / "model"), pair("cup", ABOVE)).predicate == "on"
    assert answer(learned(scenes, category_weight=1), pair("cup", ABOVE)).predicate == "over"


def test_by_the_probe_a_generalization_pays_nothing_for_its_variety():
    scenes = [pair("cup", ABOVE, "near"), pair("cup", ABOVE, "on"), pair("mug", ABOVE, "on")]
    assert answer(learned(scenes, threshold=0.5), scenes[0]).predicate == "on"
    assert answer(learned(scenes, threshold=0.5, retrieve_by="mean"), scenes[0]).predicate == "near"


@pytest.mark.parametrize(("patience", "predicate"), [(4, "near"), (5, "on")])
def test_an_improbable_fact_lasts_for_so_many_examples(patience, predicate):
    scenes = [pair("mug", ABOVE_LEFT, "near"), pair("mug", ABOVE, "on")]
    scenes += [pair("cup", ABOVE, "on")] * 9  # a fifth are mugs until the fifth example
    model = learned(scenes, threshold=0.5, patience=patience)
    assert answer(model, pair("mug", ABOVE)).predicate == predicate


def test_the_second_step_reads_the_paper_as_the_first_does():
    model = learned(posed(pose, seed) for seed in range(5) for pose in POSES)
    for shape in (shapes := model.explain(posed("lie on", 100), 0, 1).shapes):
        item, probe = (Case.parse(text, VOCABULARY) for text in (shape.item_case, shape.pair_case))
        mapping = match(item, probe, anchors=("subject", "object"))[0]
        assert shape.similarity == pytest.approx(mapping.normalized("target"))
        assert shape.pair_case.count("-bench ") == 4
    assert shapes


def test_the_papers_settings_on_vrd(data):
    train, test = (read_scenes(data / f"vrd/annotations_{part}.json") for part in ("train", "test"))
    answers = learned(train).predict_many(test, annotated_pairs=True)
    assert score(test, answers, Protocol("predt", 1), resamples=0)["recall@50"] > 50
