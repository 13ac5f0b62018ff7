import json

import pytest
from PIL import Image

from relsage.sketch import SketchModel
from tests.sketch.drawings import SYMBOLS, drawings, write_ndjson

AWKWARD = r"<script>$\x$ [red]"


@pytest.fixture
def symbols(tmp_path):
    return write_ndjson(tmp_path / "symbols.ndjson", drawings(5))


@pytest.fixture
def model(cli, tmp_path, symbols):
    assert cli("sketch", "train", symbols, "--out", tmp_path / "m.relsage").status == 0
    return tmp_path / "m.relsage"


def records(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_pictures_in_subfolders_teach_strokes(cli, tmp_path, symbols):
    for each in drawings(2, seed=1):
        (tmp_path / "pictures" / each.label).mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(each.ink.render())
        picture.save(tmp_path / "pictures" / each.label / f"{each.source}.png")
    cli("sketch", "train", tmp_path / "pictures", "--out", tmp_path / "m")
    cli("sketch", "train", *sorted((tmp_path / "pictures").iterdir()), "--out", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()
    found = records(cli("sketch", "classify", symbols, "--model", tmp_path / "m", "--json"))
    assert [each["labels"][0]["label"] for each in found] == [each.label for each in drawings(5)]
    assert (found[0]["source"], len(found[0]["labels"])) == (f"{symbols}:1", len(SYMBOLS))


def test_a_model_is_added_to_but_not_replaced_unasked(cli, model, symbols):
    before = model.read_bytes(), symbols.read_bytes()
    assert "--force" in cli("sketch", "train", symbols, "--out", model).err
    assert "input" in cli("sketch", "train", symbols, "--out", symbols, "--force").err
    assert (model.read_bytes(), symbols.read_bytes()) == before
    cli("sketch", "train", symbols, "--model", model, "--out", model, "--label", "mixed")
    assert SketchModel.load(model).examples == dict.fromkeys(SYMBOLS, 5) | {"mixed": 30}


def test_bad_drawings_are_named_and_passed_over(cli, tmp_path, model):
    mixed = write_ndjson(tmp_path / "mixed.ndjson", drawings(1, labels=["face"]))
    mixed.write_text("{broken\n" + mixed.read_text())
    Image.new("L", (50, 50), 255).save(tmp_path / "blank.png")
    outcome = cli("sketch", "classify", tmp_path / "blank.png", mixed, "--model", model)
    assert outcome.status == 1
    assert "blank.png" in outcome.err
    assert "mixed.ndjson:1" in outcome.err
    assert "face 1.00" in outcome.out
    assert "mixed.ndjson:1" in cli("sketch", "train", mixed, "--out", tmp_path / "new").err
    assert not (tmp_path / "new").exists()


def test_the_table_says_none_of_these_and_leaves_out_zeros(cli, tmp_path, model):
    data = write_ndjson(tmp_path / "new.ndjson", drawings(1, labels=["face", "check"]))
    known, strange = cli("sketch", "classify", data, "--model", model).out.splitlines()[-2:]
    assert known.split()[1:] == ["face", "1.00"]
    assert strange.split()[1:4] == ["none", "of", "these"]
    assert "0.00" not in strange


def test_a_row_that_lacks_its_word_is_named_when_learning(cli, tmp_path, model):
    house, face = drawings(1, labels=["house", "face"])
    (tmp_path / "rows").mkdir()
    mixed = write_ndjson(tmp_path / "rows/mixed.ndjson", [house, face._replace(label=None)])
    for data in mixed, mixed.parent:
        outcome = cli("sketch", "train", data, "--out", tmp_path / "new")
        assert "mixed.ndjson:2: has no label" in outcome.err
    assert cli("sketch", "classify", mixed, "--model", model).status == 0


@pytest.mark.parametrize("config", [[], ["--config", "tu-berlin-paper"]])
def test_explain_in_words_and_as_a_picture(cli, tmp_path, config):
    renamed = [each._replace(label=f"{each.label} {AWKWARD}") for each in drawings(2)]
    data, model = write_ndjson(tmp_path / "$x^$.ndjson", renamed), tmp_path / "m"
    cli("sketch", "train", data, "--out", model, *config)
    explain = ("sketch", "explain", data, "--model", model)
    assert "--number" in cli(*explain).err
    outcome = cli(*explain, "--number", 3, "--out", tmp_path / "why.png")
    assert outcome.out.startswith(f"face {AWKWARD}: score")
    assert "$x^$.ndjson:3" in outcome.out
    assert Image.open(tmp_path / "why.png").width > 1000
    (record,) = records(cli(*explain, "--number", 3, "--json", "--versus", f"left {AWKWARD}"))
    assert record["versus"] == f"left {AWKWARD}"


def test_evaluate_a_split(cli, tmp_path):
    rows = [d._replace(recognized=d.label != "face", label=d.label + AWKWARD) for d in drawings(4)]
    data, page = write_ndjson(tmp_path / "rows.ndjson", rows), tmp_path / "page.html"
    outcome = cli("sketch", "evaluate", data, "--folds", 2, "--report", page)
    assert "unrecognized by the game" in outcome.out
    assert "face&lt;script&gt;" in page.read_text()
    (record,) = records(cli("sketch", "evaluate", data, "--train", 2, "--json"))
    assert (record["drawings"], record["top1"], record["unrecognized"]["drawings"]) == (6, 100, 1)


def test_evaluate_a_model_on_labels_that_it_never_learned(cli, tmp_path, model):
    data = write_ndjson(tmp_path / "new.ndjson", [drawings(1)[0]._replace(label="barn")])
    assert "labels never learned" in cli("sketch", "evaluate", data, "--model", model).out
    (record,) = records(cli("sketch", "evaluate", data, "--model", model, "--json"))
    assert (record["top1"], record["other_labels"]["drawings"]) == (None, 1)


def test_compare(cli, tmp_path, symbols):
    compare = ("sketch", "compare", symbols, "--train", 1, "--train", 4, "--methods")
    found = records(
        cli(*compare, "default,single-level", "--json", "--report", tmp_path / "c.html")
    )
    assert [(each["method"], each["examples"]) for each in found] == [
        (method, size) for method in ("default", "single-level") for size in (1, 4)
    ]
    assert found[1]["top1"] == 100
    assert found[3]["top1"] >= 50
    assert "image/png" in (tmp_path / "c.html").read_text()
    assert "single-level" in cli(*compare, "nonesuch").err


def pictures(root, *folders):
    for folder, each in zip(folders, drawings(1), strict=False):
        (root / folder).mkdir(parents=True)
        Image.fromarray(each.ink.render()).save(root / folder / "1.png")
    return root


def test_folders_of_one_name_are_never_joined_silently(cli, tmp_path, model):
    root = pictures(tmp_path / "n", "star/old", "star/new", "moon/old")
    train = ("sketch", "train", "--force", "--out", tmp_path / "new")
    assert "both be the label 'old'" in cli(*train, root).err
    assert "taken as one label" in cli(*train, root / "star", root / "moon").err
    assert "1 new: 'sky'" in cli(*train, root, "--label", "sky").err
    assert cli("sketch", "classify", root, "--model", model).status == 0


def test_one_folder_adds_its_label_and_names_what_it_leaves_out(cli, tmp_path, model):
    folder = pictures(tmp_path, "angel") / "angel"
    (folder / "x.pdf").write_text("%PDF")
    outcome = cli("sketch", "train", folder, "--model", model, "--out", model)
    assert "1 new: 'angel'" in outcome.err
    assert "x.pdf" in outcome.err
    pictures(folder, "more")
    assert "--label" in cli("sketch", "train", folder, "--out", tmp_path / "new").err


def test_edit_drops_and_renames_labels(cli, model):
    edit = ("edit", model, "--out", model)
    assert cli(*edit, "--drop", "face", "--rename", "house=hut").status == 0
    assert SketchModel.load(model).labels == ("hut", "ladder", "cross", "right", "left")
    assert "no label 'face'" in cli(*edit, "--drop", "face").err
    assert "only --drop" in cli(*edit, "--remove", 1).err


def test_testing_on_learned_drawings_is_noted(cli, tmp_path, model, symbols):
    (record,) = records(cli("sketch", "evaluate", symbols, "--model", model, "--json"))
    assert "learned 30 of these" in record["notes"][0]
    write_ndjson(symbols, drawings(1, seed=9))
    assert "flatters" not in cli("sketch", "evaluate", symbols, "--model", model).err
