"""A scene in other libraries' types. Each library is imported only when it is asked for."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from relsage.errors import InputError, RelsageError
from relsage.scene.arrays import Names

if TYPE_CHECKING:
    from relsage.scene.graph import Scene

Rows = Literal["relations", "objects"]
_SIDES = ("x0", "y0", "x1", "y1")
_ENDS = ("subject", "object")
RELATION_COLUMNS = (
    *("image", "subject", "predicate", "object", "score"),
    *(f"{end}_{part}" for end in _ENDS for part in ("id", *_SIDES)),
)
_OBJECT_COLUMNS = ("image", "id", "label", "score", *_SIDES)


def detections(scene: "Scene", names: Names | None) -> Any:
    supervision, things = _library("supervision"), scene.objects
    labels = [thing.label for thing in things]
    names = sorted(set(labels)) if names is None else names
    ids = {v: k for k, v in (names.items() if isinstance(names, Mapping) else enumerate(names))}
    for label in set(labels) - ids.keys():
        raise InputError(f"the label {label!r} is not among the {len(names)} names")
    keys = dict.fromkeys(key for thing in things for key in thing.extras)
    data: dict[str, Any] = {key: [thing.extras.get(key) for thing in things] for key in keys}
    track = next((k for k in ("tracker_id", "track_id") if _are_whole(data.get(k, []))), None)
    tracks = None if track is None else np.array(data[track])
    if track == "tracker_id":
        del data[track]
    scores = [1.0 if thing.score is None else thing.score for thing in things]
    return supervision.Detections(
        xyxy=np.array([thing.box for thing in things]).reshape(-1, 4),
        mask=_masks(scene),
        confidence=np.array(scores) if any(t.score is not None for t in things) else None,
        class_id=np.array([ids[label] for label in labels], int),
        tracker_id=tracks,
        data=_beside({"class_name": np.array(labels, str)}, data),
        metadata=dict(scene.extras),
    )


def _are_whole(values: Sequence[Any]) -> bool:
    return bool(values) and all(isinstance(value, int) for value in values)


def _masks(scene: "Scene") -> Any:
    """An object without a mask gets an empty one, if any other has one."""
    size = next((thing.mask.size for thing in scene.objects if thing.mask), None)
    if size is None:
        return None
    return np.stack([t.mask.to_array() if t.mask else np.zeros(size, bool) for t in scene.objects])


def graph(scene: "Scene") -> Any:
    result = _library("networkx").MultiDiGraph()
    own: dict[str, Any] = {"image": scene.image, "width": scene.width, "height": scene.height}
    result.graph.update(_beside(_known(own), scene.extras))
    for position, thing in enumerate(scene.objects):
        own = {
            "label": thing.label,
            **dict(zip(_SIDES, thing.box, strict=True)),
            "score": thing.score,
        }
        result.add_nodes_from([(position, _beside(_known(own), thing.extras))])
    for link in scene.relations:
        own = {"predicate": link.predicate, "score": link.score}
        result.add_edges_from([(link.subject, link.object, _beside(_known(own), link.extras))])
    return result


def frame(scene: "Scene", rows: Rows) -> Any:
    if rows not in ("relations", "objects"):
        raise InputError(f"a data frame's rows are 'relations' or 'objects', not {rows!r}")
    columns = RELATION_COLUMNS if rows == "relations" else _OBJECT_COLUMNS
    records = [
        _beside(dict(zip(columns, cells, strict=True)), scene.extras, *extras)
        for cells, *extras in (_relation_rows if rows == "relations" else _object_rows)(scene)
    ]
    table = _library("pandas").DataFrame(records, columns=None if records else list(columns))
    return table.astype({"score": float})


def _object_rows(scene: "Scene") -> list[tuple[Any, ...]]:
    return [
        ((scene.image, position, thing.label, thing.score, *thing.box), thing.extras)
        for position, thing in enumerate(scene.objects)
    ]


def _relation_rows(scene: "Scene") -> list[tuple[Any, ...]]:
    rows = []
    for link in scene.relations:
        subject, object_ = scene.objects[link.subject], scene.objects[link.object]
        places = link.subject, *subject.box, link.object, *object_.box
        owners = zip(
            (*_ENDS, "relation"), (subject.extras, object_.extras, link.extras), strict=True
        )
        extras = {f"{name}_{k}": v for name, own in owners for k, v in own.items()}
        rows.append(((scene.image, *scene.words(link), link.score, *places), extras))
    return rows


def _known(fields: dict[str, Any]) -> dict[str, Any]:
    """networkx's writers cannot store None."""
    return {key: value for key, value in fields.items() if value is not None}


def _beside(fields: dict[str, Any], *extras: Mapping[str, Any]) -> dict[str, Any]:
    """With users' own keys, which get `own_` before a name that is taken."""
    for own in extras:
        for key, value in own.items():
            while key in fields:
                key = f"own_{key}"
            fields[key] = value
    return fields


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise RelsageError(f"this needs {name}: pip install {name} ({error})") from error
