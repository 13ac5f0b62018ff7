"""Other ways to recognize sketches, to compare with. Each loads its libraries when it is made."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from relsage.errors import ModelError
from relsage.evaluation.sketches.baselines.base import Baseline, Epoch

__all__ = ["BASELINES", "Baseline", "Epoch"]


def _make(module: str, maker: str) -> Baseline:
    try:
        baseline: Baseline = getattr(import_module(f"{__name__}.{module}"), maker)()
    except ModuleNotFoundError as error:
        raise ModelError(
            f"{error.name} is missing: pip install '.[baselines]' in a clone"
        ) from error
    return baseline


BASELINES: dict[str, Callable[[], Baseline]] = {
    "food-cnn": partial(_make, "networks", "food_cnn"),
    "lenet": partial(_make, "networks", "lenet"),
    "resnet-50": partial(_make, "networks", "resnet50"),
    "hog-svm": partial(_make, "features", "hog_svm"),
    "dinov2-probe": partial(_make, "features", "dinov2_probe"),
}
