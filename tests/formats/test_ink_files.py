"""Reading drawings. Ink looks like a picture if neither has a line far from the other's."""

import base64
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
from relsage.errors import InputError, LimitError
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
        ("<html/>", "not an SVG"),
        (svg(""), "blank"),
        (svg('<rect width="100%" height="100%"/>'), "blank"),
        (svg(f'<path d="M5 5L5 5" {OUTLINE}/>'), "single dot"),
        (svg('<circle cx="50" cy="50" r="1"/>'), "single dot"),
        (svg(f'<path d="M0 0L9 9Lfoo" {OUTLINE}/>'), "broken SVG"),
        (svg(f'<path d="M0 0L9 9C1 2" {OUTLINE}/>'), "broken SVG"),
        (svg(f'<path d="M0 0L1e99 9" {OUTLINE}/>'), "out of range"),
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


BOX = '<rect x="20" y="20" width="60" height="60" {}/>'
DRAWN_SQUARES = [
    f'<path d="m20,20h60v60H20z" {OUTLINE}/>',
    f'<polygon points="20,20 80,20 80,80 20,80" {OUTLINE}/>',
    f'<g transform="translate(50 50) scale(3)" {OUTLINE}>'
    '<rect x="-10" y="-10" width="20" height="20" transform="rotate(90)"/></g>',
    "<style>/* a */ .a, .b {fill: none; stroke: red}</style>" + BOX.format('class="b"'),
    f'<defs><rect id="a" width="60%" height="60%"/></defs><use href="#a" x="20" y="20" {OUTLINE}/>',
    '<symbol id="a" viewBox="0 0 1 1"><rect width="1" height="1"/></symbol>'
    f'<use xlink:href="#a" x="20" y="20" width="60" height="60" {OUTLINE}/>',
    '<rect width="100" height="100"/>' + BOX.format('style="fill:none;stroke:#fff"'),
    BOX.format('fill="none" stroke="white"'),
    BOX.format(OUTLINE) + '<circle r="9" display="none"/><g opacity="0"><circle r="9"/></g>',
    BOX.format(OUTLINE) + '<circle cx="500" r="9"/><clipPath><circle r="9"/></clipPath>',
]
PICTURE = base64.b64encode(encoded(Image.new("L", (9, 9), 0))).decode()
PAINTED_SQUARES = [
    BOX.format(""),
    BOX.format('fill="gold" stroke="black"'),
    '<path d="M19 19H81V81H19ZM21 21V79H79V21Z"/>',
    '<path d="M19 19H81V81H19ZM21 21H79V79H21Z" fill-rule="evenodd"/>',
    f'<circle cx="50" cy="50" r="9" {OUTLINE}/>' + BOX.format('fill="white" stroke="black"'),
    f'<image x="20" y="20" width="60" height="60" href="data:image/png;base64,{PICTURE}"/>',
]


@pytest.mark.parametrize("body", DRAWN_SQUARES)
def test_svg_strokes_are_exact(read, body):
    assert distance(read(svg(body)), [SQUARE]) < 1e-6


@pytest.mark.parametrize("body", PAINTED_SQUARES)
def test_svg_fills_give_what_is_seen(read, body):
    assert distance(read(svg(body)), [SQUARE]) < 1.5


@pytest.mark.parametrize(
    "shape",
    [
        'circle cx="50" cy="50" r="30"',
        'path d="M20 50a30 30 0 0 1 60 0A30 30 0 0120 50"',
        'path d="M20 50C20 33.4 33.4 20 50 20S80 33.4 80 50 66.6 80 50 80 20 66.6 20 50"',
    ],
)
def test_svg_curves(read, shape):
    circle = shapely.Point(50, 50).buffer(30).exterior.coords
    assert distance(read(svg(f"<{shape} {OUTLINE}/>")), [circle]) < 0.2


def test_svg_text_is_traced(read):
    ink = read(svg('<text x="20" y="80" font-size="80">L</text>'))
    assert distance(ink, [[(30, 25), (30, 77), (60, 77)]]) < 8


def test_an_svg_reads_no_other_file(read, tmp_path):
    (tmp_path / "other.svg").write_text(svg('<circle id="c" cx="50" cy="50" r="9"/>'))
    (tmp_path / "other.dtd").write_text('<!ATTLIST rect rx CDATA "30">')
    (tmp_path / "other.css").write_text("rect {display: none}")
    dotted(50).save(tmp_path / "other.png")
    other = f"{tmp_path}/other"
    links = (
        f'<use href="{other}.svg#c"/><image href="{other}.png" width="99" height="99"/>'
        f'<style>@import "{other}.css";</style>'
    )
    ink = read(svg(links + BOX.format(OUTLINE), f'<!DOCTYPE svg SYSTEM "{other}.dtd">'))
    assert distance(ink, [SQUARE]) < 1e-6
    with pytest.raises(InputError, match="outside the file"):
        read(svg("&a;", f'<!DOCTYPE svg [<!ENTITY a SYSTEM "{other}.svg">]>'))


def test_plain_entities_work_as_illustrator_writes_them(read):
    head = '<!DOCTYPE svg [<!ENTITY st0 "fill:none;stroke:black">]>'
    assert distance(read(svg(BOX.format('style="&st0;"'), head)), [SQUARE]) < 1e-6


DOUBLING = "".join(f'<g id="a{n}">' + f'<use href="#a{n + 1}"/>' * 2 + "</g>" for n in range(40))


@pytest.mark.parametrize(
    "text",
    [
        svg("&b;", '<!DOCTYPE svg [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'),
        svg("&a;" * 9999, f'<!DOCTYPE svg [<!ENTITY a "{"a" * 9999}">]>'),
        svg("<g>" * 5000 + "</g>" * 5000),
        svg('<g id="a"><use href="#a"/></g>'),
        svg(DOUBLING),
        svg(f'<path d="M0 0{"h1z" * 30000}"/>'),
        svg(BOX.format("") * 5),
    ],
    ids=["nested entities", "long entities", "groups", "use of itself", "doubling", "Z", "coats"],
)
def test_svg_limits(read, monkeypatch, text):
    monkeypatch.setattr("relsage.formats.svg.MAX_COATS", 4)
    with pytest.raises(LimitError):
        read(text)


def test_damaged_files_give_only_clear_errors(read):
    chance = random.Random(0)
    samples = [svg(body).encode() for body in DRAWN_SQUARES + PAINTED_SQUARES[1:3]]
    samples += [row().encode()] * 4 + [encoded(Image.fromarray(HOUSE.render(48)), "GIF")]
    scraps = [b"", b"-", b"0", b"1e308", b"nan", b'"', b"%", b"(", b"[", b"\xff", b"\n", b"9999"]
    messages = []
    for _ in range(300):
        damaged = bytearray(chance.choice(samples))
        place = chance.randrange(len(damaged))
        damaged[place : place + chance.randrange(3)] = chance.choice(scraps)
        try:
            read(bytes(damaged), "damaged")
        except InputError as error:
            messages.append(str(error))
    assert 50 < len(messages) < 300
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


@pytest.mark.parametrize("name", ["IMG.HEIC", "x.pdf", "z.svgz"])
def test_formats_to_convert_are_named(read, name):
    with pytest.raises(InputError, match="convert it to"):
        read(b"not a picture", name)
    assert read(encoded(Image.fromarray(HOUSE.render())), name).strokes
