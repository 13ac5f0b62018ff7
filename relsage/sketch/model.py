"""The sketch recognizer: it learns in one pass, and takes new examples and labels at any time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Self

import msgspec
import numpy as np

from relsage.compiled import in_slices
from relsage.errors import InputError, check_stored
from relsage.ink import Drawing, Ink
from relsage.learner import Learner
from relsage.sketch.encoding import Encoder
from relsage.sketch.examples import Example, clean_label, fingerprint, labeled_drawings
from relsage.sketch.explanation import SketchExplanation, explain
from relsage.sketch.familiarity import MEASURED, distances
from relsage.sketch.inspection import SketchInspection, inspect
from relsage.sketch.pools import LevelPools
from relsage.sketch.retrieval import Prediction, predictions, retrieve
from relsage.sketch.settings import SketchSettings
from relsage.sketch.state import State
from relsage.storage.archive import Arrays

BATCH = 256  # drawings held at once while classifying a stream
SLICE = 64
# Settings that files of format 1 do not state, and had other values then.
_FORMAT_1 = {"rivals": 1_000_000, "own_standard": False, "ties_by_total": False}


class _Manifest(msgspec.Struct):
    settings: SketchSettings
    examples: tuple[Example, ...]  # pools are in the order in which their labels first occur here
    facts: list[list[str]]  # for each level, what its bits mean


class SketchModel(Learner):
    KIND = "sketch"

    def __init__(self, settings: SketchSettings | None = None) -> None:
        super().__init__()
        try:  # msgspec checks ranges only when it converts
            stated = msgspec.to_builtins(settings or SketchSettings())
            self.settings = msgspec.convert(stated, SketchSettings)
        except (msgspec.ValidationError, TypeError) as error:
            raise InputError(f"sketch settings: {error}") from error
        levels = [LevelPools.empty(level, self.settings) for level in self.settings.levels]
        self._state = State.of(self.settings, levels, ())

    @property
    def labels(self) -> tuple[str, ...]:
        """In the order in which they were first learned."""
        return self._state.labels

    @property
    def examples(self) -> dict[str, int]:
        """How many drawings of each label have been learned."""
        return dict(self._state.counts)

    @property
    def summary(self) -> str:
        return f"{len(self.labels):,} labels, from {len(self._state.examples):,} drawings"

    def learn(
        self,
        drawings: Drawing | Ink | Iterable[Drawing | tuple[Ink, str] | Ink],
        labels: str | Iterable[str] | None = None,
    ) -> None:
        """Add examples: Drawings or (ink, label) pairs; or ink with its `labels` or one for all."""
        with self._lock.writing():
            state = self._state
            counts, encoded, new, ranks = state.counts.copy(), [], list[Example](), []
            for drawing in labeled_drawings(drawings, labels):
                new.append(example := Example.of(drawing, len(state.examples) + len(new) + 1))
                ranks.append(counts[example.label])
                encoder = Encoder(drawing.ink, self.settings)
                encoded.append(encoder.all_cases(as_drawn=ranks[-1] > MEASURED))
                counts[example.label] += 1
            numbers = {label: number for number, label in enumerate(counts)}
            owners, totals = np.array([numbers[each.label] for each in new]), list(counts.values())

            def learn_level(part: slice) -> LevelPools:
                cases, (pools,) = [each[part.start] for each in encoded], state.levels[part]
                return pools.with_examples(cases, owners, len(state.examples), totals)

            if new:
                levels = in_slices(learn_level, len(state.levels), size=1)
                for number, distance in distances(levels, encoded, owners, ranks):
                    new[number] = msgspec.structs.replace(new[number], distance=distance)
                examples = (*state.examples, *new)
                self._state = State.of(self.settings, levels, examples)

    def drop(self, label: str) -> None:
        """Forget a label, as if its examples had never been learned."""
        with self._lock.writing():
            self._state = self._state.relabeled(label, None)

    def rename(self, label: str, name: str) -> None:
        """If `name` is another label's, the two become one."""
        with self._lock.writing():
            self._state = self._state.relabeled(label, clean_label(name, "the new name"))

    drop_label, rename_label = drop, rename

    def count_learned(self, inks: Iterable[Ink]) -> int:
        """How many of these very drawings are among the model's examples."""
        learned = {example.fingerprint for example in self._state.examples}
        return sum(fingerprint(ink) in learned for ink in inks)

    def predict(self, ink: Ink, *, top: int | None = None) -> Prediction:
        """The labels with their probabilities, best first: all of them, or the `top` few."""
        return next(self.predict_many([ink], top=top))

    def predict_many(self, inks: Iterable[Ink], *, top: int | None = None) -> Iterator[Prediction]:
        """As `predict`, in order, on all cores."""
        if top is not None and top < 1:
            raise InputError(f"top should be at least 1, not {top}")
        state, stream = self._state, iter(inks)

        def classify(part: slice) -> list[Prediction]:
            cases = [Encoder(ink, self.settings).all_cases() for ink in batch[part]]
            return predictions(state, retrieve(state, cases), top)

        while batch := list(islice(stream, BATCH)):
            for found in in_slices(classify, len(batch), size=SLICE):
                yield from found

    def explain(
        self, ink: Ink, label: str | None = None, *, versus: str | None = None
    ) -> SketchExplanation:
        """Why `label` (the best, by default), and why not `versus` (the best of the others)."""
        return explain(self._state, ink, label, versus)

    def inspect(
        self, label: str | None = None, *, items: int = 1, top: int | None = None
    ) -> SketchInspection:
        """Every label, or one, with the largest `items` (or `top`) of each of its pools."""
        return inspect(self._state, label, top or items)

    def to_state(self) -> tuple[Any, Arrays]:
        state, arrays = self._state, dict[str, Any]()
        for number, level in enumerate(state.levels, 1):
            arrays |= level.to_arrays(f"level{number}")
        return _Manifest(self.settings, state.examples, self._facts()), arrays

    @classmethod
    def from_state(cls, content: Any, arrays: Arrays) -> Self:
        stated = _FORMAT_1 | content["settings"]
        manifest = msgspec.convert(content | {"settings": stated}, _Manifest)
        model, counts = cls(manifest.settings), Counter(each.label for each in manifest.examples)
        check_stored(manifest.facts == model._facts(), "facts")
        levels = [
            level.restored(arrays, f"level{number}", list(counts.values()))
            for number, level in enumerate(model._state.levels, 1)
        ]
        model._state = State.of(model.settings, levels, manifest.examples)
        return model

    def _facts(self) -> list[list[str]]:
        return [[str(fact) for fact in level.facts] for level in self._state.levels]
