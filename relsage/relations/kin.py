"""Reading a label that was never learned as a blend of its nearest learned kin in WordNet."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from relsage import lexicon
from relsage.analogy.aligned import Indices

MAX_KIN = 8
_SHARPNESS = 10.0  # how fast a lender's share falls with its kinship
_STRANGER = 0.3  # the kinship at which a lender counts no more than labels at large


class Reading(msgspec.Struct, frozen=True):
    """How a label that the model never learned is understood."""

    label: str
    sense: str | None
    gloss: str | None
    kin: list[str]
    other_senses: list[str]

    def __str__(self) -> str:
        if self.sense is None and not self.kin:
            return (
                f"{self.label!r} is neither learned nor in WordNet, so only its box counts; "
                f"say what it is like with --sense '{self.label}=truck.n.01'"
            )
        taken = f" taken as {self.sense} ({self.gloss})," if self.sense else ""
        kin = f"borrows from {', '.join(self.kin)}" if self.kin else "has no learned kin"
        others = f"; --sense can choose {', '.join(self.other_senses)}" if self.other_senses else ""
        return f"{self.label!r} is{taken or ' not learned,'} and {kin}{others}"


class Loan(NamedTuple):
    """Learned labels, nearest first, and their shares. What is left goes to labels at large."""

    lenders: Indices
    shares: NDArray[np.float64]
    synonym: bool = False


class Kin:
    def __init__(self, labels: list[str], counts: Indices, chosen: Mapping[str, str]) -> None:
        self._labels, self._chosen = labels, chosen
        self._learned = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        self._numbers = {labels[number]: int(number) for number in self._learned}
        self._loans: dict[str, Loan] = {}

    def loan(self, word: str) -> Loan:
        """A learned word is its own synonym."""
        if word not in self._loans:
            self._loans[word] = self._find_loan(word)
        return self._loans[word]

    def relatives(self, word: str) -> Loan:
        """The other learned labels that are nearest to this one."""
        sense = self._sense(word)
        if sense is None or not len(self._learned):
            return Loan(self._learned[:0], np.zeros(0))
        kinship = lexicon.kinships(sense, self._senses)
        kinship[self._learned == self._numbers.get(word)] = 0
        nearest = np.argsort(-kinship, kind="stable")[:MAX_KIN]
        nearest = nearest[kinship[nearest] > _STRANGER]
        pull = np.exp(_SHARPNESS * (kinship[nearest] - _STRANGER))
        synonym = bool(kinship.max() > 1 - 1e-9)
        return Loan(self._learned[nearest], pull / (pull.sum() + 1), synonym)

    def reading(self, word: str) -> Reading:
        loan, sense = self.loan(word), self._sense(word)
        kin = [self._labels[n] for n in loan.lenders[loan.shares >= 0.1][:3]]
        others = [other.name for other in lexicon.senses(word) if other != sense][:4]
        name, gloss = sense or (None, None)
        return Reading(word, name, gloss, kin, others)

    def _find_loan(self, word: str) -> Loan:
        same = self._numbers.get(word)
        if same is None and word not in self._chosen:
            same = self._numbers.get(lexicon.singular(word))
        if same is None:
            loan = self.relatives(word)
            if not loan.synonym:
                return loan
            same = int(loan.lenders[0])
        return Loan(np.array([same]), np.ones(1), synonym=True)

    def _sense(self, word: str) -> lexicon.Sense | None:
        return lexicon.choose_sense(word, self._chosen.get(word))

    @cached_property
    def _senses(self) -> tuple[lexicon.Sense | None, ...]:
        return tuple(self._sense(self._labels[number]) for number in self._learned)
