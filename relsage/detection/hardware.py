"""Where a network runs, and in what precision."""

import logging
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor, nn

from relsage.detection.settings import Precision
from relsage.errors import InputError, ModelError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Hardware:
    """A device, and the half-precision type to use on it, if any."""

    def __init__(self, device: str = "auto", precision: Precision = "auto") -> None:
        self.device = _first_usable() if device == "auto" else _tried(device)
        self.is_cpu = self.device.type == "cpu"
        native = cpu_has_bfloat16() if self.is_cpu else self.device.type == "cuda"
        self.half: torch.dtype | None = None
        if precision == "half" or (precision == "auto" and native):
            self.half = torch.bfloat16 if self.is_cpu else torch.float16

    def speed_up(self, *parts: nn.Module, training: bool = False) -> None:
        """Run these parts of a network in half precision, and all else in full.

        Autocasting a whole detector would round its boxes to steps of several pixels.
        """
        for part in parts:
            for layer in part.modules():
                if type(layer).__name__.endswith("FrozenBatchNorm2d"):
                    layer.forward = partial(_frozen_batch_norm, layer)
                if isinstance(layer, nn.Conv2d):
                    layer.to(memory_format=torch.channels_last)
                if self.half and not training and isinstance(layer, nn.Linear | nn.Conv2d):
                    layer.to(self.half)  # once, where autocast would do it for every photo
            if self.half:
                part.forward = torch.autocast(self.device.type, self.half)(part.forward)
                part.register_forward_hook(_in_full_precision)


def _first_usable() -> torch.device:
    for card in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        try:
            return _tried(f"cuda:{card}" if card else "cuda")
        except InputError as error:
            logging.getLogger("relsage").warning(f"{error}; it is passed over")
    return torch.device("cpu")


def _tried(device: str) -> torch.device:
    """Torch can see a card, and take memory on it, without having kernels for it."""
    try:
        return torch.ones(1, device=device).add(1).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"cannot use the device {device!r}: {first_line(error)}") from error


class Portions:
    """How many items a device is given at once: half as many each time that its memory runs out."""

    def __init__(self, most: int = sys.maxsize) -> None:
        self.most = most

    def run(self, work: Callable[[list[Sequence[Item]]], Result], items: Sequence[Item]) -> Result:
        """`work` on all the items, cut into portions. It may be started again."""
        while True:
            try:
                return work([items[at : at + self.most] for at in range(0, len(items), self.most)])
            except torch.OutOfMemoryError as error:
                if (size := min(self.most, len(items))) <= 1:
                    raise ModelError(
                        "the GPU has too little free memory for one photo; "
                        'free some, or set the device to "cpu"'
                    ) from error
                self.most = size // 2
            torch.cuda.empty_cache()  # only now has the error let go of the failed pass's tensors


def first_line(error: Exception) -> str:
    """The gist of another library's error."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


@cache
def cpu_has_bfloat16() -> bool:
    # Elsewhere it is emulated, and slower than full precision.
    uses_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return uses_avx512 and bool(get_host_cpu_features().get("avx512bf16"))


def _frozen_batch_norm(layer: Any, features: Tensor) -> Tensor:
    """Each library's own version makes two passes, and leaves half precision."""
    moments, eps = (layer.running_mean, layer.running_var), getattr(layer, "eps", 1e-5)
    return nn.functional.batch_norm(features, *moments, layer.weight, layer.bias, eps=eps)


def _in_full_precision(_module: nn.Module, _inputs: Any, output: Any) -> Any:
    if isinstance(output, Tensor):
        return output.float() if output.is_floating_point() else output
    if isinstance(output, dict):  # as transformers' outputs are, which must keep their class
        for key, value in list(output.items()):
            output[key] = _in_full_precision(_module, _inputs, value)
    elif type(output) in (list, tuple):
        return type(output)(_in_full_precision(_module, _inputs, each) for each in output)
    return output
