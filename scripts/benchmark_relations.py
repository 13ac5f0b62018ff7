"""How fast relations are predicted and learned, in CPU time, and how that grows.

python scripts/benchmark_relations.py DATA/vrd [pace] [growth] [limits]

Larger vocabularies are made from VRD's, by splitting each label or predicate into several.
Each size is measured in a process of its own. Needs a Unix.
"""

import argparse
import random
import resource
import statistics
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from relsage import RelationModel, Scene, SceneObject, read_scenes
from relsage.lexicon.table import nouns
from relsage.relations.cases.symbols import MAX_LABELS, MAX_PREDICATES

VRD_LABELS, VRD_PREDICATES = 100, 70


class Size(NamedTuple):
    labels: int = VRD_LABELS
    predicates: int = VRD_PREDICATES
    copies: int = 1  # of the training scenes, jittered
    asked: int = 1000  # test scenes


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def pairs_a_second(relate: Callable[[list[Scene]], Iterable[Scene]], scenes: list[Scene]) -> float:
    pairs = sum(len(scene.objects) * (len(scene.objects) - 1) for scene in scenes)
    return pairs / seconds(lambda: deque(relate(scenes), maxlen=0))


def splits(folder: Path) -> list[list[Scene]]:
    return [read_scenes(folder / f"annotations_{part}.json") for part in ("train", "test")]


def pace(folder: Path) -> None:
    """In each of five turns every method relates VRD's test scenes. The first meets new labels."""
    from relsage.evaluation.baselines.networks import MLP

    (train, test), mlp = splits(folder), MLP()
    mlp.learn(train[:200])  # its pace does not depend on its training
    vrd, alone, general = map(RelationModel.pretrained, ("vrd", "vrd", "general"))
    methods: dict[str, Callable[[list[Scene]], Iterable[Scene]]] = {
        "MLP": mlp.predict_many,
        "vrd, predict_many": vrd.predict_many,
        "vrd, predict": partial(map, alone.predict),
        "general, predict_many": general.predict_many,
    }
    for method in methods.values():
        deque(method(train[:1]), maxlen=0)
    turns = [[pairs_a_second(method, test) for method in methods.values()] for _ in range(5)]
    for name, (first, *later) in zip(methods, zip(*turns, strict=True), strict=True):
        print(f"{name}: {first:,.0f} pairs a second, then {statistics.median(later):,.0f}")
    things = [thing for scene in test for thing in scene.objects]
    crowds = [Scene(objects=things[start : start + 30]) for start in range(0, 6000, 30)]
    for name in "predict", "summarize":
        call = getattr(RelationModel.pretrained("general"), name)
        times = [seconds(partial(call, scene)) for scene in crowds]
        print(f"general, {name} on 30 objects: {1000 * statistics.median(times):.1f} ms")


def aliases(uses: Counter[str], total: int, names: Iterator[str]) -> dict[str, Iterator[str]]:
    """About `total` names, shared among the words by their uses. A word's names take turns."""
    spare = total - len(uses)
    return {
        word: cycle(list(islice(names, 1 + spare * n // uses.total())) if spare else [word])
        for word, n in uses.items()
    }


def resized(folder: Path, size: Size) -> list[list[Scene]]:
    (train, test), chance = splits(folder), random.Random(0)
    words = chance.sample(nouns(), len(nouns()))
    names = (f"{word} {turn or ''}".strip() for turn in count() for word in words)
    labels = aliases(Counter(o.label for s in train for o in s.objects), size.labels, names)
    uses = Counter(r.predicate for scene in train for r in scene.relations)
    predicates = aliases(uses, size.predicates, names)

    def thing_like(thing: SceneObject, jitter: float) -> SceneObject:
        x0, y0, x1, y1 = thing.box
        sides = zip(thing.box, (x1 - x0, y1 - y0) * 2, strict=True)
        a, b, c, d = (edge + side * chance.uniform(-jitter, jitter) for edge, side in sides)
        return SceneObject(next(labels[thing.label]), (a, b, c, d))

    def scene_like(scene: Scene, jitter: float) -> Scene:
        relations = [replace(r, predicate=next(predicates[r.predicate])) for r in scene.relations]
        objects = [thing_like(thing, jitter) for thing in scene.objects]
        return scene.replace(objects=objects, relations=relations)

    copies = [scene_like(s, 0.1 if turn else 0) for turn in range(size.copies) for s in train]
    return [copies, [scene_like(scene, 0) for scene in test[: size.asked]]]


def row(folder: Path, size: Size) -> str:
    (train, test), model = resized(folder, size), RelationModel()
    learning = seconds(lambda: model.learn(train))
    first, again = (pairs_a_second(model.predict_many, test) for _ in range(2))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    counts = len(model.labels), len(model.predicates), len(train)
    cells = *(f"{n:,}" for n in counts), f"{learning:.1f}", f"{first:,.0f}", f"{again:,.0f}"
    return f"| {' | '.join(cells)} | {peak:,} |"


def table(sizes: list[Size], folder: Path) -> None:
    print("| labels | predicates | scenes | learning s | pairs a second | again | MB |")
    for size in sizes:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(row, folder, size).result(), flush=True)


def main() -> None:
    growth = [Size(), Size(labels=1000), Size(labels=10_000), Size(predicates=700)]
    growth += [Size(predicates=7000), Size(copies=10)]
    limits = [
        Size(labels=MAX_LABELS, copies=5),
        Size(predicates=MAX_PREDICATES, copies=2, asked=50),
    ]
    parts: dict[str, Callable[[Path], None]] = {
        "pace": pace,
        "growth": partial(table, growth),
        "limits": partial(table, limits),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with VRD's annotations")
    parser.add_argument("parts", nargs="+", choices=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.folder)


if __name__ == "__main__":
    main()
