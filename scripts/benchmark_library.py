"""How a library's speed, memory and size grow with it.

    python scripts/benchmark_library.py SMALL_LIBRARY FOLDER [--sizes 10000 100000]

The small library is one of real photos. Those with 25 objects or more are cut to 25, related anew,
and repeated to fill libraries in FOLDER. Each is then timed in a fresh process.
"""

import argparse
import resource
import shutil
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

from relsage import Library
from relsage.library import Results
from relsage.library.store import BLOCK, Entry
from relsage.library.upkeep import relate_again

OBJECTS = 25
QUERIES = {
    "a query": ["person riding a horse", "people wearing shirts", "cup on table", "dog", "* on *"],
    "a linked query": [
        "a person wearing a shirt and holding a phone",
        "person not wearing a helmet",
        "at least two people wearing shirts",
        "a person next to a person who is holding something",
    ],
}


def fill(small: Path, path: Path, size: int) -> None:
    def cut(entry: Entry) -> None:
        entry.found = entry.found.replace(objects=entry.found.objects[:OBJECTS])

    library = Library(shutil.copyfile(small, path))
    store, every = library.store, library.browse().ids.tolist()
    full = [x.id or 0 for x in store.entries(every) if len(x.found.objects) >= OBJECTS]
    photos = relate_again(store, library.setup, full, cut)
    sources = Library(small).store.entries(full)
    repeats = enumerate(islice(cycle(zip(photos, sources, strict=True)), size))
    while some := list(islice(repeats, BLOCK)):
        copies = [replace(x, id=None, source=f"{own.source}#{n}") for n, (x, own) in some]
        with library.database.writing() as connection:
            store.put(copies)
            connection.executemany(
                "INSERT INTO features SELECT ?, detector, record FROM features WHERE id = ?",
                [(copy.id, x.id) for copy, (_, (x, _)) in zip(copies, some, strict=True)],
            )
    store.remove(every)


def seconds(find: Callable[..., Results], wanted: object) -> float:
    start = time.perf_counter()
    list(find(wanted, top=25))
    return time.perf_counter() - start


def measure(path: Path) -> dict[str, str]:
    library = Library(path)
    figures = {"opening it": f"{seconds(library.search, 'cat'):.2f} s"}
    ids = library.browse().ids[:5].tolist()
    library.like(ids.pop())
    times = {
        name: [seconds(library.search, text) for text in texts] for name, texts in QUERIES.items()
    }
    times["`--like`"] = [seconds(library.like, id_) for id_ in ids]
    for name, own in times.items():
        figures[name] = f"{statistics.median(own):.3f} s (at worst {max(own):.3f})"
    figures["peak memory"] = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:,.0f} MB"
    figures["the file, for each photo"] = f"{path.stat().st_size / len(library) / 1e3:.1f} KB"
    for name, label in ("a new label, with loading", "harmonica"), ("another", "stethoscope"):
        figures[name] = f"{seconds(library.search, label):.1f} s"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return figures | {"peak memory with that": f"{peak / 1e3:,.0f} MB"}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("small", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=(10_000, 100_000))
    given, columns = parser.parse_args(), []
    for size in given.sizes:
        path = given.folder / f"{size}.db"
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
            fresh.submit(fill, given.small, path, size).result()
            columns.append(fresh.submit(measure, path).result())
    print("| photos |", " | ".join(f"{size:,}" for size in given.sizes), "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")


if __name__ == "__main__":
    main()
