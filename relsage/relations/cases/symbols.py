"""The words and facts that a model knows, and stating a pair's rough case in them."""

import copy
import math
from collections.abc import Sequence

import msgspec
import numpy as np

from relsage.analogy.aligned.bits import Bits, pack
from relsage.arrays import Indices
from relsage.compiled import in_slices
from relsage.errors import InputError, LimitError, nearest_words
from relsage.lexicon.predicates import is_listed, stem, variants_of
from relsage.qualitative.pair_definitions import ROLES
from relsage.qualitative.pair_facts import FACTS, FactTable, PairFact, category_fact
from relsage.relations.cases.pairs import Pairs
from relsage.scene import word_key

MAX_LABELS = 100_000
MAX_PREDICATES = 50_000
MAX_EXACT_LABELS = 2_000


class Numbering:
    """Words, numbered in the order in which they came."""

    def __init__(self, words: Sequence[str], what: str, limit: float = math.inf) -> None:
        self.words = list(words)
        self.numbers = {word: number for number, word in enumerate(words)}
        self._what, self._limit = what, limit

    def __len__(self) -> int:
        return len(self.words)

    def copy(self) -> "Numbering":
        return Numbering(self.words, self._what, self._limit)

    def add(self, word: str) -> int:
        if word not in self.numbers:
            if len(self) >= self._limit:
                raise LimitError(f"a model holds at most {self._limit:,} {self._what}")
            self.numbers[word] = len(self)
            self.words.append(word)
        return self.numbers[word]


class StoredSymbols(msgspec.Struct):
    facts: list[str]
    labels: list[str] = []
    predicates: list[str] = []


class Symbols:
    """With `exact_labels`, two category facts for each label follow the other facts."""

    def __init__(self, stored: StoredSymbols, *, exact_labels: bool) -> None:
        self.exact_labels = exact_labels
        self.box_facts = [FACTS[name] for name in stored.facts]
        self._table = FactTable(self.box_facts)
        limit = MAX_EXACT_LABELS if exact_labels else MAX_LABELS
        self.labels = Numbering(stored.labels, "labels", limit)
        self.name_pools(stored.predicates)

    def copy(self) -> "Symbols":
        twin = copy.copy(self)
        twin.labels, twin.pools = self.labels.copy(), self.pools.copy()
        return twin

    def pool_named(self, predicate: str) -> int:
        word = word_key(predicate)
        if word not in self.pools.numbers and is_listed(word):
            word = next(iter(variants_of(word, self.pools.words[1:])), word)
        if word not in self.pools.numbers:
            hint = nearest_words(word, self.pools.words[1:], stem)
            raise InputError(f"the model has no predicate {predicate!r}{hint}")
        return self.pools.numbers[word]

    def name_pools(self, predicates: Sequence[str]) -> None:
        self.pools = Numbering(["unrelated", *predicates], "predicates", MAX_PREDICATES)

    def stored(self) -> StoredSymbols:
        names = [fact.name for fact in self.box_facts]
        return StoredSymbols(names, self.labels.words, self.pools.words[1:])

    @property
    def facts(self) -> list[PairFact]:
        labels = self.labels.words if self.exact_labels else []
        return self.box_facts + [category_fact(word, role) for word in labels for role in ROLES]

    def encode(self, pairs: Pairs, labels: Indices) -> Bits:
        """The rough cases. `labels` is [pair, role], with -1 for a label that has no number."""

        def encode_part(part: slice) -> Bits:
            holds = self._table.state(pairs.things, pairs.ends[part])
            if self.exact_labels:
                categories = labels[part, None, :] == np.arange(len(self.labels))[:, None]
                holds = np.hstack([holds, categories.reshape(len(holds), -1)])
            return pack(holds)

        return np.concatenate(in_slices(encode_part, len(labels), size=2048))
