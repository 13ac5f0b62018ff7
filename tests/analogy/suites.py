"""Reads pairs of cases with SME v4's results, for the tests and for the benchmark."""

import json
from pathlib import Path
from typing import Any

from relsage.analogy import Case, MatchSettings, Vocabulary, read_terms

# These are in the data folder. The suite "own" is in sme4/, beside this file.
SUITES = (
    *("classic", "thermo", "small", "medium", "large", "medium-symmetric"),
    *("medium-prob difference", "medium-prob utility"),
)
Pairs = list[tuple[Case, Case]]


def read_suite(folder: Path, suite: str) -> tuple[Pairs, list[dict[str, Any]], MatchSettings]:
    """The pairs of cases, SME v4's results for them, and the settings that it ran with."""
    name, _, mode = suite.partition(" ")
    declarations, *entries = read_terms((folder / f"{name}.sexp").read_text())
    vocabulary, pairs = Vocabulary.parse(str(declarations)), []
    for entry in entries:
        parts: dict[Any, Any] = {part[0]: part[1:] for part in entry[2:]}
        base = Case.from_facts(parts["base"], parts.get("base-probabilities"), vocabulary)
        pairs.append((base, Case.from_facts(parts["target"], None, vocabulary)))
    reference = json.loads((folder / f"{name}.ref{mode and '-' + mode}.json").read_text())
    probability: Any = mode or "off"
    return pairs, reference["results"], MatchSettings(probability=probability)
