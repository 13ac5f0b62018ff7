"""What a library was indexed with: its model, its detector and its labels."""

import hashlib
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from relsage.library.database import Database
from relsage.library.lessons import Lesson

if TYPE_CHECKING:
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


class Setup:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._base: tuple[str, RelationModel] | None = None
        self._taught: tuple[str, list[int], RelationModel] | None = None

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

    def use_model(self, source: "ModelSource") -> None:
        """None keeps the library's own, or takes the default. A bundled model is stored by name."""
        from relsage.relations.model import BUNDLED_MODELS, RelationModel, bundled_name

        if source is None and not self.choices.model:
            return
        if isinstance(source, RelationModel):
            name, model, content = None, source, _content_of(source)
        else:
            name = bundled_name(source) if source else self.choices.model
            model = RelationModel.pretrained(name) if name else RelationModel.load(str(source))
            content = BUNDLED_MODELS[name].read_bytes() if name else _content_of(model)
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
        with self._database.reading():
            digest = self.choices.model_digest
            ids = [id_ for (id_,) in self._database.rows("SELECT id FROM lessons ORDER BY id")]
        known = self._taught
        if not (known and known[0] == digest and known[1] == ids[: len(known[1])]):
            known = digest, [], self._untaught(digest)
        model = known[2]
        if newer := ids[len(known[1]) :]:
            rows = self._database.rows(
                "SELECT lesson FROM lessons WHERE id BETWEEN ? AND ? ORDER BY id",
                newer[0],
                newer[-1],
            )
            with self._database.decoding():
                lessons = [msgspec.json.decode(lesson, type=Lesson) for (lesson,) in rows]
            if examples := [lesson.example for lesson in lessons if lesson.example]:
                model = model.copy()
                model.teach(examples)
        self._taught = digest, ids, model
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


def _content_of(model: "RelationModel") -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.copy().save(file := Path(folder, "model"))
        return file.read_bytes()
