"""Fewer tokens for OWL-ViT's later layers: patches of background that are alike become one."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

MERGES = {3: 60, 5: 60, 7: 60}
"""How many tokens go in which layer."""
PROBES_FILE = Path(__file__).with_name("merging_probes.npy")
"""[layer, number]: from a token to its final best logit. scripts/fit_merging.py fits them."""

_DISTANCE_COST = 4  # for a photo's width


class Tokens(NamedTuple):
    """The class token, and then those of the patches."""

    rows: Tensor
    sizes: Tensor  # how many of the original tokens each stands for
    owners: Tensor  # for each original token, its row

    @classmethod
    def of(cls, rows: Tensor) -> "Tokens":
        return cls(rows, torch.ones(len(rows)), torch.arange(len(rows)))

    def merged(self, count: int, costs: Tensor) -> "Tokens":
        """Average `count` odd tokens each with an even one, by [token, token] costs.

        The class token stays as it is.
        """
        least, partners = costs[1::2, 2::2].min(dim=1)
        going = least.topk(count, largest=False).indices
        targets = torch.arange(len(costs))
        targets[1 + 2 * going] = 2 + 2 * partners[going]
        targets = torch.unique(targets, return_inverse=True)[1]
        sizes = _sums(self.sizes, targets)
        rows = _sums(self.rows * self.sizes[:, None], targets) / sizes[:, None]
        return Tokens(rows, sizes, targets[self.owners])

    def means(self, originals: Tensor) -> Tensor:
        """For each row, of the original tokens that it stands for."""
        return _sums(originals, self.owners) / self.sizes[:, None]

    def standardized(self) -> Tensor:
        return functional.layer_norm(self.rows, self.rows.shape[1:])


Merger = Callable[[int, Tokens, Tensor], Tokens]
"""It is given a layer's number, its tokens, and their keys: [head, token, number]."""


def merge_background(layer: int, tokens: Tokens, keys: Tensor) -> Tokens:
    """Those go that are alike, near each other, and unlikely to find an object."""
    if layer not in MERGES:
        return tokens
    directions = functional.normalize(keys.transpose(0, 1).flatten(1))
    promise = (tokens.standardized() @ _probes()[layer]).clamp(-9, 9).exp()
    corners = patch_corners(math.isqrt(len(tokens.owners)))
    places = tokens.means(functional.pad(corners, (0, 0, 1, 0)))
    costs = (1 - directions @ directions.T) * (promise[:, None] + promise)
    return tokens.merged(MERGES[layer], costs * (1 + _DISTANCE_COST * torch.cdist(places, places)))


def patch_corners(grid: int) -> Tensor:
    """Each patch's lower right x and y, row by row, in fractions of the photo."""
    steps = torch.arange(1, grid + 1) / grid
    corners: Tensor = torch.cartesian_prod(steps, steps)
    return corners.flip(1)


@cache
def _probes() -> dict[int, Tensor]:
    return dict(zip(MERGES, torch.from_numpy(np.load(PROBES_FILE)), strict=True))


def _sums(values: Tensor, groups: Tensor) -> Tensor:
    return values.new_zeros(int(groups.max()) + 1, *values.shape[1:]).index_add_(0, groups, values)
