"""The default OWL-ViT on a CPU: in 8-bit integers wherever that changes little.

It runs straight from the weights' file, since importing transformers takes as long as ten photos.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor
from torch.nn import functional

from relsage.detection.hardware import cpu_has_bfloat16, first_line
from relsage.detection.hub import hub_file
from relsage.detection.int8 import Int8Linear
from relsage.detection.owl_towers import Heads, Towers
from relsage.detection.settings import OWL_VIT
from relsage.errors import ModelError

_LAYERS, _HEAD_SIZE, _PATCH, _GRID = 12, 64, 32, 24
_MEAN = torch.tensor([0.48145466, 0.4578275, 0.40821073])[:, None, None]
_DEVIATION = torch.tensor([0.26862954, 0.26130258, 0.27577711])[:, None, None]
_GELU = 1.702  # its activation is x sigmoid(1.702 x): SiLU, with this factor moved into the weights
_START, _END, _MOST_PIECES = 49406, 49407, 14
_WORD = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"

Step = Callable[[Tensor], Tensor]
Attention = Callable[[Tensor, Tensor, Tensor], Tensor]
"""It is given queries, keys and values, each [..., head, token, number]."""


class _Weights:
    """Those whose names start alike."""

    def __init__(self, tensors: dict[str, Tensor], prefix: str = "") -> None:
        self._tensors, self._prefix = tensors, prefix

    def __getitem__(self, name: str) -> Tensor:
        return self._tensors[self._prefix + name]

    def under(self, name: str) -> "_Weights":
        return _Weights(self._tensors, f"{self._prefix}{name}.")

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def norm(self, name: str, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, rows.shape[-1:], *self.pair(name))

    def linear(self, name: str, rows: Tensor) -> Tensor:
        return functional.linear(rows, *self.pair(name))


class _Layer:
    def __init__(self, weights: _Weights, linear: Callable[[Tensor, Tensor], Step]) -> None:
        self._weights = weights
        projections = (weights.pair(f"self_attn.{name}_proj") for name in "qkv")
        self._project = linear(*map(torch.cat, zip(*projections, strict=True)))
        self._gather = linear(*weights.pair("self_attn.out_proj"))
        self._widen = linear(*(each * _GELU for each in weights.pair("mlp.fc1")))
        weight, bias = weights.pair("mlp.fc2")
        self._narrow = linear(weight / _GELU, bias)

    def __call__(self, rows: Tensor, attend: Attention) -> Tensor:
        """`rows` is [..., token, number], and is changed in place."""
        projected = self._project(self._weights.norm("layer_norm1", rows))
        by_head = torch.unflatten(projected, -1, (3, -1, _HEAD_SIZE)).movedim(-3, 0)
        attended = attend(*by_head.transpose(-3, -2)).transpose(-3, -2)
        rows += self._gather(attended.flatten(-2).float())
        wide = self._widen(self._weights.norm("layer_norm2", rows))
        return rows.add_(self._narrow(functional.silu(wide, inplace=True)))


class QuickTowers(Towers):
    side, pads, is_calibrated = _GRID * _PATCH, False, True

    def __init__(self) -> None:
        try:
            self._weights = _Weights(load_file(file := hub_file(OWL_VIT, "model.safetensors")))
        except SafetensorError as error:
            raise ModelError(f"{file}: damaged; delete it: {first_line(error)}") from error
        self._vision = self._weights.under("owlvit.vision_model")
        self._text = self._weights.under("owlvit.text_model")
        self.text_projection = self._weights["owlvit.text_projection.weight"]

    def see(self, pixels: Tensor) -> Heads:
        return Heads(*map(torch.stack, zip(*map(self._see, pixels), strict=True)))

    def _see(self, pixels: Tensor) -> Heads:
        return self._heads(_encoded(self._embedded(pixels), self._vision_layers, _attended))

    def _embedded(self, pixels: Tensor) -> Tensor:
        """The class token, and then the patches."""
        colors = (pixels / 255 - _MEAN) / _DEVIATION
        patches = colors.view(3, _GRID, _PATCH, _GRID, _PATCH).permute(1, 3, 0, 2, 4)
        weight = self._vision["embeddings.patch_embedding.weight"].flatten(1)
        # Not in integers, which would triple the error of the whole network.
        with torch.autocast("cpu", enabled=cpu_has_bfloat16()):
            seen = functional.linear(patches.reshape(_GRID**2, -1), weight).float()
        rows = torch.cat([self._vision["embeddings.class_embedding"][None], seen])
        places = self._vision["embeddings.position_embedding.weight"]
        return self._vision.norm("pre_layernorm", rows + places)

    def _heads(self, rows: Tensor) -> Heads:
        rows = self._vision.norm("post_layernorm", rows)
        features = box = self._weights.norm("layer_norm", rows[1:] * rows[0])
        for name in "dense0", "dense1":
            box = functional.gelu(self._weights.linear(f"box_head.{name}", box))
        box = self._weights.linear("box_head.dense2", box) + _box_biases()
        names = "dense0", "logit_shift", "logit_scale"
        others = (self._weights.linear(f"class_head.{name}", features) for name in names)
        return Heads(box.sigmoid(), *others)

    def read(self, texts: Sequence[str]) -> Tensor:
        encoded = self._tokenizer.encode_batch(list(texts))
        pieces = [[_START, *each.ids[:_MOST_PIECES], _END] for each in encoded]
        by_length = defaultdict(list)
        for place, ids in enumerate(pieces):
            by_length[len(ids)].append(place)
        layers = _layers(self._text, lambda w, b: partial(functional.linear, weight=w, bias=b))
        attend = partial(functional.scaled_dot_product_attention, is_causal=True)
        pooled = torch.empty(len(texts), self.text_projection.shape[1])
        for length, places in by_length.items():
            words = self._text["embeddings.token_embedding.weight"]
            rows = words[torch.tensor([pieces[place] for place in places])]
            rows += self._text["embeddings.position_embedding.weight"][:length]
            rows = _encoded(rows, layers, attend)
            pooled[places] = self._text.norm("final_layer_norm", rows[:, -1])
        return pooled

    @cached_property
    def _vision_layers(self) -> list[_Layer]:
        return _layers(self._vision, Int8Linear)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """CLIP's."""
        files = (hub_file(OWL_VIT, name) for name in ("vocab.json", "merges.txt"))
        tokenizer = Tokenizer(models.BPE.from_file(*files, end_of_word_suffix="</w>"))
        tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
        words = pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)
        as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, as_bytes])
        return tokenizer


def _layers(tower: _Weights, linear: Callable[[Tensor, Tensor], Step]) -> list[_Layer]:
    return [_Layer(tower.under(f"encoder.layers.{n}"), linear) for n in range(_LAYERS)]


def _encoded(rows: Tensor, layers: list[_Layer], attend: Attention) -> Tensor:
    for layer in layers:
        rows = layer(rows, attend)
    return rows


def _attended(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if not cpu_has_bfloat16():
        return functional.scaled_dot_product_attention(queries[None], keys[None], values[None])[0]
    # In bfloat16 the fused kernel is slower than this, a few heads at a time.
    parts = (each.bfloat16().chunk(4) for each in (queries * _HEAD_SIZE**-0.5, keys, values))
    return torch.cat([(q @ k.mT).softmax(-1) @ v for q, k, v in zip(*parts, strict=True)])


@cache
def _box_biases() -> Tensor:
    """Log odds that start each box at its patch's place and size."""
    steps = torch.arange(1, _GRID + 1) / _GRID
    boxes = functional.pad(torch.cartesian_prod(steps, steps).flip(1), (0, 2), value=1 / _GRID)
    return torch.log((boxes + 1e-4) / (1 - boxes + 1e-4))
