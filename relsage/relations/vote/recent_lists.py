"""The shortlists of the pairs of words that were asked about lately, since the same ones recur."""

from itertools import repeat
from threading import Lock

import numpy as np

from relsage.analogy.aligned.vote import Shortlists
from relsage.arrays import Indices, spans
from relsage.relations.vote.label_index import LabelIndex
from relsage.relations.vote.likeness import Words

CELLS = 1 << 21  # 24 MB, and about 12,000 lists


class _Kept:
    """Only ever added to, so that other threads may read it meanwhile."""

    def __init__(self) -> None:
        self.rows: dict[int, int] = {}
        self.lists, self._count, self._end = Shortlists.room_for(CELLS // 32, CELLS), 0, 0

    def add(self, found: Shortlists) -> int | None:
        """Gives the row of the first, or None if there is no room."""
        places, first = spans(found.starts, found.ends), self._count
        rows, cells = (
            slice(first, first + len(found.ends)),
            slice(self._end, self._end + len(places)),
        )
        if rows.stop > len(self.lists.ends) or cells.stop > CELLS:
            return None
        lengths = found.ends - found.starts
        self.lists.ends[rows] = ends = self._end + lengths.cumsum()
        self.lists.starts[rows] = ends - lengths
        self.lists.cells[cells] = found.cells.take(places)
        self.lists.gaps[cells] = found.gaps.take(places, axis=0)
        self._count, self._end = rows.stop, cells.stop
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
