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
        self._learned = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        self._numbers = {labels[number]: int(number) for number in self._learned}
        self._all_numbers = {label: number for number, label in enumerate(labels)}
        self.blend = lru_cache(maxsize=1 << 17)(self._blend)

    def relatives(self, word: str) -> Blend:
        """The other learned labels that are nearest to this one."""
        sense = self.sense(word)
        if sense is None or not len(self._learned):
            return Blend(self._learned[:0], np.zeros(0))
        kinship = lexicon.kinships(sense, self._senses)
        kinship[self._learned == self._numbers.get(word)] = 0
        nearest = np.argsort(-kinship, kind="stable")[:MAX_KIN]
        nearest = nearest[kinship[nearest] > _STRANGER]
        pull = np.exp(_SHARPNESS * (kinship[nearest] - _STRANGER))
        synonym = bool(kinship.max() > 1 - 1e-9)
        return Blend(self._learned[nearest], pull / (pull.sum() + 1), synonym)

    def kinships(self, word: str) -> Doubles:
        """With each of the model's labels: 1 for itself, or for one that it is read as."""
        found, blend, sense = np.zeros(len(self._labels)), self.blend(word), self.sense(word)
        if sense is not None and len(self._learned):
            found[self._learned] = lexicon.kinships(sense, self._senses)
        if blend.synonym:
            found[blend.neighbors] = 1
        if word in self._all_numbers:
            found[self._all_numbers[word]] = 1
        return found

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
        above = [(kinds[s.name], n) for n, s in enumerate(self._senses) if s and s.name in kinds]
        specificity, place = max(above, key=lambda kind: kind[0], default=(0, 0))
        is_person = bool(above) and self._senses[place] == lexicon.choose_sense("person")
        return int(self._learned[place]) if specificity >= _NARROW or is_person else None

    def sense(self, word: str) -> lexicon.Sense | None:
        return lexicon.choose_sense(word, self._chosen.get(word))

    @cached_property
    def _senses(self) -> tuple[lexicon.Sense | None, ...]:
        return tuple(self.sense(self._labels[number]) for number in self._learned)
