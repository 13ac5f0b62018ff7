"""`relsage tag` beside another version's, by turns, in CPU seconds on one thread.

    python scripts/benchmark_photos.py PHOTOS OTHER_SOURCE_TREE

A CPU without bfloat16 is imitated by holding torch's libraries to AVX2.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from relsage.images import list_photos

MANY, TURNS = 25, 3
ONE_THREAD = {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
AVX2 |= {"MKL_ENABLE_INSTRUCTIONS": "AVX2"}


def seconds(tree: Path, arguments: list[str], settings: dict[str, str]) -> float:
    command = [sys.executable, "-m", "relsage", "tag", *arguments]
    before = os.times()
    subprocess.run(
        command, cwd=tree, env=os.environ | ONE_THREAD | settings, check=True, capture_output=True
    )
    return sum(os.times()[2:4]) - sum(before[2:4])


def report(name: str, theirs: float, ours: float) -> None:
    print(f"| {name} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.2f} |", flush=True)


def main(folder: Path, other: Path, work: Path) -> None:
    photos = [str(photo.absolute()) for photo in list_photos([folder])][: MANY + 1]
    trees, one = (other, Path(__file__).parents[1]), photos[:1]
    caches = {"NUMBA_CACHE_DIR": str(work / "numba"), "HF_ASSETS_CACHE": str(work / "assets")}
    print("| | other | this | ratio |\n|---|---|---|---|")
    report("the first run", *(seconds(tree, one, caches) for tree in trees))
    again = caches | {"NUMBA_CACHE_DIR": str(work / "again")}
    report("the same, with only compiling left to do", *(seconds(t, one, again) for t in trees))
    # 0.1.0 asks the CPU itself about bfloat16, so it has to be told.
    (full := work / "full.toml").write_text('[detection]\nprecision = "full"\n')
    for name, limits, told in ("", {}, []), (", AVX2", AVX2, ["--config", str(full)]):
        rivals, settings = list(zip(trees, (told, []), strict=True)), caches | limits
        turns = [[seconds(t, one + more, settings) for t, more in rivals] for _ in range(TURNS)]
        starts = list(map(median, zip(*turns, strict=True)))
        report(f"one photo, from a cold start{name}", *starts)
        totals = [seconds(tree, photos + more, settings) for tree, more in rivals]
        each = (
            (total - start) / (len(photos) - 1) for total, start in zip(totals, starts, strict=True)
        )
        report(f"each further photo{name}", *each)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
