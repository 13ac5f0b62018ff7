"""Predictions against the truth: every figure of one protocol."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from typing import Any

import msgspec
import numpy as np

from relsage.arrays import Doubles, Flags
from relsage.errors import InputError
from relsage.evaluation import metrics
from relsage.evaluation.metrics import Bin
from relsage.evaluation.protocol import (
    Pair,
    Protocol,
    Row,
    Triple,
    by_pair,
    claim_rows,
    first_answers,
    once_a_pair,
    once_a_row,
    ranked_predictions,
    rows_of,
    things_of,
)
from relsage.scene import Scene

# The predictions that Lu et al. released answer row by row, and 7% of their repeated pairs get
# unlike answers. Up to this share that is taken as noise; more would be use of the row count.
MAX_VARIED_SHARE = 0.1
FEW_IMAGES = 20
CONFUSIONS = 3


class PredicateFigures(msgspec.Struct, frozen=True):
    """One predicate, in per cent. `f1` is reached by keeping scores of `threshold` or more."""

    predicate: str
    rows: int
    answers: int
    recall: float
    precision: float | None
    average_precision: float
    threshold: float | None
    f1: float
    confused_with: dict[str, float] = {}  # the commonest wrong first answers to its rows


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    """`figures` are in per cent, and `intervals` hold 95% of each over resampled images.

    The two calibration errors are from 0 to 1, and None unless PREDT's scores are probabilities.
    `varied_pairs` counts the repeated pairs that were allowed unlike answers for their rows.
    Of the `unasked_pairs`, `reversed_pairs` are true ones answered only the other way round,
    and `stray_pairs` have an object that PREDT did not give.
    """

    protocol: Protocol
    images: int
    rows: int
    pairs: int
    zero_shot_rows: int | None
    varied_pairs: int
    unasked_pairs: int
    reversed_pairs: int
    stray_pairs: int
    figures: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    ece: float | None
    per_pair_ece: float | None
    reliability: list[Bin]
    predicates: list[PredicateFigures]
    resampled: list[float]  # the headline figure under each resampling

    def __getitem__(self, figure: str) -> float:
        return self.figures[figure]

    @property
    def notes(self) -> list[str]:
        """What a reader of the figures has to know."""
        notes = []
        if self.varied_pairs:
            notes.append(
                f"The predictions answer row by row, and {self.varied_pairs:,} repeated pairs got "
                "unlike answers. They count as given; one_answer_recall allows each pair one."
            )
        if self.reversed_pairs:
            notes.append(
                f"{self.reversed_pairs:,} predicted pairs are true ones reversed, with the "
                "subject as the object, and cannot hit."
            )
        if self.stray_pairs:
            notes.append(
                f"{self.stray_pairs:,} predicted pairs have an object whose label or box is not "
                "the truth's, and cannot hit."
            )
        if others := self.unasked_pairs - self.reversed_pairs - self.stray_pairs:
            notes.append(
                f"{others:,} predicted pairs are not among those that PREDT asks "
                "about, and take up places; `relate --annotated-pairs` answers only those."
            )
        if self.intervals and self.images < FEW_IMAGES:
            notes.append(f"From under {FEW_IMAGES} images, the intervals come out too narrow.")
        if self.zero_shot_rows is None:
            notes.append("Zero-shot recall needs the training data: --train DATA.")
        return notes

    def lead_over(self, other: "Evaluation") -> tuple[float, float]:
        """95% of the headline's lead over another's on the same truth, resampled alike."""
        return _interval(np.subtract(self.resampled, other.resampled))

    def as_record(self) -> dict[str, Any]:
        """Plain data for JSON, with the figures at top level."""
        rest = msgspec.to_builtins(self)
        del rest["protocol"], rest["resampled"]
        protocol = self.protocol
        head = {"task": protocol.task, "k": protocol.k, "protocol": str(protocol)}
        return {**head, **rest.pop("figures"), **rest}


class _Tally:
    """What became of each true row, true pair and answer, in parallel lists."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.images = self.unasked_pairs = self.reversed_pairs = self.stray_pairs = 0
        self.triples: list[Triple] = []
        self.row_images: list[int] = []
        # The rank that claims each row, when asking once a pair, and once a row in two readings.
        self.per_pair_ranks: list[float] = []
        self.one_answer_ranks: list[float] = []
        self.as_listed_ranks: list[float] = []
        self.variety: Counter[tuple[int, int]] = Counter()  # pairs by (rows, predicates given)
        self.pair_images: list[int] = []
        self.pair_right: list[bool] = []
        # (score, right): first answers a row and a pair, and all answers by their predicate.
        self.row_firsts: list[tuple[float, bool]] = []
        self.pair_firsts: list[tuple[float, bool]] = []
        self.answers: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
        self.confusions: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, truth: Scene, predicted: Scene) -> None:
        rows, ranked = rows_of(truth), ranked_predictions(truth, predicted, self.protocol.task)
        answers = once_a_pair(ranked, self.protocol.k)[: self.protocol.top]
        ranks = claim_rows(answers, rows, self.protocol.task)
        self.per_pair_ranks += ranks
        claiming = set(ranks)
        for rank, answer in enumerate(answers):
            self.answers[answer.triple[1]].append((answer.score, rank in claiming))
        if self.protocol.per_row:
            self._add_per_row(ranked, answers, rows)
        self.triples += [row.triple for row in rows]
        self.row_images += [self.images] * len(rows)
        self._add_first_answers(answers, rows)
        if self.protocol.task == "predt":
            self._add_unasked(truth, {each.pair for each in answers}, {row.pair for row in rows})
        self.images += 1

    @property
    def varied_pairs(self) -> int:
        """Repeated pairs with unlike answers, if the predictions were plainly made row by row."""
        if any(given > rows for rows, given in self.variety):
            return 0
        repeated = sum(count for (rows, _), count in self.variety.items() if rows > 1)
        varied = sum(count for (_, given), count in self.variety.items() if given > 1)
        return varied if varied <= MAX_VARIED_SHARE * repeated else 0

    @property
    def row_ranks(self) -> list[float]:
        if not self.protocol.per_row:
            return self.per_pair_ranks
        return self.as_listed_ranks if self.varied_pairs else self.one_answer_ranks

    def _add_per_row(self, ranked: list[Row], answers: list[Row], rows: list[Row]) -> None:
        listed = Counter(row.pair for row in rows)
        self.one_answer_ranks += claim_rows(once_a_row(answers, listed), rows, "predt")
        self.as_listed_ranks += claim_rows(once_a_row(ranked, listed), rows, "predt")
        for pair, given in by_pair(ranked).items():
            self.variety[listed[pair] or 1, len({row.triple for row in given})] += 1

    def _add_unasked(self, truth: Scene, answered: set[Pair], asked: set[Pair]) -> None:
        if unasked := answered - asked:
            given, unanswered = set(things_of(truth)), asked - answered
            self.unasked_pairs += len(unasked)
            self.reversed_pairs += sum(pair[::-1] in unanswered for pair in unasked)
            self.stray_pairs += sum(not given.issuperset(pair) for pair in unasked)

    def _add_first_answers(self, answers: list[Row], rows: list[Row]) -> None:
        first = first_answers(answers, rows, self.protocol.task)
        right = dict.fromkeys((row.pair for row in rows), False)
        true = {(row.pair, row.triple) for row in rows}
        for row in rows:
            if answer := first.get(row.pair):
                self.row_firsts.append((answer.score, answer.triple == row.triple))
                right[row.pair] |= answer.triple == row.triple
                if (row.pair, answer.triple) not in true:
                    self.confusions[row.triple[1]][answer.triple[1]] += 1
        self.pair_firsts += [(answer.score, right[pair]) for pair, answer in first.items()]
        self.pair_right += right.values()
        self.pair_images += [self.images] * len(right)


def score(
    truth: Sequence[Scene],
    predictions: Iterable[Scene],
    protocol: Protocol | None = None,
    *,
    seen: Set[Triple] | Sequence[Set[Triple]] | None = None,
    resamples: int = metrics.RESAMPLES,
) -> Evaluation:
    """Score one predicted scene for each true scene, in the same order.

    `seen` holds the training triples, for zero-shot recall: one set, or one for each scene.
    With `resamples=0` there are no intervals.
    """
    if not any(scene.relations for scene in truth):
        raise InputError("the truth has no relations to score against")
    tally = _Tally(protocol or Protocol())
    for true, predicted in zip(truth, predictions, strict=True):
        tally.add(true, predicted)
    unseen = _unseen(tally, seen)
    shares = _figures(tally, unseen, metrics.image_weights(tally.images, resamples))
    samples = {name: 100 * values for name, values in shares.items()}
    predt = tally.protocol.task == "predt"
    row_bins = metrics.reliability(*_columns(tally.row_firsts)) if predt else []
    pair_bins = metrics.reliability(*_columns(tally.pair_firsts)) if predt else []
    predicates = _predicate_figures(tally)
    figures = {name: float(values[0]) for name, values in samples.items()}
    figures["mean_ap"] = float(np.mean([each.average_precision for each in predicates]))
    return Evaluation(
        protocol=tally.protocol,
        images=tally.images,
        rows=len(tally.triples),
        pairs=len(tally.pair_right),
        zero_shot_rows=None if seen is None else int(unseen.sum()),
        varied_pairs=tally.varied_pairs,
        unasked_pairs=tally.unasked_pairs,
        reversed_pairs=tally.reversed_pairs,
        stray_pairs=tally.stray_pairs,
        figures=figures,
        intervals={name: _interval(values) for name, values in samples.items() if resamples},
        ece=metrics.calibration_error(row_bins),
        per_pair_ece=metrics.calibration_error(pair_bins),
        reliability=row_bins,
        predicates=predicates,
        resampled=samples[tally.protocol.headline].tolist(),
    )


def _unseen(tally: _Tally, seen: Set[Triple] | Sequence[Set[Triple]] | None) -> Flags:
    if seen is None:
        return np.zeros(len(tally.triples), np.bool_)
    by_image = [seen] * tally.images if isinstance(seen, Set) else seen
    rows = zip(tally.triples, tally.row_images, strict=True)
    return np.array([triple not in by_image[image] for triple, image in rows])


def _figures(tally: _Tally, unseen: Flags, weights: Doubles) -> dict[str, Doubles]:
    """Each figure, as a share of 1, under each weighting of the images."""
    image, ranks = np.array(tally.row_images), np.array(tally.row_ranks)
    _, predicate = np.unique([triple[1] for triple in tally.triples], return_inverse=True)
    figures = {}
    for cutoff in tally.protocol.cutoffs:
        found = ranks < cutoff
        at = f"recall@{cutoff}"
        figures[at] = metrics.pooled_share(found, image, weights)
        if tally.protocol.per_row:
            found_once = np.array(tally.per_pair_ranks) < cutoff
            figures[f"per_pair_{at}"] = metrics.pooled_share(found_once, image, weights)
        if tally.varied_pairs:
            found_alike = np.array(tally.one_answer_ranks) < cutoff
            figures[f"one_answer_{at}"] = metrics.pooled_share(found_alike, image, weights)
        figures[f"per_image_{at}"] = metrics.per_image_share(found, image, weights)
        figures[f"mean_{at}"] = metrics.grouped_share(found, image, predicate, weights)
        if unseen.any():
            figures[f"zero_shot_{at}"] = metrics.pooled_share(found[unseen], image[unseen], weights)
    right, pair_image = np.array(tally.pair_right), np.array(tally.pair_images)
    figures["top1_accuracy"] = metrics.pooled_share(right, pair_image, weights)
    return figures


def _predicate_figures(tally: _Tally) -> list[PredicateFigures]:
    """The truth's predicates, commonest first. Recall is taken at the first cutoff."""
    found = defaultdict(list)
    for triple, rank in zip(tally.triples, tally.row_ranks, strict=True):
        found[triple[1]].append(rank < tally.protocol.cutoffs[0])
    figures = []
    for predicate, rows in found.items():
        answers = tally.answers[predicate]
        ranking = metrics.rank_quality(*_columns(answers), len(rows))
        figures.append(
            PredicateFigures(
                predicate=predicate,
                rows=len(rows),
                answers=len(answers),
                recall=100 * sum(rows) / len(rows),
                precision=100 * ranking.precision if answers else None,
                average_precision=100 * ranking.average_precision,
                threshold=ranking.threshold,
                f1=100 * ranking.f1,
                confused_with={
                    other: 100 * count / len(rows)
                    for other, count in tally.confusions[predicate].most_common(CONFUSIONS)
                },
            )
        )
    return sorted(figures, key=lambda each: (-each.rows, each.predicate))


def _columns(answers: list[tuple[float, bool]]) -> tuple[Doubles, Flags]:
    table = np.array(answers, np.float64).reshape(-1, 2)
    return table[:, 0], table[:, 1] > 0


def _interval(values: Doubles) -> tuple[float, float]:
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)
