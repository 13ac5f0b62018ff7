"""Shells leave the `~` of `--out=~/x` alone, and it must be guarded like any other path."""

import json

import pytest

from relsage.formats import read_scenes, write_scenes
from tests.relations.world import world


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    write_scenes(world(2), "data.jsonl")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("relate data.jsonl --out", "mine.csv"),
        ("relate data.jsonl --out", "mine.jsonl"),
        ("relate data.jsonl --report", "mine.html"),
        ("convert data.jsonl --format csv --out", "data.jsonl"),
        ("train data.jsonl --force --out", "data.jsonl"),
    ],
)
def test_a_file_in_the_home_folder_is_not_replaced(cli, home, command, name):
    if not (home / name).exists():
        (home / name).write_text("mine")
    before = (home / name).read_bytes()
    assert cli(*command.split(), f"~/{name}").status == 1
    assert (home / name).read_bytes() == before
    assert not (home / "~").exists()


def test_word_lists_in_the_home_folder_only_grow(home):
    (home / "predicates.json").write_text('["mine"]')
    write_scenes(world(1), "~/annotations.json", format="vrd")
    assert json.loads((home / "predicates.json").read_text()) == ["mine", "ride"]
    assert len(read_scenes("~/annotations.json")) == 1
