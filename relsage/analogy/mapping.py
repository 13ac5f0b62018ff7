"""The result of a match: what corresponds, what is left over, and what follows."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from relsage.analogy.case import Case
from relsage.analogy.core.layout import ENTITY, FACT, Array
from relsage.analogy.core.normalize import normalize
from relsage.analogy.core.workspace import BINDS_FUNCTORS
from relsage.analogy.display import Rows, html_table, text_table
from relsage.analogy.inference import Inference, Projection, infer
from relsage.analogy.settings import MatchSettings, Normalization, normalization_number
from relsage.analogy.sexpr import Expression, write_term


class Correspondence(NamedTuple):
    base: Expression
    target: Expression
    local: float  # its own score, the probability factor included
    score: float  # with what trickled down to it from its parents


class Comparison(NamedTuple):
    """What the mappings of one match share."""

    base: Case
    target: Case
    settings: MatchSettings
    self_scores: Callable[[], tuple[float, float]]


class Mapping:
    """One consistent way to align two cases. All but `score` is worked out on first use."""

    def __init__(self, comparison: Comparison, score: float, matched: Array) -> None:
        self.base, self.target, self.score = comparison.base, comparison.target, score
        self._comparison, self._matched = comparison, matched

    @cached_property
    def _rows(self) -> list[Any]:
        """Rows of `workspace.MATCHED`, in the base's order."""
        return sorted(self._matched.tolist())

    @cached_property
    def entities(self) -> dict[str, str]:
        """From each mapped entity of the base to its counterpart."""
        base, target = self.base, self.target
        rows = (row for row in self._rows if base.flags[row[0]] & ENTITY)
        return {str(base.terms[ours]): str(target.terms[theirs]) for ours, theirs, *_ in rows}

    @cached_property
    def expressions(self) -> list[Correspondence]:
        """Every pair of expressions, nested ones too."""
        return self._correspondences(lambda ours, _: not ours & ENTITY)

    @cached_property
    def facts(self) -> list[Correspondence]:
        """The pairs of which at least one side was asserted as a fact."""
        return self._correspondences(lambda ours, theirs: (ours | theirs) & FACT)

    def _correspondences(self, wanted: Callable[[int, int], int]) -> list[Correspondence]:
        base, target = self.base, self.target
        return [
            Correspondence(base.expression(ours), target.expression(theirs), local, score)
            for ours, theirs, _, local, score in self._rows
            if wanted(base.flags[ours], target.flags[theirs])
        ]

    @property
    def unmatched_base(self) -> list[Expression]:
        return _facts_outside(self.base, {row[0] for row in self._rows})

    @property
    def unmatched_target(self) -> list[Expression]:
        return _facts_outside(self.target, {row[1] for row in self._rows})

    @cached_property
    def self_scores(self) -> tuple[float, float]:
        """What the base and the target would each score against themselves."""
        return self._comparison.self_scores()

    def normalized(self, by: Normalization = "mean") -> float:
        return normalize(normalization_number(by), self.score, *self.self_scores)

    @cached_property
    def inferences(self) -> list[Inference]:
        """What the base suggests about the target, the best supported first."""
        return self._infer(self.base, self.target, 0)

    @cached_property
    def reverse_inferences(self) -> list[Inference]:
        """What the target suggests about the base."""
        return self._infer(self.target, self.base, 1)

    def _infer(self, source: Case, other: Case, side: int) -> list[Inference]:
        counterparts = {row[side]: other.terms[row[1 - side]] for row in self._rows}
        functors = {
            source.terms[row[side]][0]: counterparts[row[side]][0]
            for row in self._rows
            if row[2] & BINDS_FUNCTORS
        }
        local_scores = {row[side]: row[3] for row in self._rows}
        return infer(
            Projection(source, counterparts, local_scores, functors, self._comparison.settings)
        )

    @property
    def title(self) -> str:
        ways: tuple[Normalization, ...] = "mean", "base", "target"
        shares = ", ".join(f"by {way} {self.normalized(way):.2f}" for way in ways)
        return f"Mapping with score {self.score:.4g} (normalized {shares})"

    def _tables(self) -> list[tuple[str, tuple[str, ...], Rows]]:
        scores = (row[-1] for row in self._rows if self.base.flags[row[0]] & ENTITY)
        pairs = [
            (write_term(ours), write_term(theirs), f"{score:.4g}")
            for (ours, theirs), score in zip(self.entities.items(), scores, strict=True)
        ]
        pairs += [(str(c.base), str(c.target), f"{c.score:.4g}") for c in self.expressions]
        inferences = [
            (f"{i.support:.4g}", f"{i.extrapolation:.2f}", i.expression) for i in self.inferences
        ]
        tables: list[tuple[str, tuple[str, ...], Rows]] = [
            (self.title, ("base", "target", "score"), pairs),
            ("Candidate inferences", ("support", "extrapolation", "inference"), inferences),
        ]
        return tables if inferences else tables[:1]

    def __str__(self) -> str:
        return "\n".join(text_table(*table) for table in self._tables())

    def __repr__(self) -> str:
        return f"<Mapping of {len(self._matched)} correspondences, score {self.score:.4g}>"

    def _repr_html_(self) -> str:
        return "".join(html_table(*table) for table in self._tables())


def _facts_outside(case: Case, mapped: set[int]) -> list[Expression]:
    return [case.expression(node) for node in case.fact_nodes if node not in mapped]
