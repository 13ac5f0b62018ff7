"""Reading a label that was never learned as a blend of its nearest learned kin in WordNet."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from relsage import lexicon
from relsage.advice import Advice
from relsage.arrays import Doubles, Indices
from relsage.lexicon.everyday import everyday_names
from relsage.lexicon.kin import KinIndex
from relsage.lexicon.table import lineage

MAX_KIN = 8
_SHARPNESS = 10.0  # how fast a neighbor's share falls with its kinship
_NARROW = 0.5  # the specificity from which a kind tells enough: `dog` does, and `animal` does not
_STRANGER = 0.3  # the kinship at which a neighbor counts no more than labels at large


class Reading(msgspec.Struct, frozen=True):
    """How a label that the model never learned is understood."""

    label: str
    sense: str | None
    gloss: str | None
    kin: list[str]
    other_senses: list[str]

    def __str__(self) -> str:
        if self.sense is None and not self.kin:
            return f"{self.label!r} is neither learned nor in WordNet, so only its box counts"
        taken = f"taken as {self.sense} ({self.gloss})" if self.sense else "not learned"
        kin = f"is read like {', '.join(self.kin)}" if self.kin else "has no learned kin"
        return f"{self.label!r} is {taken}, and {kin}"

    @property
    def advice(self) -> Advice:
        if self.sense is None and not self.kin:
            return Advice("unknown label", str(self), (self.label,))
        return Advice("unlearned label", str(self), tuple(self.other_senses))


class Blend(NamedTuple):
    """Learned labels, nearest first, and their shares. What is left goes to labels at large."""

    neighbors: Indices
    shares: Doubles
    synonym: bool = False


def blended(rows: NDArray[Any], blends: Sequence[Blend]) -> NDArray[Any]:
    """For each blend, its neighbors' rows mixed by their shares. The last row takes the rest."""
    mixed = [shares @ rows[labels] + (1 - shares.sum()) * rows[-1] for labels, shares, _ in blends]
    return np.array(mixed, rows.dtype).reshape(len(blends), *rows.shape[1:])


class UnseenLabels:
    """With `as_kinds`, a kind of a learned label is read as that label: a man as a person."""

    def __init__(
        self, labels: list[str], counts: Indices, chosen: Mapping[str, str], *, as_kinds: bool
    ) -> None:
        self._labels, self._chosen, self._as_kinds = labels, chosen, as_kinds
        self.learned = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        """The labels of learned relations, the commonest first."""
        self._numbers = {labels[number]: int(number) for number in self.learned}
        self._all_numbers = {label: number for number, label in enumerate(labels)}
        self.blend = lru_cache(maxsize=1 << 17)(self._blend)

    def relatives(self, word: str) -> Blend:
        """The other learned labels that are nearest to this one."""
        sense = self.sense(word)
        if sense is None or not len(self.learned):
            return Blend(self.learned[:0], np.zeros(0))
        others = [
            (self.learned[place], kinship)
            for place, kinship in self.kin.nearest(sense, MAX_KIN + 1)
            if kinship > _STRANGER and self._labels[self.learned[place]] != word
        ][:MAX_KIN]
        kinships = np.array([kinship for _, kinship in others])
        pull = np.exp(_SHARPNESS * (kinships - _STRANGER))
        synonym = bool(others) and others[0][1] > 1 - 1e-9
        return Blend(np.array([n for n, _ in others], np.int64), pull / (pull.sum() + 1), synonym)

    def same_labels(self, word: str) -> list[int]:
        """Of the model's: the word itself, and the one that it is read as."""
        blend, own = self.blend(word), self._all_numbers.get(word)
        return (blend.neighbors.tolist() if blend.synonym else []) + ([] if own is None else [own])

    def reading(self, word: str) -> Reading:
        blend, sense = self.blend(word), self.sense(word)
        kin = [self._labels[n] for n in blend.neighbors[blend.shares >= 0.1][:3]]
        others = [other.name for other in lexicon.senses(word) if other != sense][:4]
        name, gloss = sense or (None, None)
        return Reading(word, name, gloss, kin, others)

    def _blend(self, word: str) -> Blend:
        """A learned word is its own synonym."""
        same = self._numbers.get(word)
        if same is None and word not in self._chosen:
            same = self._numbers.get(lexicon.singular(word))
        if same is None and self._as_kinds:
            same = self._learned_kind(word)
        if same is None:
            blend = self.relatives(word)
            if not blend.synonym:
                return blend
            same = int(blend.neighbors[0])
        return Blend(np.array([same]), np.ones(1), synonym=True)

    def _learned_kind(self, word: str) -> int | None:
        """The narrowest learned label that the word is another name for, or a kind of."""
        name, sense = everyday_names().get(lexicon.singular(word)), self.sense(word)
        if name in self._numbers and word not in self._chosen:
            return self._numbers[name]
        kinds = lineage(sense.name) if sense else {}
        above = [(kinds[name], self._places[name]) for name in kinds.keys() & self._places.keys()]
        specificity, place = max(above, key=lambda kind: (kind[0], -kind[1]), default=(0, 0))
        is_person = bool(above) and self._senses[place] == lexicon.choose_sense("person")
        return int(self.learned[place]) if specificity >= _NARROW or is_person else None

    def sense(self, word: str) -> lexicon.Sense | None:
        return lexicon.choose_sense(word, self._chosen.get(word))

    @cached_property
    def kin(self) -> KinIndex:
        """Of the senses of the `learned` labels."""
        return KinIndex(self._senses)

    @cached_property
    def _places(self) -> dict[str, int]:
        """Each sense's first place among the `learned`."""
        return {s.name: place for place, s in reversed(list(enumerate(self._senses))) if s}

    @cached_property
    def _senses(self) -> tuple[lexicon.Sense | None, ...]:
        return tuple(self.sense(self._labels[number]) for number in self.learned)
