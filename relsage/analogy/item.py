"""One item of a pool, as people read it."""

from dataclasses import dataclass

from relsage.analogy.case import Case
from relsage.analogy.display import Rows, html_table, text_table
from relsage.analogy.sexpr import Expression


@dataclass(frozen=True, repr=False)
class Item:
    """A copy of a generalization or, with a count of 1, of an outlier."""

    id: int
    pool: str
    count: int  # of the examples that went into it
    weight: float  # the caller's to set and to use; SAGE never reads it
    sources: tuple[int, ...]  # the first few of those examples
    case: Case  # its facts at or over the cutoff, with their probabilities

    @property
    def counts(self) -> dict[Expression, float]:
        """In how many examples each fact held, those under the cutoff too."""
        counts = self.case.nodes["count"].tolist()
        return {self.case.expression(node): count for node, count in enumerate(counts) if count}

    def _table(self) -> tuple[str, tuple[str, str], Rows]:
        facts = zip(self.case.probabilities, self.case.facts, strict=True)
        rows = [(f"{p:.2f}", fact) for p, fact in sorted(facts, key=lambda row: -row[0])]
        return repr(self)[1:-1], ("probability", "fact"), rows

    def __repr__(self) -> str:
        kind = "an outlier" if self.count == 1 else f"a generalization of {self.count:,} examples"
        return f"<Item {self.id} of {self.pool!r}: {kind}>"

    def __str__(self) -> str:
        return text_table(*self._table())

    def _repr_html_(self) -> str:
        return html_table(*self._table())
