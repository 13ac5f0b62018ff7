"""Real OWL-ViT and DETR weights, and a tiny random OWLv2, against the transformers library."""

from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from scipy.special import logit

from relsage.detection import DetectionSettings, load_detector, transformer
from relsage.detection.adaptation import Judged, adapt
from relsage.detection.calibration import WEIGHTS, Patches, propose
from relsage.detection.hub import load_network, load_part
from relsage.detection.regions import pairwise_iou
from relsage.detection.settings import OWL_VIT
from relsage.detection.vocabulary import Vocabulary
from relsage.errors import InputError, ModelError

DETR = "facebook/detr-resnet-50"
CUP = np.array([[170, 17, 412, 307]])


@pytest.fixture(scope="module")
def owl():
    return load_detector(
        DetectionSettings(), ["Cup", "cup", "spoon", "giraffe", "very " * 30 + "{}"]
    )


def test_owl_finds_the_cup_once_in_original_pixels(owl, coffee):
    small, large = owl.detect([owl.prepare(coffee), owl.prepare(coffee.resize((1800, 800)))])
    for found, scale in (small, 1), (large, [3, 2, 3, 2]):
        likely = [thing for thing in found if thing.score > 0.5]
        assert {thing.label for thing in likely} == {"cup", "spoon"}
        cups = np.array([thing.box for thing in likely if thing.label == "cup"])
        assert pairwise_iou(cups / scale, CUP).item() > 0.7


def test_owl_is_sure_of_nothing_in_a_blank_photo(owl, coffee):
    (found,) = owl.detect([owl.prepare(coffee.point(lambda _: 200))])
    assert all(thing.score < 0.2 for thing in found)


def test_cached_weights_load_quietly_without_asking_the_hub(owl, monkeypatch, capfd):
    requests = []
    client = type(huggingface_hub.get_session())
    monkeypatch.setattr(client, "send", lambda _, request, **__: requests.append(request.url))
    assert load_detector(DetectionSettings(), ["cup"]).labels == ("cup",)
    assert requests == []
    assert capfd.readouterr() == ("", "")


def test_weights_that_cannot_be_had_give_one_line(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"^nobody/nothing: cannot load it: [^\n]*$"):
        load_detector(DetectionSettings("nobody/nothing"), ["cup"])


def test_a_folder_without_a_detector_is_named(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match=tmp_path.name):
        load_detector(DetectionSettings(str(tmp_path)), ["cup"])


def test_a_tokenizer_without_its_vocabulary_is_refused(tmp_path):
    transformers.OwlViTConfig().save_pretrained(tmp_path)
    transformers.OwlViTImageProcessor().save_pretrained(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "CLIPTokenizer"}')
    with pytest.raises(ModelError, match="some of its files are missing"):
        load_detector(DetectionSettings(str(tmp_path)), ["cup"])


def test_owl_needs_a_label():
    with pytest.raises(InputError, match="at least one label"):
        load_detector(DetectionSettings(), [])


def test_the_commoner_of_two_equal_labels_wins_and_a_rare_one_keeps_a_chance():
    ones, words = np.ones((1, 1), np.float32), Vocabulary.of({"zib": 5000, "zob": 5, "zub": 1})
    patches = Patches(np.float32([[0, 0, 1, 1]]), ones, -0.4 * ones, 8 * ones)
    queries = np.float32([[0.3 * (word in words.labels)] for word in words.phrases])
    common, rare, rarer = np.exp(propose(patches, queries, words, WEIGHTS).log_odds(WEIGHTS))
    assert common > rare == rarer > common / 10


def test_look_alikes_compete_unasked_but_kinds_and_broader_things_do_not():
    words = Vocabulary.of(["hard hat", "bird", "worker"])
    groups = [[*own] for own in np.split(words.phrases, words.first_phrases[1:])]
    rivals = {group[0] for group in groups[3:]}
    assert "duck" in groups[1]
    assert "hat" in rivals
    assert rivals.isdisjoint({"duck", "person", "hard hat"})


def test_a_label_that_is_asked_for_does_not_take_its_look_alikes_box(coffee):
    detector = load_detector(DetectionSettings(), ["wine glass"])
    (found,) = detector.detect([detector.prepare(coffee)])
    assert all(thing.score < 0.2 for thing in found)


def test_owlv2_boxes_allow_for_its_padding(tmp_path, coffee):
    torch.manual_seed(0)
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    tower["num_attention_heads"] = 2
    vision = tower | {"image_size": 64, "patch_size": 16}
    config = transformers.Owlv2Config(text_config=tower, vision_config=vision, projection_dim=16)
    network = transformers.Owlv2ForObjectDetection(config).eval()
    for weight in network.box_head.parameters():
        weight.data.zero_()  # each box is then its patch
    network.save_pretrained(tmp_path)
    images = transformers.Owlv2ImageProcessor(size={"height": 64, "width": 64})
    processor = transformers.Owlv2Processor(images, load_part(transformers.AutoTokenizer, OWL_VIT))
    processor.save_pretrained(tmp_path)

    detector = load_detector(DetectionSettings(str(tmp_path), min_score=0), ["cup"])
    (found,) = detector.detect([detector.prepare(coffee)])
    outputs = network(**processor(text=[["cup"]], images=coffee, return_tensors="pt"))
    (stock,) = processor.post_process_grounded_object_detection(outputs, -1, [coffee.size[::-1]])
    expected = stock["boxes"].detach().numpy().clip(0, coffee.size * 2)
    assert len(found) == 12
    assert pairwise_iou(np.array([thing.box for thing in found]), expected).max(axis=1).min() > 0.99


def test_detr_agrees_with_the_stock_pipeline(coffee):
    detector = load_detector(DetectionSettings(DETR, min_score=0.9), [])
    (found,) = detector.detect([detector.prepare(coffee)])
    stock = transformers.pipeline(
        "object-detection",
        model=load_network(transformers.AutoModelForObjectDetection, DETR),
        image_processor=detector.processor,
    )(coffee, threshold=0.9)
    stock.sort(key=lambda thing: thing["label"])
    found.sort(key=lambda thing: thing.label)

    assert [thing.label for thing in found] == ["cup", "dining table", "spoon"]
    for own, theirs in zip(found, stock, strict=True):
        assert own.box == pytest.approx(tuple(theirs["box"].values()), abs=3)
        assert own.score == pytest.approx(theirs["score"], abs=0.02)
    assert "N/A" not in detector.labels
    assert detector.detect([detector.prepare(coffee.resize((5000, 1)))]) == [[]]


def test_people_name_the_large_more_often_than_the_small(coffee):
    scores = []
    for named in False, True:
        detector = load_detector(DetectionSettings(), ["cup", "spoon"], named=named)
        (found,) = detector.detect([detector.prepare(coffee)])
        scores.append({thing.label: thing.score for thing in reversed(found)})
    cup, spoon = (logit(scores[1][x]) - logit(scores[0][x]) for x in ("cup", "spoon"))
    assert spoon < cup < 0


def test_adapting_learns_a_users_own_word_and_keeps_nothing_that_does_not_pay():
    chance, detector = np.random.default_rng(0), load_detector(DetectionSettings(), ["zib", "zob"])
    direction = np.eye(detector.queries.shape[1])[0]

    def photo(number, telling):
        right = chance.random(12) < 0.4
        looks = chance.normal(0, 0.04, (12, len(direction))) + np.outer(right * telling, direction)
        log_odds = np.where(right, 1.0, -1.0) * (2 - 2 * telling) + chance.normal(0, 0.5, 12)
        columns = np.full(12, number), np.zeros(12, int), log_odds, log_odds, np.zeros((12, 3))
        return Judged(*columns, looks, right)

    found, before, after = adapt(detector, [photo(n, telling=1) for n in range(20)])
    assert (found.labels, before < 60, after > 90) == (["zib"], True, True)
    assert adapt(detector, [photo(n, telling=0) for n in range(20)]).adaptation is None


@pytest.mark.parametrize(
    "name", ["./models/owl", "/models/owl", "a/b/owl", "..\\owl", "models/owl"]
)
def test_a_missing_folder_is_called_so(name, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    with pytest.raises((InputError, ModelError), match="owl: no such folder"):
        load_detector(DetectionSettings(name), ["cup"])


@pytest.mark.parametrize("kind", ["Detr", "RTDetr", "Yolos"])
@pytest.mark.parametrize("size", [(400, 200), (200, 400)])
def test_boxes_allow_for_a_processors_padding(kind, size, monkeypatch, coffee):
    """The network answers with its training target, as a perfectly trained one would."""
    processor = getattr(transformers, f"{kind}ImageProcessor")(
        size={"max_height": 320, "max_width": 320},
        do_pad=True,
        pad_size={"height": 320, "width": 320},
    )
    photo, truth = coffee.resize(size), {"bbox": [40, 90, 120, 60], "category_id": 0, "area": 1}
    (target,) = processor(photo, annotations={"image_id": 0, "annotations": [truth]})["labels"]

    class Trained(torch.nn.Module):
        config = SimpleNamespace(id2label={0: "cup"})

        def forward(self, **_):
            boxes = torch.as_tensor(target["boxes"])[None]
            return SimpleNamespace(logits=torch.tensor([[[9.0, -9.0]]]), pred_boxes=boxes)

    monkeypatch.setattr(transformer, "load_part", lambda *_: processor)
    monkeypatch.setattr(transformer, "load_network", lambda *_: Trained())
    detector = transformer.TransformerDetector(DetectionSettings())
    assert detector.detect([detector.prepare(photo)])[0][0].box == (40, 90, 160, 150)
