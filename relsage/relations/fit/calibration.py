"""The last step of a fit: making held-out answers as sure as they are right."""

import numpy as np

from relsage.analogy.aligned.gradient import LOG_STEEPNESS, OFFSET
from relsage.arrays import Doubles, Indices
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.fit.held_out import HeldOutSample
from relsage.relations.vote.weights import Weights

RELATED = 0.85
"""How sure a model is made, on average, of the pairs that its annotators did relate."""
_EXAMPLES = 10_000  # of each dataset
_CONFIDENCES = np.linspace(-0.3, 0.3, 31)
_AGAINST, _IN_FAVOR, _RIGHT, _LEADING = range(4)  # the columns of a digest
_UNMENTIONED = np.linspace(0, 4, 41)


def calibrated(weights: Weights, samples: list[HeldOutSample]) -> Weights:
    losses, unmentioned = 20 * _CONFIDENCES**2, weights.unmentioned.copy()
    for sample in samples:
        votes = _votes_on_related(sample, weights)
        losses += _confidence_losses(votes[:, _LEADING:], votes[:, _RIGHT])
        unmentioned[sample.dataset] = _unmentioned(votes, weights.odds[sample.dataset])
    confidence = np.array([_CONFIDENCES[losses.argmin()]], np.float32)
    return weights._replace(confidence=confidence, unmentioned=unmentioned)


def _votes_on_related(sample: HeldOutSample, weights: Weights) -> Doubles:
    """A digest for each example that got some votes."""
    digests = []
    for batch in sample.batches(1):
        related = batch[sample.targets.pools[batch] != UNRELATED]
        digests.append(sample.votes(weights, related, _digest))
        if sum(map(len, digests)) >= _EXAMPLES:
            break
    every = np.concatenate(digests)
    return np.asarray(every[every[:, _IN_FAVOR] > 0])


def _digest(votes: Doubles, answers: Indices) -> Doubles:
    """Unrelated votes, related ones, whether the first answer is right, and the 30 highest."""
    related, right = (
        votes[:, 1:],
        (votes * (np.arange(votes.shape[1]) > 0)).argmax(axis=1) == answers,
    )
    leading = np.sort(related, axis=1)[:, -30:]
    return np.column_stack([votes[:, UNRELATED], related.sum(axis=1), right, leading])


def _confidence_losses(leading: Doubles, right: Doubles) -> Doubles:
    """For each log of a power of the votes, the squared error of the first answers' chances."""
    if not len(leading):
        return np.zeros_like(_CONFIDENCES)
    behind = np.log(np.maximum(leading / leading[:, -1:], 1e-20), dtype=np.float32)
    chances = (1 / np.exp(behind * np.float32(np.exp(log))).sum(axis=1) for log in _CONFIDENCES)
    return np.array([((chance - right) ** 2).sum() for chance in chances])


def _unmentioned(votes: Doubles, odds: Doubles) -> float:
    """Annotators skip much that is true, and the more they skip, the less sure a model gets of
    the pairs that they did relate. Raising the log odds by this much makes up for that."""
    if not len(votes):
        return 0.0
    lead = np.log(votes[:, _IN_FAVOR]) - np.log(votes[:, _AGAINST] + 1e-300)
    log_odds = np.exp(odds[LOG_STEEPNESS]) * lead + odds[OFFSET] + _UNMENTIONED[:, None]
    sureness = np.exp(-np.logaddexp(0, -log_odds)).mean(axis=1)
    return (
        float(_UNMENTIONED[np.abs(sureness - RELATED).argmin()]) if sureness[0] < RELATED else 0.0
    )
