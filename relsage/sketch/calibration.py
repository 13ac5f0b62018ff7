"""How matches improve as pools grow, and what is made of that: weights, scores, the unknown flag.

The curves were fitted on Quick, Draw! drawings, over 2 to 110 labels and 1 to 110 examples each.
They depend on counts alone, so nothing is refitted when an example is added.
"""

import math
from collections.abc import Collection
from functools import cache

from relsage.sketch.settings import SketchSettings

# The curves are not followed far past where they were measured.
MOST_EXAMPLES = 500
MOST_LABELS = 250


@cache
def usual_match(examples: int) -> float:
    """The evidence that nine in ten drawings get from their own label's pools."""
    return float(1 - 0.268 * min(examples, MOST_EXAMPLES) ** -0.097)


@cache
def usual_confusability(labels: int) -> float:
    """How close the nearest part of any other label comes to an average item."""
    return float(1 - 0.36 * (labels - 1) ** -0.13) if labels > 1 else 0.0


def pool_weight(examples: int, settings: SketchSettings) -> float:
    """A large pool holds a fair match for anything, and would drown a newly taught label."""
    return float((usual_match(1) / usual_match(examples)) ** settings.fairness)


def usual_familiarity(examples: int, labels: int, settings: SketchSettings) -> float:
    """The best label's mean evidence that 19 in 20 drawings of learned labels reach."""
    best_of_many = 0.947 * min(labels, MOST_LABELS) ** 0.011
    return float(pool_weight(examples, settings) * usual_match(examples) * best_of_many)


def sharpness(examples: Collection[int], settings: SketchSettings) -> float:
    """A lead in evidence means more when the pools are full."""
    fullness = sum(math.log(min(count, MOST_EXAMPLES)) for count in examples) / len(examples)
    return settings.sharpness + settings.sharpening * fullness
