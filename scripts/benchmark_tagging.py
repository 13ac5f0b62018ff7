"""A long job's memory, and a large report. Usage: benchmark_tagging.py VRD [PART...]

VRD is a folder with annotations_test.json and images/. The parts are memory and report.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmark import run

from relsage.formats import read_scenes, write_scenes
from relsage.images import PhotoFolder
from relsage.scene import Scene


def cost(work: Path, *arguments: object) -> str:
    seconds, _, peak = run(["-m", "relsage", *map(str, arguments)], work, first=False)
    return f"{seconds:.1f} s, {peak:.0f} MB"


def repeated(scenes: list[Scene], count: int) -> Iterator[Scene]:
    return islice(cycle(scenes), count)


def memory(scenes: list[Scene], _: Path, work: Path) -> None:
    for count in (2_000, 200_000):
        write_scenes(repeated(scenes, count), work / "in.jsonl")
        spent = cost(work, "relate", work / "in.jsonl", "--out", work / f"{count}.jsonl")
        print(f"{count:,} scenes: {spent}")


def report(scenes: list[Scene], images: Path, work: Path) -> None:
    from playwright.sync_api import sync_playwright

    photos, page_file = PhotoFolder(images), work / "report.html"
    pictured = [scene for scene in scenes if photos.get(scene.image)]
    write_scenes(repeated(pictured, 1000), work / "in.jsonl")
    spent = cost(work, "relate", work / "in.jsonl", "--images", images, "--report", page_file)
    print(f"1,000 photos: {spent}; a page of {page_file.stat().st_size / 1e6:.0f} MB")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page()
        steps: dict[str, Callable[[], object]] = {
            "open": lambda: page.goto(page_file.as_uri()),
            "search": lambda: page.fill("#predicate", "wear"),
            "slider": lambda: page.fill("#floor", "0.3"),
        }
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            print(f"{name}: {time.perf_counter() - start:.2f} s ({page.inner_text('#count')})")


def main(folder: Path, names: list[str]) -> None:
    parts = {"memory": memory, "report": report}
    scenes = read_scenes(folder / "annotations_test.json")
    for name in names or parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](scenes, folder / "images", Path(work))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
