"""Matching cases: one pair in full, or many for their scores."""

from collections.abc import Iterable, Sequence
from collections.abc import Mapping as Table
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from relsage.analogy.batch import CaseBatch, renumbered
from relsage.analogy.case import Case, check_case
from relsage.analogy.core.engine import match_pairs, self_score_all
from relsage.analogy.core.layout import (
    LINK,
    MAX_FUNCTORS,
    MAX_NODES,
    NO_PAIRS,
    UBIQUITOUS,
    Array,
    Rules,
    Stack,
)
from relsage.analogy.core.running import run, run_matching
from relsage.analogy.mapping import Comparison, Mapping
from relsage.analogy.settings import DEFAULTS, LocalScores, MatchSettings, check_links, check_score
from relsage.analogy.sexpr import brief
from relsage.analogy.vocabulary import agreed
from relsage.compiled import in_slices
from relsage.errors import InputError, LimitError

# Pairs of (base, target): entities by name, expressions as tuples or text.
Constraints = Table[Any, Any] | Iterable[tuple[Any, Any]]
Cases = CaseBatch | Iterable[Case]

_ONLY_PAIR = np.zeros((1, 2), np.int64)


def match(
    base: Case,
    target: Case,
    settings: MatchSettings = DEFAULTS,
    *,
    required: Constraints = (),
    excluded: Constraints = (),
    anchors: Sequence[str] = (),
    local_scores: LocalScores | None = None,
) -> list[Mapping]:
    """The mappings from base to target, best first; none if they have nothing in common.

    Each of the `anchors` corresponds to the entity of the same name, and to no other.
    """
    if not (type(base) is type(target) is Case and type(settings) is MatchSettings):
        check_case(base)
        check_case(target)
        _check_settings(settings)
    if base.declared is not target.declared:
        agreed((base.functors, base.declared), (target.functors, target.declared))
    functors, names = dict(base.functor_numbers), number_anchors(anchors)
    bases = base.stack
    if names:
        _check_anchors(list(names), [*base.entities, *target.entities])
        bases = bases._replace(nodes=renumbered(base.nodes, base, functors, names))
    nodes = renumbered(target.nodes, target, functors, names)
    targets = Stack(nodes, target.arguments, target.stack.spans)
    if local_scores:
        rules = _scoring_rules(base, target, settings, functors, local_scores)
    else:
        rules = settings.rules(functors)
    if anchors or required or excluded:
        rules = rules._replace(
            anchors=len(set(anchors)),
            required=_node_pairs(base, target, required),
            excluded=_node_pairs(base, target, excluded),
        )
    space = run_matching(match_pairs, rules, bases, targets, _ONLY_PAIR, np.empty(1))
    comparison = Comparison(
        base, target, settings, partial(_both_self_scores, bases, targets, rules)
    )
    return [
        Mapping(comparison, score, space.matched[first:last].copy())
        for score, first, last in space.mappings[: space.used["mappings"][0]].tolist()
    ]


def match_scores(
    bases: Cases,
    targets: Cases,
    settings: MatchSettings = DEFAULTS,
    *,
    pairs: ArrayLike | None = None,
    anchors: Sequence[str] = (),
    local_scores: LocalScores | None = None,
    threads: int | None = None,
) -> Array:
    """The top score of each base with the target at its position, or of `pairs` of indices."""
    bases, targets = CaseBatch.of(bases), CaseBatch.of(targets)
    _check_settings(settings)
    agreed((bases.functors, bases.declared), (targets.functors, targets.declared))
    functors, names = dict[str, int](), number_anchors(anchors)
    count = len(names)
    _check_anchors(list(names), bases.names + targets.names)
    stacks = bases.numbered(functors, names), targets.numbered(functors, names)
    rules = settings.rules(functors, local_scores)._replace(anchors=count)
    chosen = _index_pairs(pairs, len(bases), len(targets))
    return score_pairs(*stacks, chosen, rules, threads)


def self_scores(
    cases: Cases, settings: MatchSettings = DEFAULTS, *, local_scores: LocalScores | None = None
) -> Array:
    """What each case would score against itself."""
    batch = CaseBatch.of(cases)
    _check_settings(settings)
    rules = settings.rules({name: n for n, name in enumerate(batch.functors)}, local_scores)
    return score_selves(batch.stack, np.arange(len(batch)), rules)


def number_anchors(anchors: Sequence[str]) -> dict[str, int]:
    if isinstance(anchors, str):
        raise InputError(f"anchors are a list of names, not one name: {brief(anchors)}")
    return {name: number for number, name in enumerate(dict.fromkeys(anchors))}


def score_pairs(
    bases: Stack, targets: Stack, pairs: Array, rules: Rules, threads: int | None
) -> Array:
    scores = np.empty(len(pairs))

    def score_part(part: slice) -> None:
        run_matching(match_pairs, rules, bases, targets, pairs[part], scores[part])

    in_slices(score_part, len(pairs), size=max(64, len(pairs) // 32), threads=threads)
    return scores


def score_selves(stack: Stack, cases: Array, rules: Rules) -> Array:
    scores = np.empty(len(cases))
    run(self_score_all, rules, stack, cases, scores)
    return scores


def _check_anchors(anchors: Sequence[str], entities: Sequence[str]) -> None:
    """Some may be absent, as roles that these cases do not fill."""
    if anchors and entities and set(anchors).isdisjoint(entities):
        raise InputError(f"no case has any of the anchors, such as {brief(anchors[0])}")


def _check_settings(settings: object) -> None:
    if not isinstance(settings, MatchSettings):
        raise InputError(
            f"expected MatchSettings, not {brief(settings)}; a vocabulary goes to Case.parse"
        )


def _both_self_scores(base: Stack, target: Stack, rules: Rules) -> tuple[float, float]:
    ours, theirs = (score_selves(stack, _ONLY_PAIR[0, :1], rules)[0] for stack in (base, target))
    return float(ours), float(theirs)


def _scoring_rules(
    base: Case, target: Case, settings: MatchSettings, functors: dict[str, int], scores: LocalScores
) -> Rules:
    """Rules with the scores of functors, and of those particular expressions that are present."""
    by_functor = {
        pair: score
        for pair, score in scores.items()
        if isinstance(pair, str) or isinstance(pair[0], str)
    }
    rules = settings.rules(functors, by_functor)
    links: dict[int, tuple[Any, ...]] = {}
    for pair in scores.keys() - by_functor.keys():
        ours, theirs = base.node_of(pair[0]), target.node_of(pair[1])
        if (
            ours is None
            or theirs is None
            or len(pair[0]) != len(pair[1])
            or isinstance(pair[1], str)
        ):
            continue
        check_score(pair, scores[pair])
        if pair[0][0] == pair[1][0]:
            seeded = not base.flags[ours] & UBIQUITOUS
        else:
            seeded = (pair[0][0], pair[1][0]) in by_functor
        key = (MAX_FUNCTORS + ours) << 32 | theirs
        links[key] = max((key, scores[pair], 1.0, True, not seeded), links.get(key, ()))
    check_links(len(rules.links) + len(links))
    return rules._replace(
        links=np.concatenate([rules.links, np.array(sorted(links.values()), LINK)])
    )


def _node_pairs(base: Case, target: Case, constraints: Constraints) -> Array:
    pairs = constraints.items() if isinstance(constraints, Table) else constraints
    rows = {(_node(base, b, "base"), _node(target, t, "target")): None for b, t in pairs}
    if len(rows) > MAX_NODES:
        raise LimitError(f"over {MAX_NODES:,} required or excluded correspondences")
    return np.array(list(rows), np.int64) if rows else NO_PAIRS


def _node(case: Case, term: Any, side: str) -> int:
    if (node := case.node_of(term)) is None:
        raise InputError(f"{brief(term)} is required or excluded, but is not in the {side}")
    return node


def _index_pairs(pairs: ArrayLike | None, bases: int, targets: int) -> Array:
    if pairs is None:
        if bases != targets:
            raise InputError(f"{bases} bases and {targets} targets: say which `pairs` to match")
        return np.repeat(np.arange(bases), 2).reshape(-1, 2)
    rows = np.array(pairs, np.int64, order="C") if np.size(pairs) else NO_PAIRS
    if rows.shape[1:] != (2,) or ((rows < 0) | (rows >= (bases, targets))).any():
        raise InputError(f"pairs must be rows of indices into {bases} bases and {targets} targets")
    return rows
