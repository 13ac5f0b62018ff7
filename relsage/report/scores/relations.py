"""The HTML reports of `evaluate` and `compare`."""

from collections.abc import Sequence

from relsage.evaluation.comparison import Result
from relsage.evaluation.scoring import Evaluation
from relsage.report.page import ScorePage
from relsage.report.scores import plots
from relsage.report.scores.tables import comparison_tables, figure_table, predicate_table

PLOTTED_PREDICATES = 15


def evaluation_page(evaluation: Evaluation, about: str, notes: Sequence[str]) -> ScorePage:
    recalls = {each.predicate: each.recall for each in evaluation.predicates[:PLOTTED_PREDICATES]}
    pictures = {
        "The commonest predicates": plots.bars(recalls, f"{evaluation.protocol.headline}, %")
    }
    if evaluation.reliability:
        pictures["Do the scores mean what they say?"] = plots.reliability_diagram(
            evaluation.reliability
        )
    tables = [figure_table(evaluation), predicate_table(evaluation)]
    return ScorePage("Evaluation", about, notes, tables, pictures)


def comparison_page(results: Sequence[Result], about: str, notes: Sequence[str]) -> ScorePage:
    pictures = {}
    for protocol in dict.fromkeys(each for result in results for each in result.evaluations):
        scored = {
            each.method: found for each in results if (found := each.evaluations.get(protocol))
        }
        if protocol.k == 1:
            recalls = {method: each["recall@50"] for method, each in scored.items()}
            intervals = [each.intervals["recall@50"] for each in scored.values()]
            pictures[str(protocol)] = plots.bars(recalls, "R@50 and its 95% interval, %", intervals)
    if any(result.curve for result in results):
        pictures["Learning curves"] = curve_plot(results)
    return ScorePage("Comparison", about, notes, comparison_tables(results), pictures)


def curve_plot(results: Sequence[Result]) -> bytes:
    series = {
        result.method: [(point.images, point.recall) for point in result.curve]
        for result in results
        if result.curve
    }
    return plots.learning_curves(series, "training images", "PREDT k=1 R@50, %")
