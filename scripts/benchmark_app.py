"""How the app feels on a large library: in Chromium, and under twenty clients at once.

    python scripts/benchmark_app.py LIBRARY PHOTO

It teaches the library, so give it a copy, such as one that `benchmark_library.py` made.
"""

import argparse
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from benchmark_library import QUERIES
from playwright.sync_api import sync_playwright

CLIENTS, SECONDS = 20, 60
TEXTS = [text for texts in QUERIES.values() for text in texts]
# Timed in the page, from the form's submission to the frame that shows the awaited element.
SUBMIT_AND_TIME = """async ([form, awaited]) => {
    document.querySelectorAll(awaited).forEach((old) => old.remove());
    const start = performance.now();
    document.querySelector(form).requestSubmit();
    do await new Promise(requestAnimationFrame); while (!document.querySelector(awaited));
    return (performance.now() - start) / 1000;
}"""


def spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.2f} s (at worst {max(seconds):.2f})"


def in_the_browser(url: str) -> None:
    searches, lessons = [], []
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.wait_for_selector(".tile")
        for text in TEXTS:
            page.fill("#query", text)
            searches.append(page.evaluate(SUBMIT_AND_TIME, ["#search", ".reading"]))
            page.locator(".tile").first.click()
            page.locator(".relation").first.click()
            page.fill(".correct input", "next to")
            lessons.append(page.evaluate(SUBMIT_AND_TIME, [".correct form", "#notice b"]))
    print(f"| a search is on screen | {spread(searches)} |\n| a lesson shows | {spread(lessons)} |")


def under_load(api: httpx.Client, photo: bytes, process: int) -> None:
    times, statuses, end = defaultdict(list), Counter[int](), time.monotonic() + SECONDS

    def timed(name: str, method: str, path: str, **options: object) -> httpx.Response:
        start = time.perf_counter()
        reply = api.request(method, path, **options)  # type: ignore[arg-type]
        times[name].append(time.perf_counter() - start)
        statuses[reply.status_code] += 1
        return reply

    def work(seed: int) -> None:
        dice = random.Random(seed)
        while time.monotonic() < end:
            hits = timed("search", "GET", "search", params={"q": dice.choice(TEXTS)}).json()["hits"]
            for line in (hit := dice.choice(hits))["photo"]["lines"][:1]:
                lesson = {key: line[key] for key in ("subject", "predicate", "object")}
                path = f"photos/{hit['id']}/lessons"
                timed("lesson", "POST", path, json=lesson | {"kind": "relate"})
            timed("tag", "POST", "tag", content=photo)

    api.post("tag", content=photo)
    with ThreadPoolExecutor(CLIENTS) as clients:
        working, memory = clients.map(work, range(CLIENTS)), []
        for _ in range(4):
            time.sleep(SECONDS / 4)
            status = Path(f"/proc/{process}/status").read_text()
            memory.append(f"{int(re.findall(r'VmRSS:[^0-9]+([0-9]+)', status)[0]) / 1000:,.0f}")
        list(working)
    for name, own in times.items():
        print(f"| {CLIENTS} clients: {len(own)} × {name} | {spread(own)} |")
    print(f"| statuses | {dict(statuses)} |\n| MB at each quarter | {', '.join(memory)} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("library")
    parser.add_argument("photo", type=Path)
    given = parser.parse_args()
    command = [sys.executable, "-m", "relsage", "serve", given.library, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            url = re.findall(r"http://\S+", server.stderr.readline())[0]
            api = httpx.Client(base_url=f"{url}api/", timeout=120, trust_env=False)
            while api.get("status").json()["jobs"]:
                time.sleep(0.5)
            in_the_browser(url)
            under_load(api, given.photo.read_bytes(), server.pid)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
