"""How far shapes are to be trusted: not at all if, on the sample, they add nothing to boxes."""

import numpy as np

from relsage.analogy import Case, CaseBatch
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.cases.full import VOCABULARY
from relsage.relations.predict.second_step import SecondStep
from relsage.relations.state import State
from relsage.relations.vote.rules import SHARPNESS, EncodedPairs

_CHOICES = np.array([0, 2, 4, 7, 10, 15, 20, 30, 45, 70, 100, 150])


def fit_sharpness(state: State) -> float:
    pools, step = state.pools, SecondStep(state.pools, SHARPNESS)
    sample, item_pools, datasets = step.full.records.sample, pools.groups.pool, pools.groups.dataset
    if not sample:
        return SHARPNESS
    homes = pools.positions(np.array([example.rough_item for example in sample]))
    chances = np.zeros((len(sample), len(pools.symbols.pools)))
    for row, example, home in zip(chances, sample, homes, strict=True):
        case = np.zeros_like(pools.rough.items.visible[:1])
        case[0, : len(example.rough_case)] = np.array(example.rough_case, np.uint64)
        pair = EncodedPairs(case, state.likeness.read(example.words), np.array([[0, 1]]))
        voted = state.rules[int(datasets[home])].item_votes(pair)
        without_itself = 1 - (voted.positions == home) / pools.rough.items.sizes[home]
        np.add.at(row, item_pools[voted.positions], voted.votes * without_itself)
    chances[:, UNRELATED] = 0
    chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1e-300)
    cases = CaseBatch.of(Case.from_facts(e.full_case, vocabulary=VOCABULARY) for e in sample)
    finalists, truth = (
        step.finalists(chances, cases, sample),
        (range(len(sample)), item_pools[homes]),
    )
    fits = [np.log(step.share_out(chances, finalists, s)[truth] + 0.01).sum() for s in _CHOICES]
    prior = -(((_CHOICES - SHARPNESS) / 50) ** 2)
    return float(_CHOICES[np.argmax(fits + prior)])
