"""Candidate inferences: unmapped facts, carried over by a mapping."""

from collections.abc import Mapping
from typing import NamedTuple

from relsage.analogy.case import Case
from relsage.analogy.core.layout import ENTITY, UBIQUITOUS
from relsage.analogy.settings import MatchSettings
from relsage.analogy.sexpr import Expression, Term

SKOLEM = ":skolem"


class Projection(NamedTuple):
    """A mapping, read from the case that suggests towards the case that receives."""

    case: Case
    counterparts: Mapping[int, Term]  # by node
    local_scores: Mapping[int, float]  # by node
    functors: Mapping[Term, Term]
    settings: MatchSettings


class Inference:
    """In `expression`, an entity that has no counterpart stands as (:skolem name)."""

    __slots__ = ("_projection", "_root", "expression")

    def __init__(self, projection: Projection, root: int, expression: Expression) -> None:
        self._projection, self._root, self.expression = projection, root, expression

    @property
    def source(self) -> Expression:
        return self._projection.case.expression(self._root)

    @property
    def support(self) -> float:
        """The score of the mapped structure that it rests on."""
        case, local_scores = self._projection.case, self._projection.local_scores
        if not any(map(local_scores.get, case.roots[self._root])):
            return 0.0
        return sum(self._trickle_down(local_scores).values())

    @property
    def extrapolation(self) -> float:
        """Of its score against itself, the share that lies outside the mapping."""
        case, mapped = self._projection.case, self._projection.counterparts
        expressions = (node for node in case.roots[self._root] if not case.flags[node] & ENTITY)
        scores = self._trickle_down(dict.fromkeys(expressions, 1.0))
        return sum(score for node, score in scores.items() if node not in mapped) / sum(
            scores.values()
        )

    def _trickle_down(self, local_scores: Mapping[int, float]) -> dict[int, float]:
        case, factor = self._projection.case, self._projection.settings.trickle_down
        scores = {node: local_scores.get(node, 0.0) for node in case.roots[self._root]}
        for node in reversed(scores):
            for child in set(case.children[node]):
                scores[child] += factor * scores[node]
        return scores

    def __str__(self) -> str:
        return str(self.expression)

    def __repr__(self) -> str:
        return f"<Inference {self.expression}>"


def infer(projection: Projection) -> list[Inference]:
    """An inference for each unmapped root above something mapped, the best supported first."""
    case, counterparts, _, functors, _ = projection
    terms, children, written = case.terms, case.children, dict(counterparts)
    mapped, inferences = counterparts.keys(), []
    for root, nodes in case.roots.items():
        if root in mapped or case.flags[root] & UBIQUITOUS or mapped.isdisjoint(nodes):
            continue
        for node in nodes:
            if node not in written:
                term = terms[node]
                if isinstance(term, str):
                    form = Expression((SKOLEM, term))
                else:
                    form = Expression(
                        (functors.get(term[0], term[0]), *map(written.__getitem__, children[node]))
                    )
                written[node] = form
        inferences.append(Inference(projection, root, form))
    return sorted(inferences, key=lambda inference: -inference.support)
