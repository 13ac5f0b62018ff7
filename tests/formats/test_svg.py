"""Reading SVG. The right ink is what a browser shows."""

import base64
import io
import random

import numpy as np
import pytest
import shapely
from PIL import Image

from relsage import read_ink
from relsage.errors import InputError, LimitError

SQUARE = [(20, 20), (80, 20), (80, 80), (20, 80), (20, 20)]
OUTLINE = 'fill="none" stroke="black"'


def distance(ink, strokes):
    lines = [
        shapely.MultiLineString([np.repeat(stroke, 2, axis=0) for stroke in drawing])
        for drawing in (ink.strokes, strokes)
    ]
    return shapely.hausdorff_distance(*lines, densify=0.1)


def svg(body, head="", root='viewBox="0 0 100 100"'):
    return f'{head}<svg xmlns="http://www.w3.org/2000/svg" {root}>{body}</svg>'


def black_png():
    file = io.BytesIO()
    Image.new("L", (9, 9), 0).save(file, "PNG")
    return file.getvalue()


def embedded(kind, content):
    link = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return f'<image x="20" y="20" width="60" height="60" href="{link}"/>'


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "drawing.svg"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_ink(path)

    return read


BOX = '<rect x="20" y="20" width="60" height="60" {}/>'
DRAWN_SQUARES = [
    f'<path d="m20,20h60v60H20z" {OUTLINE}/>',
    f'<polygon points="20,20 80,20 80,80 20,80" {OUTLINE}/>',
    f'<g transform="translate(50 50) scale(3)" {OUTLINE}>'
    '<rect x="-10" y="-10" width="20" height="20" transform="rotate(90)"/></g>',
    '<rect width="100" height="100"/>' + BOX.format('style="fill:none;stroke:#fff"'),
    BOX.format('style="fill:transparent;stroke:currentColor;writing-mode:lr-tb;marker:none"'),
    BOX.format(OUTLINE) + '<circle r="9" display="none"/><g opacity="0"><circle r="9"/></g>',
    BOX.format(OUTLINE) + f'<circle cx="500" r="9" {OUTLINE}/><clipPath><circle r="9"/></clipPath>',
]
PAINTED_SQUARES = [
    BOX.format(""),
    BOX.format('fill="gold" stroke="black"'),
    '<path d="M19 19H81V81H19ZM21 21V79H79V21Z"/>',
    '<path d="M19 19H81V81H19ZM21 21H79V79H21Z" fill-rule="evenodd"/>',
    f'<circle cx="50" cy="50" r="9" {OUTLINE}/>' + BOX.format('fill="white" stroke="black"'),
    BOX.format(OUTLINE) + '<circle cx="500" r="9"/>',
    embedded("png", black_png()),
    embedded("svg+xml", svg('<rect width="100" height="100"/>').encode()),
    "<style>/* a */ .a, .b {fill: none; stroke: red}</style>" + BOX.format('class="b"'),
    f'<defs><rect id="a" width="60%" height="60%"/></defs><use href="#a" x="20" y="20" {OUTLINE}/>',
    '<symbol id="a" viewBox="0 0 1 1"><rect width="1" height="1"/></symbol>'
    f'<use xlink:href="#a" x="20" y="20" width="60" height="60" {OUTLINE}/>',
    BOX.format('fill="none" stroke="white"'),
    '<rect x="1" width="99" height="99" fill="navy"/>' + BOX.format('fill="gold"'),
    BOX.format(OUTLINE) + '<path d="M30 50H70" stroke="red"/>'
    '<path d="M25 50H75" stroke="white" stroke-width="9"/>',
    f'<clipPath id="c">{BOX.format("")}</clipPath><circle r="200" clip-path="url(#c)"/>',
    f'<path d="M20 20H80V80H20Z{"h1z" * 30000}" {OUTLINE}/>',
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


def test_an_svg_reads_no_other_file(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.svg").write_text(svg('<circle id="c" cx="50" cy="50" r="9"/>'))
    (tmp_path / "other.dtd").write_text('<!ATTLIST rect rx CDATA "30">')
    (tmp_path / "other.css").write_text("rect {display: none}")
    for name in ("other.png", "#other.png"):
        (tmp_path / name).write_bytes(black_png())
    other = f"{tmp_path}/other"
    images = "".join(
        f'<image {name}="{link}" width="50" height="50"/>'
        for name in ("href", "xlink:href", "x:href")
        for link in (f"{other}.png", f"{other}.svg", "other.png", "#other.png")
    )
    nested = svg(f'<image href="{other}.png" width="50" height="50"/>').encode()
    links = (
        f'<use href="{other}.svg#c"/><style>@import "{other}.css";</style>{images}'
        f'<filter id="f"><feImage href="{other}.png"/></filter><circle r="9" filter="url(#f)"/>'
    ) + embedded("svg+xml", nested)
    ink = read(svg(links + BOX.format(OUTLINE), f'<!DOCTYPE svg SYSTEM "{other}.dtd">'))
    assert distance(ink, [SQUARE]) < 1.5
    with pytest.raises(InputError, match="links are not followed"):
        read(svg(images))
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
        svg("<g/>" * 500_000),
        svg(f'<path id="a" d="M0 0{"h1" * 9999}"/>' + '<use href="#a"/>' * 999),
    ],
    ids=["nested entities", "long entities", "groups", "use of itself", "doubling", "many", "long"],
)
def test_svg_limits(read, monkeypatch, text):
    monkeypatch.delattr("relsage.formats.svg._rendered")  # they are refused before that
    with pytest.raises(LimitError):
        read(text)


def test_slow_rendering_is_stopped(read, monkeypatch):
    monkeypatch.setattr("relsage.formats.svg.MAX_SECONDS", 0.5)
    with pytest.raises(LimitError, match=r"drawing\.svg: rendering takes over"):
        read(svg(BOX.format('opacity=".5"') * 20_000))


def test_a_crash_of_the_renderer_is_a_refusal(read, monkeypatch, tmp_path):
    (tmp_path / "crash.py").write_text("raise MemoryError")
    monkeypatch.setattr("relsage.formats.svg.RENDERER", tmp_path / "crash.py")
    with pytest.raises(LimitError, match="memory"):
        read(svg(BOX.format("")))


BAR = [(35, 50), (65, 50)]
LINE = '<path d="M35 50H65" stroke="black" {}/>'
BARRED = BOX.format(OUTLINE) + LINE.format("")
SCALED = '<g transform="scale(20)" fill="white" stroke="black">{}</g>'
SMALL = '<path d="M1 1H4V4H1ZM1.75 2.5H3.25" {}/>'
BARRED_SQUARES = {
    "light-dark": BOX.format('style="fill:light-dark(#fff,#111);stroke:#000"')
    + LINE.format('style="stroke: light-dark(rgb(9, 9, 9), var(--dark, #fff))"'),
    "variables": "<style>:root {--paper: white; --face: var(--paper)}</style>"
    + BOX.format('style="fill:var(--face);stroke:var(--pen, rgb(0, 0, 0))"')
    + LINE.format(""),
    "dark mode": "<style>rect {fill: white; stroke: black}"
    "@media (prefers-color-scheme: dark) {a {fill: red} rect {fill: black}}</style>"
    + BOX.format("")
    + LINE.format(""),
    "origin": BOX.format(OUTLINE)
    + '<path d="M35 10H65" stroke="black" transform="rotate(180)" transform-origin="50 30"/>',
    "css transform": BOX.format(OUTLINE)
    + '<path d="M0 0V30" stroke="red" style="transform:translate(65px,50px) rotate(90deg)"/>',
    "fixed pen": SCALED.format(SMALL.format('vector-effect="non-scaling-stroke"')),
    "fixed pen by rule": "<style>path {vector-effect: non-scaling-stroke; stroke-width: 1}</style>"
    + SCALED.format(SMALL.format("")),
    "bad width": f'<g stroke-width="none">{BARRED}</g>',
    "bad transform": BARRED + '<g transform="matrix(1) scale() rotate(a)"><text/></g>',
    "label fallback": BOX.format(OUTLINE)
    + f'<switch><foreignObject width="9" height="9"/>{LINE.format("")}</switch>',
}


@pytest.mark.parametrize("name", BARRED_SQUARES)
def test_css_is_read_as_a_browser_does(read, name):
    assert distance(read(svg(BARRED_SQUARES[name])), [SQUARE, BAR]) < 1.5


@pytest.mark.parametrize(
    "pale",
    [
        "rgb(250 250 250)",
        "rgb(0 0 0 / 2%)",
        "rgba(255, 255, 255, 0.5)",
        "hsl(90deg 10% 99% / 1)",
        "oklch(0.99 0.01 90)",
        "lab(99% 0 0)",
    ],
)
def test_a_pale_fill_hides_no_line(read, pale):
    ink = read(svg(BOX.format(f'fill="{pale}" stroke="black"') + LINE.format("")))
    assert distance(ink, [SQUARE, BAR]) < 1.5


@pytest.mark.parametrize(
    ("background", "pen"),
    [
        ("background: #fff; background-color: light-dark(#fff, #000)", "#000"),
        ("background:#000", "#fff"),
    ],
)
def test_the_background_is_paper(read, background, pen):
    root = f'viewBox="0 0 100 100" style="{background}"'
    ink = read(svg(BOX.format(f'fill="#000" stroke="{pen}"'), root=root))
    assert distance(ink, [SQUARE]) < 1.5


def test_a_notice_for_old_viewers_stays_hidden(read):
    feature = "http://www.w3.org/TR/SVG11/feature#Extensibility"
    notice = f'<switch><g requiredFeatures="{feature}"/><text y="95">Update me</text></switch>'
    ink = read(svg(BOX.format(OUTLINE) + notice))
    assert len(ink.strokes) == 1
    assert distance(ink, [SQUARE]) < 1.5


def test_a_font_size_by_name(read):
    named, numbered = (
        read(svg(f'<text x="9" y="50" style="font-size:{size}">Ink</text>'))
        for size in ("medium", "16px")
    )
    assert distance(named, numbered.strokes) < 0.5


def test_text_hangs_from_its_top_edge(read):
    text = '<text x="30" y="30" font-size="30" dominant-baseline="text-before-edge">T</text>'
    heights = read(svg(text)).points[:, 1]
    assert 30 < heights.min() < heights.max() - 15 < 50


@pytest.mark.parametrize(
    "root",
    [
        "",
        'width="100%" height="100%"',
        'width="2in" height="1in"',
        'viewBox="-50 10 400 90" width="3cm" height="9cm" style="width:50%;height:auto"',
        'viewBox="19 19 62 62"',
    ],
)
def test_traced_ink_is_in_the_files_units(read, root):
    assert distance(read(svg(BOX.format(OUTLINE) + "<text/>", root=root)), [SQUARE]) < 1.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<svg><path", "broken SVG"),
        ("<html/>", "not an SVG"),
        (svg(""), "blank"),
        (svg('<rect width="100%" height="100%"/>'), "blank"),
        (svg(f'<path d="M5 5L5 5" {OUTLINE}/>'), "single dot"),
        (svg('<circle cx="50" cy="50" r="1"/>'), "single dot"),
        (svg(f'<path d="M0 0L9 9Lfoo" {OUTLINE}/>'), "broken SVG"),
        (svg(f'<path d="M0 0L9 9C1 2" {OUTLINE}/>'), "broken SVG"),
        (svg(f'<path d="M0 0L1e99 9" {OUTLINE}/>'), "a coordinate is not a number within"),
    ],
)
def test_what_is_no_drawing_is_named_once(read, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content)
    assert str(refusal.value).count("drawing.svg") == 1


def test_damaged_files_give_only_clear_errors(read):
    chance = random.Random(0)
    samples = [svg(body).encode() for body in DRAWN_SQUARES + PAINTED_SQUARES[1:3]]
    scraps = [b"", b"-", b"0", b"1e308", b"nan", b'"', b"%", b"(", b"[", b"\xff", b"\n", b"9999"]
    messages = []
    for _ in range(120):
        damaged = bytearray(chance.choice(samples))
        place = chance.randrange(len(damaged))
        damaged[place : place + chance.randrange(3)] = chance.choice(scraps)
        try:
            read(bytes(damaged))
        except InputError as error:
            messages.append(str(error))
    assert 20 < len(messages) < 120
    assert all("drawing.svg" in message and "\n" not in message for message in messages)
