"""Reading drawings. Ink looks like a picture if neither has a line far from the other's."""

import io
import json
import random
import re

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageOps
from skimage import data as photos

from relsage import Ink, read_ink
from relsage.errors import InputError
from relsage.formats.bitmap import trace_bitmap
from relsage.formats.drawings import stream_drawings

SQUARE = [(20, 20), (80, 20), (80, 80), (20, 80), (20, 20)]
HOUSE = Ink.from_strokes([SQUARE, [(20, 20), (45, 0), (80, 20)], [(35, 80), (35, 50), (50, 50)]])
OUTLINE = 'fill="none" stroke="black"'


def distance(ink, strokes):
    lines = [
        shapely.MultiLineString([np.repeat(stroke, 2, axis=0) for stroke in drawing])
        for drawing in (ink.strokes, strokes)
    ]
    return shapely.hausdorff_distance(*lines, densify=0.1)


def row(**fields):
    return json.dumps({"word": "cat", "drawing": [[[0, 5], [1, 9]]]} | fields) + "\n"


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def svg(body, head=""):
    return f'{head}<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{body}</svg>'


@pytest.fixture
def read(tmp_path):
    def read(content, name="drawing.svg"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_ink(tmp_path / name)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_quickdraw_rows(tmp_path, encoding):
    raw = row(word="dog", drawing=[[[0, 5], [1, 9], [0, 17]]], recognized=False)
    path = tmp_path / "pets.ndjson"
    path.write_text(row() + "\n" + raw, encoding, newline="\r\n")
    cat, dog = stream_drawings(path)
    assert cat.ink == dog.ink == Ink.from_strokes([[(0, 1), (5, 9)]])
    assert (cat[1:], dog[1:]) == (("cat", f"{path}:1", None), ("dog", f"{path}:3", False))
    with pytest.raises(InputError, match="several drawings"):
        read_ink(path)


@pytest.mark.parametrize(
    "line",
    ['{"word": \n', "{}\n", row(drawing=[]), row(drawing=[[[1], [1]]]), row(drawing=[[[1], []]])],
)
def test_a_bad_line_is_named_and_can_be_passed_over(tmp_path, line):
    path = tmp_path / "cat.ndjson"
    path.write_text(row() + line + row())
    with pytest.raises(InputError, match=re.escape(f"{path}:2: ")):
        list(stream_drawings(path))
    skipped = []
    assert len(list(stream_drawings(path, skip=skipped.append))) == 2
    assert len(skipped) == 1


def test_a_folder_of_labels(tmp_path):
    for name in ("b/10.svg", "b/9.svg", "a/1.SVG", "a/.hidden.svg", "a/notes.txt", "loose.svg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(svg(f'<circle r="9" {OUTLINE}/>'))
    (tmp_path / "a/up").symlink_to(tmp_path)
    found = [(d.label, d.source.rpartition("/")[2]) for d in stream_drawings(tmp_path)]
    assert found == [("a", "1.SVG"), ("b", "9.svg"), ("b", "10.svg"), (None, "loose.svg")]


def test_rows_without_a_word_take_their_files_name(tmp_path):
    for name in ("7.ndjson", "arrow.jsonl", "star/01.ndjson", "train/moon.ndjson"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(row(word=None) + row(word=" "))
    labels = [drawing.label for drawing in stream_drawings(tmp_path)]
    assert labels[::2] == labels[1::2] == ["7", "arrow", "star", "moon"]
    assert next(stream_drawings(tmp_path / "arrow.jsonl")).label == "arrow"


def test_a_file_with_words_lends_its_name_to_no_row(tmp_path):
    path = tmp_path / "mixed.ndjson"
    path.write_text(row(word=None) + "{broken\n" + row() + row(word=""))
    assert [each.label for each in stream_drawings(path, skip=print)] == [None, "cat", None]


def test_missing_files_and_empty_folders(tmp_path):
    for path, cause in ((tmp_path, "no drawings"), (tmp_path / "gone.svg", "cannot read")):
        with pytest.raises(InputError, match=cause):
            list(stream_drawings(path))


def as_ink(color, image):
    layer = Image.new("RGBA", image.size, color)
    layer.putalpha(ImageOps.invert(image))
    return layer


def photographed(image, contrast=0.8, table=30):
    """On grainy paper, lit from one side, lying on a dark table."""
    paper = np.pad(1 - contrast * (1 - np.asarray(image) / 255), 40, constant_values=1)
    scene = np.pad(paper, table, constant_values=0.25)
    scene *= np.linspace(130, 230, len(scene))
    scene += np.random.default_rng(0).normal(0, 3, scene.shape)
    return Image.fromarray((scene[..., None] * (1, 0.96, 0.85)).astype(np.uint8))


def dusty(image):
    scan = ImageOps.expand(image, 300, 255)
    for place in ((20, 700), (800, 90)):
        ImageDraw.Draw(scan).circle(place, 2, 0)
    return scan


def sideways(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(image.rotate(90), "JPEG", exif=exif)


SAVED = {
    "plain": encoded,
    "one bit": lambda image: encoded(image.convert("1", dither=Image.Dither.NONE)),
    "sixteen bits": lambda image: encoded(Image.fromarray(np.asarray(image) * np.uint16(257))),
    "jpeg": lambda image: encoded(image, "JPEG", quality=60),
    "sideways": sideways,
    "tiny": lambda image: encoded(image.reduce(5)),
    "huge": lambda image: encoded(image.resize((2000, 2000))),
    "white on black": lambda image: encoded(ImageOps.invert(image)),
    "yellow": lambda image: encoded(ImageOps.colorize(image, "yellow", "white")),
    "black on nothing": lambda image: encoded(as_ink("black", image)),
    "white on nothing": lambda image: encoded(as_ink("white", image)),
    "dusty": lambda image: encoded(dusty(image)),
    "on a wide table": lambda image: encoded(photographed(image, table=150)),
    "photo": lambda image: encoded(photographed(image), "JPEG"),
    "pencil": lambda image: encoded(photographed(image, 0.25)),
    "chalk": lambda image: encoded(ImageOps.invert(photographed(image).crop((35, 35, 360, 360)))),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_bitmap_however_saved(read, way):
    ink = read(SAVED[way](Image.fromarray(HOUSE.render(256, 3))), "house.png")
    assert distance(ink.fitted(), HOUSE.fitted().strokes) < 0.03
    assert len(ink.strokes) <= 10


@pytest.mark.parametrize("pen", [1, 2, 6, 16])
def test_any_pen_gives_center_lines(pen):
    assert distance(trace_bitmap(HOUSE.render(256, pen)).fitted(), HOUSE.fitted().strokes) < 0.05


def test_a_filled_area_gives_its_outline_and_a_line_stays_one():
    image = Image.new("L", (400, 400), 255)
    ImageDraw.Draw(image).polygon(np.multiply(SQUARE, 3).ravel().tolist(), 0)
    ImageDraw.Draw(image).line((240, 150, 390, 150), 0, 3)
    assert distance(trace_bitmap(image), [np.multiply(SQUARE, 3), [(240, 150), (390, 150)]]) < 5


def dotted(radius):
    image = Image.new("L", (300, 300), 255)
    ImageDraw.Draw(image).circle((99, 99), radius, 0)
    return image


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (encoded(Image.new("L", (99, 99), 255)), "blank"),
        (encoded(Image.new("L", (1, 1), 0)), "blank"),
        (encoded(Image.new("RGBA", (99, 99))), "blank"),
        (encoded(photographed(Image.new("L", (99, 99), 255))), "blank"),
        (encoded(dotted(1)), "single dot"),
        (encoded(dotted(6)), "single dot"),
        (encoded(photographed(dotted(3))), "blank|single dot"),
        (encoded(dotted(50))[:200], "cannot read"),
        (b"plain words", "damaged"),
        ("<svg><path", "broken SVG"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_what_is_no_drawing_is_named_once(read, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content, "odd.png")
    assert str(refusal.value).count("odd.png") == 1


def test_a_photo_of_a_scene_is_refused():
    with pytest.raises(InputError, match="photo of a scene"):
        trace_bitmap(photos.coffee())


def test_damaged_files_give_only_clear_errors(read):
    chance = random.Random(0)
    samples = [row().encode()] * 4 + [encoded(Image.fromarray(HOUSE.render(48)), "GIF")]
    scraps = [b"", b"-", b"0", b"1e308", b"nan", b'"', b"%", b"(", b"[", b"\xff", b"\n", b"9999"]
    messages = []
    for _ in range(100):
        damaged = bytearray(chance.choice(samples))
        place = chance.randrange(len(damaged))
        damaged[place : place + chance.randrange(3)] = chance.choice(scraps)
        try:
            read(bytes(damaged), "damaged")
        except InputError as error:
            messages.append(str(error))
    assert 20 < len(messages) < 100
    assert all("damaged" in message and "\n" not in message for message in messages)


def test_everyday_files(data):
    drawings = list(stream_drawings(data / "sketch/everyday"))
    assert len(drawings) == 13
    assert all(1 <= len(drawing.ink.strokes) < 250 for drawing in drawings)


@pytest.mark.parametrize("pen", [(90, 90, 90), (30, 40, 140)])
@pytest.mark.parametrize("squared", [False, True])
def test_colored_ruling_is_left_out(pen, squared):
    page = Image.new("RGB", (600, 600), (235, 235, 230))
    draw, square = ImageDraw.Draw(page), np.array(SQUARE) * 6
    for at in range(15, 600, 30):
        draw.line((0, at, 600, at), (150, 185, 225), 2)
        if squared:
            draw.line((at, 0, at, 600), (150, 185, 225), 2)
    draw.line((60, 0, 60, 600), (230, 150, 150), 2)
    draw.line(square.ravel().tolist(), pen, 3)
    grain = np.random.default_rng(0).normal(0, 3, (600, 600, 1))
    photo = np.asarray(page) * np.linspace(0.7, 1, 600)[:, None] + grain
    assert distance(trace_bitmap(photo.astype(np.uint8)), [square]) < 6


@pytest.mark.parametrize("name", ["x.PDF", "z.svgz"])
def test_formats_to_convert_are_named(read, name):
    with pytest.raises(InputError, match="convert it to"):
        read(b"not a picture", name)
    assert read(encoded(Image.fromarray(HOUSE.render())), name).strokes
