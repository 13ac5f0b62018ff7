"""Candidate inferences: unmapped facts, carried over by a mapping."""

from collections.abc import Mapping
from typing import NamedTuple

from relsage.analogy.case import Case
from relsage.analogy.layout import HIDDEN, UBIQUITOUS
from relsage.analogy.settings import MatchSettings
from relsage.analogy.sexpr import Expression, Term

SKOLEM = ":skolem"


class Inference(NamedTuple):
    expression: Expression  # an entity with no counterpart stands as (:skolem name)
    source: Expression
    support: float  # the score of the mapped structure that it rests on
    extrapolation: float  # the share of its score that lies outside the mapping

    def __str__(self) -> str:
        return str(self.expression)


def infer(
    case: Case,
    counterparts: Mapping[int, Term],
    functors: Mapping[Term, Term],
    local_scores: Mapping[int, float],
    settings: MatchSettings,
) -> list[Inference]:
    """An inference for each unmapped root of `case` above something mapped."""
    children, flags = case.children, case.flags
    nested = {
        child for node, row in enumerate(children) if not flags[node] & HIDDEN for child in row
    }
    inferences = []
    for root in case.fact_nodes:
        if root in counterparts or root in nested or flags[root] & UBIQUITOUS:
            continue
        nodes = _descendants(children, root)
        if counterparts.keys().isdisjoint(nodes):
            continue
        inside, outside = _evaluate(case, nodes, local_scores, settings)
        share = outside / (outside + inside) if outside + inside else 0.0
        expression = _rewrite(case, nodes, counterparts, functors)
        inferences.append(Inference(expression, case.expression(root), inside, share))
    return inferences


def _descendants(children: list[list[int]], root: int) -> list[int]:
    """A node and all under it, arguments first."""
    found, waiting = {root}, [root]
    while waiting:
        for child in children[waiting.pop()]:
            if child not in found:
                found.add(child)
                waiting.append(child)
    return sorted(found)


def _rewrite(
    case: Case, nodes: list[int], counterparts: Mapping[int, Term], functors: Mapping[Term, Term]
) -> Expression:
    written: dict[int, Term] = {}
    for node in nodes:
        term = case.terms[node]
        if node in counterparts:
            written[node] = counterparts[node]
        elif isinstance(term, str):
            written[node] = Expression((SKOLEM, term))
        else:
            arguments = [written[child] for child in case.children[node]]
            written[node] = result = Expression((functors.get(term[0], term[0]), *arguments))
    return result


def _evaluate(
    case: Case, nodes: list[int], local_scores: Mapping[int, float], settings: MatchSettings
) -> tuple[float, float]:
    """Trickle down through one inference; sum the mapped nodes and the new ones apart."""
    received = dict.fromkeys(nodes, 0.0)
    inside = outside = 0.0
    for node in reversed(nodes):
        own = 0.0 if isinstance(case.terms[node], str) else settings.same_functor
        score = received[node] + local_scores.get(node, own)
        for child in set(case.children[node]):
            received[child] += settings.trickle_down * score
        if node in local_scores:
            inside += score
        else:
            outside += score
    return inside, outside
