"""Measure the figures on sketches in docs/results.md and docs/speed.md."""

import argparse
import resource
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import sketch_symbols as made
from msgspec.structs import replace

from relsage.config import read_config
from relsage.evaluation.sketches.comparison import Recognizer, answer, method_named, run_trial
from relsage.evaluation.sketches.scoring import SketchEvaluation, score
from relsage.evaluation.sketches.splits import Split, divide
from relsage.formats import stream_drawings
from relsage.formats.bitmap import trace_bitmap
from relsage.ink import Drawing, Ink
from relsage.sketch import SketchModel, SketchSettings

DEFAULT = SketchSettings()
PAPER = read_config("tu-berlin-paper", "sketch", SketchSettings)
WHOLE, SHAPES, TURNED, FINE, SPOTS = DEFAULT.levels
VARIANTS = {
    "default, no shapes": replace(DEFAULT, levels=(WHOLE, TURNED, FINE, SPOTS)),
    "default, no mirror or tilt": replace(DEFAULT, mirror=0.0, tilt=0.0),
    "default, no telling weights": replace(DEFAULT, telling=0.0),
    "paper, no sides": replace(PAPER, sides=False),
    "paper, distinct items": replace(PAPER, count_parts=False, count_distinct=True),
    "paper, running total": replace(PAPER, running_total=True),
}


def accuracy(folder: Path) -> None:
    names = ("default", "tu-berlin-paper", "single-level")
    _table(folder, {name: method_named(name) for name in names})


def ablation(folder: Path) -> None:
    _table(folder, {name: partial(SketchModel, settings) for name, settings in VARIANTS.items()})


def _table(folder: Path, methods: dict[str, Callable[[], Recognizer]]) -> None:
    food = _read(folder / "quickdraw-food")
    experiments = [divide(food, train=size, test=40) for size in (1, 9, 160)]
    experiments.append(divide(_read(folder / "tu-berlin-png"), folds=5))
    experiments.append(divide(_read(folder / "line-art"), folds=10))
    print("top-1 (calibration error): food from 1, 9 and 160; TU Berlin; line art")
    for name, make in methods.items():
        found = [run_trial(name, make, splits).evaluation for splits in experiments]
        cells = (f"{each.top1:5.1f} ({each.ece or np.nan:.2f})" for each in found)
        print(f"{name:32}", *cells, flush=True)


def robustness(folder: Path) -> None:
    split = divide(_read(folder / "quickdraw-food"))[0]
    model, random = SketchModel(), np.random.default_rng(0)
    model.learn(split.train)
    plain = answer(model, split.test)
    changes: dict[str, Callable[[Ink], Ink]] = {
        "moved": lambda ink: Ink(ink.points + random.uniform(-1e3, 1e3, 2), ink.starts),
        "scaled": lambda ink: Ink(ink.points * 10 ** random.uniform(-2, 2), ink.starts),
        "reordered": lambda ink: Ink.from_strokes(ink.strokes[::-1], layout="points"),
        "reversed": lambda ink: Ink.from_strokes([s[::-1] for s in ink.strokes], layout="points"),
        "as bitmaps": lambda ink: trace_bitmap(ink.render(256, pen=3)),
    }
    for name, change in changes.items():
        changed = answer(model, [each._replace(ink=change(each.ink)) for each in split.test])
        same = [
            a.prediction.label == b.prediction.label for a, b in zip(plain, changed, strict=True)
        ]
        print(f"{name}: same first label {np.mean(same):.1%}, top-1 {score(changed).top1:.1f}")
    strangers = divide(_read(folder / "quickdraw-more"), test=5)[0].test
    found = score(plain + answer(model, strangers))
    print(f"food: top-1 {found.top1:.1f}, top-5 {found.top5:.1f}, flagged {found.unknown:.1f}")
    print("other classes:", found.other_labels)
    seen = {each.ink.points.tobytes() for each in split.train}
    unfiltered = _read(folder / "quickdraw-unfiltered")
    found = score(answer(model, [d for d in unfiltered if d.ink.points.tobytes() not in seen]))
    print("recognized:", found.recognized, "\nunrecognized:", found.unrecognized)


def symbols(_: Path) -> None:
    for settings in (DEFAULT, replace(DEFAULT, mirror=0.0)):
        print("mirror", settings.mirror)
        _symbols(settings, seed=100)
    _tilted()


def _tilted() -> None:
    """Five symbols from three tidy examples, and the same turned either way."""
    random, found = np.random.default_rng(100), dict[int, list[SketchEvaluation]]()
    for _ in range(20):
        names = random.permutation(list(made.SYMBOLS))[:5].tolist()
        learned, model = {name: made.SYMBOLS[name] for name in names}, SketchModel()
        model.learn(made.drawn(learned, 3, random, 1))
        tests = made.drawn(learned, 2, random, 1)
        for degrees in (10, 20, 30):
            turned = [_turned(each, way) for each in tests for way in (degrees, -degrees)]
            found.setdefault(degrees, []).append(score(answer(model, turned)))
    for degrees, scores in found.items():
        top1, flagged = np.mean(np.array([(each.top1, each.unknown) for each in scores]), 0)
        print(f"tilted by {degrees}: top-1 {top1:.1f}, flagged {flagged:.1f}")


def _turned(drawing: Drawing, degrees: float) -> Drawing:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    points = drawing.ink.points @ np.array([[cos, sin], [-sin, cos]])
    return drawing._replace(ink=Ink(points, drawing.ink.starts))


def _symbols(settings: SketchSettings, seed: int) -> None:
    """Made-up symbols: mirrored pairs and alphabets from one example, and the unknown flag."""
    random = np.random.default_rng(seed)

    def tried(
        learned: dict[str, made.Symbol], others: dict[str, made.Symbol], count: int
    ) -> SketchEvaluation:
        model = SketchModel(settings)
        model.learn(made.drawn(learned, count, random, shake))
        tests = made.drawn(learned, 5, random, shake) + made.drawn(others, 1, random, shake)
        return score(answer(model, tests))

    pairs = [
        {name: one, f"{name} mirrored": made.mirrored(one)} for name, one in made.HANDED.items()
    ]
    plain = {name: one for name, one in made.SYMBOLS.items() if name not in made.HANDED}
    for shake in (1, 2):
        print(f"shake {shake}")
        trials: dict[str, list[dict[str, made.Symbol]]] = {
            "a mirrored pair": pairs * 10,
            "a mirrored pair among 14 symbols": [pair | plain for pair in pairs] * 3,
            "8 mirrored pairs": [{name: pair[name] for pair in pairs for name in pair}] * 10,
            "alphabets of 20": [made.alphabet(random) for _ in range(20)],
        }
        for name, sets in trials.items():
            print(f"  {name}: top-1 {np.mean([tried(each, {}, 1).top1 or 0 for each in sets]):.1f}")
        for count in (1, 3):
            flagged = []
            for _round in range(40):
                names = random.permutation(list(made.SYMBOLS)).tolist()
                learned = {name: made.SYMBOLS[name] for name in names[:5]}
                others = {name: made.SYMBOLS[name] for name in names[5:]}
                others |= {f"scribble {n}": made.scribble(random) for n in range(5)}
                found = tried(learned, others, count)
                flagged.append((found.unknown, found.other_labels and found.other_labels.unknown))
            own, strange = np.mean(np.array(flagged), 0)
            print(f"  five from {count}: flagged {own:.1f} of them, {strange:.1f} of others")


def speed(folder: Path) -> None:
    food = _read(folder / "quickdraw-food")
    run_trial("compiling", SketchModel, divide(food, train=1, test=1))
    _time("food", divide(food)[0])
    everything = food + _read(folder / "quickdraw-more")
    _time("250 classes", divide(everything, train=64, test=16)[0])


def scaling(folder: Path) -> None:
    """Each label has three drawings of one Quick, Draw! class."""
    drawings = _read(folder / "quickdraw-more")
    order = (
        np.arange(len(drawings)).reshape(-1, 80)[:, :78].reshape(-1, 26, 3).swapaxes(0, 1).ravel()
    )
    examples = [drawings[n]._replace(label=str(k // 3)) for k, n in enumerate(order.tolist())]
    for labels in (3, 250, 2500):
        model, begun = SketchModel(), time.process_time()
        model.learn(examples[: 3 * labels])
        learned = time.process_time()
        list(model.predict_many((each.ink for each in examples[-500:]), top=5))
        seconds = learned - begun, time.process_time() - learned
        print(labels, "labels, CPU seconds to learn and to classify 500:", np.round(seconds, 2))


def _time(name: str, split: Split) -> None:
    model = SketchModel()
    trial = run_trial(name, lambda: model, [split])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{name}: top-1 {trial.evaluation.top1:.1f}, top-5 {trial.evaluation.top5:.1f}")
    print(f"  training {trial.training_seconds:.1f} s, peak so far {peak} MB")
    print(f"  {trial.drawings_per_second:.0f} drawings a second")
    begun = time.process_time()
    list(model.predict_many((each.ink for each in split.test), top=5))
    print(f"  {len(split.test) / (time.process_time() - begun):.0f} for a second of CPU time")
    sample = split.test[:: len(split.test) // 40]
    steps: dict[str, Callable[[Drawing], object]] = {
        "classifying one": lambda drawing: model.predict(drawing.ink),
        "adding an example": lambda drawing: model.learn([drawing]),
        "adding a label": lambda drawing: model.learn(drawing.ink, drawing.source),
    }
    for step, work in steps.items():
        times = _milliseconds(work, sample)
        print(f"  {step}: median {statistics.median(times):.1f} ms, most {max(times):.1f}")


def _milliseconds(work: Callable[[Drawing], object], drawings: Sequence[Drawing]) -> list[float]:
    times = []
    for drawing in drawings:
        begun = time.process_time()
        work(drawing)
        times.append(1000 * (time.process_time() - begun))
    return times


def _read(folder: Path) -> list[Drawing]:
    return list(stream_drawings(folder))


def main() -> None:
    sections = {
        each.__name__: each for each in (accuracy, ablation, robustness, symbols, speed, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches", type=Path, help="the folder that holds the datasets")
    parser.add_argument("section", choices=sections)
    arguments = parser.parse_args()
    sections[arguments.section](arguments.sketches)


if __name__ == "__main__":
    main()
