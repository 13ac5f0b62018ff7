"""The figures in docs/results.md that no single relsage command makes."""

import argparse
import random
import statistics
import time
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from relsage.config import read_config
from relsage.evaluation.protocol import Protocol, Task
from relsage.evaluation.scoring import Evaluation, score
from relsage.formats import read_scenes
from relsage.lexicon.predicates import implied_by, meaning
from relsage.relations import RelationModel, RelationSettings
from relsage.scene import Scene

PAPER = asdict(read_config("vrd-paper", "relations", RelationSettings)) | {"fit": False}
OPEN = "category_weight", "patience", "content_vectors", "retrieve_by", "ties"
OPEN_CHOICES = {name: getattr(RelationSettings(), name) for name in OPEN}
"""With the values that the default has."""
# Each row keeps the changes of the rows before it. The last one is the default.
ABLATION: dict[str, dict[str, Any]] = {
    "the paper's settings": {},
    "items vote, and labels match by degree": {"judge": "vote", "labels": "alike", **OPEN_CHOICES},
    "graded facts": {"facts": ("paper", "graded"), "threshold": 0.6, "cutoff": 0.5},
    "fitted weights": {"fit": True},
    "an unrelated pool": {"unrelated": True},
    "facts about rivals": {"facts": ("paper", "graded", "rivals")},
}
LEFT_OUT = ("ride", "hold", "sit on", "carry", "stand on", "park on", "look", "use")
DRAWS = FOLDS = 5


def learned(scenes: list[Scene], **settings: Any) -> RelationModel:
    model = RelationModel(RelationSettings(**settings))
    model.learn(scenes)
    return model


def scored(
    model: RelationModel, truth: list[Scene], k: int = 1, detections: list[Scene] | None = None
) -> Evaluation:
    task: Task = "predt" if detections is None else "reldt"
    protocol = Protocol(task, k)
    answers = model.predict_many(
        detections or truth, k=k, top=protocol.top, annotated_pairs=detections is None
    )
    return score(truth, answers, protocol, seen=model.triples, resamples=0)


def ablation(train: list[Scene], test: list[Scene], detections: list[Scene]) -> None:
    print("| | PREDT k=1 | k=70 | zero-shot | RELDT k=1 | k=70 |\n|---|---|---|---|---|---|")
    settings: dict[str, Any] = dict(PAPER)
    for name, changes in ABLATION.items():
        settings |= changes
        model = learned(train, **settings)
        first = scored(model, test)
        figures = [first["recall@50"], scored(model, test, 70)["recall@50"]]
        figures += [first["zero_shot_recall@50"]]
        figures += [scored(model, test, k, detections)["recall@50"] for k in (1, 70)]
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


def readings(train: list[Scene]) -> None:
    """Each open choice of the paper changed alone, by five folds of the training images."""
    changes = [{}, *({name: value} for name, value in OPEN_CHOICES.items()), OPEN_CHOICES]
    changes += [{"category_weight": weight} for weight in (3, 5)]
    for change in changes + [{"patience": patience} for patience in (30, 100, 1000)]:
        recalls = []
        for fold in range(FOLDS):
            model = learned([s for n, s in enumerate(train) if n % FOLDS != fold], **PAPER | change)
            recalls.append(scored(model, train[fold::FOLDS])["recall@50"] or 0.0)
        print(f"{statistics.mean(recalls):.2f}", change or "vrd-paper", flush=True)


def shuffles(train: list[Scene], test: list[Scene]) -> None:
    orders = (random.Random(seed).sample(train, len(train)) for seed in range(DRAWS))
    recalls = [scored(learned(order), test)["recall@50"] or 0.0 for order in orders]
    print(f"PREDT R@50 {statistics.mean(recalls):.2f}, deviation {statistics.stdev(recalls):.3f}")


def teaching(train: list[Scene], test: list[Scene]) -> None:
    rest = [
        s.replace(relations=[r for r in s.relations if r.predicate not in LEFT_OUT]) for s in train
    ]
    model = learned(rest)
    before = scored(model, test)["recall@50"] or 0.0
    print("| taught | test rows | in the first three | precision | with kinds | change in PREDT |")
    print("|---|---|---|---|---|---|")
    results = []
    for predicate in LEFT_OUT:
        lessons = [
            s.replace(relations=[r]) for s in train for r in s.relations if r.predicate == predicate
        ]
        draws = []
        for seed in range(DRAWS):
            model.teach(random.Random(seed).sample(lessons, 10))
            change = (scored(model, test)["recall@50"] or 0.0) - before
            draws.append((*_reach(model, test, predicate), change))
            model.drop_predicate(predicate)
        results.append([statistics.mean(column) for column in zip(*draws, strict=True)])
        _print_teaching(predicate, *results[-1])
    *totals, change = (sum(column) for column in zip(*results, strict=True))
    _print_teaching("all", *totals, change / len(results))
    start = time.perf_counter()
    model.teach(lessons[:1])
    print(f"teaching one example: {1000 * (time.perf_counter() - start):.0f} ms")


def _reach(model: RelationModel, test: list[Scene], predicate: str) -> tuple[int, ...]:
    """Its rows; those that have it in the first three; its first answers; the right ones; and
    those where the truth is it or a predicate that it is a kind of, as `ride` is of `on`."""
    rows = reached = firsts = right = of_kind = 0
    broader = {meaning(predicate), *implied_by(predicate)}
    for truth, scene in zip(test, model.predict_many(test, k=3, annotated_pairs=True), strict=True):
        true = [(r.subject, r.object) for r in truth.relations if r.predicate == predicate]
        offered = {(r.subject, r.object) for r in scene.relations if r.predicate == predicate}
        best = {(r.subject, r.object): r.predicate for r in reversed(scene.relations)}
        first = [pair for pair in offered if best[pair] == predicate]
        rows, reached = rows + len(true), reached + sum(pair in offered for pair in true)
        firsts, right = firsts + len(first), right + sum(pair in true for pair in first)
        fitting = {
            (r.subject, r.object) for r in truth.relations if meaning(r.predicate) in broader
        }
        of_kind += sum(pair in fitting for pair in first)
    return rows, reached, firsts, right, of_kind


def _print_teaching(name: str, *figures: float) -> None:
    rows, reached, firsts, *right, change = figures
    precision = " | ".join(f"{100 * count / firsts:.0f}" if firsts else "-" for count in right)
    print(f"| {name} | {rows:.0f} | {100 * reached / rows:.0f} | {precision} | {change:+.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["ablation", "readings", "shuffles", "teaching"])
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path, nargs="?", help="default: every fifth training image")
    parser.add_argument("--detections", type=Path, help="for RELDT; default: the true objects")
    arguments = parser.parse_args()
    train = read_scenes(arguments.train)
    if arguments.figure == "readings":
        readings(train)
        return
    if arguments.test:
        test = read_scenes(arguments.test)
    else:
        train, test = [scene for n, scene in enumerate(train) if n % 5], train[::5]
    if arguments.figure == "ablation":
        found = (
            {scene.image: scene for scene in read_scenes(arguments.detections)}
            if arguments.detections
            else None
        )
        ablation(
            train,
            test,
            test if found is None else [found.get(s.image, Scene(image=s.image)) for s in test],
        )
    else:
        {"shuffles": shuffles, "teaching": teaching}[arguments.figure](train, test)


if __name__ == "__main__":
    main()
