"""What is drawn on one photo in Label Studio: regions in per cent, and arrows between them."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import located
from relsage.formats.scenes import shapes
from relsage.formats.scenes.labelstudio_tasks import Kept
from relsage.formats.scenes.source import Size, Source
from relsage.scene import Box, Mask, Relation, Scene, SceneObject

Id = str | int | None


class Value(msgspec.Struct, gc=False, rename={"across": "radiusX", "down": "radiusY"}):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    across: float | None = None
    down: float | None = None
    rotation: float | None = None
    points: list[tuple[float, float]] | None = None
    rectanglelabels: list[str] | None = None
    polygonlabels: list[str] | None = None
    ellipselabels: list[str] | None = None
    labels: list[str] | None = None  # where the shape and its label are separate controls
    sequence: Any = None
    choices: Any = None
    taxonomy: Any = None
    text: Any = None
    number: Any = None
    rating: Any = None

    @property
    def has_area(self) -> bool:
        return bool(self.points or self.rectanglelabels) or (self.height, self.down) != (None, None)

    @property
    def place(self) -> object:
        return self.x, self.y, self.width, self.height, self.points

    @property
    def words(self) -> list[str]:
        return self.rectanglelabels or self.polygonlabels or self.ellipselabels or self.labels or []

    @property
    def answer(self) -> Any:
        """To a question about the region."""
        answers = self.choices, self.taxonomy, self.text, self.number, self.rating
        return next((each for each in answers if each is not None), None)


class Result(msgspec.Struct, gc=False):
    """A region, something said about one, or an arrow."""

    id: Id = None
    from_name: str = ""
    to_name: str = ""
    item_index: int | None = None
    value: Value = msgspec.field(default_factory=Value)
    original_width: int | None = None
    original_height: int | None = None
    score: float | None = None
    from_id: Id = None
    to_id: Id = None
    labels: list[str] | None = None
    label: Any = None  # a slip for `labels`
    direction: Literal["right", "left", "bi"] | None = None

    @property
    def is_arrow(self) -> bool:
        return self.from_id is not None or self.to_id is not None

    @property
    def is_drawn(self) -> bool:
        if self.value.sequence is not None:
            raise InputError("these are tracks in a video, which are not read; annotate frames")
        return self.original_width is not None or self.value.has_area


class Annotation(msgspec.Struct):
    """Or a prediction."""

    result: list[Result] | None
    was_cancelled: bool = False
    ground_truth: bool = False
    score: float | None = None


def make_scene(
    source: Source,
    place: str,
    image: str,
    results: list[Result],
    kept: Kept,
    guess: Annotation | None,
) -> Scene:
    """What a person submitted is certain, though it keeps the score of the guess it began as."""
    regions: dict[object, list[Result]] = {}
    for result in results:
        if not result.is_arrow:
            regions.setdefault(id(result) if result.id is None else result.id, []).append(result)
    size = _size(source, image, results, kept)
    objects: list[SceneObject] = []
    places: dict[object, int] = {}
    for id_, parts in regions.items():
        labels = list(dict.fromkeys(word for part in parts for word in part.value.words))
        shaped = [part for part in parts if part.value.has_area]
        if not (labels and shaped):
            if any(part.is_drawn for part in parts):
                source.note("brushes, points and regions without a label are left out of", place)
            continue
        own = {p.from_name: p.value.answer for p in parts if p.value.answer is not None}
        if labels[1:]:
            source.note("a region's further labels are only kept as 'other_labels' in", place)
            own["other_labels"] = labels[1:]
        own |= kept.objects.get(str(id_), {})
        with located(f"region {parts[0].id!r}"):
            places[id_] = len(objects)
            for part in _each_shape(shaped):
                box, mask = _geometry(part.value, size)
                label = labels[0] if part is shaped[0] else part.value.words[0]
                objects.append(SceneObject(label, box, _score(part.score, guess), mask, own))
    triples = list(_triples(source, place, results, places))
    related = {(str(start), str(end)) for start, _, end in triples}
    return Scene(
        image=image,
        width=size[0],
        height=size[1],
        objects=objects,
        relations=_relations(triples, places, kept, guess),
        unrelated=[
            (places[start], places[end])
            for start, end in kept.unrelated
            if start in places and end in places and (start, end) not in related
        ],
    )


def _each_shape(parts: list[Result]) -> list[Result]:
    """One, unless a script has given the same id to several boxes."""
    first, *others = parts
    return [first, *(p for p in others if p.value.words and p.value.place != first.value.place)]


def _size(source: Source, image: str, results: list[Result], kept: Kept) -> Size:
    """The editor writes 1 × 1 until a photo has loaded."""
    sizes = {(r.original_width, r.original_height) for r in results if (r.original_width or 0) > 1}
    if len(sizes) > 1:
        if source.photo(image) is None:
            raise InputError("its regions state different sizes for one photo; give --images")
        return source.size(image, None, None)
    return source.size(image, *next(iter(sizes), kept.size))


def _score(own: float | None, guess: Annotation | None) -> float | None:
    if guess is None or (score := guess.score if own is None else own) is None:
        return None
    return score / 100 if 1 < score <= 100 else score


def _geometry(value: Value, size: Size) -> tuple[Box, Mask | None]:
    if not (size[0] and size[1]):
        raise InputError("its per cents need 'original_width' and 'original_height', or --images")
    across, down, degrees = size[0] / 100, size[1] / 100, value.rotation or 0
    if value.points:
        outline = [side for x, y in value.points for side in (x * across, y * down)]
        return shapes.box_around(outline), shapes.mask_within([outline], size)
    is_ellipse = value.down is not None
    width, height = (value.across, value.down) if is_ellipse else (value.width, value.height)
    if value.x is None or value.y is None or width is None or height is None:
        raise InputError("x, y, width and height should be numbers")
    x, y, width, height = value.x * across, value.y * down, width * across, height * down
    if is_ellipse:
        outline = shapes.ellipse((x, y), (width, height), degrees)
        return shapes.box_around(outline), shapes.mask_within([outline], size)
    return shapes.box_around(shapes.rectangle((x, y, x + width, y + height), degrees, (x, y))), None


def _triples(
    source: Source, place: str, results: list[Result], places: dict[object, int]
) -> Iterator[tuple[Id, str, Id]]:
    for arrow in results:
        if not arrow.is_arrow:
            continue
        start, end = arrow.from_id, arrow.to_id
        if arrow.labels is None and arrow.label is not None:
            raise InputError("unknown key 'label'; did you mean 'labels'?")
        if not arrow.labels:
            source.note("a relation (an arrow) has no label, and is left out of", place)
        elif start in places and end in places:
            ways = {"left": [(end, start)], "bi": [(start, end), (end, start)]}
            pairs = ways.get(arrow.direction or "", [(start, end)])
            yield from ((first, word, last) for word in arrow.labels for first, last in pairs)
        elif start in places or end in places:
            source.note("relations to what is not a region of the photo are left out of", place)


def _relations(
    triples: list[tuple[Id, str, Id]],
    places: dict[object, int],
    kept: Kept,
    guess: Annotation | None,
) -> list[Relation]:
    """Those that relsage wrote come first, in their order and with what an arrow cannot hold."""
    drawn = set(triples)
    written = [link for link in kept.relations if (link.start, link.predicate, link.end) in drawn]
    known = {(link.start, link.predicate, link.end) for link in written}
    return [
        Relation(places[k.start], k.predicate, places[k.end], k.score if guess else None, k.extras)
        for k in written
    ] + [
        Relation(places[start], word, places[end], _score(None, guess))
        for start, word, end in triples
        if (start, word, end) not in known
    ]
