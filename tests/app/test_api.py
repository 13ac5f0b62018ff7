"""The HTTP API and its guards, on a real socket."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from relsage import RelationModel, SketchModel
from relsage.app import wire
from relsage.formats import encode_scene
from tests.tagging.support import stable_scene

TOKEN = "a-secret-of-enough-length"
BOXES = encode_scene(stable_scene(200).replace(relations=[]))


def triples(scene):
    labels = [thing["label"] for thing in scene["objects"]]
    lines = scene.get("relations") or scene.get("lines", [])
    return {(labels[r["subject"]], r["predicate"], labels[r["object"]]) for r in lines}


def test_a_photo_or_boxes_go_in_and_a_scene_comes_out(app, folder):
    tagged = app.api.post("tag", content=(folder / "photos/000.png").read_bytes()).json()
    related = app.api.post("relate", content=BOXES).json()
    wanted = {("person", "ride", "horse"), ("person", "wear", "hat")}
    assert triples(tagged) == triples(related) == wanted
    assert "riding a horse" in tagged["caption"]
    why = app.api.post("explain?subject=0&object=1", content=BOXES).json()
    assert why["predicate"] == "ride"
    assert why["runner_up"]["score"] < why["score"]


def test_search_by_words_by_name_and_by_example(app):
    found = app.api.get("search", params={"q": "someone riding", "top": 3}).json()
    assert (found["total"], len(found["hits"])) == (15, 3)
    assert [x["id"] for x in app.api.get("search?name=007").json()["hits"]] == [8]
    assert all(x["id"] % 2 for x in app.api.get("search?like=1&top=10").json()["hits"])


def test_a_taught_scene_counts_at_once_and_is_exported(app, tmp_path):
    lesson = json.loads(BOXES) | {"relations": [{"subject": 0, "predicate": "tame", "object": 1}]}
    assert app.api.post("teach", json=lesson).is_success
    assert ("person", "tame", "horse") in triples(app.api.post("relate", content=BOXES).json())
    (tmp_path / "m").write_bytes(app.api.get("export/model").content)
    assert "tame" in RelationModel.load(tmp_path / "m").predicates
    lesson["relations"][0]["score"] = 0.1
    assert app.api.post("teach", json=lesson).status_code == 400


def test_corrected_scenes_hold_only_what_is_certain(app):
    app.api.post("photos/1/lessons", json={"kind": "delete", "subject": 1})
    lesson = {"kind": "relate", "subject": 0, "predicate": "hold", "object": 2}
    app.api.post("photos/1/lessons", json=lesson)
    (scene,) = map(json.loads, app.api.get("export/scenes").text.splitlines())
    assert [thing["label"] for thing in scene["objects"]] == ["person", "hat"]
    assert scene["relations"] == [{"subject": 0, "predicate": "hold", "object": 1}]


def test_sketches_are_stored_and_exported(serve, tmp_path):
    strokes = [[[0, 0], [50, 90], [100, 0], [0, 0]]]
    serve().api.post("sketch/lessons", json={"label": "wedge", "strokes": strokes})
    again = serve().api
    assert (
        again.post("sketch/recognize", json={"strokes": strokes}).json()["answers"][0][0] == "wedge"
    )
    (tmp_path / "m").write_bytes(again.get("export/sketch-model").content)
    assert SketchModel.load(tmp_path / "m").examples == {"wedge": 1}


def test_every_route_is_described_and_every_reference_resolves(app):
    description = app.api.get(f"{app.url}openapi.json")
    assert {"/api/tag", "/api/search", "/api/explain", "/api/teach"} <= {
        *description.json()["paths"]
    }
    named = {x.partition('"')[0] for x in description.text.split("#/components/schemas/")[1:]}
    assert named <= description.json()["components"]["schemas"].keys()


def test_another_site_can_neither_read_nor_post(app):
    lesson = {"kind": "delete", "subject": 0}
    for headers in (
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example:80"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert app.api.get("photos/1/picture", headers=headers).status_code == 403
        assert app.api.post("photos/1/lessons", json=lesson, headers=headers).status_code == 403
    assert app.api.get("lessons").json() == []


def test_a_token_is_asked_for_and_then_kept_in_a_cookie(serve):
    app = serve(TOKEN)
    assert app.api.get("status").status_code == 401
    assert app.api.get("status", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert app.api.get("status", headers={"Authorization": f"Bearer {TOKEN}"}).is_success
    assert app.api.get(app.url, params={"token": TOKEN}).status_code == 303
    assert app.api.get("status").is_success


@pytest.mark.parametrize(
    ("options", "cause"), [(["--host", "0.0.0.0"], "needs --token"), (["--token", "x"], "at least")]
)
def test_other_hosts_need_a_real_token(cli, folder, options, cause):
    assert cause in cli("serve", "photos.db", *options).err


def test_bad_requests_get_a_clear_refusal(app, folder, monkeypatch):
    monkeypatch.setattr(wire, "MAX_PHOTO_BYTES", 10**6)
    photo, lessons = (folder / "photos/000.png").read_bytes(), "photos/1/lessons"
    (folder / "photos/001.png").unlink()
    for method, path, body, status, cause in (
        ("GET", "photos/..%2F..%2Fphotos.db/picture", None, 404, "Not Found"),
        ("GET", "photos/photos.db/picture", None, 422, "id"),
        ("GET", "photos/999/picture", None, 404, "no photo 999"),
        ("GET", "photos/2/picture", None, 404, "not there"),
        ("GET", "photos/1/why?subject=9&predicate=ride&object=1", None, 400, "9"),
        ("GET", "search?like=1&objects=9", None, 400, "no object"),
        ("DELETE", "lessons/5", None, 404, "no lesson 5"),
        ("POST", "tag", photo + bytes(10**6), 413, "limit"),
        ("POST", "tag", iter([bytes(10**5)] * 11), 413, "limit"),
        ("POST", "tag", photo[:200], 400, "truncated"),
        ("POST", "tag", b"", 400, "image"),
        ("POST", "relate", b"{", 400, "body"),
        ("POST", "relate", b"[" * 10**5, 400, "body"),
        ("POST", "relate", b'{"objects": [{"label": "a", "box": [1]}]}', 400, "box"),
        ("POST", "teach", BOXES, 400, "no relations"),
        ("POST", lessons, b'{"kind": "erase"}', 400, "kind"),
        ("POST", lessons, b'{"kind": "delete"}', 400, "no object"),
        ("POST", lessons, b'{"kind": "relate", "subject": 0, "object": 1}', 400, "predicate"),
        ("POST", lessons, b'{"kind": "unrelate", "subject": 0, "object": 0}', 400, "itself"),
        ("POST", lessons, b'{"kind": "set", "label": "a", "box": [5, 5, 1, 1]}', 400, "box"),
        ("POST", lessons, b'{"kind": "set", "subject": 0, "label": " "}', 400, "label"),
        ("POST", "sketch/recognize", b'{"strokes": [[[0, 0], [1, 1]]]}', 409, "no symbol"),
        ("POST", "sketch/lessons", b'{"label": "a", "strokes": []}', 400, "blank"),
    ):
        reply = app.api.request(method, path, content=body)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert app.api.get("lessons").json() == []


def test_clients_that_search_tag_and_teach_together_lose_nothing(app, folder):
    photo = (folder / "photos/000.png").read_bytes()

    def work(number):
        lesson = {"kind": "relate", "subject": 0, "predicate": f"verb {number}", "object": 1}
        return [
            app.api.get("search?q=person riding").status_code,
            app.api.post(f"photos/{1 + number % 3}/lessons", json=lesson).status_code,
            app.api.post("tag", content=photo).status_code,
        ]

    with ThreadPoolExecutor(12) as clients:
        assert list(clients.map(work, range(12))) == [[200] * 3] * 12
    app.settle()
    told = {
        x[1] for id_ in (1, 2, 3) for x in triples(app.api.get(f"photos/{id_}").json()["photo"])
    }
    assert told >= {f"verb {number}" for number in range(12)}
