"""The input of scripts/benchmark.py, in a folder for each size. Tenfold input is jittered."""

import json
import random
import shutil
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

SIZES = ("small", "usual", "tenfold")


def prepare(data: Path, work: Path) -> None:
    """In another process: a child's peak memory would otherwise start from this one's."""
    subprocess.run([sys.executable, __file__, data, work], check=True)


def _write(data: Path, work: Path) -> None:
    from PIL import Image

    from relsage import Library, RelationModel, SketchModel, read_scenes, write_scenes
    from relsage.formats import stream_drawings
    from relsage.scene import Mask, Relation, Scene, SceneObject

    chance = random.Random(0)

    def jittered(thing: SceneObject, turn: int) -> SceneObject:
        x0, y0, x1, y1 = thing.box
        sides = zip(thing.box, (x1 - x0, y1 - y0) * 2, strict=True)
        a, b, c, d = (round(edge + side * chance.uniform(-0.1, 0.1), 1) for edge, side in sides)
        mask = thing.mask and Mask.from_array(thing.mask.to_array()[turn:])
        return SceneObject(thing.label, (a, b, c, d), mask=mask)

    def sized(scenes: list[Scene], size: str) -> list[Scene]:
        if size != "tenfold":
            return scenes if size == "usual" else scenes[:1]
        return [
            Scene(
                image=s.image, objects=[jittered(o, turn) for o in s.objects], relations=s.relations
            )
            for turn in range(10)
            for s in scenes
        ]

    def made_up(scene: Scene) -> Scene:
        """COCO has masks and no relations, so each object gets one to the next."""
        ends = range(len(scene.objects) - 1)
        return scene.replace(
            relations=[Relation(n, f"p{chance.randrange(8)}", n + 1) for n in ends]
        )

    masked = [made_up(s) for f in sorted(data.glob("coco/instances*")) for s in read_scenes(f)]
    sets = {
        "train": read_scenes(data / "vrd/annotations_train.json"),
        "test": read_scenes(data / "vrd/annotations_test.json"),
        "masked": masked[::2],
    }
    food = data / "sketch/quickdraw-food"
    lines = [line for file in sorted(food.iterdir()) for line in file.read_text().splitlines()]
    chance.shuffle(lines)
    counts: dict[str, dict[str, int]] = {}
    for size, many in zip(SIZES, (0, 1, 10), strict=True):
        folder = work / size
        (folder / "photos").mkdir(parents=True)
        counts[size] = {
            "photos": 12 * many or 1,
            "drawings": 620 * many or 1,
            "cases": 1000 * many or 1,
        }
        for name, scenes in sets.items():
            write_scenes(chosen := sized(scenes, size), folder / f"{name}.jsonl")
            counts[size][f"{name} scenes"] = len(chosen)
            counts[size][f"{name} pairs"] = sum(
                len(s.objects) * (len(s.objects) - 1) for s in chosen
            )
        bare = [scene.replace(relations=[]) for scene in read_scenes(folder / "test.jsonl")]
        write_scenes(bare, folder / "bare.jsonl")
        Library(folder / "test.db").index(folder / "bare.jsonl")
        photos = cycle(sorted((data / "vrd/images").iterdir()))
        for number, photo in enumerate(islice(photos, counts[size]["photos"])):
            shutil.copyfile(photo, folder / "photos" / f"{number}{photo.suffix}")
        (folder / "ink.ndjson").write_text("\n".join(lines[: counts[size]["drawings"]]))
        (folder / "cases.txt").write_text(
            "".join(_case(chance) for _ in range(counts[size]["cases"]))
        )
    crowd = [thing for scene in sets["test"] for thing in scene.objects][:300]
    write_scenes([Scene(objects=crowd)], work / "crowd.jsonl")
    (work / "coco").symlink_to(data / "coco")
    shapes, sketches, drawings = RelationModel(), SketchModel(), list(stream_drawings(food))
    shapes.learn(masked[1::2])
    shapes.save(work / "shapes.relsage")
    sketches.learn(drawings)
    sketches.save(work / "sketch.relsage")
    Image.fromarray(drawings[0].ink.render()).save(work / "ink.png")
    (work / "counts.json").write_text(json.dumps(counts))


def _case(chance: random.Random) -> str:
    """Sixty flat facts about ten entities."""
    facts = [f"(a{chance.randrange(15)} e{chance.randrange(10)})" for _ in range(30)]
    facts += [
        "(r{} e{} e{})".format(chance.randrange(6), *chance.sample(range(10), 2)) for _ in range(30)
    ]
    return " ".join(facts) + "\n"


if __name__ == "__main__":
    _write(*map(Path, sys.argv[1:]))
