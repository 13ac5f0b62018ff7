"""Fine-tuning Faster R-CNN. A step depends only on its number, so a resumed run is the same run."""

import hashlib
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from relsage.detection.architectures import (
    Rcnn,
    build_rcnn,
    load_rcnn,
    read_checkpoint,
    set_sides,
    with_classes,
)
from relsage.detection.examples import Example
from relsage.detection.hardware import Hardware, Portions
from relsage.detection.network import BACKGROUND, resized_pixels
from relsage.detection.rcnn import RcnnDetector
from relsage.detection.scoring import BoxPrecision, box_precision
from relsage.detection.settings import BACKBONES, DetectionSettings, TrainingSettings
from relsage.errors import ModelError
from relsage.images import read_image
from relsage.storage.output import check_output, resolved

CHECKPOINT_SECONDS = 300
MAX_WARMUP_STEPS = 500
MAX_GRADIENT_NORM = 10.0

Lesson = tuple[Tensor, dict[str, Tensor]]
"""A photo's pixels, and its boxes and labels."""
Batch = list[Lesson]


class Trainer:
    """A training run, kept in the file `out`, which is a usable detector at every moment."""

    def __init__(
        self,
        examples: Sequence[Example],
        out: str | Path,
        settings: TrainingSettings,
        *,
        resume: bool = False,
        force: bool = False,
    ) -> None:
        self.examples, self.out, self.settings = examples, resolved(out), settings
        self.hardware = Hardware(settings.device, settings.precision)
        self.steps_per_epoch = math.ceil(len(examples) / settings.batch_size)
        self.total_steps = settings.epochs * self.steps_per_epoch
        self.step, self._portions = 0, Portions()
        self._next_save = -math.inf  # at once, to find out a file that cannot be written
        resuming = resume and self.out.exists()
        self._may_replace = force or resuming  # `_restore` checks that the file is this run's
        check_output(
            out,
            force=self._may_replace,
            objection=lambda _: "already exists (--resume goes on with it)",
        )
        self.rcnn, state = read_checkpoint(self.out) if resuming else (self._starting_network(), {})
        self.network = self.rcnn.network.to(self.hardware.device).train()
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):  # a few photos give poor statistics
                layer.eval()
        self.hardware.speed_up(*self.rcnn.heavy_parts(), training=True)
        self.optimizer = torch.optim.AdamW(self.network.parameters(), fused=True)
        self.scaler = torch.GradScaler(
            self.hardware.device.type, enabled=self.hardware.half == torch.float16
        )
        if resuming:
            self._restore(state)

    @property
    def epoch(self) -> int:
        """How many passes over the data are complete."""
        return self.step // self.steps_per_epoch

    def train_epoch(self) -> Iterator[float]:
        """Go on to the end of this pass over the data, yielding each step's loss."""
        random = np.random.default_rng([self.settings.seed, self.epoch])
        order = random.permutation(len(self.examples)).tolist()
        end = (self.epoch + 1) * self.steps_per_epoch
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self._read_batch, order, self.step)
            while self.step < end:
                batch = coming.result()
                coming = reader.submit(self._read_batch, order, self.step + 1)
                loss = self._learn(batch)
                self.step += 1
                if self.step == self.total_steps or time.monotonic() >= self._next_save:
                    self.save()
                yield loss

    def save(self) -> None:
        state: dict[str, Any] = {"run": self._fingerprint(), "step": self.step}
        if self.step < self.total_steps:
            state |= {"optimizer": self.optimizer.state_dict(), "scaler": self.scaler.state_dict()}
        self.rcnn.save(self.out, state, force=self._may_replace)
        self._may_replace = True
        self._next_save = time.monotonic() + CHECKPOINT_SECONDS

    def evaluate(self, examples: Sequence[Example]) -> BoxPrecision:
        """Save, and score the saved detector by COCO's rules: 100 boxes a photo, rivals allowed."""
        self.save()
        settings = DetectionSettings(
            max_objects=100,
            rival_iou=1,
            device=self.settings.device,
            precision=self.settings.precision,
        )
        detector = RcnnDetector(settings, read_checkpoint(self.out)[0])
        found = [detector.detect([detector.prepare(read_image(e.photo))])[0] for e in examples]
        return box_precision([example.objects for example in examples], found)

    def _starting_network(self) -> Rcnn:
        torch.manual_seed(self.settings.seed)
        labels = {thing.label for example in self.examples for thing in example.objects}
        classes, start = (BACKGROUND, *sorted(labels)), self.settings.start
        if start in BACKBONES:
            rcnn = build_rcnn(start, classes, imagenet=True)
        else:
            rcnn = with_classes(load_rcnn(start), classes)
        rcnn.drop_masks()
        if size := self.settings.size:
            set_sides(rcnn, size, size * 5 // 3)
        return rcnn

    def _restore(self, state: dict[str, Any]) -> None:
        if state.get("run") != self._fingerprint():
            raise ModelError(
                f"{self.out}: is from a run with other data or settings; "
                "to build on it, give it as --start"
            )
        self.step = state["step"]
        if self.step < self.total_steps:
            self.optimizer.load_state_dict(state["optimizer"])
            if state["scaler"]:
                self.scaler.load_state_dict(state["scaler"])

    def _fingerprint(self) -> str:
        """What makes a run this one, wherever it runs."""
        settings = msgspec.structs.replace(self.settings, device="auto", precision="auto")
        data = [(example.photo.name, example.objects) for example in self.examples]
        return hashlib.sha256(msgspec.json.encode([settings, data])).hexdigest()

    def _read_batch(self, order: list[int], step: int) -> Batch:
        first = step % self.steps_per_epoch * self.settings.batch_size
        chosen = order[first : first + self.settings.batch_size]
        mirrored = np.random.default_rng([self.settings.seed, step, 1]).random(len(chosen)) < 0.5
        return [self._read(self.examples[i], m) for i, m in zip(chosen, mirrored, strict=True)]

    def _read(self, example: Example, mirrored: bool) -> Lesson:
        image = read_image(example.photo)
        pixels = resized_pixels(image, *self.rcnn.sides)
        boxes = torch.tensor([thing.box for thing in example.objects]) / torch.tensor(
            image.size * 2
        )
        if mirrored:
            pixels = pixels.flip(2)
            boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
        labels = [self.rcnn.classes.index(thing.label) for thing in example.objects]
        boxes *= torch.tensor(pixels.shape[:0:-1] * 2)
        return pixels, {"boxes": boxes, "labels": torch.tensor(labels)}

    def _learn(self, batch: Batch) -> float:
        loss = self._portions.run(self._gradients, batch)
        if not math.isfinite(loss):
            raise ModelError(f"training diverged at step {self.step}; lower --learning-rate")
        self.optimizer.param_groups[0]["lr"] = self._learning_rate()
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return loss

    def _gradients(self, portions: list[Sequence[Lesson]]) -> float:
        """Add up the portions' gradients, so that a small GPU still takes whole steps."""
        torch.manual_seed(self.settings.seed + self.step)  # torchvision samples regions
        self.optimizer.zero_grad()
        device, total = self.hardware.device, 0.0
        for portion in portions:
            photos = [pixels.to(device) / 255 for pixels, _ in portion]
            targets = [{name: x.to(device) for name, x in target.items()} for _, target in portion]
            share = len(portion) / sum(map(len, portions))
            loss: Any = share * sum(self.network(photos, targets).values())
            self.scaler.scale(loss).backward()
            total += float(loss.detach())
        return total

    def _learning_rate(self) -> float:
        """A short linear rise, then half a cosine."""
        rise = min(1, (self.step + 1) / min(MAX_WARMUP_STEPS, self.total_steps / 10))
        fall = (1 + math.cos(math.pi * self.step / self.total_steps)) / 2
        return self.settings.learning_rate * rise * fall
