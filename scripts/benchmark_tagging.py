"""Times `relate` and the report as users run them. Usage: benchmark_tagging.py VRD [PART...]

VRD is a folder with annotations_test.json and images/. The parts are relate, memory and report.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from relsage.formats import read_scenes, write_scenes
from relsage.images import PhotoFolder
from relsage.scene import Scene

REPEATS = 3


class Cost(NamedTuple):
    seconds: float
    core_seconds: float
    peak_mb: float  # on Linux

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.core_seconds:.2f} core s, {self.peak_mb:.0f} MB"


def run(*arguments: object) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, "-m", "relsage", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def repeated(scenes: list[Scene], count: int) -> Iterator[Scene]:
    return islice(cycle(scenes), count)


def relate(scenes: list[Scene], _: Path, work: Path) -> None:
    write_scenes(scenes[:1], work / "one.jsonl")
    write_scenes(repeated(scenes, 3 * len(scenes)), work / "many.jsonl")
    pairs = 3 * sum(len(scene.objects) * (len(scene.objects) - 1) for scene in scenes)
    start_up = min(run("relate", work / "one.jsonl") for _ in range(REPEATS))
    print(f"one scene: {start_up}")
    outs = {suffix: ["--out", str(work / f"out.{suffix}")] for suffix in ("jsonl", "csv")}
    for name, option in {"list": [], "json": ["--json"], **outs}.items():
        cost = run("relate", work / "many.jsonl", *option)
        rate = pairs / (cost.seconds - start_up.seconds)
        print(f"{pairs:,} pairs, {name}: {cost}; {rate:,.0f} pairs a second after start-up")


def memory(scenes: list[Scene], _: Path, work: Path) -> None:
    for count in (2_000, 200_000):
        write_scenes(repeated(scenes, count), work / "in.jsonl")
        cost = run("relate", work / "in.jsonl", "--out", work / f"{count}.jsonl")
        print(f"{count:,} scenes: {cost}")


def report(scenes: list[Scene], images: Path, work: Path) -> None:
    from playwright.sync_api import sync_playwright

    photos, page_file = PhotoFolder(images), work / "report.html"
    pictured = [scene for scene in scenes if photos.get(scene.image)]
    write_scenes(repeated(pictured, 1000), work / "in.jsonl")
    cost = run("relate", work / "in.jsonl", "--images", images, "--report", page_file)
    print(f"1,000 photos: {cost}; a page of {page_file.stat().st_size / 1e6:.0f} MB")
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
    parts = {"relate": relate, "memory": memory, "report": report}
    scenes = read_scenes(folder / "annotations_test.json")
    for name in names or parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](scenes, folder / "images", Path(work))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
