"""The tables of `evaluate` and `compare`, as text that the terminal and the pages share."""

from collections.abc import Sequence
from typing import NamedTuple

from relsage.evaluation.comparison import Result
from relsage.evaluation.protocol import Protocol
from relsage.evaluation.scoring import Evaluation

MEANINGS = {
    "recall": "hits over all true rows, pooled",
    "per_pair_recall": "the same, with each pair answering once",
    "one_answer_recall": "the same, with one answer for all of a pair's rows",
    "per_image_recall": "each image's own recall, averaged",
    "mean_recall": "each predicate's own recall, averaged",
    "zero_shot_recall": "rows whose three words never occur together in training",
    "top1_accuracy": "true pairs whose first answer is among their predicates",
    "mean_ap": "each predicate's average precision, averaged",
}
COLUMN_MEANINGS = {
    "95% interval": "where the figure falls in 95% of resamplings of the images",
    "rows": "the true relations with this predicate",
    "answers": "how often it was given",
    "recall@": "the share of its rows that were found among that many answers an image, in %",
    "precision": "the share of its answers that are true rows, in %",
    "AP": "average precision: its precision, averaged as lower and lower scores are let in",
    "threshold": "the lowest score to keep, for the best balance of precision and recall",
    "F1 there": "that balance: the harmonic mean of the two, in %",
    "confused with": "the commonest wrong first answers to its rows, and for what share of them",
    "R@": "recall: the share of true rows found among that many answers an image, in %",
    "against ": "the 95% interval of the lead over that method, on the same images",
    "zero-shot R@": "recall of " + MEANINGS["zero_shot_recall"],
    "mean R@": MEANINGS["mean_recall"],
    "top-1 a pair": MEANINGS["top1_accuracy"],
    "ECE": "expected calibration error: how far scores are from how often they are right",
}
"""By the start of a column's name."""


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]

    @property
    def legend(self) -> dict[str, str]:
        return {
            column: meaning
            for column in self.columns
            for start, meaning in COLUMN_MEANINGS.items()
            if column.startswith(start)
        }


def figure_table(evaluation: Evaluation) -> Table:
    rows = [
        [
            name,
            f"{value:.2f}%",
            _interval(evaluation.intervals.get(name)),
            MEANINGS[name.partition("@")[0]],
        ]
        for name, value in evaluation.figures.items()
    ]
    if evaluation.ece is not None:
        meaning = "expected calibration error of the first answer, from 0 to 1"
        rows.append(["ece", _number(evaluation.ece, 3), "", meaning])
        meaning = "the same, with any of a pair's predicates counted right"
        rows.append(["per_pair_ece", _number(evaluation.per_pair_ece, 3), "", meaning])
    counts = f"{evaluation.images:,} images, {evaluation.rows:,} true rows"
    if evaluation.zero_shot_rows is not None:
        counts += f", {evaluation.zero_shot_rows:,} of them zero-shot"
    return Table(
        f"{evaluation.protocol}: {counts}", ["figure", "value", "95% interval", "meaning"], rows
    )


def predicate_table(evaluation: Evaluation, limit: int | None = None) -> Table:
    shown, count = evaluation.predicates[:limit], len(evaluation.predicates)
    rows = [
        [
            each.predicate,
            f"{each.rows:,}",
            f"{each.answers:,}",
            *(_number(value, 1) for value in (each.recall, each.precision, each.average_precision)),
            "" if each.threshold is None else f"{each.threshold:.3g}",
            _number(each.f1, 1),
            ", ".join(f"{other} {share:.0f}%" for other, share in each.confused_with.items()),
        ]
        for each in shown
    ]
    headline = evaluation.protocol.headline
    columns = ["predicate", "rows", "answers", headline, "precision", "AP", "threshold", "F1 there"]
    columns.append("confused with")
    whole = len(shown) == count
    title = "Each predicate" if whole else f"The {len(shown)} commonest of {count} predicates"
    return Table(title, columns, rows)


def comparison_tables(results: Sequence[Result]) -> list[Table]:
    protocols = dict.fromkeys(protocol for result in results for protocol in result.evaluations)
    tables = [_accuracy_table(results, protocol) for protocol in protocols]
    return [table for table in (*tables, _cost_table(results), _curve_table(results)) if table.rows]


def _accuracy_table(results: Sequence[Result], protocol: Protocol) -> Table:
    scored = {each.method: found for each in results if (found := each.evaluations.get(protocol))}
    first_name, first = next(iter(scored.items()))
    names = ("recall@100", "zero_shot_recall@50", "mean_recall@50")
    rows = [
        [
            method,
            _number(evaluation["recall@50"]),
            _interval(evaluation.intervals["recall@50"]),
            "" if evaluation is first else _interval(evaluation.lead_over(first), "+"),
            *(_number(evaluation.figures.get(name)) for name in names),
        ]
        for method, evaluation in scored.items()
    ]
    columns = ["method", "R@50", "95% interval", f"against {first_name}", "R@100"]
    columns += ["zero-shot R@50", "mean R@50"]
    if protocol.per_row:
        columns += ["top-1 a pair", "ECE"]
        for row, evaluation in zip(rows, scored.values(), strict=True):
            row += [_number(evaluation["top1_accuracy"]), _number(evaluation.ece, 3)]
    return Table(str(protocol), columns, rows)


def _cost_table(results: Sequence[Result]) -> Table:
    rows = [
        [each.method, _number(each.training_seconds), _number(each.pairs_per_second, 0)]
        for each in results
        if each.training_seconds is not None
    ]
    return Table("Cost", ["method", "training, seconds", "pairs a second"], rows)


def _curve_table(results: Sequence[Result]) -> Table:
    curves = {each.method: each.curve for each in results if each.curve}
    sizes = [f"{point.images:,}" for point in next(iter(curves.values()), [])]
    rows = [[name, *(_number(point.recall) for point in curve)] for name, curve in curves.items()]
    return Table("PREDT k=1 R@50, by the number of training images", ["method", *sizes], rows)


def _number(value: float | None, digits: int = 2) -> str:
    return "" if value is None else f"{value:,.{digits}f}"


def _interval(bounds: tuple[float, float] | None, sign: str = "") -> str:
    return "" if bounds is None else f"{bounds[0]:{sign}.1f} to {bounds[1]:{sign}.1f}"
