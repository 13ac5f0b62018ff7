"""The neural baselines: the Quick, Draw! food CNN, LeNet, ResNet-50, and DINOv2's features."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from relsage.detection.hardware import Hardware
from relsage.evaluation.sketches.baselines.base import Baseline, Epoch, Scores, Targets, held_out
from relsage.ink import Ink

BATCH = 32
SETTLING = 0.25  # fast enough for batch normalization's averages to settle within 20 steps
DINOV2 = "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056"
RESNET50 = "timm/resnet50.a1_in1k@767268603ca0cb0bfe326fa87277f19c419566ef"

Schedule = torch.optim.lr_scheduler.LRScheduler


@dataclass
class Network(Baseline):
    """A network that is trained on pictures of the drawings, and how."""

    build: Callable[[int], nn.Module]  # from the number of labels
    schedule: Callable[[nn.Module, int], Schedule]  # an optimizer's, for a number of steps
    size: int
    pen: float
    epochs: int
    min_steps: int = 0  # a small training set gets more epochs
    augments: bool = False
    validates: bool = False  # holds out a fifth, and keeps the epoch of lowest loss on it

    def _fit(self, inks: Sequence[Ink], targets: Targets) -> None:
        pictures, truth = _pictures(inks, self.size, self.pen), torch.from_numpy(targets)
        held = torch.from_numpy(held_out(targets) & self.validates)
        batches = math.ceil(int((~held).sum()) / BATCH)
        epochs = max(self.epochs, math.ceil(self.min_steps / batches))
        self._hardware = Hardware()
        with torch.random.fork_rng():
            torch.manual_seed(0)
            self._net = self.build(len(self.labels)).to(self._hardware.device)
            self._hardware.speed_up(self._net, training=True)
            schedule = self.schedule(self._net, epochs * batches)
            history, best, lowest = [], None, math.inf
            for epoch in range(1, epochs + 1):
                trained = self._train(pictures[~held], truth[~held], schedule)
                checked = _quality(self._logits(pictures[held]), truth[held]) if held.any() else ()
                history.append(Epoch(epoch, *trained, *checked))
                if checked and checked[0] < lowest:
                    best, lowest = copy.deepcopy(self._net.state_dict()), checked[0]
        if best:
            self._net.load_state_dict(best)
        self.history = history

    def _train(self, pictures: Tensor, truth: Tensor, schedule: Schedule) -> tuple[float, float]:
        """One epoch, and its loss and accuracy."""
        self._net.train()
        device, order, logits = self._hardware.device, torch.randperm(len(truth)), []
        scaler = torch.amp.GradScaler(device.type, 1024, enabled=device.type == "cuda")
        # Batches of nearly one size, since batch normalization cannot take a lone picture.
        for batch in order.tensor_split(math.ceil(len(order) / BATCH)):
            inputs = pictures[batch].to(device) / 255
            outputs = self._net(_jittered(inputs) if self.augments else inputs)
            schedule.optimizer.zero_grad()
            loss = functional.cross_entropy(outputs, truth[batch].to(device))
            torch.autograd.backward(scaler.scale(loss))
            scaler.step(schedule.optimizer)
            scaler.update()
            schedule.step()
            logits.append(outputs.detach().cpu())
        return _quality(torch.cat(logits), truth[order])

    def _logits(self, pictures: Tensor) -> Tensor:
        return torch.cat(list(_outputs(self._net.eval(), pictures, self._hardware)))

    def _scores(self, inks: Sequence[Ink]) -> Scores:
        return self._logits(_pictures(inks, self.size, self.pen)).numpy()


def food_cnn() -> Network:
    """As its authors specify it: black and white at 32 × 32, and 20 epochs of Nesterov's SGD."""

    def build(labels: int) -> nn.Module:
        layers: list[nn.Module] = [_Binarize()]
        for channels in (1, 32):
            layers += [
                nn.Conv2d(channels, 32, 3, padding=1),
                nn.ReLU(),
                nn.BatchNorm2d(32, momentum=SETTLING),
            ]
        layers += [nn.MaxPool2d(2), nn.Dropout(0.3), nn.Flatten()]
        layers += [nn.Linear(32 * 16 * 16, 256), nn.ReLU(), nn.BatchNorm1d(256, momentum=SETTLING)]
        return nn.Sequential(*layers, nn.Dropout(0.3), nn.Linear(256, labels))

    def schedule(net: nn.Module, _steps: int) -> Schedule:
        optimizer = torch.optim.SGD(net.parameters(), 0.001, momentum=0.9, nesterov=True)
        return torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 / (1 + 1e-6 * step))

    return Network(build, schedule, size=32, pen=1, epochs=20, validates=True)


def lenet() -> Network:
    """LeNet-5's layers, with ReLU and max pooling."""

    def build(labels: int) -> nn.Module:
        return nn.Sequential(
            *(nn.Conv2d(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
            *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU()),
            nn.Linear(84, labels),
        )

    return Network(build, _adamw(0.01), size=32, pen=1.5, epochs=30, min_steps=1000, augments=True)


def resnet50() -> Network:
    """ImageNet's weights, all of them fine-tuned."""
    from relsage.detection.hub import load_backbone

    def build(labels: int) -> nn.Module:
        net = load_backbone(RESNET50, pretrained=True)
        net.reset_classifier(labels)
        return nn.Sequential(_AsPhoto(), net)

    return Network(build, _adamw(0.003), size=96, pen=2, epochs=3, min_steps=60, augments=True)


def dinov2_features() -> Callable[[Sequence[Ink]], Any]:
    """A function from drawings to DINOv2's class token and the mean of its patch tokens."""
    from transformers import AutoModel

    from relsage.detection.hub import load_network

    hardware = Hardware()
    net = nn.Sequential(_AsPhoto(), load_network(AutoModel, DINOV2), _PoolTokens())
    hardware.speed_up(net.to(hardware.device))
    return lambda inks: torch.cat(list(_outputs(net, _pictures(inks, 224, 3), hardware))).numpy()


class _Binarize(nn.Module):
    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures > 0.3).float()


class _AsPhoto(nn.Module):
    """Black lines on white, in three channels, standardized as ImageNet's photos are."""

    def forward(self, pictures: Tensor) -> Tensor:
        mean = pictures.new_tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
        deviation = pictures.new_tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
        return (1 - pictures - mean) / deviation


class _PoolTokens(nn.Module):
    def forward(self, output: Any) -> Tensor:
        tokens = output.last_hidden_state
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)


def _adamw(rate: float) -> Callable[[nn.Module, int], Schedule]:
    def schedule(net: nn.Module, steps: int) -> Schedule:
        optimizer = torch.optim.AdamW(net.parameters(), rate, weight_decay=0.05, fused=True)
        return torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=0.15)

    return schedule


def _pictures(inks: Sequence[Ink], size: int, pen: float) -> Tensor:
    """Bytes, with 0 for paper: drawing × 1 × height × width."""
    return torch.from_numpy(255 - np.array([ink.render(size, pen) for ink in inks]))[:, None]


def _outputs(net: nn.Module, pictures: Tensor, hardware: Hardware) -> Iterator[Tensor]:
    for batch in torch.split(pictures, BATCH):
        with torch.no_grad():
            outputs = net(batch.to(hardware.device) / 255).cpu()
        yield outputs


def _jittered(pictures: Tensor) -> Tensor:
    """Each picture slightly moved, turned and stretched, and half of them mirrored."""
    affine = torch.eye(2, 3) + 0.07 * torch.randn(len(pictures), 2, 3)
    affine[:, 0] *= torch.randint(2, (len(pictures), 1)) * 2 - 1
    grid = functional.affine_grid(affine.to(pictures.device), list(pictures.shape), False)
    return functional.grid_sample(pictures, grid, align_corners=False)


def _quality(logits: Tensor, truth: Tensor) -> tuple[float, float]:
    accuracy = (logits.argmax(dim=1) == truth).float().mean()
    return float(functional.cross_entropy(logits, truth)), float(accuracy)
