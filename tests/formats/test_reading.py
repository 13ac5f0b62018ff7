import json
import logging
import os
import random
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from relsage.errors import InputError, LimitError
from relsage.formats import decoding as files
from relsage.formats import read_scenes, stream_scenes, write_scenes
from relsage.scene import Relation


def test_every_format_gives_the_same_scene(sample):
    assert sample.read() == [sample.expected]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks_crlf_and_blank_lines_change_nothing(sample, encoding):
    for file in sample.path.parent.iterdir():
        text = file.read_text(encoding="utf-8")
        if file.suffix == ".json":
            text = json.dumps(json.loads(text), indent=1, ensure_ascii=False)
        file.write_bytes(f"\n{text}\n \n".replace("\n", "\r\n\r\n").encode(encoding))
    assert sample.read() == [sample.expected]


def test_the_format_comes_from_the_content(sample):
    if sample.format != "yolo":
        renamed = sample.path.rename(sample.path.with_suffix(".TXT"))
        assert read_scenes(renamed, images=sample.photos) == [sample.expected]


@pytest.mark.parametrize("format", ["scenes", "vrd", "genome", "reltr", "openimages", "yolo"])
def test_a_folder_stands_for_its_one_dataset(make_sample, format):
    sample = make_sample(format)
    assert read_scenes(sample.path.parent, images=sample.photos) == [sample.expected]


def test_a_folder_of_several_datasets_lists_them(make_sample):
    with pytest.raises(InputError, match=r"data\.json, instances\.json"):
        read_scenes(make_sample("results").path.parent)


@pytest.mark.parametrize(
    ("format", "old", "new", "message"),
    [
        ("scenes", '"object": 1', '"object": 2', r"line 1: .*out of range"),
        ("scenes", '"subject": 0', '"subject": -1', r"line 1: .*out of range"),
        ("scenes", "20.0, 10.0, 60.0", "60.0, 10.0, 20.0", r"line 1: .*reversed"),
        ("scenes", "150.0", "NaN", r"line 1: .*nan.*objects\[1\]"),
        ("scenes", '"object": 1', '"object": 1, "score": NaN', r"line 1: .*nan"),
        ("scenes", '"ride"', '"Unrelated"', r"line 1: .*not a predicate"),
        ("scenes", '"ride"', '" "', r"line 1: a predicate is a word"),
        ("scenes", '"relations"', '"relationships"', r"line 1: .*did you mean 'relations'"),
        ("scenes", '"objects"', '"objcets"', r"line 1: .*did you mean 'objects'"),
        ("scenes", '"horse"', '"horse", "confidence": 0.3', r"did you mean 'score'"),
        ("scenes", '"horse"', '"horse", "maks": {}', r"did you mean 'mask'"),
        ("scenes", '"horse"', "12", r"line 1: Expected `str`"),
        ("scenes", "]}\n", "]", r"line 1: not valid JSON"),
        ("vrd", '"predicate": 1', '"predicate": 2', r"'17.jpg': .*no predicate with id 2"),
        ("vrd", '"category": 0', '"category": -1', r"'17.jpg': .*no category with id -1"),
        ("vrd", "[11, 70,", "[70, 11,", r"'17.jpg': .*reversed"),
        ("vrd", "[11, 70,", "[NaN, 70,", r"'17.jpg': .*nan"),
        ("genome", '"w": 40', '"w": -40', r"image 17: .*reversed"),
        ("genome", '"names"', '"nmaes"', r"entry 1: .*neither 'name' nor 'names'"),
        ("genome", '"w": 40', '"w": NaN', r"image 17: .*nan"),
        ("coco", '"object_id": 70', '"object_id": 9', r"'17.jpg': .*id '9'"),
        ("coco", '"predicate_id": 0', '"predicate_id": 1', r"'17.jpg': .*no predicate"),
        ("coco", '"id": 71, "image_id": 17', '"id": 71, "image_id": 3', r"no image with id '3'"),
        ("coco", '"id": 70', '"id": 71', r"'17.jpg': .*ids of their own"),
        ("coco", "40, 60]", "NaN, 60]", r"annotation 71: .*nan"),
        ("coco", "rel_annotations", "rel_anotations", r"did you mean 'rel_annotations'"),
        ("coco", '"segmentation": []', '"segmentation": [[1,2,3,4,5,NaN]]', r"70: a polygon"),
        ("coco", '"segmentation": []', '"segmentation": [[1,2,3,4,5,1e12]]', r"70: a polygon"),
        ("coco", '"segmentation": []', '"segmentation": [[1,2,3,4,5,6,7]]', r"70: a polygon"),
        ("coco", ": []", ': {"size": [100, 200], "counts": [9, 99999]}', r"70: .*run lengths"),
        ("coco", ": []", ': {"size": [100, 200], "counts": "0o"}', r"70: .*run lengths"),
        ("coco", ": []", ': {"size": [2, 2], "counts": [1, 3]}', r"the image's size"),
        ("psg", "[[0, 1, 0]]", "[[0, 5, 0]]", r"'17.jpg': .*out of range"),
        ("psg", '"relations"', '"relation"', r"data\[0\]: .*did you mean"),
        ("psg", "[20, 10, 60", "[70, 10, 60", r"'17.jpg': .*reversed"),
        ("openimages", "0.1,0.3", "0.3,0.1", r"line 2: .*reversed"),
        ("openimages", "0.1,0.3", "NaN,0.3", r"line 2: .*NaN"),
        ("openimages", "0.1,0.3", "20,60", r"line 2: .*from 0 to 1"),
        ("openimages", "/m/01", "/m/07", r"line 2: /m/07 has no name"),
        ("openimages", ",ride", ",", r"line 2: a predicate"),
        ("openimages", "XMax2", "XMux2", r"line 1: .*XMax2"),
        ("labelstudio", '"to_id": "a"', '"to_id": "z"', r"task 1 \(17.jpg\): .*'z'"),
        ("labelstudio", '"width": 20,', '"width": NaN,', r"task 1.*region 'a': .*nan"),
        ("labelstudio", '"labels"', '"label"', r"task 1.*did you mean 'labels'"),
        ("results", '"category_id": 5', '"category_id": 500', r"box 1: .*no category"),
        ("results", '"category_id": 5', '"category_id": 5, "score": NaN', r"box 1: .*nan"),
        ("yolo", "0 0.4", "2 0.4", r"line 2: .*no class with id 2"),
        ("yolo", "0.7", "-0.3", r"line 2: .*reversed"),
        ("yolo", "0.7", "nan", r"line 2: .*nan"),
        ("yolo", "0.7", "140", r"line 2: .*from 0 to 1"),
        ("yolo", " 0.7", "", r"line 2: expected"),
    ],
)
def test_a_fault_is_named_with_its_file_and_record(make_sample, format, old, new, message):
    sample = make_sample(format)
    sample.edit(old, new)
    with pytest.raises(InputError, match=f"^{re.escape(str(sample.path))}: .*{message}"):
        sample.read()


@pytest.mark.parametrize("format", ["vrd", "genome", "psg", "labelstudio"])
def test_a_datasets_further_keys_are_passed_over(make_sample, format):
    sample = make_sample(format)
    key = {"vrd": '"category"', "genome": '"x"', "labelstudio": '"x"'}
    key = key.get(format, '"bbox"')
    sample.edit(key, f'"source": [{{}}], "area": NaN, {key}')
    assert sample.read() == [sample.expected]


def test_scenes_may_have_capitals_nulls_and_uncompressed_masks(tmp_path):
    mask = {"size": [2, 2], "counts": [1, 3]}
    line = {"Image": "a", "Objects": [{"Label": "x", "BOX": [0, 0, 2, 2], "mask": mask}]}
    (tmp_path / "a.json").write_text(json.dumps([line | {"relations": None}] * 2))
    scene, _ = read_scenes(tmp_path / "a.json")
    assert scene.objects[0].mask.to_array().tolist() == [[False, True], [True, True]]


def test_scenes_are_read_as_they_are_asked_for(make_sample):
    sample = make_sample("scenes")
    sample.edit("\n", "\n\nbroken\n")
    scenes = stream_scenes(sample.path)
    assert next(scenes).image == "17.jpg"
    with pytest.raises(InputError, match="line 3"):
        next(scenes)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
@pytest.mark.parametrize("content", [None, b"", b" \n", b"[]", b"[1]", b"\xff\xd8\xff", b"hello"])
def test_a_missing_empty_or_foreign_file_is_named(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=re.escape(name)):
        read_scenes(tmp_path / name)


@pytest.mark.parametrize("format", ["genome", "coco", "psg", "labelstudio"])
def test_a_stated_size_that_is_not_the_photos_names_the_image(make_sample, format):
    sample = make_sample(format)
    Image.new("RGB", (100, 50)).save(sample.photos / "17.jpg")
    with pytest.raises(InputError, match=r"'17\.jpg'.*200 × 100.*100 × 50"):
        sample.read()


def test_sizes_are_upright_and_a_photo_is_found_by_its_stem(sample):
    (sample.photos / "17.jpg").unlink()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (100, 200)).save(sample.photos / "17.png", "JPEG", exif=exif)
    assert [scene.replace(image="") for scene in sample.read()] == [
        sample.expected.replace(image="")
    ]


def test_vrd_keeps_repeats_self_relations_and_empty_images(make_sample):
    sample = make_sample("vrd")
    (row,) = json.loads(sample.path.read_text())["17.jpg"]
    rows = [row, row, row | {"object": row["subject"]}]
    sample.path.write_text(json.dumps({"a.jpg": rows, "b.jpg": []}))
    full, empty = read_scenes(sample.path)
    assert [(r.subject, r.object) for r in full.relations] == [(0, 1), (0, 1), (0, 0)]
    assert (len(full.objects), full.width, empty.objects) == (2, None, [])


def test_open_images_as_a_spreadsheet_saves_it(make_sample):
    sample = make_sample("openimages")
    sample.edit(",", ";", "classes.csv")
    sample.edit(",", ";")
    sample.edit("0.", "0,")
    sample.edit("ImageID", "My relations\n;;\nIMAGEID")
    sample.edit(";is", ";IS")
    assert sample.read() == [sample.expected]


def test_open_images_without_photos_is_refused_or_stays_in_its_units(make_sample):
    path = make_sample("openimages").path
    with pytest.raises(InputError, match=r"such as 17; give --images.*--allow-incomplete"):
        read_scenes(path)
    (scene,) = read_scenes(path, allow_incomplete=True)
    assert (scene.objects[0].box, scene.width) == ((0.1, 0.1, 0.3, 0.7), None)


def test_boxes_from_0_to_1_are_not_taken_for_pixels(make_sample, tmp_path):
    sample = make_sample("openimages")
    write_scenes(read_scenes(sample.path, allow_incomplete=True), tmp_path / "unsized.jsonl")
    with pytest.raises(InputError, match="'17': its boxes are in units of 0 to 1"):
        read_scenes(tmp_path / "unsized.jsonl", images=sample.photos)


def test_visual_genomes_blank_predicates_are_left_out_by_name(make_sample, monkeypatch):
    sample, warnings = make_sample("genome"), []
    monkeypatch.setattr(logging.getLogger("relsage"), "warning", warnings.append)
    sample.edit('"RIDE"', '""')
    assert sample.read()[0].relations == []
    assert re.search(r"data\.json: .*empty predicate.*image 17", warnings[0])


def test_results_alone_take_cocos_own_names_only_if_allowed(tmp_path):
    mask = {"size": [4, 4], "counts": [5, 2, 9]}
    result = {"image_id": 9, "category_id": 90, "segmentation": mask, "score": 0.5}
    (tmp_path / "found.json").write_text(json.dumps([result]))
    with pytest.raises(InputError, match=r"instances file.*--allow-incomplete"):
        read_scenes(tmp_path / "found.json")
    (scene,) = read_scenes(tmp_path / "found.json", allow_incomplete=True)
    thing = scene.objects[0]
    assert (scene.image, thing.label, thing.box) == ("000000000009.jpg", "toothbrush", (1, 1, 2, 3))


def test_results_are_not_guessed_between_two_files(make_sample):
    sample = make_sample("results")
    other = sample.path.with_name("instances.json").read_text().replace("17.jpg", "18.jpg")
    sample.path.with_name("val.json").write_text(other)
    with pytest.raises(InputError, match=r"instances\.json and val\.json"):
        sample.read()


def test_coco_polygons_become_masks(make_sample):
    sample = make_sample("coco")
    sample.edit('"segmentation": []', '"segmentation": [[1, 1, 2, 2], [10,40,150,40,150,90,10,90]]')
    expected = np.zeros((100, 200), bool)
    expected[40:90, 10:150] = True
    assert (sample.read()[0].objects[1].mask.to_array() == expected).all()


def test_rel_json_is_not_guessed_between_splits(make_sample):
    path = make_sample("reltr").path
    with pytest.raises(InputError, match="train and val both fit"):
        read_scenes(path.rename(path.with_name("mine.json")))


def test_psg_splits(make_sample):
    sample = make_sample("psg")
    assert read_scenes(sample.path, split="test") == [sample.expected]
    with pytest.raises(InputError, match="its train split holds no scenes"):
        read_scenes(sample.path, split="train")


@pytest.mark.parametrize(
    ("old", "new", "relations"),
    [
        ('"left"', '"right"', [Relation(1, "ride", 0)]),
        ('"left"', '"bi"', [Relation(1, "ride", 0), Relation(0, "ride", 1)]),
        ('["ride"]', '["ride", "on"]', [Relation(0, "ride", 1), Relation(0, "on", 1)]),
        (', "labels": ["ride"]', "", []),
        ('"rectanglelabels": ["horse"]', '"rectanglelabels": []', []),
        ('{"result"', '{"was_cancelled": true, "result"', []),
    ],
)
def test_label_studio_relations(make_sample, old, new, relations):
    sample = make_sample("labelstudio")
    sample.edit(old, new)
    assert sample.read()[0].relations == relations


def test_label_studio_turned_rectangles_are_enclosed(make_sample):
    sample = make_sample("labelstudio")
    sample.edit('"x": 10,', '"x": 50, "rotation": 90,')
    assert sample.read()[0].objects[0].box == (40, 10, 100, 50)


def test_a_yolo_dataset_with_splits(tmp_path):
    (tmp_path / "data.yaml").write_text("names: [on, no]")
    for name in ("train/a", "val/a", "val/empty", "val/missing"):
        for kind in ("images", "labels"):
            (tmp_path / kind / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40, 20)).save(tmp_path / "images" / f"{name}.webp")
    (tmp_path / "labels/train/a.txt").write_text("0 .5 .5 .5 .5 0.25")
    (tmp_path / "labels/val/a.txt").write_text("1 0 0 .5 0 .5 1 0 1")
    (tmp_path / "labels/val/empty.txt").touch()
    train, *val = read_scenes(tmp_path / "data.yaml")
    assert read_scenes(tmp_path / "labels/val", images=tmp_path / "images") == val
    assert [len(scene.objects) for scene in val] == [1, 0, 0]
    box, polygon = train.objects[0], val[0].objects[0]
    assert (box.label, box.box, box.score) == ("on", (10, 5, 30, 15), 0.25)
    assert (polygon.label, polygon.box, polygon.mask.to_array().sum()) == (
        "no",
        (0, 0, 20, 20),
        400,
    )


def test_yolo_says_that_it_needs_photos(make_sample):
    with pytest.raises(InputError, match="--images"):
        read_scenes(make_sample("yolo").path)


def test_limits(tmp_path, monkeypatch):
    thing = {"label": "a", "box": [0, 0, 1, 1]}
    huge_mask = {"size": [10**6, 10**6], "counts": [10**12]}
    texts = {
        "2001 objects": json.dumps({"objects": [thing] * 2001}),
        "nested too deeply": '{"image": "", "x": ' + "[" * 10**5 + "]" * 10**5 + "}",
        "pixels": json.dumps({"objects": [thing | {"mask": huge_mask}]}),
    }
    for message, text in texts.items():
        (tmp_path / "a.jsonl").write_text(text)
        with pytest.raises(LimitError, match=message):
            read_scenes(tmp_path / "a.jsonl")
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(files.MAX_JSON_BYTES + 1)
    with pytest.raises(LimitError, match="2 GB"):
        read_scenes(tmp_path / "big.json")
    monkeypatch.setattr(files, "MAX_JSON_BYTES", 50)
    with pytest.raises(LimitError, match="a line"):
        read_scenes(tmp_path / "a.jsonl")


FUZZ_ROUNDS = int(os.environ.get("RELSAGE_FUZZ_ROUNDS", 150))
TOKEN = re.compile(r'"[^"]*"|[\w./-]+|.', re.DOTALL)
ODD_VALUES = [
    *("null", "true", "-1", "0", "1e308", "-1e308", "1e999", "9" * 400, "NaN", "-Infinity", "0.5"),
    *('""', '"\\ud800"', '"\\u0000"', '"inf"', '"../x"', "[]", "{}", "[[]]", '{"a": 1}', "[null]"),
    *("", "\n", "\0", '"', ",", "*a", "!!x", "\udcff", '"' + "x" * 300 + '"'),
]


def test_fuzzing_finds_only_clear_errors(sample):
    rng = random.Random(sample.format)
    originals = {f: f.read_text(encoding="utf-8") for f in sorted(sample.path.parent.iterdir())}
    messages = []
    for _ in range(FUZZ_ROUNDS):
        file = rng.choice([sample.path, *originals])
        tokens = TOKEN.findall(originals[file])
        values = [i for i, token in enumerate(tokens) if token not in "{}[],: "]
        for _ in range(rng.randint(1, 2)):
            position = rng.choice(values if rng.random() < 0.9 else range(len(tokens)))
            tokens[position] = rng.choice(rng.choice([ODD_VALUES, ODD_VALUES, tokens]))
        file.write_text("".join(tokens), encoding="utf-8", errors="surrogateescape")
        try:
            sample.read()
        except InputError as error:
            messages.append(str(error))
        file.write_text(originals[file], encoding="utf-8")
    assert messages
    assert all(message.startswith(str(sample.path)) for message in messages)


def test_reading_scenes_loads_no_heavy_library(make_sample):
    code = (
        "import sys, relsage; relsage.read_scenes(sys.argv[1]);"
        "assert not {'PIL', 'yaml', 'numba', 'pycocotools'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code, make_sample("scenes").path], check=True)


def test_real_datasets(data):
    vrd = read_scenes(data / "vrd/annotations_test.json", images=data / "vrd/images")
    assert (len(vrd), sum(len(scene.relations) for scene in vrd)) == (1000, 7638)
    # Lu et al.'s predicate predictions are on the true boxes, converted by other code.
    boxes = {scene.image: {thing.box for thing in scene.objects} for scene in vrd}
    for scene in stream_scenes(data / "vrd/lu2016/predt_predictions.jsonl"):
        assert {thing.box for thing in scene.objects} == boxes[scene.image]
    rows = next((data / "openimages").glob("*validation*")).read_text().splitlines()[1:]
    scenes = read_scenes(data / "openimages", allow_incomplete=True)
    relations = [r for scene in scenes for r in scene.relations]
    assert len(relations) == sum(not row.endswith(",is") for row in rows)


def test_real_masks_equal_pycocotools(data):
    from pycocotools.coco import COCO

    path = data / "coco/instances_train2017.json"
    reference = COCO(path)
    for scene, image in zip(read_scenes(path), reference.imgs, strict=True):
        for thing, annotation in zip(scene.objects, reference.imgToAnns[image], strict=True):
            assert thing.mask.counts == reference.annToRLE(annotation)["counts"].decode()
