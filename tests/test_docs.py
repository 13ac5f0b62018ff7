"""Every example in the README and the docs runs, or, if it needs a dataset, at least parses."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import skimage
import typer

from relsage.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PHOTOS = {
    "camera.png": "camera.png",
    "coffee.png": "coffee.png",
    "motorcycle.png": "motorcycle_left.png",
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def prompts(page):
    text = "".join(body for kind, body in blocks(page) if kind == "console").replace("\\\n", " ")
    return re.findall(r"^\$ (.*)", text, re.M)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def assert_alike(printed, shown, *, exactly):
    """A detector's scores vary a little with the processor."""
    number = re.compile(r"\d\.\d+")
    assert number.sub("", printed).split() == number.sub("", shown).split(), printed
    ours, theirs = ([*map(float, number.findall(text))] for text in (printed, shown))
    assert ours == pytest.approx(theirs, abs=0 if exactly else 0.03)


@each_page
def test_examples_run_in_order_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, source in PHOTOS.items():
        shutil.copyfile(Path(skimage.data.data_dir) / source, name)
    names = {"__name__": "__main__"}
    shown = dict(
        re.findall(
            r"^```\w+\n((?:(?!```).*\n)*)```\n\n(?=```text\n((?:(?!```).*\n)*))",
            page.read_text("utf-8"),
            re.M,
        )
    )
    for kind, body in blocks(page):
        assert kind in ("python", "sh", "console", "text", "json", "toml", "csv", "dot")
        if kind == "python":
            exec(compile(body, page.name, "exec"), names)
        printed = shell(body) if kind == "sh" else capsys.readouterr().out
        for line in re.findall(r"^print\(.*\)  # (.*)", body, re.M):
            assert line in printed.splitlines()
        if body in shown and kind != "console":
            assert_alike(printed, shown[body], exactly=kind == "python")


@each_page
def test_commands_that_need_a_dataset_parse(page):
    for line in prompts(page):
        program, *words = shlex.split(line, comments=True)
        if program == "python" and words[0].endswith(".py"):
            assert (ROOT / words[0]).is_file()
        if program == "relsage":
            command = typer.main.get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            command.make_context(command.name, words)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readmes_first_command_tags_a_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *_, after_installing = prompts(ROOT / "README.md")[0].split("&&")
    assert re.search(
        r"person #\d+ +hold +camera #", shell(after_installing.replace(".venv/bin/", ""))
    )
    assert len(list(Path("pictures").iterdir())) == 1


def test_the_list_of_facts_is_what_its_script_prints():
    assert shell(f"python {ROOT}/scripts/list_facts.py") == (ROOT / "docs/facts.md").read_text()
