"""The settings of a match, and their translation into rules for the compiled matcher."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Literal, get_args

import msgspec
import numpy as np

from relsage.analogy.core.layout import LINK, MAX_FUNCTORS, MAX_LINKS, NO_LINKS, Array, Rules
from relsage.analogy.generalizing import SAME_FUNCTOR, TRICKLE_DOWN
from relsage.analogy.sexpr import brief
from relsage.errors import InputError, LimitError, check_range

Probability = Literal["off", "difference", "utility", "product"]
Normalization = Literal["mean", "geometric", "base", "target", "max", "even", "raw"]
# By (base functor, target functor), or by a lone functor for a match with itself.
# `match` also takes (base expression, target expression), as tuples.
LocalScores = Mapping[Any, float]


def check_score(pair: object, score: float) -> None:
    if not abs(score) <= 1e12:
        raise InputError(f"the local score of {brief(pair)} is out of range: {score}")


def check_functors(count: int) -> None:
    if count > MAX_FUNCTORS:
        raise LimitError(f"over {MAX_FUNCTORS:,} different functors")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {brief(value)}")


def normalization_number(name: Normalization) -> int:
    check_choice("normalization", name, get_args(Normalization))
    return get_args(Normalization).index(name)


class MatchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """The defaults are SME v4's."""

    same_functor: float = SAME_FUNCTOR
    same_function: float = 0.0002
    trickle_down: float = TRICKLE_DOWN
    cutoff: float = 0.8
    max_mappings: int = 3
    probability: Probability = "off"
    identical_functions: bool = False
    taxonomy: dict[str, tuple[str, ...]] = {}  # from a functor to its superordinates
    max_ascension: int = 1
    ascension_multiplier: float = 0.8

    def __post_init__(self) -> None:
        for name in ("same_functor", "same_function", "trickle_down"):
            check_range(self, name, 0, 1e6)
        for name in ("cutoff", "ascension_multiplier"):
            check_range(self, name, 0, 1)
        check_range(self, "max_mappings", 1, 100)
        check_range(self, "max_ascension", 0, 100)
        check_choice("probability", self.probability, get_args(Probability))
        if any(isinstance(parents, str) for parents in self.taxonomy.values()):
            raise InputError("a taxonomy gives each functor a list of superordinates, not a name")

    @cached_property
    def _plain_rules(self) -> Rules:
        scores = self.same_functor, self.same_function, self.trickle_down
        mode = get_args(Probability).index(self.probability)
        switches = bool(self.taxonomy), self.identical_functions
        return Rules((*scores, self.cutoff, self.max_mappings, mode, *switches))

    def rules(self, functors: Mapping[str, int], local_scores: LocalScores | None = None) -> Rules:
        """The rules for cases whose functors are numbered so."""
        check_functors(len(functors))
        if not (local_scores or self.taxonomy):
            return self._plain_rules
        return self._plain_rules._replace(links=self._links(functors, local_scores or {}))

    def _links(self, functors: Mapping[str, int], local_scores: LocalScores) -> Array:
        links = {}
        for key, depth in self._ascensions(functors).items():
            damping = self.ascension_multiplier**depth
            links[key] = (key, self.same_functor * damping, damping, False, False)
        for pair, score in local_scores.items():
            base, target = (pair, pair) if isinstance(pair, str) else pair
            if not (isinstance(base, str) and isinstance(target, str)):
                raise InputError(f"only `match` takes a score for expressions: {brief(pair)}")
            if base in functors and target in functors:
                check_score(pair, score)
                key = functors[base] << 32 | functors[target]
                links[key] = (key, score, 1.0, True, base != target)
        check_links(len(links))
        return np.array(sorted(links.values()), LINK) if links else NO_LINKS

    def _ascensions(self, functors: Mapping[str, int]) -> dict[int, int]:
        """For two kindred functors, the steps from the farther one up to where they meet."""
        if not self.taxonomy:
            return {}
        below: dict[str, dict[int, int]] = {}
        for functor, number in functors.items():
            level = {functor}
            for steps in range(self.max_ascension + 1):
                for name in level:
                    below.setdefault(name, {}).setdefault(number, steps)
                level = {parent for name in level for parent in self.taxonomy.get(name, ())}
        depths: dict[int, int] = {}
        for family in below.values():
            check_links(max(len(depths), len(family) ** 2))
            for base, ours in family.items():
                for target, theirs in family.items():
                    if base != target:
                        key, depth = base << 32 | target, max(ours, theirs)
                        depths[key] = min(depth, depths.get(key, depth))
        return depths


def check_links(count: int) -> None:
    if count > MAX_LINKS:
        raise LimitError(f"over {MAX_LINKS:,} pairs of functors have a local score or are kin")


DEFAULTS = MatchSettings()


class RetrievalSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    top: int = 5  # the most items that MAC passes on to FAC
    band: float = 0.1  # each stage keeps what is within this share of its best; 1 keeps all
    normalization: Normalization = "mean"

    def __post_init__(self) -> None:
        check_range(self, "top", 1, 10_000)
        check_range(self, "band", 0, 1)
        normalization_number(self.normalization)


class SageSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    threshold: float = 0.8  # the similarity at which an example joins an item
    cutoff: float = 0.2  # facts less probable than this are counted, but not matched
    anchors: tuple[str, ...] = ()  # entities that correspond to their namesakes, and no others
    max_sources: int = 16
    matching: MatchSettings = DEFAULTS
    retrieval: RetrievalSettings = RetrievalSettings()
    from_each_pool: int = 20  # items that `classify` matches; with 0 it goes by `retrieve`

    def __post_init__(self) -> None:
        check_range(self, "from_each_pool", 0, 10_000)
        check_range(self, "threshold", 0, 1)
        check_range(self, "cutoff", 0, 1)
        check_range(self, "max_sources", 0, 10_000)
