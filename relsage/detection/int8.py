"""A linear layer whose products are of 8-bit integers, for x86 CPUs."""

from functools import cache, reduce

import torch
from torch import Tensor
from torch.nn import functional

# Without VNNI, a CPU adds two products in 16 bits, which weights of a full byte would overflow.
_WEIGHT_LIMIT = 63
_INPUT_LIMIT, _INPUT_ZERO = 127, 128
_HADAMARD = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 5) / 32**0.5


class Int8Linear:
    """Each row of weights, and each row of inputs, has a scale of its own."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        rotated = _rotated(weight)
        scales = _reach(rotated) / _WEIGHT_LIMIT
        codes = rotated.div_(scales).round_().to(torch.int8)
        self._codes = torch.ops.onednn.qlinear_prepack(codes, None)
        self._scales, self._bias = scales.ravel(), bias
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, rows: Tensor) -> Tensor:
        rotated = _rotated(rows)
        scales = _reach(rotated) / _INPUT_LIMIT
        codes = (
            rotated.mul_(1 / scales).add_(_INPUT_ZERO + 0.5).short().byte()
        )  # quicker than at once
        sums = torch.ops.onednn.qlinear_pointwise(
            *(codes, 1.0, _INPUT_ZERO),
            *(self._codes, self._scales, self._zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return torch.addcmul(self._bias, sums, scales, out=sums)


@cache
def is_supported() -> bool:
    """By a trial, since torch does not promise to keep its oneDNN operators as they are."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    rows = torch.eye(len(_HADAMARD))
    try:
        return torch.allclose(Int8Linear(rows, torch.zeros(len(rows)))(rows), rows, atol=0.1)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _rotated(rows: Tensor) -> Tensor:
    """Dot products stay the same, and a few huge numbers no longer coarsen all the others."""
    blocks = rows.reshape(1, -1, rows.shape[-1] // len(_HADAMARD), len(_HADAMARD))
    # On so narrow a matrix, a 1 × 1 convolution is up to twice as fast as `@`.
    rotated = functional.conv2d(blocks.permute(0, 3, 1, 2), _HADAMARD[:, :, None, None])
    return rotated.permute(0, 2, 3, 1).reshape(rows.shape)


def _reach(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp(min=1e-12)
