"""One rule for replacing a file, over every command and call that writes."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import typer
from PIL import Image

from relsage import Library, SketchModel, read_scenes, write_scenes
from relsage.cli import app
from relsage.errors import OutputError
from relsage.scene import Relation, Scene, SceneObject
from tests.sketch.drawings import drawings
from tests.tagging.support import BlockDetector, stable_model, stable_scene, write_photos

SKETCHES = "ink --train 1"
DETECTOR = (
    "detector train data.jsonl --images photos --start fasterrcnn_resnet18 --size 64 --epochs 1"
)
WRITERS = [
    *(
        f"{job} {output}"
        for job in ("tag photos", "relate data.jsonl")
        for output in (
            "--out x.jsonl",
            "--out x.csv",
            "--report x.html",
            "--draw . 000.relations.jpg",
        )
    ),
    *(f"search photos.lib horse {x}" for x in ("--out x.jsonl", "--report x.html")),
    "search photos.lib horse --top 1 --draw . 000.relations.jpg",
    "train data.jsonl --out x.relsage",
    "teach data.jsonl --out x.relsage",
    "edit model.relsage --drop ride --out x.relsage",
    "edit ink.relsage --drop face --out x.relsage",
    "convert data.jsonl --out x.jsonl",
    "convert data.jsonl --format vrd --out x.json",
    "evaluate data.jsonl --report x.html",
    "compare data.jsonl --methods frequency --folds 2 --report x.html",
    "compare data.jsonl --methods frequency --folds 2 --size 2 --plot x.png",
    f"{DETECTOR} --out x.pt",
    "sketch train ink --out x.relsage",
    "sketch explain ink/face/0.png --model ink.relsage --out x.png",
    *(
        f"sketch {command} {SKETCHES} {output}"
        for command in ("evaluate", "compare --methods default")
        for output in ("--report x.html", "--plot x.png")
    ),
]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_scenes(map(stable_scene, range(6)), folder / "data.jsonl")
    write_photos(folder / "photos", range(6))
    stable_model().save(folder / "model.relsage")
    with Library(folder / "photos.lib") as library:
        library.index(folder / "data.jsonl", images=folder / "photos")
    for drawing in drawings(2):
        (folder / "ink" / drawing.label).mkdir(parents=True, exist_ok=True)
        name = len(list((folder / "ink" / drawing.label).iterdir()))
        Image.fromarray(drawing.ink.render()).save(folder / "ink" / drawing.label / f"{name}.png")
    sketches = SketchModel()
    sketches.learn(drawings(1))
    sketches.save(folder / "ink.relsage")
    return folder


@pytest.fixture(autouse=True)
def here(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("relsage.tagging.tagger.load_detector", lambda *_, **__: BlockDetector())


def parts(command):
    """The command's words, and the file that it writes."""
    *words, output = command.split()
    return words if "--draw" in words else [*words, output], Path(output)


def test_every_command_that_writes_is_listed():
    def commands(group, path=()):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from commands(command, (*path, name))
            else:
                yield " ".join((*path, name)), {o for p in command.params for o in p.opts}

    for name, options in commands(typer.main.get_command(app)):
        for option in options & {"--out", "--report", "--plot"}:
            assert any(w.startswith(f"{name} ") and option in w.split() for w in WRITERS), name


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("command", WRITERS)
def test_a_file_is_replaced_only_by_force(cli, command, linked):
    words, output = parts(command)
    precious = Path("elsewhere.txt") if linked else output
    precious.write_text("a year's work")
    if linked:
        output.symlink_to(precious)
    refused = cli(*words)
    assert (refused.status, precious.read_text()) == (1, "a year's work")
    assert f"{output}: already exists" in refused.err
    assert "--force" in refused.err
    if not linked:
        assert cli(*words, "--force").status == 0
        assert output.read_bytes() != b"a year's work"
        assert not [file for file in Path().iterdir() if file.suffix in (".part", ".lock")]


@pytest.mark.parametrize("command", [w for w in WRITERS if w.endswith((".html", ".png", ".jpg"))])
def test_a_page_or_picture_of_ours_is_made_again(cli, command):
    assert [cli(*parts(command)[0]).status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("command", [w for w in WRITERS if "--draw" not in w and "edit" not in w])
def test_an_input_is_never_replaced(cli, command):
    words, output = parts(command)
    source = next(Path(w) for w in words if w != str(output) and Path(w).exists())
    source = next(source.rglob("*.png")) if source.is_dir() else source
    before = source.read_bytes()
    output.hardlink_to(source)
    assert "is part of the input" in cli(*words, "--force").err
    assert source.read_bytes() == before


def test_a_shell_pattern_after_out_destroys_nothing(cli):
    for day in (1, 2):
        write_scenes([stable_scene(day)], f"day{day}.jsonl")
    assert cli("convert", "--out", "day1.jsonl", "day2.jsonl").status == 1
    with pytest.raises(OutputError, match="force=True"):
        write_scenes([], "day1.jsonl")
    assert read_scenes("day1.jsonl") == [stable_scene(1)]


@pytest.mark.parametrize("source", ["set", "set/data.yaml", "set/labels", "set/labels/000.txt"])
@pytest.mark.parametrize("read", ["set/labels/000.txt", "set/data.yaml", "set/images/000.png"])
def test_no_file_of_a_yolo_dataset_is_replaced(cli, source, read):
    write_photos(Path("set/images"), [0])
    Path("set/labels").mkdir()
    Path("set/labels/000.txt").write_text("0 0.5 0.5 0.2 0.2")
    Path("set/data.yaml").write_text("names: [cat]")
    assert (
        "part of the input" in cli("convert", source, "--to", "csv", "--out", read, "--force").err
    )


def test_a_file_that_appears_meanwhile_is_kept():
    def scenes():
        Path("x.jsonl").write_text("another run's")
        yield stable_scene(0)

    with pytest.raises(OutputError, match="already exists"):
        write_scenes(scenes(), "x.jsonl")
    assert Path("x.jsonl").read_text() == "another run's"


def test_two_vrd_writers_in_one_folder_keep_their_own_words():
    both_reading = threading.Barrier(2, timeout=30)

    def write(word):
        objects = [SceneObject(word, (0, 0, 5, 5)), SceneObject(word, (1, 1, 9, 9))]
        scene = Scene(image="a.jpg", objects=objects, relations=[Relation(0, f"{word}s", 1)])
        write_scenes(
            (scene for _ in [0] if both_reading.wait() >= 0), f"vrd/{word}.json", format="vrd"
        )
        return scene

    with ThreadPoolExecutor(2) as threads:
        written = list(threads.map(write, ["cat", "dog"]))
    assert [read_scenes(f"vrd/{word}.json")[0] for word in ("cat", "dog")] == written


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_a_killed_write_leaves_nothing():
    program = (
        "import os, relsage\n"
        "scenes = (os.kill(os.getpid(), 9) if n else relsage.Scene() for n in range(2))\n"
        "relsage.write_scenes(scenes, 'new/x.jsonl')"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert not list(Path("new").iterdir())


def test_a_job_resumes_with_its_output_in_its_input_folder(cli):
    Path("set").mkdir()
    shutil.move("data.jsonl", "set")
    out, command = Path("set/related.jsonl"), "relate set --out set/related.jsonl"
    assert cli(*command.split()).status == 0
    whole = out.read_bytes()
    out.write_bytes(whole[: len(whole) // 2])
    assert "already done" in cli(*command.split()).err
    assert [json.loads(line)["image"] for line in out.open()] == [f"00{n}.png" for n in range(6)]


def test_a_plot_among_the_drawings_is_no_drawing(cli):
    command = ["sketch", "evaluate", "ink", "--train", "1", "--plot", "ink/face/plot.png"]
    assert [cli(*command).status for _ in range(2)] == [0, 0]
    assert "added: 12" in cli("sketch", "train", "ink", "--out", "x.relsage").err
