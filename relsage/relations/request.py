"""What is asked of a relation model."""

from numbers import Integral
from typing import Any, get_args

import msgspec

from relsage.errors import InputError, check_range, nearest_words
from relsage.relations.settings import Scores
from relsage.scene import check_predicate


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """Every call that relates scenes takes one of these, or its fields as keywords, or both."""

    k: int | None = 1
    """Predicates for each pair; None for all."""
    top: int | None = None
    """Relations for each scene."""
    min_score: float = 0.0
    annotated_pairs: bool = False
    """Ask only about the pairs that the scene relates, and take it as given that they are."""
    balance: bool = False
    """Prefer a telling predicate to a frequent one."""
    predicate: str | None = None
    """Score this one for each pair, in place of the best."""
    scores: Scores | None = None
    """In place of the model's own setting."""

    def __post_init__(self) -> None:
        for name, limit in ("k", self.k), ("top", self.top):
            if limit is not None and not (isinstance(limit, Integral) and limit >= 1):
                raise InputError(f"{name} is a whole number from 1, or None for no limit")
        if self.predicate is not None:
            check_predicate(self.predicate)
        if self.scores not in (None, *get_args(Scores)):
            raise InputError(f"scores is true or mention, not {self.scores!r}")
        check_range(self, "min_score", 0, 1)

    @property
    def not_for_summary(self) -> list[str]:
        """Those of its fields that a summary, which chooses pairs and predicates, cannot obey."""
        fields = ("k", "annotated_pairs", "balance", "predicate")
        return [name for name in fields if getattr(self, name) != getattr(Request(), name)]

    def check_summary(self) -> None:
        for name in self.not_for_summary:
            raise InputError(
                f"a summary chooses its own pairs and predicates, so it takes no {name}"
            )

    @classmethod
    def of(cls, request: "Request | None" = None, **fields: Any) -> "Request":
        for name in fields.keys() - set(cls.__struct_fields__):
            raise InputError(f"{name!r} is no option{nearest_words(name, cls.__struct_fields__)}")
        return cls(**(msgspec.structs.asdict(request) if request else {}) | fields)
