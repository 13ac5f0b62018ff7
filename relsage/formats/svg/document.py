"""An SVG file's elements, each with its style and place. Nothing but the file itself is read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from svgelements import Length, Matrix, Viewbox

from relsage.errors import InputError, LimitError

MAX_BYTES = 32 << 20
# These two count an element again each time that `use` repeats it.
MAX_ELEMENTS = 30_000
MAX_CHARACTERS = 3_000_000  # of attributes and text, embedded images aside
MAX_NESTING = 200
MAX_RULES = 200  # that apply to one element

GROUPS = {"svg", "g", "a", "switch"}
INHERITED = {
    *("fill", "fill-opacity", "fill-rule", "stroke", "stroke-opacity", "stroke-width"),
    *("color", "visibility", "font-size", "text-anchor"),
}

Style = dict[str, str]


class Placed(NamedTuple):
    """An element to draw. `matrix` leads to the page; `viewport` is what percentages are of."""

    element: Element
    style: Style
    matrix: Any
    viewport: tuple[float, float]

    def length(self, name: str, default: float = 0.0) -> float:
        """An attribute or property in user units. Of a list, the first."""
        words = self.style.get(name, "").replace(",", " ").split()
        if not words or words[0] == "auto":
            return default
        whole = self.viewport[name == "height" or "y" in name]
        return float(Length(words[0]).value(ppi=96, relative_length=whole, font_size=16))


class Document:
    """`page` is the box that a viewer shows, if the file states one."""

    def __init__(self, data: bytes) -> None:
        self.root = _parse(data)
        if self.root.tag != "svg":
            raise InputError(f"not an SVG file: it starts with <{self.root.tag[:40]}>")
        self.by_id = {element.get("id"): element for element in self.root.iter()}
        self._rules = _style_rules(self.root)
        self._elements = self._characters = 0
        self._top = Placed(self.root, {}, Matrix(), (0.0, 0.0))
        sized = self._top._replace(style=self.style(self.root))
        box = _view_box(self.root) or (0.0, 0.0, sized.length("width"), sized.length("height"))
        self.page = box if min(box[2:]) > 0 else None
        self._top = self._top._replace(viewport=box[2:] if self.page else (300.0, 150.0))

    def elements(self) -> Iterator[Placed]:
        """What is to be drawn, bottom first."""
        return self._walk(self.root, self._top, 0)

    def style(self, element: Element) -> Style:
        """An element's attributes, overridden by the style sheet and then by its own `style`."""
        classes = [f".{name}" for name in element.get("class", "").split()]
        selectors = ["*", element.tag, *classes, *(element.tag + name for name in classes)]
        selectors.append(f"#{element.get('id')}")
        rules = [rule for selector in selectors for rule in self._rules.get(selector, [])]
        if len(rules) > MAX_RULES:
            raise LimitError(f"over {MAX_RULES} style rules for one element, which is the limit")
        style = dict(element.attrib)
        for declarations in (*rules, _declarations(element.get("style", ""))):
            style |= declarations
        self._count(1, sum(len(name + text) for name, text in style.items() if name != "href"))
        return {name: value.strip() for name, value in style.items() if value != "inherit"}

    def _count(self, elements: int, characters: int) -> None:
        self._elements += elements
        self._characters += characters
        if self._elements > MAX_ELEMENTS:
            raise LimitError(f"over {MAX_ELEMENTS:,} elements to draw, which is the limit")
        if self._characters > MAX_CHARACTERS:
            raise LimitError(f"over {MAX_CHARACTERS:,} characters of shapes, which is the limit")

    def _walk(self, element: Element, parent: Placed, depth: int) -> Iterator[Placed]:
        if element.tag == "text":
            self._count(len(list(element.iter())), sum(map(len, element.itertext())))
        if depth > MAX_NESTING:
            raise LimitError(f"groups or `use` nest over {MAX_NESTING} deep, which is the limit")
        own = self._placed(element, parent)
        if own.style.get("display") == "none":
            return
        if element.tag == "use":
            link = element.get("href", "")
            if link.startswith("#") and link[1:] in self.by_id:
                moved = Matrix.translate(own.length("x"), own.length("y")) * own.matrix
                yield from self._walk(self.by_id[link[1:]], own._replace(matrix=moved), depth + 1)
        elif element.tag in GROUPS or (element.tag == "symbol" and parent.element.tag == "use"):
            if element.tag in ("svg", "symbol") and depth > 0:
                own = _in_own_viewport(own, parent)
            for child in element:
                yield from self._walk(child, own, depth + 1)
        elif own.style.get("visibility") not in ("hidden", "collapse"):
            yield own

    def _placed(self, element: Element, parent: Placed) -> Placed:
        inherited = {name: parent.style[name] for name in INHERITED & parent.style.keys()}
        style = inherited | self.style(element)
        style["opacity"] = str(opacity(style, "opacity") * opacity(parent.style, "opacity"))
        matrix = parent.matrix
        if "transform" in style:
            matrix = Matrix(style["transform"], ppi=96) * matrix
        return Placed(element, style, matrix, parent.viewport)


def opacity(style: Style, name: str) -> float:
    text = style.get(name) or "1"
    return min(max(float(text.rstrip("%")) / (100 if "%" in text else 1), 0.0), 1.0)


def _in_own_viewport(inner: Placed, parent: Placed) -> Placed:
    """A nested `svg` or a `symbol`, fitted into the box given by itself or by its `use`."""
    width, height = (
        inner.length(name, whole)
        for name, whole in zip(("width", "height"), inner.viewport, strict=True)
    )
    if parent.element.tag == "use":
        width, height = parent.length("width", width), parent.length("height", height)
    box = _view_box(inner.element) or (0.0, 0.0, width, height)
    ratio = inner.element.get("preserveAspectRatio")
    fit = Viewbox.viewbox_transform(
        inner.length("x"), inner.length("y"), width, height, *box, ratio
    )
    return inner._replace(matrix=Matrix(fit) * inner.matrix, viewport=box[2:])


def _view_box(element: Element) -> tuple[float, float, float, float] | None:
    words = element.get("viewBox", "").replace(",", " ").split()
    if not words:
        return None
    x, y, width, height = map(float, words)
    return x, y, width, height


def _style_rules(root: Element) -> dict[str, list[Style]]:
    """The style sheets' declarations by selector. Of `g .a`, only the last step is kept."""
    rules = defaultdict(list)
    for sheet in root.iter("style"):
        text = re.sub(r"/\*.*?(\*/|$)", "", sheet.text or "", flags=re.DOTALL)
        for rule in text.split("}"):
            selectors, _, body = rule.partition("{")
            declarations = _declarations(body)
            for selector in selectors.split(",") if "{" not in body else ():
                if steps := selector.replace(">", " ").split():
                    rules[steps[-1]].append(declarations)
    return rules


def _declarations(text: str) -> Style:
    parts = (part.partition(":") for part in text.replace("!important", "").split(";", 200))
    return {name.strip(): value.strip() for name, _, value in parts if value}


def _parse(data: bytes) -> Element:
    """The tree, without namespace prefixes. Expat follows no DTD or entity unless told how to."""
    if len(data) > MAX_BYTES:
        raise LimitError(f"an SVG file is limited to {MAX_BYTES >> 20} MB")
    references, started = data.count(b"&"), 0

    def check_entity(name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None or is_parameter:
            raise InputError(f"the XML entity {name[:40]!r} refers outside the file")
        if "&" in value or len(value) * references > MAX_BYTES:
            raise LimitError(f"the XML entity {name[:40]!r} is nested or expands too far")

    def start(tag: str, attributes: Style) -> None:
        nonlocal started
        started += 1
        if started > 4 * MAX_ELEMENTS:
            raise LimitError(f"over {4 * MAX_ELEMENTS:,} elements, which is the limit")
        for name in [name for name in attributes if name.endswith(":href")]:
            attributes.setdefault("href", attributes.pop(name))
        builder.start(tag.rpartition(":")[2], attributes)

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.specified_attributes = parser.buffer_text = True
    parser.EntityDeclHandler = check_entity
    parser.StartElementHandler = start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data.lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(f"broken SVG: {error}") from error
    return builder.close()
