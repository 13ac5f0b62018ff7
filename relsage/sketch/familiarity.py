"""How far a drawing may be from a label's pools, going by how the model's own examples differ.

A distance is 1 less the mean similarity of a drawing's parts with the items that they retrieve.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from relsage.analogy.aligned.bits import Bits
from relsage.arrays import Doubles, Indices
from relsage.sketch.calibration import MOST_EXAMPLES
from relsage.sketch.examples import Example
from relsage.sketch.pools import LevelPools

MEASURED = 8  # examples of a label, after the first, whose distance from the first is kept
COPY = 0.005
POOLING = 4  # the model's usual distance counts as so many of a label's own

# These were set so that about 1 in 25 Quick, Draw! drawings of learned labels is flagged.
LEEWAY, SLOPE = 0.1, 0.83
NEARING = 0.09  # distances fall by this power of the number of examples
STEEPNESS = 20
# Labels that are far apart are taken for symbols, and others for doodles.
_GUESSES = (0.58, 0.65), (0.18, 0.29)  # cosines between labels, and distances within one


def distances(
    levels: Sequence[LevelPools],
    encoded: Sequence[Sequence[Bits]],
    labels: Indices,
    ranks: Sequence[int],
) -> Iterator[tuple[int, float]]:
    """The places and distances of those new examples that are measured.

    `encoded` is [example][level], and a rank counts the earlier examples of the same label.
    """
    places, shares = defaultdict(list), [pools.level.share for pools in levels]
    for place, (label, rank) in enumerate(zip(labels.tolist(), ranks, strict=True)):
        if 0 < rank <= MEASURED:
            places[label].append(place)
    for label, own in places.items():
        found = [p.like_first([encoded[e][n] for e in own], label) for n, p in enumerate(levels)]
        yield from zip(own, (1 - np.average(found, 0, shares)).round(4).tolist(), strict=True)


def standards(examples: Sequence[Example], counts: Counter[str], crowding: float) -> Doubles:
    """[label]: the distance beyond which a drawing is unknown.

    The labels' `crowding` gives one guess at the distance within a label, beside those measured.
    """
    numbers = {label: number for number, label in enumerate(counts)}
    measured = [each for each in examples if each.distance is not None]
    labels = np.array([numbers[each.label] for each in measured], np.int64)
    apart = np.array([each.distance for each in measured], np.float64)
    # A drawing that was learned twice says nothing of how drawings differ.
    labels, apart = labels[apart > COPY], apart[apart > COPY]
    guess = np.interp(crowding, *_GUESSES)
    usual = np.median([*apart, guess])
    sums, sizes = np.bincount(labels, apart, len(counts)), np.bincount(labels, None, len(counts))
    spread = (sums + POOLING * usual) / (sizes + POOLING)
    learned = np.minimum(list(counts.values()), MOST_EXAMPLES)
    return np.asarray((LEEWAY + SLOPE * spread) * learned**-NEARING)


def chance_of_none(familiarity: Doubles, unknown_below: float) -> Doubles:
    """One half where the flag is raised."""
    odds = (unknown_below / familiarity) ** STEEPNESS
    return odds / (1 + odds)
