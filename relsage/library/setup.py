"""What a library was indexed with: its model, its detector and its labels."""

import hashlib
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from relsage.arrays import Singles
from relsage.errors import InputError
from relsage.learner import Learner
from relsage.library.database import Database
from relsage.library.lessons import Taught
from relsage.scene import word_key
from relsage.scene.adaptation import Adaptation

if TYPE_CHECKING:
    from relsage.detection import DetectionSettings
    from relsage.detection.owl import OwlDetector
    from relsage.relations import RelationModel
    from relsage.tagging.relater import ModelSource

_RARE_EXAMPLES, _RARE_SHARE = 20, 0.0004


class Choices(msgspec.Struct):
    model: str = "general"  # a bundled one's name; empty if the library holds it
    model_digest: str = ""
    predicates: list[str] = []
    rare_predicates: list[str] = []  # with too few examples for a search to rest on
    detection: dict[str, Any] = {}
    only_labels: int = 0  # so many of `asked_for` stand in place of the model's labels
    labels: list[str] = []  # that were looked for, oldest first
    asked_for: list[str] = []
    rewrites: int = 0  # how often a lesson was changed or taken back


class _TaughtModel(NamedTuple):
    way: tuple[str, int]  # the untaught model's digest, and `Choices.rewrites`
    last_lesson: int
    model: "RelationModel"


class Setup:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._base: tuple[str, RelationModel] | None = None
        self._taught: _TaughtModel | None = None
        self._lock = threading.Lock()  # never taken within a transaction

    @property
    def choices(self) -> Choices:
        with self._database.decoding():
            return msgspec.json.decode(self._database.setting("choices") or b"{}", type=Choices)

    def change(self, **changes: Any) -> None:
        with self._database.writing():
            choices = msgspec.structs.replace(self.choices, **changes)
            self._database.set_setting("choices", msgspec.json.encode(choices))

    def add_labels(self, labels: list[str], *, asked_for: bool) -> None:
        with self._database.writing():
            choices = self.choices
            asked = [*choices.asked_for, *(labels if asked_for else ())]
            self.change(
                labels=[*dict.fromkeys(choices.labels + labels)], asked_for=[*dict.fromkeys(asked)]
            )

    def choose(
        self, detector: Any, labels: Sequence[str] | None, also_labels: Sequence[str]
    ) -> None:
        """What is not given stays as it was."""
        from relsage.detection import DetectionSettings

        if isinstance(labels, str) or isinstance(also_labels, str):
            raise InputError("labels are a list of words, not one string")
        detector = DetectionSettings(detector) if isinstance(detector, str) else detector
        if isinstance(detector, DetectionSettings):
            self.change(detection=msgspec.to_builtins(detector))
        if labels:
            own = list(dict.fromkeys(map(word_key, labels)))
            if own != self.choices.asked_for[: self.choices.only_labels]:
                self.change(only_labels=len(own), asked_for=own)
            self.add_labels(own, asked_for=True)
        if not self.choices.only_labels:
            self.add_labels(list(self.model.sought_labels), asked_for=False)
        self.add_labels(list(map(word_key, also_labels)), asked_for=True)

    def use_model(self, source: "ModelSource") -> None:
        """None keeps the library's own, or takes the default. A bundled model is stored by name."""
        from relsage.relations.model import BUNDLED_MODELS, RelationModel, bundled_name

        if source is None and not self.choices.model:
            return
        if isinstance(source, RelationModel):
            name, model, content = None, source, content_of(source.copy())
        else:
            name = bundled_name(source) if source else self.choices.model
            model = RelationModel.pretrained(name) if name else RelationModel.load(str(source))
            content = BUNDLED_MODELS[name].read_bytes() if name else content_of(model.copy())
        if (digest := hashlib.sha256(content).hexdigest()[:16]) != self.choices.model_digest:
            examples = model.predicate_counts
            least = min(_RARE_EXAMPLES, _RARE_SHARE * sum(examples.values()))
            rare = [word for word, count in examples.items() if count < least]
            with self._database.writing():
                self._database.set_setting("model", b"" if name else content)
                self.change(
                    model=name or "",
                    model_digest=digest,
                    predicates=list(examples),
                    rare_predicates=rare,
                )

    @property
    def model(self) -> "RelationModel":
        """With every lesson taught. It is never changed: another lesson makes another model."""
        with self._lock:
            with self._database.reading(), self._database.decoding():
                choices = self.choices
                way = choices.model_digest, choices.rewrites
                known = self._taught if self._taught and self._taught.way == way else None
                statement = "SELECT id, lesson FROM lessons WHERE id > ? ORDER BY id"
                rows = self._database.rows(statement, known.last_lesson if known else 0)
                examples = [msgspec.json.decode(x, type=Taught).example for _, x in rows]
            known = known or _TaughtModel(way, 0, self._with_directions(self.untaught_model))
            if any(examples):
                known = known._replace(model=known.model.copy())
                known.model.teach(filter(None, examples))
            self._taught = known._replace(last_lesson=rows[-1][0]) if rows else known
            return known.model

    @property
    def untaught_model(self) -> "RelationModel":
        return self._untaught(self.choices.model_digest)

    def note_rewritten_lesson(self) -> None:
        """The model must then be taught afresh."""
        with self._database.writing():
            self.change(rewrites=self.choices.rewrites + 1)

    @property
    def directions(self) -> dict[str, Singles]:
        """For each label that corrected boxes have taught, its term on the embedding."""
        return {label: np.frombuffer(x, np.float32) for label, (x, _) in self._box_lessons.items()}

    def set_direction(self, label: str, direction: Singles, untaught_weights: Singles) -> None:
        weights = untaught_weights.copy()
        weights[-len(direction) :] += direction
        with self._database.writing():
            own = self._box_lessons | {label: (direction.tobytes(), weights.tobytes())}
            if not direction.any():
                del own[label]
            if own != self._box_lessons:
                self._database.set_setting(self._directions_key, msgspec.json.encode(own))
                self.note_rewritten_lesson()

    @property
    def detection(self) -> "DetectionSettings":
        from relsage.detection import DetectionSettings

        return msgspec.convert(self.choices.detection, DetectionSettings)

    def detector(self, labels: Sequence[str]) -> "OwlDetector":
        """For finding these in stored features, with the scores that indexing would give."""
        from relsage.detection.owl import OwlDetector

        model = self.model
        counts = model.sought_labels | dict.fromkeys(self.choices.asked_for, 0)
        counts |= {label: counts.get(label, 0) for label in labels}
        named = model.settings.scores == "mention"
        return OwlDetector(self.detection, counts, named=named, adaptation=model.adaptation)

    @property
    def _directions_key(self) -> str:
        return f"directions of {self.detection.detector}"

    @property
    def _box_lessons(self) -> dict[str, tuple[bytes, bytes]]:
        stored = self._database.setting(self._directions_key) or b"{}"
        with self._database.decoding():
            return msgspec.json.decode(stored, type=dict[str, tuple[bytes, bytes]])

    def _with_directions(self, model: "RelationModel") -> "RelationModel":
        if own := self._box_lessons:
            rows = np.array([np.frombuffer(weights, np.float32) for _, weights in own.values()])
            adaptation = Adaptation(self.detection.detector, list(own), rows)
            (model := model.copy()).keep_adaptation(adaptation.over(model.adaptation))
            model.look_for([label for label in own if label not in model.sought_labels])
        return model

    def _untaught(self, digest: str) -> "RelationModel":
        from relsage.relations import RelationModel

        if not (self._base and self._base[0] == digest):
            if name := self.choices.model:
                self._base = digest, RelationModel.pretrained(name)
            else:
                with tempfile.TemporaryDirectory() as folder:
                    (file := Path(folder, "the library's model")).write_bytes(
                        self._database.setting("model") or b""
                    )
                    self._base = digest, RelationModel.load(file).copy()
        return self._base[1]


def content_of(model: Learner) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save(file := Path(folder, "model"))
        return file.read_bytes()
