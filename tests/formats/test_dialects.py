"""What other programs really write, beyond each format's plainest form."""

import json

import h5py
import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.io import savemat

from relsage.errors import InputError
from relsage.formats import read_scenes
from relsage.scene import Relation, SceneObject

RIDER_BOX = '"bbox": [20, 10, 40, 60]'


def test_predicate_0_of_rel_json_counts_unless_it_is_background(make_sample):
    (sample := make_sample("reltr")).edit("__background__", "at", "rel.json")
    assert sample.read()[0].relations == [Relation(0, "ride", 1), Relation(1, "at", 0)]


def test_a_rel_json_for_other_images_is_told_of(make_sample, caplog):
    (sample := make_sample("reltr")).edit('"17"', '"18"', "rel.json")
    assert sample.read()[0].relations == []
    assert "no split of rel.json" in caplog.text


@pytest.mark.parametrize(
    ("format", "old", "new"),
    [
        ("psg", "[20, 10, 60, 70]", '[20, 10, 40, 60], "bbox_mode": 1'),
        ("psg", "[20, 10, 60, 70]", '[0.1, 0.1, 0.3, 0.7], "bbox_mode": 2'),
        ("coco", '"file_name": "17.jpg"', '"coco_url": "http://example.org/val2017/17.jpg"'),
        ("coco", RIDER_BOX, '"bbox": [60, 70, -40, -60]'),
        ("coco", '"segmentation": []', '"segmentation": {}'),
        ("coco", '"segmentation": []', '"segmentation": ""'),
        ("voc", "17.jpg", "C:\\photos\\before renaming.jpg"),
        ("labelme", "17.jpg", "17.json"),
        ("labelme", '"rectangle"', '"Rectangle "'),
    ],
)
def test_forms_that_mean_the_same(make_sample, format, old, new):
    (sample := make_sample(format)).edit(old, new)
    assert sample.read() == [sample.expected]


@pytest.mark.parametrize(
    "outline",
    [
        [[20, 10, 60, 10, 60, 70, 20, 70]],
        [20, 10, 60, 10, 60, 70, 20, 70],
        [[20, 10], [60, 10], [60, 70], [20, 70]],
    ],
)
@pytest.mark.parametrize("size", ['"width": 200, "height": 100', '"width": 0, "height": 0'])
def test_coco_polygons_in_any_spelling(make_sample, outline, size):
    (sample := make_sample("coco")).edit(RIDER_BOX, f'{RIDER_BOX}, "segmentation": {outline}')
    sample.edit('"width": 200, "height": 100', size)
    pixels = sample.read()[0].objects[0].mask.to_array()
    assert (pixels.shape, pixels.sum(), pixels[10:70, 20:60].all()) == ((100, 200), 2400, True)


def test_ultralytics_results_name_their_photos(lay_out):
    result = {"image_id": "yard", "file_name": "yard.png", "category_id": 2, "bbox": [1, 2, 3, 4]}
    path = lay_out({"predictions.json": [result]}) / "predictions.json"
    assert read_scenes(path, allow_incomplete=True)[0].image == "yard.png"
    lay_out({"data.yaml": "names: [goat, gate]"})
    (scene,) = read_scenes(path)
    assert (scene.image, scene.objects) == ("yard.png", [SceneObject("gate", (1, 2, 4, 6))])


@pytest.mark.parametrize(
    ("written", "box"),
    [([5, 130, 20, 40], (5, 130, 25, 170)), ([130, 5, 40, 20], (75, 130, 95, 170))],
)
def test_a_size_from_before_the_exif_turn(lay_out, caplog, written, box):
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "goat"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": written}],
    }
    root, exif = lay_out({"a.json": document}), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (200, 100)).save(root / "a.jpg", exif=exif)
    (scene,) = read_scenes(root / "a.json", images=root)
    assert (scene.width, scene.height, scene.objects[0].box) == (100, 200, box)
    assert "EXIF" in caplog.text


@pytest.mark.parametrize("inside", ["", "Annotations/", "VOC2012/Annotations/"])
@pytest.mark.parametrize("format", ["voc", "labelme"])
def test_a_folder_with_a_file_for_each_photo(make_sample, lay_out, format, inside):
    sample = make_sample(format)
    text, suffix = sample.path.read_text("utf-8"), sample.path.suffix
    root = lay_out({f"set/{inside}{n}{suffix}": text.replace("17.jpg", f"{n}.jpg") for n in (1, 2)})
    assert read_scenes(root / "set") == [sample.expected.replace(image=f"{n}.jpg") for n in (1, 2)]


@pytest.mark.parametrize("folders", [["train", "valid"], ["Annotations/barn", "Annotations/yard"]])
def test_the_parts_of_a_dataset_name_their_photos_folders(make_sample, lay_out, folders):
    text = make_sample("voc").path.read_text("utf-8")
    scenes = read_scenes(lay_out({f"set/{folder}/17.xml": text for folder in folders}) / "set")
    assert [s.image for s in scenes] == [f"{name.split('/')[-1]}/17.jpg" for name in folders]


def test_cvats_other_shapes_and_tracks(lay_out):
    text = """<annotations><meta><task><original_size><width>20</width><height>10</height>
        </original_size></task></meta><image name="a.jpg" width="20" height="10">
        <box label="a" xtl="4" ytl="4" xbr="10" ybr="6" rotation="90"/>
        <polygon label="b" points="1,1;5,1;5,4;1,4"/>
        <ellipse label="c" cx="9" cy="5" rx="4" ry="2"/>
        <mask label="d" rle="1, 3, 2" left="7" top="2" width="3" height="2"/></image>
        <track id="3" label="e"><box frame="5" outside="0" xtl="1" ytl="2" xbr="3" ybr="4"/>
        <box frame="6" outside="1" xtl="1" ytl="2" xbr="3" ybr="4"/></track></annotations>"""
    photo, frame = read_scenes(lay_out({"annotations.xml": text}))
    boxes = [(6, 2, 8, 8), (1, 1, 5, 4), (5, 3, 13, 7), (7, 2, 10, 4)]
    assert [thing.box for thing in photo.objects] == boxes
    assert np.argwhere(photo.objects[3].mask.to_array()).tolist() == [[2, 8], [2, 9], [3, 7]]
    tracked = SceneObject("e", (1, 2, 3, 4), extras={"track_id": 3})
    assert (frame.image, frame.width, frame.objects) == ("frame_000005.png", 20, [tracked])


def test_labelmes_circles_and_grouped_pieces(lay_out):
    shapes = [{"label": "ball", "points": [[10, 10], [13, 14]], "shape_type": "circle"}] + [
        {"label": "dog", "points": [[x, 0], [x + 2, 0], [x + 2, 3], [x, 3]], "group_id": 0}
        for x in (1, 8)
    ]
    root = lay_out({"a.json": {"shapes": shapes, "imageWidth": 30, "imageHeight": 20}})
    ball, dog = read_scenes(root)[0].objects
    assert (ball.box, dog.box, dog.mask.to_array().sum()) == ((5, 5, 15, 15), (1, 0, 10, 3), 12)


def test_psgs_masks_are_the_colors_of_a_png(make_sample):
    segments = '"pan_seg_file_name": "17.png", "segments_info": [{"id": 513}, {"id": 65536}]'
    (sample := make_sample("psg")).edit('"relations"', f'{segments}, "relations"')
    colors = np.zeros((100, 200, 3), np.uint8)
    colors[40:, 10:], colors[:70, :60] = (0, 0, 1), (1, 2, 0)
    Image.fromarray(colors).save(sample.path.with_name("17.png"))
    rider, horse = sample.read()[0].objects
    assert np.array_equal(rider.mask.to_array(), colors[..., 0])
    assert np.array_equal(horse.mask.to_array(), colors[..., 2])


def test_vg150s_tables(tmp_path, lay_out):
    tables = {
        "split": [0, 2],
        "img_to_first_box": [0, 1],
        "img_to_last_box": [0, 2],
        "img_to_first_rel": [-1, 0],
        "img_to_last_rel": [-1, 0],
        "labels": [[1], [1], [2]],
        "boxes_1024": [[8, 8, 4, 4], [100, 60, 40, 20], [512, 256, 1024, 512]],
        "relationships": [[1, 2]],
        "predicates": [[1]],
    }
    with h5py.File(path := tmp_path / "VG-SGG.h5", "w") as file:
        file.update(tables)
    with pytest.raises(InputError, match=r"VG150.*VG-SGG-dicts\.json"):
        read_scenes(path)
    words = {"idx_to_label": {"1": "goat", "2": "hill"}, "idx_to_predicate": {"1": "on"}}
    sizes = [{"image_id": id_, "width": 512, "height": 256} for id_ in (4, 1592, 9)]
    lay_out({"VG-SGG-dicts.json": words, "image_data.json": sizes})
    (scene,) = read_scenes(path, split="test")
    assert (scene.image, scene.triples()) == ("9.jpg", [("goat", "on", "hill")])
    assert [thing.box for thing in scene.objects] == [(40, 25, 60, 35), (0, 0, 512, 256)]


def test_hico_dets_own_matlab_file(tmp_path):
    def table(**columns):
        return np.array([*zip(*columns.values(), strict=True)], [(k, object) for k in columns])

    people = table(x1=[2, 6], x2=[4, 8], y1=[1, 1], y2=[9, 9])
    bench = table(x1=[1], x2=[9], y1=[5], y2=[7])
    hoi = table(
        id=[1, 2],
        bboxhuman=[people] * 2,
        bboxobject=[bench] * 2,
        invis=[0, 0],
        connection=[np.array([[2, 1]]), np.array([[1, 1]])],
    )
    photos = table(filename=["a.jpg"], size=[{"width": 20, "height": 10}], hoi=[hoi])
    actions = table(nname=["bench"] * 2, vname=["sit_on", "no_interaction"])
    savemat(tmp_path / "anno_bbox.mat", {"bbox_test": photos, "list_action": actions})
    (scene,) = read_scenes(tmp_path)
    assert (scene.triples(), scene.unrelated) == ([("person", "sit on", "bench")], [(2, 1)])
    assert [thing.box for thing in scene.objects] == [(5, 0, 8, 9), (0, 4, 9, 7), (1, 0, 4, 9)]


def test_the_format_can_be_named(cli, make_sample, tmp_path):
    sample, out = make_sample("hico-ppdm"), tmp_path / "out.jsonl"
    path = sample.path.rename(sample.path.with_name("mine.json"))
    assert "--format hico-det" in cli("convert", path, "--out", out).err
    cli("convert", path, "--out", out, "--from", "HICO-DET", "--images", sample.photos)
    assert read_scenes(out) == [sample.expected]


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("clip.json", {"subject/objects": [], "trajectories": []}, "VidVRD"),
        ("out.json", {"0": {"bbox": [], "bbox_labels": [], "rel_pairs": []}}, "Scene-Graph-Bench"),
        ("train/a.json", json.dumps([{"image": "a.jpg", "annotations": []}]), "Create ML"),
        ("train/a.tfrecord", b"\x9c\x01", "TFRecord"),
        ("a.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\n", "TensorFlow"),
        ("a.json", b"PK\x03\x04\xff", "an archive"),
    ],
)
def test_what_is_not_read_is_named_for_what_it_is(lay_out, name, content, called):
    root = lay_out({name: content})
    for path in root / name, root:
        with pytest.raises(InputError, match=called):
            read_scenes(path)


def voc(shape, name="ship", more=""):
    return f"<annotation>{more}<object><name>{name}</name>{shape}</object></annotation>"


UPRIGHT = "<bndbox><xmin>70</xmin><ymin>40</ymin><xmax>130</xmax><ymax>60</ymax></bndbox>"
TURN = "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
TURNED = "<robndbox><cx>100</cx><cy>50</cy><w>60</w><h>20</h><angle>1.570796</angle></robndbox>"
DATUMAROS = "<source><annotation>Unknown</annotation><image>Unknown</image></source>"


@pytest.mark.parametrize(
    ("text", "box"),
    [
        (voc(UPRIGHT, more="<source><database>Unknown</database></source>"), (69, 39, 130, 60)),
        (voc(UPRIGHT, more=DATUMAROS), (70, 40, 130, 60)),
        (voc(UPRIGHT + TURN), (90, 20, 110, 80)),
        (voc(TURNED), (90, 20, 110, 80)),
    ],
)
def test_voc_boxes_by_who_wrote_them(lay_out, text, box):
    assert read_scenes(lay_out({"a.xml": text}))[0].objects[0].box == box


@pytest.mark.parametrize(
    ("declared", "used", "label"),
    [
        ("GBK", "gbk", "猫"),  # whose bytes are also UTF-8
        ("gb2312", "gbk", "車"),
        ("Shift_JIS", "shift_jis", "ねこ"),
        ("ISO-8859-1", "latin-1", "café"),
        ("utf-16", "utf-8", "café"),
    ],
)
def test_xml_is_read_in_its_declared_encoding(lay_out, declared, used, label):
    text = f"<?xml version='1.0' encoding='{declared}'?>\n{voc(UPRIGHT, label)}"
    assert read_scenes(lay_out({"a.xml": text.encode(used)}))[0].objects[0].label == label


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", '<?xml version="1.0" encoding="elvish"?><annotation/>', "read as elvish"),
        ("gt.txt", "1,1,912,484,97,109,0,7,1\n", "MOT tracks"),
        ("a.json", {"size": {"width": 2}, "objects": [{"classTitle": "cat"}]}, "Supervisely"),
        ("ImageSets/Main/val.txt", "000005\n", "give --split"),
    ],
)
def test_a_refusal_says_what_the_file_is(lay_out, name, content, message):
    with pytest.raises(InputError, match=message):
        read_scenes(lay_out({name: content}) / name)


@pytest.mark.parametrize("kind", ["cuboid", "skeleton", "tag"])
def test_cvat_names_what_it_leaves_out(lay_out, caplog, kind):
    text = f'<annotations><image name="a.jpg"><{kind} label="x"/></image></annotations>'
    assert read_scenes(lay_out({"annotations.xml": text}))[0].objects == []
    assert f"{kind}s are left out of: a.jpg" in caplog.text


def ultralytics(lay_out, ids, settings="val: images/val\nnames: [goat, gate, hen]"):
    results = [{"image_id": 7, "category_id": id_, "bbox": [1, 2, 3, 4]} for id_ in ids]
    photo = {"images/val/007.png": (40, 20), "labels/val/007.txt": "0 0.5 0.5 0.2 0.2"}
    root = lay_out(photo | {"data.yaml": settings, "predictions.json": results})
    return root / "predictions.json"


@pytest.mark.parametrize("ids", [(0, 2), (1, 3)])
def test_older_ultralytics_results_count_from_0_or_1(lay_out, ids):
    for allowed in False, True:
        (scene,) = read_scenes(ultralytics(lay_out, ids), allow_incomplete=allowed)
        assert (scene.image, [o.label for o in scene.objects]) == ("007.png", ["goat", "hen"])


def test_ultralytics_ids_are_not_guessed(lay_out):
    with pytest.raises(InputError, match=r"from 0.*or from 1.*--allow-incomplete"):
        read_scenes(path := ultralytics(lay_out, [2]))
    assert read_scenes(path, allow_incomplete=True)[0].objects[0].label == "gate"
    with pytest.raises(InputError, match=r"do not fit the 3 classes of data\.yaml"):
        read_scenes(ultralytics(lay_out, [0, 3]))


@pytest.mark.parametrize(("val", "label"), [("val2017.txt", "c70"), ("images/val", "c79")])
def test_ultralytics_gives_cocos_ids_only_on_coco(lay_out, val, label):
    names = ", ".join(f"c{number}" for number in range(80))
    path = ultralytics(lay_out, [80], f"val: {val}\nnames: [{names}]")
    assert read_scenes(path)[0].objects[0].label == label


def test_coco_panoptic_takes_masks_from_its_pngs(lay_out):
    segment = {"id": 258, "category_id": 1, "bbox": [1, 0, 2, 1]}
    document = {
        "images": [{"id": 9, "file_name": "a.jpg", "width": 3, "height": 2}],
        "categories": [{"id": 1, "name": "sky"}],
        "annotations": [{"image_id": 9, "file_name": "a.png", "segments_info": [segment]}],
    }
    root = lay_out({"panoptic.json": document, "panoptic/a.png": (3, 2)})
    pixels = np.zeros((2, 3, 3), np.uint8)
    pixels[0, 1:] = 2, 1, 0
    Image.fromarray(pixels).save(root / "panoptic/a.png")
    (thing,) = read_scenes(root / "panoptic.json")[0].objects
    assert (thing.label, thing.box) == ("sky", (1, 0, 3, 1))
    assert thing.mask.to_array().tolist() == [[False, True, True], [False, False, False]]
