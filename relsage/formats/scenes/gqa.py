"""GQA's scene graphs: each object lists the relations of which it is the subject."""

from collections.abc import Iterator

import msgspec

from relsage.formats.decoding import decode, located, look_up
from relsage.formats.scenes.source import Source
from relsage.scene import Relation, Scene, SceneObject, to_box


class Link(msgspec.Struct, gc=False):
    name: str
    object: str | int


class Thing(msgspec.Struct, gc=False):
    name: str
    x: float
    y: float
    w: float
    h: float
    attributes: list[str] = []
    relations: list[Link] | dict[str, Link] = []  # its documentation shows the second form


class Graph(msgspec.Struct):
    objects: dict[str, Thing]
    width: int | None = None
    height: int | None = None
    location: str | None = None
    weather: str | None = None


def recognizes(source: Source) -> bool:
    return "objects" in source.inner_keys


def read(source: Source) -> Iterator[Scene]:
    for image, record in source.document.items():
        with located(f"image {image}"):
            scene = _scene(f"{image}.jpg", decode(record, Graph))
        yield scene


def _scene(image: str, graph: Graph) -> Scene:
    places = {id_: place for place, id_ in enumerate(graph.objects)}
    objects, relations = [], []
    for subject, thing in enumerate(graph.objects.values()):
        box = to_box((thing.x, thing.y, thing.w, thing.h), "xywh")
        own = {"attributes": thing.attributes} if thing.attributes else {}
        objects.append(SceneObject(thing.name, box, extras=own))
        links = thing.relations
        relations += [
            Relation(subject, link.name, look_up(places, str(link.object), "object"))
            for link in (links.values() if isinstance(links, dict) else links)
        ]
    known = {"location": graph.location, "weather": graph.weather}
    return Scene(
        image=image,
        width=graph.width,
        height=graph.height,
        objects=objects,
        relations=relations,
        extras={key: value for key, value in known.items() if value},
    )
