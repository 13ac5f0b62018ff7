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
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from relsage import RelationModel, Scene, SceneObject, read_scenes
from relsage.evaluation.scoring import score
from relsage.lexicon.table import nouns
from relsage.relations.cases.symbols import MAX_LABELS, MAX_PREDICATES

VRD_LABELS, VRD_PREDICATES = 100, 70


class Size(NamedTuple):
    labels: int = VRD_LABELS
    predicates: int = VRD_PREDICATES
    copies: int = 1  # of the training scenes, jittered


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
    """The median of five turns, in each of which every method relates VRD's test scenes."""
    from relsage.evaluation.baselines.networks import MLP

    (train, test), mlp = splits(folder), MLP()
    mlp.learn(train[:200])  # its pace does not depend on its training
    vrd, general = RelationModel.pretrained("vrd"), RelationModel.pretrained("general")
    methods: dict[str, Callable[[list[Scene]], Iterable[Scene]]] = {
        "MLP": mlp.predict_many,
        "vrd, predict_many": vrd.predict_many,
        "vrd, predict": partial(map, vrd.predict),
        "general, predict_many": general.predict_many,
    }
    turns = [[pairs_a_second(method, test) for method in methods.values()] for _ in range(5)]
    for name, rates in zip(methods, zip(*turns, strict=True), strict=True):
        print(f"{name}: {statistics.median(rates):,.0f} pairs a second")
    things = [thing for scene in test for thing in scene.objects]
    crowds = [Scene(objects=things[start : start + 30]) for start in range(0, 6000, 30)]
    for call in general.predict, general.summarize:
        times = [seconds(partial(call, scene)) for scene in crowds]
        print(f"general, {call.__name__} on 30 objects: {1000 * statistics.median(times):.1f} ms")


def resized(folder: Path, size: Size) -> list[list[Scene]]:
    (train, test), chance = splits(folder), random.Random(0)
    counts = Counter(thing.label for scene in train for thing in scene.objects)
    words = chance.sample(nouns(), len(nouns()))
    names = (f"{word} {turn or ''}".strip() for turn in count() for word in words)
    aliases = {label: cycle([label]) for label in counts}
    for label, uses in counts.items() if size.labels > VRD_LABELS else ():
        share = 1 + (size.labels - VRD_LABELS) * uses // counts.total()
        aliases[label] = cycle(list(islice(names, share)))

    def thing_like(thing: SceneObject, jitter: float) -> SceneObject:
        x0, y0, x1, y1 = thing.box
        sides = zip(thing.box, (x1 - x0, y1 - y0) * 2, strict=True)
        a, b, c, d = (edge + side * chance.uniform(-jitter, jitter) for edge, side in sides)
        return SceneObject(next(aliases[thing.label]), (a, b, c, d))

    def scene_like(scene: Scene, jitter: float) -> Scene:
        ways = size.predicates // VRD_PREDICATES
        relations = [
            replace(r, predicate=f"{r.predicate} {chance.randrange(ways)}") if ways > 1 else r
            for r in scene.relations
        ]
        objects = [thing_like(thing, jitter) for thing in scene.objects]
        return scene.replace(objects=objects, relations=relations)

    copies = [scene_like(s, 0.1 if turn else 0) for turn in range(size.copies) for s in train]
    return [copies, [scene_like(scene, 0) for scene in test]]


def row(folder: Path, size: Size) -> str:
    (train, test), model = resized(folder, size), RelationModel()
    learning = seconds(lambda: model.learn(train))
    first, again = (pairs_a_second(model.predict_many, test) for _ in range(2))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    recall = score(test, model.predict_many(test, annotated_pairs=True), resamples=0)["recall@50"]
    counts = len(model.labels), len(model.predicates), len(train)
    cells = *(f"{n:,}" for n in counts), f"{learning:.1f}", f"{first:,.0f}", f"{again:,.0f}"
    return f"| {' | '.join(cells)} | {peak:,} | {recall:.1f} |"


def table(sizes: list[Size], folder: Path) -> None:
    print("| labels | predicates | scenes | learning s | pairs a second | again | MB | PREDT |")
    for size in sizes:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(row, folder, size).result(), flush=True)


def main() -> None:
    growth = [Size(), Size(labels=1000), Size(labels=10_000), Size(predicates=700)]
    growth += [Size(predicates=7000), Size(copies=10)]
    limits = [Size(labels=MAX_LABELS, copies=10), Size(predicates=MAX_PREDICATES, copies=4)]
    parts = {"pace": pace, "growth": partial(table, growth), "limits": partial(table, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with VRD's annotations")
    parser.add_argument("parts", nargs="+", choices=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.folder)


if __name__ == "__main__":
    main()
