"""What is asked of a relation model."""

from numbers import Integral
from typing import Any

import msgspec

from relsage.errors import InputError, check_range, nearest_words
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

    def __post_init__(self) -> None:
        for name, limit in ("k", self.k), ("top", self.top):
            if limit is not None and not (isinstance(limit, Integral) and limit >= 1):
                raise InputError(f"{name} is a whole number from 1, or None for no limit")
        if self.predicate is not None:
            check_predicate(self.predicate)
        check_range(self, "min_score", 0, 1)

    @classmethod
    def of(cls, request: "Request | None" = None, **fields: Any) -> "Request":
        for name in fields.keys() - set(cls.__struct_fields__):
            raise InputError(f"{name!r} is no option{nearest_words(name, cls.__struct_fields__)}")
        return cls(**(msgspec.structs.asdict(request) if request else {}) | fields)
