"""The tables, plots and pages of `sketch evaluate` and `sketch compare`."""

from collections.abc import Sequence

import numpy as np

from relsage.errors import InputError
from relsage.evaluation.sketches.baselines import Epoch
from relsage.evaluation.sketches.comparison import Trial
from relsage.evaluation.sketches.scoring import Accuracy, SketchEvaluation
from relsage.report.page import ScorePage
from relsage.report.scores import plots
from relsage.report.scores.tables import Table

NAMED_LABELS = 60  # in a confusion matrix; more would not be legible
_COLUMNS = ["drawings", "top-1", "top-5", "flagged unknown"]


def evaluation_tables(evaluation: SketchEvaluation) -> list[Table]:
    """The figures, the most confused pairs, and each label from best to worst."""
    overall = [evaluation.top1, evaluation.top5, evaluation.unknown]
    rows = [["learned labels", f"{evaluation.drawings:,}", *map(_number, overall)]]
    for name in ("recognized", "unrecognized"):
        if accuracy := getattr(evaluation, name):
            rows.append([f"{name} by the game", *_cells(accuracy)])
    if others := evaluation.other_labels:
        rows.append(
            ["labels never learned", f"{others.drawings:,}", "", "", _number(others.unknown)]
        )
    pairs = [[each.label, each.answer, str(each.drawings)] for each in evaluation.most_confused]
    labels = [[label, *_cells(accuracy)] for label, accuracy in evaluation.labels.items()]
    tables = [
        Table("Accuracy, %", ["drawings of", *_COLUMNS], rows),
        Table("Most confused", ["label", "taken for", "drawings"], pairs),
        Table("By label, %", ["label", *_COLUMNS], labels),
    ]
    return [table for table in tables if table.rows]


def evaluation_notes(evaluation: SketchEvaluation) -> list[str]:
    notes = []
    if evaluation.ece is not None:
        notes.append(f"Expected calibration error of the first answer: {evaluation.ece:.3f}")
    if evaluation.other_labels and evaluation.other_labels.auroc is not None:
        auroc = evaluation.other_labels.auroc
        notes.append(f"Familiarity tells learned labels from others with an AUROC of {auroc:.1f}%")
    return notes


def comparison_table(trials: Sequence[Trial]) -> Table:
    columns = ["method", "examples a label", "top-1", "top-5", "training, s", "drawings a second"]
    rows = [
        [
            trial.method,
            f"{trial.examples:.4g}",
            _number(trial.evaluation.top1),
            _number(trial.evaluation.top5),
            f"{trial.training_seconds:.2f}",
            f"{trial.drawings_per_second:,.0f}",
        ]
        for trial in trials
    ]
    return Table("Accuracy, %, and cost", columns, rows)


def evaluation_page(evaluation: SketchEvaluation, about: str) -> ScorePage:
    pictures = {}
    if evaluation.labels:
        pictures["Confusion matrix, best label first"] = confusion_matrix(evaluation)
        pictures["Do the scores mean what they say?"] = plots.reliability_diagram(
            evaluation.reliability
        )
    notes, tables = evaluation_notes(evaluation), evaluation_tables(evaluation)
    return ScorePage("Sketch evaluation", about, notes, tables, pictures)


def comparison_page(trials: Sequence[Trial], about: str) -> ScorePage:
    pictures = {"Top-1 accuracy": accuracy_plot(trials)}
    for trial in {trial.method: trial for trial in trials if trial.history}.values():
        caption = f"Training {trial.method} on {trial.examples:.4g} examples a label"
        pictures[f"{caption}: accuracy"] = training_curves(trial.history, "accuracy")
        pictures[f"{caption}: loss"] = training_curves(trial.history, "loss")
    tables = [comparison_table(trials)]
    return ScorePage("Sketch comparison", about, [], tables, pictures)


def accuracy_plot(trials: Sequence[Trial]) -> bytes:
    """Learning curves if there are several training sizes, and bars if there is one."""
    curves: dict[str, list[tuple[float, float]]] = {}
    for trial in trials:
        curves.setdefault(trial.method, []).append((trial.examples, trial.evaluation.top1 or 0.0))
    if len(curves) < len(trials):
        return plots.learning_curves(curves, "examples of each label", "top-1, %")
    return plots.bars({method: points[0][1] for method, points in curves.items()}, "top-1, %")


def confusion_matrix(evaluation: SketchEvaluation) -> bytes:
    if not evaluation.labels:
        raise InputError("no drawing has a learned label, so there is no confusion matrix to draw")
    counts = np.array(evaluation.confusion)
    axes = plots.new_axes("first answer", "label, from most to least accurate", height=5.8)
    image = axes.imshow(100 * counts / counts.sum(1, keepdims=True), "Blues", vmin=0, vmax=100)
    axes.figure.colorbar(image, label="% of the label's drawings", shrink=0.6)
    axes.grid(False)
    if len(evaluation.confusion_labels) <= NAMED_LABELS:
        names = list(map(plots.plain, evaluation.confusion_labels))
        size = min(9.0, 230 / len(names))
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize=size)
        axes.set_yticks(range(len(counts)), names[: len(counts)], fontsize=size)
    return plots.png(axes)


def training_curves(history: Sequence[Epoch], measure: str) -> bytes:
    axes = plots.new_axes("epoch", measure)
    for color, name, prefix in zip(
        plots.COLORS, ("training", "validation"), ("", "validation_"), strict=False
    ):
        values = [getattr(epoch, prefix + measure) for epoch in history]
        if None not in values:
            axes.plot([epoch.epoch for epoch in history], values, ".-", color=color, label=name)
    axes.locator_params(axis="x", integer=True)
    axes.legend(frameon=False)
    return plots.png(axes)


def _cells(accuracy: Accuracy) -> list[str]:
    shares = (accuracy.top1, accuracy.top5, accuracy.unknown)
    return [f"{accuracy.drawings:,}", *map(_number, shares)]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
