"""What a relation model states about a pair, how it generalizes, and how it decides."""

from typing import Literal

import msgspec

from relsage.errors import InputError, check_range

Scores = Literal["true", "mention"]
"""A score is the chance that a relation is true, or that an annotator would mention it."""


class RelationSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The [relations] section of a config. docs/relations.md says what each setting does."""

    facts: tuple[Literal["paper", "graded", "rivals"], ...] = ("paper", "graded", "rivals")
    labels: Literal["alike", "exact"] = "alike"
    unrelated: bool = True
    threshold: float = 0.6
    cutoff: float = 0.5
    reminded: int = 5
    judge: Literal["vote", "best"] = "vote"
    voters: int = 400
    fit: bool = True
    taught_weight: float = 20.0
    scores: Scores = "true"
    plausibility: bool = True
    shapes: bool = True
    full_threshold: float = 0.8
    full_cutoff: float = 0.2
    # What the 2021 paper leaves open.
    category_weight: int = 1
    patience: int = 0
    content_vectors: Literal["unit", "raw"] = "unit"
    retrieve_by: Literal["mean", "probe"] = "mean"
    ties: Literal["older", "larger"] = "older"

    def __post_init__(self) -> None:
        for name in "threshold", "cutoff", "full_threshold", "full_cutoff":
            check_range(self, name, 0, 1)
        check_range(self, "reminded", 1, 100)
        check_range(self, "category_weight", 1, 100)
        check_range(self, "patience", 0, 1_000_000)
        check_range(self, "voters", 1, 10_000)
        check_range(self, "taught_weight", 1, 1e6)
        if not self.facts or len(set(self.facts)) < len(self.facts):
            raise InputError("facts names one or more of paper, graded and rivals, once each")
        if self.judge == "best" and self.labels == "alike":
            raise InputError('judge = "best" needs labels = "exact"')
