"""Classes of like labels, so that the cost of reading a word does not grow with the vocabulary.

A gap is the squared Hellinger distance between two profiles, and so half the squared distance
between their *roots*. A word's gap to a class is the mean of its gaps to the labels in it.
"""

from typing import NamedTuple

import numpy as np

from relsage.arrays import Indices, Singles

MAX_CLASSES = 256
import os

_SHARED = int(os.environ.get("S", 64))  # classes for the rarer labels of a larger vocabulary
_COMMON = 50  # examples, from which a label keeps a class to itself while there is room
_ROUNDS = 4


class Centers(NamedTuple):
    roots: Singles  # [class, column]: the mean of its labels'
    squares: Singles  # [role, class]: the mean of their squared lengths

    @classmethod
    def of(cls, roots: Singles, classes: Indices, mix: Singles) -> "Centers":
        """`mix` is [role, column]: how much each column counts. No class may be empty."""
        sizes, order = np.bincount(classes), np.argsort(classes, kind="stable")
        by_label = np.hstack([roots, np.einsum("lc,rc->lr", roots**2, mix)])[order]
        sums = np.add.reduceat(by_label, sizes.cumsum() - sizes)
        means = (sums / sizes[:, None]).astype(np.float32)
        return cls(means[:, : -len(mix)].copy(), means[:, -len(mix) :].T.copy())

    def gaps(self, root: Singles, mix: Singles) -> Singles:
        """[role, class]"""
        mixed = mix * root
        # Not `@`: on a busy machine, BLAS's threads spend many times as long waiting as working.
        shared = np.vecdot(mixed[:, None], self.roots)
        halves = (self.squares + (mixed * root).sum(axis=1, keepdims=True)) / 2
        return np.asarray(np.maximum(halves - shared, 0))


def label_classes(roots: Singles, counts: Indices, mix: Singles) -> Indices:
    """Up to MAX_CLASSES labels have one each. Past that, k-means joins the rarer."""
    if len(roots) <= MAX_CLASSES:
        return np.arange(len(roots))
    by_count, both_roles = np.argsort(-counts, kind="stable"), mix.mean(axis=0, keepdims=True)
    alone = min(np.count_nonzero(counts >= _COMMON), MAX_CLASSES - _SHARED)
    rare = roots[by_count[alone:]]
    seeds = rare[np.linspace(0, len(rare) - 1, _SHARED).astype(np.int64)]
    centers = Centers.of(seeds, np.arange(len(seeds)), both_roles)
    for _ in range(_ROUNDS):
        # By the distance to the center alone, or a class would repel labels for being varied.
        points = Centers.of(centers.roots, np.arange(len(centers.roots)), both_roles)
        nearest = [points.gaps(root, both_roles).argmin() for root in rare]
        joined = np.unique(nearest, return_inverse=True)[1]
        centers = Centers.of(rare, joined, both_roles)
    classes = np.empty(len(roots), np.int64)
    classes[by_count] = np.append(np.arange(alone), alone + joined)
    return classes
