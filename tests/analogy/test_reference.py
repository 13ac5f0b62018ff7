"""Against SME v4's own results."""

import numpy as np
import pytest

from relsage.analogy import match
from scripts.benchmark_analogy import SUITES, read_suite


@pytest.mark.parametrize("suite", SUITES)
def test_top_mapping_is_the_references(data, suite):
    pairs, results, settings = read_suite(data / "sme", suite)
    for (base, target), result in zip(pairs, results, strict=True):
        mappings = match(base, target, settings)
        assert mappings[0].score == pytest.approx(result["score"], rel=1e-5), result["id"]
        assert mappings[0].self_scores == pytest.approx(
            (result["self_base"], result["self_target"]), 1e-4
        )
        for name in ("mean", "base", "target", "max", "even"):
            assert mappings[0].normalized(name) == pytest.approx(result[f"norm_{name}"], rel=1e-4)
        # Rounding orders mappings that tie, so the reference's first is any of our best.
        expected = result["mappings"][0]
        tied = [mapping for mapping in mappings if np.isclose(mapping.score, result["score"])]
        assert [_content(mapping) for mapping in tied].count(
            (
                dict(expected["entities"]),
                sorted(expected["expressions"]),
                sorted(expected["inferences"]),
            )
        ), result["id"]


def _content(mapping):
    expressions = sorted([str(pair.base), str(pair.target)] for pair in mapping.expressions)
    return mapping.entities, expressions, sorted(map(str, mapping.inferences))
