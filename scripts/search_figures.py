"""How well a library finds photos, by some annotations of them.

    python scripts/search_figures.py LIBRARY TRUTH queries [--look]
    python scripts/search_figures.py LIBRARY TRUTH like

Queries are the truth's frequent relations, and its frequent pairs of relations of one subject
to two different things.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from relsage import Library, Scene, read_scenes
from relsage.images import read_image

NEAREST = 5


def queries(truth: dict[int, Scene], singles: int, pairs: int) -> dict[str, dict[str, set[int]]]:
    """For each kind of query, each one's text and photos."""
    single, linked = defaultdict(set), defaultdict(set)
    for id_, scene in truth.items():
        said = sorted({(r.subject, *scene.words(r)) for r in scene.relations})
        for _, *words in said:
            single[" ".join(words)].add(id_)
        for a, b in combinations(said, 2):
            if a[0] == b[0] and a[-1] != b[-1]:
                linked[f"{' '.join(a[1:])} and {' '.join(b[2:])}"].add(id_)
    return {
        "single": {text: ids for text, ids in single.items() if len(ids) >= singles},
        "linked": {text: ids for text, ids in linked.items() if len(ids) >= pairs},
    }


def average_precision(ranked: Iterable[int], right: set[int]) -> float:
    ranks = np.flatnonzero([id_ in right for id_ in ranked]) + 1
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / len(right))


def score_queries(
    library: Library, truth: dict[int, Scene], least: Sequence[int], *, look: bool
) -> None:
    methods: dict[str, Callable[[str], list[int]]] = {
        "library": lambda text: library.search(text, new_labels=False).ids.tolist()
    }
    if look:
        from relsage.detection.siglip import siglip

        hits = list(library.browse())
        ids = np.array([hit.id for hit in hits])
        whole = np.vstack([siglip().embed_pictures([read_image(hit.photo or "")]) for hit in hits])
        methods["SigLIP 2 alone"] = lambda text: ids[
            np.argsort(-siglip().logits(whole, f"a photo of {text}."))
        ].tolist()
        methods["--look"] = lambda text: library.search(
            text, new_labels=False, look=True
        ).ids.tolist()
    for kind, asked in queries(truth, *least).items():
        for name, rank in methods.items():
            mean = np.mean([average_precision(rank(text), right) for text, right in asked.items()])
            print(f"{len(asked)} {kind} queries, {name}: mAP {100 * mean:.1f}", flush=True)


def score_like(library: Library, truth: dict[int, Scene]) -> None:
    """The mean Jaccard overlap of a photo's true triples with those of its nearest."""
    triples = {id_: set(scene.triples()) for id_, scene in truth.items()}
    hits = list(library.browse())
    labels = {label: n for n, label in enumerate({o.label for x in hits for o in x.scene.objects})}
    bags = np.zeros((len(hits), len(labels)))
    for row, hit in enumerate(hits):
        for thing in hit.scene.objects:
            bags[row, labels[thing.label]] += thing.score or 0
    nearest = {"--like": [library.like(hit.id, top=NEAREST).ids.tolist() for hit in hits]}
    rarities = np.log(len(hits) / (bags.clip(max=1).sum(axis=0) + 1))
    for name, vectors in ("bag of labels", bags), ("the same, by tf-idf", np.sqrt(bags) * rarities):
        units = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
        order = np.argsort(2 * np.eye(len(hits)) - units @ units.T)[:, :NEAREST]
        nearest[name] = [[hits[row].id for row in rows] for rows in order]
    for name, found in nearest.items():
        overlaps = [
            sum(len(own & triples[id_]) / len(own | triples[id_]) for id_ in ids) / NEAREST
            for hit, ids in zip(hits, found, strict=True)
            if (own := triples[hit.id])
        ]
        print(f"{name}: {100 * np.mean(overlaps):.2f}")


def truth_of(library: Library, file: Path) -> dict[int, Scene]:
    by_stem = {Path(scene.image).stem: scene for scene in read_scenes(file)}
    return {hit.id: by_stem[Path(hit.image).stem] for hit in library.browse()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("library", type=Library)
    parser.add_argument("truth", type=Path)
    parser.add_argument("figure", choices=("queries", "like"))
    parser.add_argument("--look", action="store_true")
    parser.add_argument("--least", type=int, nargs=2, default=(8, 5), help="photos for each kind")
    given = parser.parse_args()
    truth = truth_of(given.library, given.truth)
    if given.figure == "like":
        score_like(given.library, truth)
    else:
        score_queries(given.library, truth, given.least, look=given.look)


if __name__ == "__main__":
    main()
