"""Users' words are shown as text, whatever they hold."""

import json
import os
import subprocess
import sys

import pytest

from relsage import write_scenes
from relsage.scene import Relation, Scene, SceneObject

WORDS = ["one\nINJECTED", "\x1b[2Jred\x07", "\u202eright", "\x9b1m\x7f", "a\u2028b\rc", 'a<b>:"?*']
CONTROLS = {*"\x1b\x07\u202e\x9b\x7f\u2028\r"}


def scene_of(word):
    objects = [SceneObject(word, (40, 8, 60, 47)), SceneObject("horse", (25, 24, 80, 70))]
    return Scene(image=f"{word}.jpg", objects=objects, relations=[Relation(0, word, 1)])


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_controls_reach_neither_the_terminal_nor_a_file_name(cli, tmp_path):
    write_scenes(map(scene_of, WORDS), "data.jsonl")
    commands = [
        ["train", "data.jsonl", "--out", "m.relsage"],
        ["relate", "data.jsonl", "--model", "m.relsage", "--draw", "pictures"],
        ["evaluate", "data.jsonl", "--model", "m.relsage"],
        ["inspect", "m.relsage"],
        *(["inspect", "m.relsage", "--predicate", word] for word in WORDS),
        *(["explain", "data.jsonl", "--model", "m.relsage", "--image", f"{w}.jpg"] for w in WORDS),
    ]
    for command in commands:
        status, out, err = cli(*command)
        assert status == 0
        assert CONTROLS.isdisjoint(out + err)
        assert "\nINJECTED" not in out + err
    names = [file.name for file in (tmp_path / "pictures").iterdir()]
    assert len(names) == len(WORDS)
    assert {*CONTROLS, *'\n<>:"?*'}.isdisjoint("".join(names))


def test_json_escapes_controls_and_keeps_the_words(cli):
    write_scenes(map(scene_of, WORDS), "data.jsonl")
    out = cli("relate", "data.jsonl", "--json").out
    assert CONTROLS.isdisjoint(out)
    assert [json.loads(line)["objects"][0]["label"] for line in out.splitlines()] == WORDS


@pytest.mark.parametrize("more", [[], ["--find", "person * horse"]])
def test_a_pipe_with_a_small_code_page_takes_any_name(more):
    write_scenes([scene_of("person").replace(image="馬.jpg")], "data.jsonl")
    out = subprocess.check_output(
        [sys.executable, "-m", "relsage", "relate", "data.jsonl", *more],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert rb"\u99ac.jpg" in out
    assert b"horse #1" in out
