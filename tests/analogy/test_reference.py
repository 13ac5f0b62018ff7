"""Against SME v4's own results."""

from pathlib import Path

import numpy as np
import pytest

from relsage.analogy import match
from tests.analogy.suites import SUITES, read_suite

PAIRS, RESULTS, SETTINGS = read_suite(Path(__file__).parent / "sme4", "own")


@pytest.mark.parametrize(
    ("pair", "result"), list(zip(PAIRS, RESULTS, strict=True)), ids=[r["id"] for r in RESULTS]
)
def test_top_mapping_is_the_references_on_our_pairs(pair, result):
    _check(match(*pair, SETTINGS), result)


@pytest.mark.parametrize("suite", SUITES)
def test_top_mapping_is_the_references_on_outside_suites(data, suite):
    pairs, results, settings = read_suite(data / "sme", suite)
    for pair, result in zip(pairs, results, strict=True):
        _check(match(*pair, settings), result)


def _check(mappings, result):
    assert bool(mappings) == bool(result["mappings"]), result["id"]
    if not mappings:
        return
    assert mappings[0].score == pytest.approx(result["score"], rel=1e-5), result["id"]
    assert mappings[0].self_scores == pytest.approx(
        (result["self_base"], result["self_target"]), 1e-4
    )
    for name in ("mean", "base", "target", "max", "even"):
        assert mappings[0].normalized(name) == pytest.approx(result[f"norm_{name}"], rel=1e-4)
    # Rounding orders mappings that tie, so the reference's first is any of our best.
    expected = result["mappings"][0]
    tied = [mapping for mapping in mappings if np.isclose(mapping.score, result["score"])]
    assert (
        dict(expected["entities"]),
        sorted(expected["expressions"]),
        sorted(expected["inferences"]),
    ) in [_content(mapping) for mapping in tied], result["id"]


def _content(mapping):
    expressions = sorted([str(pair.base), str(pair.target)] for pair in mapping.expressions)
    return mapping.entities, expressions, sorted(map(str, mapping.inferences))
