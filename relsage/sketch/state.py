"""All that a sketch model knows at one moment."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from relsage.analogy.aligned.bits import Bits
from relsage.arrays import Doubles
from relsage.errors import InputError, nearest_words
from relsage.sketch.examples import Example, clean_label
from relsage.sketch.familiarity import standards
from relsage.sketch.mirrors import crowding, portraits
from relsage.sketch.pools import LevelPools
from relsage.sketch.settings import SketchSettings


class State(NamedTuple):
    """Never changed, only replaced."""

    settings: SketchSettings
    levels: list[LevelPools]
    examples: tuple[Example, ...]
    counts: Counter[str]  # of each label's examples; a label's number is its place here
    portraits: Bits  # see `mirrors`
    standards: Doubles  # [label]: how far from its pools a drawing of it may be

    @classmethod
    def of(
        cls, settings: SketchSettings, levels: list[LevelPools], examples: tuple[Example, ...]
    ) -> "State":
        """With all that follows from these."""
        counts, wholes = Counter(example.label for example in examples), portraits(levels)
        allowed = standards(examples, counts, crowding(wholes))
        return cls(settings, levels, examples, counts, wholes, allowed)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.counts)

    def number(self, label: str) -> int:
        name = clean_label(label, "the label asked for")
        if name not in self.counts:
            raise InputError(f"the model has no label {name!r}{nearest_words(name, self.counts)}")
        return self.labels.index(name)

    def relabeled(self, label: str, name: str | None) -> "State":
        """With a label renamed or, for None, forgotten."""
        names: dict[str, str | None] = {each: each for each in self.labels}
        names[self.labels[self.number(label)]] = name
        examples = [
            replace(each, label=new) for each in self.examples if (new := names[each.label])
        ]
        counts = Counter(example.label for example in examples)
        numbers = {label: number for number, label in enumerate(counts)}
        labels = np.array([numbers[new] if new else -1 for new in names.values()])
        kept = np.array([names[example.label] is not None for example in self.examples])
        places, totals = np.where(kept, kept.cumsum() - 1, -1), list(counts.values())
        levels = [level.renumbered(labels, places, totals) for level in self.levels]
        return State.of(self.settings, levels, tuple(examples))
