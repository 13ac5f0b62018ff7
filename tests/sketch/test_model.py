import math
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relsage.analogy import Case, MatchSettings, match
from relsage.analogy.aligned.bits import unpack
from relsage.config import read_config
from relsage.errors import InputError, ModelError, OutputError
from relsage.evaluation.sketches.comparison import run_trial
from relsage.evaluation.sketches.splits import divide
from relsage.formats import stream_drawings
from relsage.ink import Ink
from relsage.qualitative.sketches.structure import NEIGHBORS, TEXTURES
from relsage.sketch import Level, SketchModel, SketchSettings
from relsage.sketch.encoding import Encoder
from relsage.storage import archive as storage
from tests.sketch.drawings import SYMBOLS, circle, drawings

CONFIGS = [None, "tu-berlin-paper", "coloring-book-paper"]
GRIDS = SketchSettings(
    (Level("squares"), Level("patches")),
    count_distinct=True,
    own_standard=False,
    sharpness=1,
    sharpening=0,
)


def trained(config=None, count=4):
    is_name = not isinstance(config, SketchSettings)
    model = SketchModel(read_config(config, "sketch", SketchSettings) if is_name else config)
    model.learn(drawings(count))
    return model


@pytest.fixture(scope="module", params=[*CONFIGS[:2], GRIDS])
def model(request):
    return trained(request.param)


def test_new_drawings_get_their_labels_even_mirror_images():
    model, tests = trained(count=3), drawings(5, seed=1)
    predictions = list(model.predict_many(each.ink for each in tests))
    assert [found.label for found in predictions] == [each.label for each in tests]
    assert not any(found.unknown for found in predictions)


def test_the_papers_settings_tell_structures_apart():
    labels = ("house", "face", "ladder", "cross")
    model = SketchModel(read_config("tu-berlin-paper", "sketch", SketchSettings))
    model.learn(drawings(5, labels=labels))
    tests = drawings(5, seed=1, labels=labels)
    assert sum(model.predict(each.ink).label == each.label for each in tests) >= 16


def test_scores_are_ranked_probabilities_alone_or_in_a_batch(model):
    inks = [each.ink for each in drawings(3, seed=2)]
    for ink, found in zip(inks, model.predict_many(inks), strict=True):
        scores = [each.score for each in found.labels]
        assert scores == sorted(scores, reverse=True)
        assert sum(scores) + found.none == pytest.approx(1)
        assert {each.label for each in found.labels} == set(SYMBOLS)
        assert model.predict(ink, top=2).labels == found.labels[:2]


def test_the_public_matcher_reproduces_the_score(model):
    ink = drawings(1, seed=3)[0].ink
    flat, roles = MatchSettings(trickle_down=0), ("part", *NEIGHBORS, *TEXTURES)
    ranked = model.predict(ink).labels
    odds = {}
    for label in model.explain(ink).finalists:
        explanation, evidence = model.explain(ink, label), 0.0
        for number, level in enumerate(model.settings.levels, 1):
            parts = [part for part in explanation.parts if part.level == number]
            variety = len({part.item.id for part in parts}) if model.settings.count_distinct else 1
            variety *= len(parts) if model.settings.count_parts else 1
            for part in parts:
                mapping = match(
                    Case.parse(part.item.case), Case.parse(part.case), flat, anchors=roles
                )
                worth = mapping[0].normalized("geometric") * part.item.weight * part.reading.weight
                evidence += level.share * variety * worth / len(parts)
        assert evidence == pytest.approx(explanation.evidence)
        assert sum(part.evidence for part in explanation.parts) == pytest.approx(evidence)
        odds[label] = math.exp(explanation.sharpness * evidence)
    for each in ranked:
        share = odds.get(each.label, 0) / sum(odds.values())
        assert each.score == pytest.approx(share * (1 - explanation.none), rel=1e-3)


def test_leads_add_up_to_the_margin(model):
    explanation = model.explain(drawings(1, seed=3)[0].ink)
    margin = explanation.evidence - explanation.finalists[explanation.versus]
    for parts in (explanation.parts, explanation.named_parts):
        assert sum(part.lead for part in parts) == pytest.approx(margin, abs=1e-5)
        assert sum(part.evidence for part in parts) == pytest.approx(explanation.evidence)


def test_each_level_drops_labels():
    levels = (Level(keep=4), Level(keep=2))
    model = SketchModel(SketchSettings(levels=levels))
    model.learn(drawings(2))
    ink = drawings(1, seed=5)[0].ink
    ranked = model.predict(ink).labels
    assert [each.score > 0 for each in ranked] == [True] * 2 + [False] * 4
    assert "dropped" in str(model.explain(ink, ranked[-1].label))


@settings(max_examples=8)
@given(st.permutations(drawings(2)), st.integers(0, 12), st.sampled_from(CONFIGS[:2]))
def test_learning_in_steps_equals_learning_at_once(tmp_path_factory, examples, cut, config):
    folder, chosen = tmp_path_factory.mktemp("steps"), read_config(config, "sketch", SketchSettings)
    whole, first = SketchModel(chosen), SketchModel(chosen)
    whole.learn(examples)
    first.learn(examples[:cut])
    first.save(folder / "steps")
    steps = SketchModel.load(folder / "steps")
    for example in examples[cut:]:
        steps.learn(example)
    steps.save(folder / "steps")
    whole.save(folder / "whole")
    assert (folder / "steps").read_bytes() == (folder / "whole").read_bytes()
    probe = drawings(1, seed=6)[0].ink
    assert steps.explain(probe) == whole.explain(probe)


def test_pools_count_every_part(model):
    parts = [Encoder(each.ink, model.settings).all_cases() for each in drawings(4)]
    for level, pools in enumerate(model._state.levels):
        stated = unpack(np.concatenate([levels[level][:, 0] for levels in parts]), len(pools.facts))
        assert sum(pool.items.sizes.sum() for pool in pools.pools) == len(stated)
        assert (sum(pool.counts().sum(axis=0) for pool in pools.pools) == stated.sum(axis=0)).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda strokes: [stroke * 37.3 + (1e4, -5) for stroke in strokes],
        lambda strokes: strokes[::-1],
        lambda strokes: [stroke[::-1] for stroke in strokes],
    ],
)
def test_how_it_was_drawn_changes_nothing(model, change):
    for each in drawings(1, seed=7):
        before = model.predict(each.ink).labels[0]
        after = model.predict(Ink.from_strokes(change(each.ink.strokes), layout="points")).labels[0]
        assert (after.label, after.score) == (before.label, pytest.approx(before.score, abs=1e-3))


def test_one_example_of_a_new_label_counts_at_once():
    model = SketchModel()
    model.learn(drawings(30, labels=("house", "ladder", "right")))
    example, *tests = drawings(6, labels=("face",))
    assert all(model.predict(each.ink).unknown for each in tests)
    model.learn(example.ink, "face")
    assert [model.predict(each.ink).label for each in tests] == ["face"] * 5


points = st.tuples(st.integers(0, 12), st.integers(0, 12))
scribbles = st.lists(st.lists(points, min_size=1, max_size=9), min_size=1, max_size=6)


@given(scribbles.filter(lambda strokes: len({p for stroke in strokes for p in stroke}) > 1))
def test_any_ink_gets_an_answer(model, strokes):
    found = model.predict(Ink.from_strokes(strokes, layout="points"))
    assert sum(each.score for each in found.labels) + found.none == pytest.approx(1)


def test_a_long_scribble_and_a_field_of_dots_get_answers(model):
    random = np.random.default_rng(0)
    for strokes in (random.random((1, 5000, 2)), random.random((3000, 1, 2))):
        assert math.isfinite(model.predict(Ink.from_strokes(strokes)).familiarity)


def test_a_refused_batch_teaches_nothing():
    model, ink = trained(count=1), Ink.from_strokes([circle(0, 0, 1)])
    before = model.inspect()
    for examples, labels, cause in [
        ([(ink, "ring"), (ink, " ")], None, "drawing 2: a label cannot be blank"),
        ([(ink, "ring"), ("ring.svg", "ring")], None, "expected Ink"),
        ([ink, ink], ["ring"], r"more drawings than labels \(1\)"),
        ([ink, ink], ["ring", None], "drawing 2: has no label"),
        ([ink], ["ring", "hoop"], "more labels"),
        ([ink], [1], "text, not int"),
        (ink, 1, "text, not int"),
        ("drawings", None, "stream_drawings"),
        ({"ring": ink}, None, "not a dict"),
        (["ring.png"], None, "expected Ink"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.learn(examples, labels)
    assert model.inspect() == before


def test_misuse_is_named():
    ink = drawings(1)[0].ink
    with pytest.raises(ModelError, match="no drawings yet"):
        SketchModel().predict(ink)
    with pytest.raises(InputError, match="nearest are 'house'"):
        trained(count=1).explain(ink, "hous")
    with pytest.raises(InputError, match="threshold"):
        SketchModel(SketchSettings(threshold=2))


def test_inspection_names_the_largest_generalizations():
    inspection = trained().inspect("ladder", items=2)
    (label,) = inspection.labels
    largest, second = label.pools[-1].largest
    assert (label.examples, len(label.pools)) == (4, len(SketchSettings().levels))
    assert largest.size >= second.size > 1
    assert all(source.startswith("ladder-") for source in largest.sources)
    assert all(0.5 <= probability <= 1 for _, probability in largest.facts)
    assert "vertical ink" in str(inspection)


def test_a_model_survives_pickling(model):
    ink = drawings(1, seed=8)[0].ink
    assert pickle.loads(pickle.dumps(model)).predict(ink) == model.predict(ink)


def test_a_saved_model_keeps_no_full_paths_and_replaces_no_stranger(tmp_path):
    model = SketchModel()
    model.learn(drawings(1)[0]._replace(source="/home/secret/house/1.png"))
    model.save(tmp_path / "m")
    manifest = zipfile.ZipFile(tmp_path / "m").read("manifest.json")
    assert b'"house/1.png"' in manifest
    assert b"secret" not in manifest
    with pytest.raises(OutputError, match="already exists"):
        SketchModel().save(tmp_path / "m")


@pytest.mark.parametrize("member", ["groups", "sources", "rivals", "rival_labels", "visible"])
def test_a_damaged_model_is_refused(tmp_path, member):
    trained(count=1).save(tmp_path / "m")
    (content, arrays), _ = storage.load_archive(tmp_path / "m", "sketch", lambda *both: both)
    name = f"level1/{member}"
    arrays[name] = arrays[name] + 99 if member in ("groups", "sources") else arrays[name][1:]
    storage.save_archive(tmp_path / "m", "sketch", content, arrays, origin=None, force=True)
    with pytest.raises(ModelError, match="damaged"):
        SketchModel.load(tmp_path / "m")


def test_accuracy_on_food(data):
    splits = divide(stream_drawings(data / "sketch/quickdraw-food"), train=9)
    evaluation = run_trial("default", SketchModel, splits).evaluation
    assert evaluation.top1 >= 63
    assert evaluation.ece < 0.08


@pytest.mark.parametrize("config", CONFIGS[:2])
def test_a_dropped_label_is_as_if_never_learned(config, tmp_path):
    edited = trained(config)
    edited.drop_label("face")
    edited.save(tmp_path / "m")
    fresh = SketchModel(edited.settings)
    fresh.learn(each for each in drawings(4) if each.label != "face")
    inks = [each.ink for each in drawings(1, seed=5)]
    for model in (edited, SketchModel.load(tmp_path / "m")):
        assert list(model.predict_many(inks)) == list(fresh.predict_many(inks))
        assert "face" not in repr(model.inspect(top=500))
        assert "left-0" in repr(model.inspect("left", top=500))


def test_labels_are_renamed_joined_and_all_dropped():
    model = trained()
    model.rename_label("face", "smile")
    model.rename_label("house", "left")
    assert model.examples == {"left": 8, "smile": 4, "ladder": 4, "cross": 4, "right": 4}
    answers = [model.predict(each.ink).label for each in drawings(1, seed=5)]
    assert answers == ["left", "smile", "ladder", "cross", "right", "left"]
    for label in model.labels:
        model.drop_label(label)
    model.learn(drawings(1))
    assert model.predict(drawings(1)[1].ink).label == "face"
