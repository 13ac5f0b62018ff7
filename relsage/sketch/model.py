"""The sketch recognizer: it learns in one pass, and takes new examples and labels at any time."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from relsage.analogy.aligned import Bits
from relsage.compiled import in_slices
from relsage.errors import InputError, ModelError
from relsage.ink import Drawing, Ink
from relsage.sketch import calibration
from relsage.sketch.encoding import AS_DRAWN, Readings, all_readings, cases, check_ink, encode
from relsage.sketch.explanation import PartMatch, SketchExplanation, Witness
from relsage.sketch.inspection import LabelView, SketchInspection, view_pool
from relsage.sketch.pools import Changes, LevelPools
from relsage.sketch.retrieval import Verdict, retrieve
from relsage.sketch.settings import SketchSettings
from relsage.storage import Arrays, Origin, load_archive, save_archive

KIND = "sketch"
BATCH = 256  # drawings held at once while classifying a stream
SLICE = 16


class LabelScore(msgspec.Struct, frozen=True, gc=False):
    label: str
    score: float


class Prediction(msgspec.Struct, frozen=True):
    labels: tuple[LabelScore, ...]  # best first
    unknown: bool  # the drawing is unlike anything learned, whatever the scores say
    familiarity: float

    @property
    def label(self) -> str:
        return self.labels[0].label


class _Example(msgspec.Struct, array_like=True, gc=False):
    label: str
    source: str
    fingerprint: str


class _Manifest(msgspec.Struct):
    settings: SketchSettings
    examples: list[_Example]  # pools are in the order in which their labels first occur here
    facts: list[list[str]]  # for each level, what its bits mean


class SketchModel:
    def __init__(self, settings: SketchSettings | None = None) -> None:
        try:  # msgspec checks ranges only when it converts
            stated = msgspec.to_builtins(settings or SketchSettings())
            self.settings = msgspec.convert(stated, SketchSettings)
        except (msgspec.ValidationError, TypeError) as error:
            raise InputError(f"sketch settings: {error}") from error
        self._pools = [LevelPools(level, self.settings) for level in self.settings.levels]
        self._examples: Counter[str] = Counter()
        self._learned: list[_Example] = []
        self._origin: Origin | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """In the order in which they were first learned."""
        return tuple(self._examples)

    @property
    def examples(self) -> dict[str, int]:
        """How many drawings of each label have been learned."""
        return dict(self._examples)

    def learn(
        self,
        drawings: Drawing | Ink | Iterable[Drawing | tuple[Ink, str] | Ink],
        labels: str | Iterable[str] | None = None,
    ) -> None:
        """Add examples: Drawings or (ink, label) pairs; or ink, with its `labels` or one for all.

        If any of them is refused, none is learned.
        """
        numbers = {label: number for number, label in enumerate(self._examples)}
        encoded, new = [], list[_Example]()
        for drawing in _labeled(drawings, labels):
            source = drawing.source or f"example {len(self._learned) + len(new) + 1}"
            label = clean_label(drawing.label, source)
            readings = AS_DRAWN if label in numbers else all_readings(self.settings)
            encoded.append(self._cases(drawing.ink, readings))
            numbers.setdefault(label, len(numbers))
            new.append(_Example(label, _short_source(source), _fingerprint(drawing.ink)))
        if encoded:
            self._examples.update(example.label for example in new)
            self._merge(encoded, [numbers[example.label] for example in new])
            self._learned += new

    def drop_label(self, label: str) -> None:
        """Forget a label, as if its examples had never been learned."""
        self._relabel(label, None)

    def rename_label(self, label: str, name: str) -> None:
        """If `name` is another label's, the two become one."""
        self._relabel(label, clean_label(name, "the new name"))

    def count_learned(self, inks: Iterable[Ink]) -> int:
        """How many of these very drawings are among the model's examples."""
        learned = {example.fingerprint for example in self._learned}
        return sum(_fingerprint(ink) in learned for ink in inks)

    def predict(self, ink: Ink, *, top: int | None = None) -> Prediction:
        """The labels with their probabilities, best first: all of them, or the `top` few."""
        return next(self.predict_many([ink], top=top))

    def predict_many(self, inks: Iterable[Ink], *, top: int | None = None) -> Iterator[Prediction]:
        """As `predict`, in order, on all cores."""
        if top is not None and top < 1:
            raise InputError(f"top should be at least 1, not {top}")
        stream = iter(inks)

        def classify(part: slice) -> list[Prediction]:
            verdict = self._retrieve([self._cases(ink, readings) for ink in batch[part]])
            return [self._prediction(verdict, column, top) for column in range(len(batch[part]))]

        readings = all_readings(self.settings)
        while batch := list(islice(stream, BATCH)):
            for predictions in in_slices(classify, len(batch), size=SLICE):
                yield from predictions

    def explain(
        self, ink: Ink, label: str | None = None, *, versus: str | None = None
    ) -> SketchExplanation:
        """Why `label` (the best, by default), and why not `versus` (the best of the others)."""
        drawing, levels = encode(ink, self.settings, all_readings(self.settings))
        probes = [[cases(parts) for parts in levels]]
        verdict = self._retrieve(probes)
        order = verdict.order[:, 0].tolist()
        chosen = order[0] if label is None else self._number(label)
        others = [number for number in order if number != chosen]
        rival = next(iter(others), None) if versus is None else self._number(versus)
        own = self._retrieve(probes, only=chosen)
        against = self._retrieve(probes, only=chosen if rival is None else rival)
        witness = Witness(self.settings, self._pools, self._sources, drawing)
        matches: list[PartMatch] = []
        for level, (parts, found) in enumerate(zip(levels, against.found, strict=True)):
            theirs = [0.0] * len(parts.kinds)
            if rival is not None:
                theirs = (witness.factor(level, found, rival) * found.evidence[rival]).tolist()
            matches += witness.matches(level, parts, own.found[level], chosen, theirs)
        finalists = order[: min(level.keep for level in self.settings.levels)]
        return SketchExplanation(
            label=self.labels[chosen],
            score=float(verdict.scores[chosen, 0]),
            evidence=float(own.evidence[chosen, 0]),
            versus=None if rival is None else self.labels[rival],
            unknown=self._prediction(verdict, 0, 1).unknown,
            sharpness=calibration.sharpness(self._totals(), self.settings),
            finalists={self.labels[n]: float(verdict.evidence[n, 0]) for n in finalists},
            parts=tuple(sorted(matches, key=lambda match: -match.lead)),
        )

    def inspect(self, label: str | None = None, *, top: int = 1) -> SketchInspection:
        """Every label, or one, with the `top` largest generalizations of each of its pools."""
        views, sources = [], self._sources
        for number in range(len(self.labels)) if label is None else [self._number(label)]:
            pools = tuple(
                view_pool(pools, level, number, top, sources)
                for level, pools in enumerate(self._pools, 1)
            )
            views.append(LabelView(self.labels[number], self._examples[self.labels[number]], pools))
        return SketchInspection(tuple(views))

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write one file. Replacing any but the one that this model came from takes `force`."""
        manifest = _Manifest(self.settings, self._learned, self._facts())
        arrays: dict[str, Any] = {}
        for level, pools in enumerate(self._pools, 1):
            arrays |= pools.to_arrays(f"level{level}")
        self._origin = save_archive(path, KIND, manifest, arrays, origin=self._origin, force=force)

    @classmethod
    def load(cls, path: str | Path) -> "SketchModel":
        model, origin = load_archive(path, KIND, cls._restore)
        model._origin = origin
        return model

    @classmethod
    def _restore(cls, content: Any, arrays: Arrays) -> "SketchModel":
        manifest = msgspec.convert(content, _Manifest)
        model = cls(manifest.settings)
        if manifest.facts != model._facts():
            raise ValueError("its facts are not the ones that this relsage states")
        model._learned = manifest.examples
        model._examples = Counter(example.label for example in manifest.examples)
        for level, pools in enumerate(model._pools, 1):
            pools.restore(arrays, f"level{level}", model._totals())
        return model

    @property
    def _sources(self) -> list[str]:
        return [example.source for example in self._learned]

    def _relabel(self, label: str, name: str | None) -> None:
        names: dict[str, str | None] = {each: each for each in self.labels}
        names[self.labels[self._number(label)]] = name
        kept = np.array([names[example.label] is not None for example in self._learned])
        self._learned = [
            msgspec.structs.replace(example, label=new)
            for example in self._learned
            if (new := names[example.label])
        ]
        self._examples = Counter(example.label for example in self._learned)
        numbers = np.array([self.labels.index(new) if new else -1 for new in names.values()])
        for pools in self._pools:
            pools.regroup(numbers, np.where(kept, kept.cumsum() - 1, -1), self._totals())

    def _merge(self, drawings: list[list[Bits]], labels: list[int]) -> None:
        def merge(part: slice) -> Changes:
            examples = [levels[part.start] for levels in drawings]
            (pools,) = self._pools[part]
            return pools.merge(examples, labels, len(self._learned))

        merged = in_slices(merge, len(self._pools), size=1)
        for pools, changes in zip(self._pools, merged, strict=True):
            pools.refit(changes, self._totals())

    def _totals(self) -> list[int]:
        return list(self._examples.values())

    def _facts(self) -> list[list[str]]:
        return [[str(fact) for fact in pools.facts] for pools in self._pools]

    def _cases(self, ink: Ink, readings: Readings) -> list[Bits]:
        return [cases(parts) for parts in encode(ink, self.settings, readings)[1]]

    def _retrieve(self, drawings: list[list[Bits]], only: int | None = None) -> Verdict:
        if not self._examples:
            raise ModelError("the sketch model has learned no drawings yet")
        return retrieve(self._pools, drawings, self._totals(), self.settings, only=only)

    def _prediction(self, verdict: Verdict, column: int, top: int | None) -> Prediction:
        order, labels = verdict.order[:top, column], self.labels
        names, scores = (labels[n] for n in order.tolist()), verdict.scores[order, column].tolist()
        evidence, examples = verdict.mean_evidence[order[0], column], self._totals()[order[0]]
        familiarity = calibration.familiarity(evidence, examples, len(labels), self.settings)
        unknown = familiarity < self.settings.unknown_below
        return Prediction(tuple(map(LabelScore, names, scores)), unknown, familiarity)

    def _number(self, label: str) -> int:
        name = clean_label(label, "the label asked for")
        if name not in self._examples:
            nearest = ", ".join(map(repr, get_close_matches(name, self.labels, cutoff=0)))
            raise InputError(f"the model has no label {name!r}; the nearest are {nearest}")
        return self.labels.index(name)


def clean_label(label: str | None, source: str) -> str:
    """Letter case is kept, since A and a are drawn differently."""
    if label is None:
        raise InputError(
            f"{source}: has no label; give one (--label, labels=), "
            "or keep pictures in a folder named for each label"
        )
    if not isinstance(label, str):
        raise InputError(f"{source}: a label is text, not {type(label).__name__}")
    if not label.strip():
        raise InputError(f"{source}: a label cannot be blank")
    text = " ".join(label.encode(errors="backslashreplace").decode().split())
    return unicodedata.normalize("NFC", text)


def _fingerprint(ink: Ink) -> str:
    return hashlib.blake2b(ink.points.tobytes(), digest_size=6).hexdigest()


def _short_source(source: str) -> str:
    """A file and its folder: a model that is passed on does not tell where it was made."""
    return "/".join(Path(source).parts[-2:]).encode(errors="backslashreplace").decode()


def _labeled(drawings: Any, labels: str | Iterable[str] | None) -> Iterator[Drawing]:
    if isinstance(drawings, Mapping):
        raise InputError("expected (ink, label) pairs, not a dict")
    if isinstance(drawings, str | Path):
        raise InputError(f"{drawings}: expected drawings, not a path; see stream_drawings")
    if not isinstance(labels, Iterable | None):
        raise InputError(f"a label is text, not {type(labels).__name__}")
    examples: Iterable[Any] = [drawings] if isinstance(drawings, Ink | Drawing) else drawings
    names = repeat(labels) if labels is None or isinstance(labels, str) else iter(labels)
    for example in examples:
        is_record = isinstance(example, tuple) and 1 <= len(example) <= len(Drawing._fields)
        drawing = Drawing(*example) if is_record else Drawing(example)
        check_ink(drawing.ink)
        yield drawing if labels is None else drawing._replace(label=next(names, None))
    if not isinstance(names, repeat) and next(names, None) is not None:
        raise InputError("there are more labels than drawings")
