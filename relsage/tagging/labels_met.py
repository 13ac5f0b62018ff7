"""Advice about the labels that turn up in a run of scenes, and those that never do."""

from collections.abc import Iterable, Iterator

from relsage.advice import Advice
from relsage.lexicon.matching import covers, nearest_labels
from relsage.relations import RelationModel
from relsage.scene import Scene, word_key

MAX_READINGS = 25


class LabelsMet:
    def __init__(self, model: RelationModel) -> None:
        self._model, self._labels, self._told = model, set[str](), 0

    def note(self, scene: Scene) -> list[str]:
        """The scene's labels that were not met before."""
        labels = dict.fromkeys(word_key(thing.label) for thing in scene.objects)
        fresh = [label for label in labels if label not in self._labels]
        self._labels.update(fresh)
        return fresh

    def add(self, scene: Scene) -> Iterator[Advice]:
        """Note a scene, and say how the model reads its new labels, if it never learned them."""
        fresh = self.note(scene)
        if not fresh or self._told > MAX_READINGS:
            return
        sought = self._model.sought_labels  # its own choice of labels needs no remark
        for reading in self._model.readings(x for x in fresh if not sought.get(x)):
            self._told += 1
            if self._told > MAX_READINGS:
                yield Advice("remark", "Further new labels are read in the same way")
                return
            yield reading.advice

    def absent(self, sought: Iterable[str], given_senses: Iterable[str] = ()) -> Iterator[Advice]:
        """For the labels that were looked for, or given a sense, and that no object had."""
        for label in dict.fromkeys(sought):
            if not any(covers(label, present) for present in self._labels):
                yield self._with_nearest(f"No object is labeled {label!r} or a kind of it", label)
        for label in map(word_key, given_senses):
            if label not in self._labels and not self._model.label_counts.get(label):
                idle = f"The sense changed nothing for {label!r}: no object has that label"
                yield self._with_nearest(idle, label)

    def _with_nearest(self, text: str, label: str) -> Advice:
        nearest = nearest_labels(label, self._labels)
        return Advice("remark", f"{text}; the nearest labels are: {nearest}", (label,))
