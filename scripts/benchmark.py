"""Time every command, call and route: small, usual and tenfold input, cold and warm, with memory.

DATA holds `vrd/` (annotations, and photos in `images/`), `sketch/quickdraw-food/` and `coco/`.
Each measurement has a process of its own. Cold is the first call in it, with imports and loading;
for a command, it is the whole process. Warm is a second call. Compiled code is already cached,
except with --first, which starts each process with an empty cache. Needs a Unix.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmark_inputs import SIZES, prepare


class Door(NamedTuple):
    """A command line, or Python: `setup`, then `call`. It runs in the folder of one size."""

    unit: str
    call: str
    setup: str | None = None
    sizes: tuple[str, ...] = SIZES


_MODEL = "m = RelationModel.pretrained('vrd'); test = read_scenes('test.jsonl')"
_TRAIN = "train = read_scenes('train.jsonl')"
_DRAWINGS = "from relsage.formats import stream_drawings; d = list(stream_drawings('ink.ndjson'))"
_SKETCH = f"{_DRAWINGS}; m = SketchModel.load('../sketch.relsage'); ink = [x.ink for x in d]"
_CASES = (
    "from relsage.analogy import *; "
    "cases = CaseBatch.of(map(Case.parse, open('cases.txt'))); some = list(cases)"
)
_BASELINE = (
    f"from relsage.evaluation.comparison import method_named; {_TRAIN}; b = method_named('mlp')"
)
_GENERAL = "m = RelationModel.pretrained(); test = read_scenes('test.jsonl')"
_SERVED = (
    "from fastapi.testclient import TestClient; from relsage.app import server, service; "
    "import shutil; s = service.Service(Library(shutil.copy('test.db', 'served.db'))); "
    "c = TestClient(server.make_app(s), 'http://localhost/api/'); "
    "scene = open('test.jsonl').readline(); lesson = dict(kind='unrelate', subject=0, object=1); "
    "ink = dict(strokes=[[[0, 0], [5, 9], [9, 0]]])"
)
_ROUTES = {
    "search": "get('search?q=person+wearing+shirt')",
    "search?like": "get('search?like=1')",
    "photos/ID": "get('photos/1')",
    "photos/ID/why": "get('photos/1/why?subject=0&predicate=on&object=1')",
    "photos/ID/lessons": "post('photos/1/lessons', json=lesson)",
    "unsure": "get('unsure?predicate=on')",
    "relate": "post('relate', content=scene)",
    "explain": "post('explain?subject=0&object=1', content=scene)",
    "teach": "post('teach', content=scene)",
    "tag": "post('tag', content=next(Path('photos').iterdir()).read_bytes())",
    "sketch/lessons": "post('sketch/lessons', json=ink | dict(label='v'))",
    "export/model": "get('export/model')",
    "export/scenes": "get('export/scenes?summaries=true')",
}
_ONE = ("small",)
_TWO = ("small", "usual")

DOORS = {
    "--help": Door("runs", "--help", sizes=_ONE),
    "tag": Door("photos", "tag photos --json"),
    "Tagger.tag_many": Door("photos", "list(t.tag_many(['photos']))", "t = Tagger()"),
    "Tagger.tag": Door(
        "photos", "[t.tag(p) for p in Path('photos').iterdir()]", "t = Tagger()", _TWO
    ),
    "relate": Door("test pairs", "relate test.jsonl --json"),
    "relate --find": Door("test pairs", "relate test.jsonl --find 'person ride *' --json"),
    "relate --report": Door("test scenes", "relate test.jsonl --report r.html", sizes=_TWO),
    "predict_many": Door("test pairs", "for _ in m.predict_many(test): pass", _MODEL),
    "predict": Door("test pairs", "for s in test: m.predict(s)", _MODEL),
    "predict, 300 objects": Door(
        "runs", "m.predict(s)", f"{_MODEL}; s = read_scenes('../crowd.jsonl')[0]", _ONE
    ),
    "predict_many, masks": Door(
        "masked pairs",
        "for _ in m.predict_many(read_scenes('masked.jsonl')): pass",
        "m = RelationModel.load('../shapes.relsage')",
    ),
    "summarize_many": Door("test scenes", "for _ in m.summarize_many(test): pass", _GENERAL),
    "index, photos": Door("photos", "index photos --library {scratch}/new.db", sizes=_TWO),
    "index, data": Door("test scenes", "index bare.jsonl --library {scratch}/new.db"),
    "search": Door("runs", "search test.db 'person wearing shirt'"),
    "Library.search": Door(
        "runs", "l.search('person wearing shirt')[:25]", "l = Library('test.db')"
    ),
    **{
        f"/api/{route}": Door("runs", f"c.{call}.raise_for_status()", _SERVED, SIZES[::2])
        for route, call in _ROUTES.items()
    },
    "train": Door("train pairs", "train train.jsonl --out m.relsage --force"),
    "learn": Door("train pairs", "RelationModel().learn(train)", _TRAIN),
    "MLP baseline, learn": Door("train pairs", "b().learn(train)", _BASELINE, ("usual",)),
    "teach": Door("runs", "teach test.jsonl --out t.relsage --force", sizes=_TWO),
    "model.teach": Door("runs", "m.teach(test)", _MODEL, _TWO),
    "explain": Door("runs", "explain test.jsonl", sizes=_ONE),
    "model.explain": Door("runs", "m.explain(test[0], 0, 1)", _MODEL, _ONE),
    "inspect": Door("runs", "inspect", sizes=_ONE),
    "edit": Door("runs", "edit --drop near --out e.relsage --force", sizes=_ONE),
    "save and load": Door("runs", "m.save('s', force=True); RelationModel.load('s')", _MODEL, _ONE),
    "evaluate": Door("test scenes", "evaluate test.jsonl --task predt --json"),
    "compare": Door(
        "runs", "compare train.jsonl test.jsonl --methods default,frequency", sizes=_TWO
    ),
    "convert": Door("train scenes", "convert train.jsonl --out c.json --force"),
    "read_scenes": Door("train scenes", "read_scenes('train.jsonl')", ""),
    "write_scenes": Door("train scenes", "write_scenes(train, 'w.jsonl', force=True)", _TRAIN),
    "detector train": Door(
        "runs",
        "detector train masked.jsonl --images ../coco --start fasterrcnn_resnet18 --size 256 "
        "--epochs 1 --out d.pt --force",
        sizes=_ONE,
    ),
    "sketch train": Door("drawings", "sketch train ink.ndjson --out k.relsage --force"),
    "SketchModel.learn": Door("drawings", "SketchModel().learn(d)", _DRAWINGS),
    "sketch classify": Door(
        "drawings", "sketch classify ink.ndjson --model ../sketch.relsage --json"
    ),
    "SketchModel.predict_many": Door("drawings", "list(m.predict_many(ink))", _SKETCH),
    "SketchModel.predict": Door("drawings", "[m.predict(i) for i in ink]", _SKETCH, _TWO),
    "sketch explain": Door(
        "runs", "sketch explain ink.ndjson --model ../sketch.relsage", sizes=_ONE
    ),
    "SketchModel.explain": Door("runs", "m.explain(ink[0])", _SKETCH, _ONE),
    "sketch evaluate": Door("drawings", "sketch evaluate ink.ndjson", sizes=SIZES[1:]),
    "sketch compare": Door(
        "drawings", "sketch compare ink.ndjson --methods default,hog-svm", sizes=("usual",)
    ),
    "read_ink": Door("runs", "read_ink('../ink.png')", "", _ONE),
    "match": Door("cases", "for case in some: match(some[0], case)", _CASES),
    "match_scores": Door("cases", "match_scores(cases, cases)", _CASES),
    "Pools.add": Door("cases", "Pools().add(cases, 'all')", _CASES),
}

_PYTHON = """
import sys, time
start = time.perf_counter()
from pathlib import Path
import relsage
for name in relsage.__all__:
    if name in {source!r}:
        globals()[name] = getattr(relsage, name)
{setup}
for _ in range({calls}):
    {call}
    print("timed", time.perf_counter() - start, file=sys.stderr)
    start = time.perf_counter()
"""


def run(arguments: list[str], folder: Path, *, first: bool) -> tuple[float, list[float], float]:
    """The process's seconds, those that it reports, and its peak in MB."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as log:
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if first else {})
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        lines = log.readlines()
    if child.returncode:
        sys.exit("".join(lines))
    reported = [float(line.split()[1]) for line in lines if line.startswith("timed ")]
    return seconds, reported, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def measure(door: Door, folder: Path, *, first: bool) -> tuple[float, float | None, float]:
    if door.setup is None:
        with tempfile.TemporaryDirectory() as scratch:
            words = [word.format(scratch=scratch) for word in shlex.split(door.call)]
            cold, _, peak = run(["-m", "relsage", *words], folder, first=first)
        return cold, None, peak
    program = _PYTHON.format(
        source=door.setup + door.call, setup=door.setup, call=door.call, calls=2
    )
    _, (cold, warm), peak = run(["-c", program], folder, first=first)
    return cold, warm, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("doors", nargs="*", help=f"any of: {'; '.join(DOORS)}")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--first", action="store_true", help="include compiling")
    parser.add_argument("--work", type=Path, help="keep the inputs here for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        if not (work / "counts.json").exists():
            prepare(arguments.data.resolve(), work)
        counts = json.loads((work / "counts.json").read_text())
        print("| | input | cold s | warm s | a second | peak MB |\n|---|---|---|---|---|---|")
        for name in arguments.doors or DOORS:
            door = DOORS[name]
            for size in (size for size in door.sizes if size in arguments.sizes):
                cold, warm, peak = measure(door, work / size, first=arguments.first)
                count = counts[size].get(door.unit)
                amount = f"{count:,} {door.unit.split()[-1]}" if count else size
                pace = count / (warm or cold) if count and size != "small" else 0
                rate = f"{pace:,.{int(pace < 10)}f}" if pace else ""
                times = f"{cold:.2f} | {f'{warm:.3g}' if warm else ''}"
                print(f"| {name} | {amount} | {times} | {rate} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
