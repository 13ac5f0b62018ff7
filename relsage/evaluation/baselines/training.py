"""Training a network on pairs: stop early on held-out images, then train again on all of them."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import msgspec
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from relsage.evaluation.baselines.base import UNRELATED

HELD_OUT_SHARE = 0.15
MIN_STEPS_A_ROUND = 25  # an epoch of a small set is too few steps to judge by
PATIENCE = 3
MAX_ROUNDS = 100
ROUNDS_WITHOUT_HOLDOUT = 10
ROWS_AT_ONCE = 1024


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A network's size and training. Each epoch draws `negatives` unrelated pairs a related one."""

    embedding: int = 64
    hidden: tuple[int, ...] = (384, 256)
    dropout: float = 0.2
    label_dropout: float = 0.15
    learning_rate: float = 3e-3
    weight_decay: float = 0.5
    batch: int = 256
    negatives: float = 0.5
    seed: int = 0


class Examples(NamedTuple):
    """Training pairs. `inputs` gives a network's arguments for some of the rows."""

    inputs: Callable[[Tensor], tuple[Tensor, ...]]
    targets: Tensor
    scene: Tensor


def train(build: Callable[[], nn.Module], examples: Examples, recipe: Recipe) -> nn.Module:
    """A network whose outputs are a logit for each predicate, then the logit of being related."""
    with torch.random.fork_rng():
        torch.manual_seed(recipe.seed)
        rounds = _best_round(build, examples, recipe)
        rows = torch.arange(len(examples.targets), device=examples.targets.device)
        return next(islice(_rounds(build(), examples, rows, recipe), rounds - 1, None))


@torch.no_grad()
def outputs(
    network: nn.Module, inputs: Callable[[Tensor], tuple[Tensor, ...]], rows: Tensor
) -> Tensor:
    return torch.cat([network(*inputs(part)) for part in torch.split(rows, ROWS_AT_ONCE)])


def _best_round(build: Callable[[], nn.Module], examples: Examples, recipe: Recipe) -> int:
    """After how many rounds the predicates of held-out images are predicted best."""
    related = examples.targets != UNRELATED
    scenes = torch.unique(examples.scene[related])
    if len(scenes) < 2:
        return ROUNDS_WITHOUT_HOLDOUT
    chosen = scenes[torch.randperm(len(scenes))[: math.ceil(HELD_OUT_SHARE * len(scenes))]]
    held_out = torch.isin(examples.scene, chosen)
    questions, rows = (held_out & related).nonzero()[:, 0], (~held_out).nonzero()[:, 0]
    least, best = math.inf, 1
    for done, network in enumerate(_rounds(build(), examples, rows, recipe), 1):
        logits = outputs(network, examples.inputs, questions)[:, :-1]
        loss = functional.cross_entropy(logits, examples.targets[questions]).item()
        if loss < least - 1e-3:
            least, best = loss, done
        if done >= min(best + PATIENCE, MAX_ROUNDS):
            break
    return best


def _rounds(
    network: nn.Module, examples: Examples, rows: Tensor, recipe: Recipe
) -> Iterator[nn.Module]:
    """Train without end, giving after each round a moving average of the recent weights."""
    is_related = examples.targets[rows] != UNRELATED
    related, unrelated = rows[is_related], rows[~is_related]
    drawn = min(len(unrelated), math.ceil(recipe.negatives * len(related)))
    # Added to the logit while training, this undoes the thinning of the unrelated pairs.
    thinning = math.log(len(unrelated) / drawn) if drawn else 0.0
    steps = max(MIN_STEPS_A_ROUND, (len(related) + drawn) // recipe.batch)
    batches = _batches(related, unrelated, drawn, recipe.batch)
    optimizer = torch.optim.AdamW(
        network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )
    blend = get_ema_multi_avg_fn(1 - 1 / steps)  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=blend).eval()
    while True:
        for batch in islice(batches, steps):
            optimizer.zero_grad()
            loss = _loss(network(*examples.inputs(batch)), examples.targets[batch], thinning)
            torch.autograd.backward(loss)
            optimizer.step()
            average.update_parameters(network)
        yield average.module


def _batches(related: Tensor, unrelated: Tensor, drawn: int, size: int) -> Iterator[Tensor]:
    while True:
        epoch = torch.cat([related, unrelated[torch.randperm(len(unrelated))[:drawn]]])
        yield from epoch[torch.randperm(len(epoch))].tensor_split(math.ceil(len(epoch) / size))


def _loss(logits: Tensor, targets: Tensor, thinning: float) -> Tensor:
    """The cross entropy over the predicates and an unrelated class, in its two factors."""
    which = functional.cross_entropy(
        logits[:, :-1], targets, ignore_index=UNRELATED, reduction="none"
    )
    whether = functional.binary_cross_entropy_with_logits(
        logits[:, -1] + thinning, (targets != UNRELATED).float(), reduction="none"
    )
    return (which + whether).mean()
