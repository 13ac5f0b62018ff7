"""The shortlists of the pairs of words that were asked about lately, since the same ones recur."""

from threading import Lock

import numpy as np

from relsage.analogy.aligned.vote import Shortlists
from relsage.arrays import Indices
from relsage.relations.vote.label_index import LabelIndex
from relsage.relations.vote.likeness import Words

RUNS = 1 << 21  # 32 MB, and about 12,000 lists
WORDS = 1024  # only so many of the first words that a model reads are kept


class _Kept:
    """Only ever added to, so that other threads may read it meanwhile."""

    def __init__(self) -> None:
        self.rows = np.zeros((WORDS, WORDS), np.int32)  # by serials: 1 + its row, or 0
        self.lists, self._count = Shortlists.room_for(RUNS // 32, RUNS), 0

    def add(self, found: Shortlists) -> int | None:
        """Gives the row of the first, or None if there is no room."""
        first, start = self._count, self.lists.starts[self._count]
        last, end = first + len(found.starts) - 1, start + len(found.runs)
        if last >= len(self.lists.starts) or end > RUNS:
            return None
        self.lists.starts[first : last + 1] = start + found.starts
        self.lists.runs[start:end], self.lists.gaps[start:end] = found.runs, found.gaps
        self._count = last
        return first


class RecentLists:
    def __init__(self, index: LabelIndex) -> None:
        self._index, self._kept, self._lock = index, _Kept(), Lock()

    def retrieve(self, words: Words, word_pairs: Indices) -> tuple[Shortlists, Indices]:
        """As the index's. Once it is full, it starts afresh."""
        if words.serials.max() >= WORDS:
            return self._index.retrieve(words, word_pairs)
        kept, (subjects, objects) = self._kept, words.serials[word_pairs.T]
        rows = kept.rows[subjects, objects] - np.int64(1)
        if len(missed := np.flatnonzero(rows < 0)):
            found, own = self._index.retrieve(words, word_pairs[missed])
            with self._lock:
                first = kept.add(found)
            if first is None:
                self._kept = _Kept()
                return self._index.retrieve(words, word_pairs)
            rows[missed] = first + own
            kept.rows[subjects[missed], objects[missed]] = rows[missed] + 1
        return kept.lists, rows
