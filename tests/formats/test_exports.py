"""A scene in other libraries' types."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from relsage.errors import RelsageError
from relsage.scene import Mask, Relation, Scene, SceneObject

CUP = SceneObject("cup", (1, 0, 3, 2), 0.5, Mask.from_array(np.eye(4)), {"tracker_id": 7})
BOWL = SceneObject("bowl", (0, 1, 4, 4), 0.25, Mask.from_array(np.tri(4)), {"tracker_id": 2})
SCENE = Scene(
    image="a.jpg",
    objects=[CUP, BOWL],
    relations=[Relation(0, "in", 1, 0.75), Relation(0, "on", 1)],
    extras={"camera": 3},
)


def test_supervisions_detections_come_back_the_same(monkeypatch):
    try:
        import supervision  # noqa: F401
    except ImportError:
        monkeypatch.setitem(sys.modules, "supervision", SimpleNamespace(Detections=SimpleNamespace))
    detections = SCENE.to_supervision(["plate", "cup", "bowl"])
    assert (detections.class_id.tolist(), detections.tracker_id.tolist()) == ([1, 2], [7, 2])
    assert Scene.from_supervision(detections, image="a.jpg") == SCENE.replace(relations=[])


def test_a_graph_has_an_edge_for_each_relation():
    graph = SCENE.to_networkx()
    assert graph.graph == {"image": "a.jpg", "camera": 3}
    assert [*graph.nodes(data="label")] == [(0, "cup"), (1, "bowl")]
    assert [*graph.edges(data=True)] == [
        (0, 1, {"predicate": "in", "score": 0.75}),
        (0, 1, {"predicate": "on"}),
    ]


def test_a_data_frame_has_a_row_for_each_relation_or_object():
    pytest.importorskip("pandas")
    columns = [
        "subject",
        "predicate",
        "object",
        "score",
        "object_y0",
        "object_tracker_id",
        "camera",
    ]
    assert SCENE.to_dataframe().loc[0, columns].tolist() == ["cup", "in", "bowl", 0.75, 1, 2, 3]
    assert SCENE.to_dataframe("objects")["tracker_id"].tolist() == [7, 2]
    assert list(Scene().to_dataframe()["predicate"]) == []


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(RelsageError, match="pip install networkx"):
        SCENE.to_networkx()
