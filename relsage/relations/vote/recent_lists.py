"""The shortlists of the pairs of words that were asked about lately, since the same ones recur."""

from itertools import repeat
from threading import Lock

import numpy as np

from relsage.analogy.aligned.vote import Shortlists
from relsage.arrays import Indices
from relsage.relations.vote.label_index import LabelIndex
from relsage.relations.vote.likeness import Words

RUNS = 1 << 21  # 32 MB, and about 12,000 lists


class _Kept:
    """Only ever added to, so that other threads may read it meanwhile."""

    def __init__(self) -> None:
        self.rows: dict[int, int] = {}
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
        kept, keys = self._kept, words.serials[word_pairs] @ np.array([1 << 32, 1])
        rows = np.fromiter(map(kept.rows.get, keys.tolist(), repeat(-1)), np.int64, len(keys))
        if len(missed := np.flatnonzero(rows < 0)):
            found, own = self._index.retrieve(words, word_pairs[missed])
            with self._lock:
                first = kept.add(found)
            if first is None:
                self._kept = _Kept()
                return self._index.retrieve(words, word_pairs)
            rows[missed] = first + own
            kept.rows.update(zip(keys[missed].tolist(), rows[missed].tolist(), strict=True))
        return kept.lists, rows
