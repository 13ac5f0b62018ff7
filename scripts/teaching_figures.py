"""How well `general` learns a V-COCO verb that it was made to forget, from ten examples.

    python scripts/teaching_figures.py TRUTH [DETECTIONS] [--half 0]

Examples come from one half of the photos, and the other half's summaries are scored. A line is
judged if its subject is an annotated person, since all of that person's actions are listed.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import numpy as np

from relsage import Relation, RelationModel, Scene, read_scenes
from relsage.detection.regions import pairwise_iou
from relsage.lexicon.predicates import implied_by, meaning

EXAMPLES, LEAST_PAIRS = 10, 10


def without(model: RelationModel, verb: str) -> RelationModel:
    """Its kinds go too, since they would say it."""
    model = model.copy()
    for predicate in model.predicates:
        if verb == meaning(predicate) or verb in implied_by(predicate):
            model.drop(predicate)
    return model


def tally(verb: str, truth: Scene, told: Scene) -> Counter[str]:
    boxes = [np.array([o.box for o in scene.objects]).reshape(-1, 4) for scene in (told, truth)]
    same = pairwise_iou(*boxes) >= 0.5
    pairs = {(r.subject, r.object) for r in truth.relations if meaning(r.predicate) == verb}
    kinds = {(r.subject, r.object) for r in truth.relations if verb in implied_by(r.predicate)}
    people = [r.subject for r in truth.relations]
    lines = [r for r in told.relations if r.predicate == verb and same[r.subject, people].any()]

    def answers(line: Relation, pair: tuple[int, int]) -> bool:
        return bool(same[line.subject, pair[0]] and same[line.object, pair[1]])

    return Counter(
        pairs=len(pairs),
        told=sum(any(answers(line, pair) for line in lines) for pair in pairs),
        lines=len(lines),
        right=sum(any(answers(line, pair) for pair in pairs | kinds) for line in lines),
    )


def examples_of(verb: str, scenes: list[Scene]) -> list[Scene]:
    return [
        scene.replace(relations=[Relation(r.subject, verb, r.object)])
        for scene in scenes
        for r in scene.relations
        if meaning(r.predicate) == verb
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("truth", type=read_scenes)
    parser.add_argument("detections", type=read_scenes, nargs="?", help="from `relsage tag --out`")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1, help="the one to score")
    given, general = parser.parse_args(), RelationModel.pretrained()
    scored, taught = given.truth[given.half :: 2], given.truth[1 - given.half :: 2]
    found = {Path(scene.image).name: scene for scene in given.detections or given.truth}
    scenes, rows = [found[Path(scene.image).name] for scene in scored], {}
    for verb in sorted({meaning(r.predicate) for scene in scored for r in scene.relations}):
        lessons = examples_of(verb, taught)
        if len(lessons) >= EXAMPLES and len(examples_of(verb, scored)) >= LEAST_PAIRS:
            model = without(general, verb)
            model.teach(random.Random(0).sample(lessons, EXAMPLES))
            summaries = zip(scored, model.summarize_many(scenes), strict=True)
            rows[verb] = sum((tally(verb, *each) for each in summaries), Counter[str]())
    print("| verb | pairs | in the summary, % | lines | right, % |\n|---|---|---|---|---|")
    shares = {v: (x["told"] / x["pairs"], x["right"] / max(x["lines"], 1)) for v, x in rows.items()}
    for verb, (told, right) in shares.items():
        pairs, lines = rows[verb]["pairs"], rows[verb]["lines"]
        print(f"| {verb} | {pairs} | {100 * told:.0f} | {lines} | {100 * right:.0f} |")
    told, right = 100 * np.mean(list(shares.values()), axis=0)
    print(f"| mean | | {told:.0f} | | {right:.0f} |")


if __name__ == "__main__":
    main()
