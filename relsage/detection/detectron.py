"""detectron2's model zoo, or a user's config, where detectron2 is installed."""

import warnings
from pathlib import Path
from typing import Any

from PIL.Image import Image
from torch import Tensor

from relsage.detection.base import Prepared
from relsage.detection.hardware import first_line
from relsage.detection.network import Candidates, NetworkDetector, in_fractions, resized_pixels
from relsage.detection.settings import DETECTRON2, DetectionSettings
from relsage.errors import ModelError, RelsageError


class DetectronDetector(NetworkDetector):
    def __init__(self, settings: DetectionSettings, *, masks: bool = False) -> None:
        try:
            self.config = _read_config(settings.detector.removeprefix(DETECTRON2))
            super().__init__(settings, settings.classes or _classes(self.config), gpu_batch=8)
            self.has_masks = masks and self.config.MODEL.MASK_ON
            self.network = self._load_network()
        except RelsageError:
            raise
        except ImportError as error:
            raise ModelError(f"{settings.detector}: needs detectron2 installed: {error}") from error
        except Exception as error:  # detectron2 asserts, and passes on its libraries' errors
            raise ModelError(f"{settings.detector}: {first_line(error)}") from error
        self.hardware.speed_up(self.network.backbone)

    def prepare(self, image: Image) -> Prepared:
        wanted = self.config.INPUT
        pixels = resized_pixels(
            image, wanted.MIN_SIZE_TEST or min(image.size), wanted.MAX_SIZE_TEST
        )
        return Prepared(
            {"pixels": pixels.flip(0) if wanted.FORMAT == "BGR" else pixels}, image.size
        )

    def propose(self, inputs: dict[str, Tensor]) -> list[Candidates]:
        pixels = inputs["pixels"]
        answers = self.network([{"image": photo.float()} for photo in pixels])
        return [
            Candidates.from_tensors(
                in_fractions(found.pred_boxes.tensor, pixels),
                found.scores,
                found.pred_classes,
                *([found.pred_masks.float() - 0.5] if self.has_masks else []),
            )
            for found in (answer["instances"] for answer in answers)
        ]

    def _load_network(self) -> Any:
        from detectron2 import __version__
        from detectron2.checkpoint import DetectionCheckpointer
        from detectron2.modeling import build_model

        check_hook(__version__, DetectionCheckpointer)

        class StrictCheckpointer(DetectionCheckpointer):  # type: ignore[misc]
            def _log_incompatible_keys(self, keys: Any) -> None:
                # detectron2 would warn, and go on with random weights.
                if unfit := [*keys.missing_keys, *(key for key, *_ in keys.incorrect_shapes)]:
                    raise ValueError(f"MODEL.WEIGHTS has nothing that fits {unfit[0]}")

        model = self.config.MODEL
        if not model.WEIGHTS:
            raise ValueError("the config names no MODEL.WEIGHTS")
        head = model.RETINANET if model.META_ARCHITECTURE == "RetinaNet" else model.ROI_HEADS
        if len(self.classes) != head.NUM_CLASSES:
            raise ValueError(f"list its {head.NUM_CLASSES} `classes` in a config's [detection]")
        head.SCORE_THRESH_TEST = self.settings.min_score
        model.DEVICE = str(self.hardware.device)
        if model.META_ARCHITECTURE == "GeneralizedRCNN":
            model.MASK_ON = self.has_masks
        network = build_model(self.config)
        StrictCheckpointer(network).load(model.WEIGHTS)
        return network.eval()


def check_hook(version: str, checkpointer: type) -> None:
    """Only a private method tells of weights that do not fit. Without it, they would pass."""
    if not (version.startswith("0.6") and hasattr(checkpointer, "_log_incompatible_keys")):
        raise ModelError(f"detectron2 {version} is not supported; install 0.6")


def _read_config(name: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about detectron2's own dependencies
        from detectron2 import model_zoo
        from detectron2.config import get_cfg

    if not name.endswith((".yaml", ".yml")):
        raise ValueError("expected a YAML config, of yours or of the model zoo")
    if not Path(name).is_file():
        return model_zoo.get_config(name, trained=True)
    config = get_cfg()
    config.merge_from_file(name, allow_unsafe=False)
    return config


def _classes(config: Any) -> list[str]:
    from detectron2.data import MetadataCatalog

    datasets = [*config.DATASETS.TRAIN, *config.DATASETS.TEST]
    return list(MetadataCatalog.get(datasets[0]).get("thing_classes", [])) if datasets else []
