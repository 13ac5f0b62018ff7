"""The pairs whose answers would teach the most of a predicate."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relsage.lexicon.predicates import implied_by, meaning
from relsage.library.store import Entry
from relsage.scene import word_key
from relsage.search.facts import ANY_PREDICATE
from relsage.search.matching import fitting
from relsage.search.query import Thing
from relsage.search.words import Words

if TYPE_CHECKING:
    from relsage.library.library import Library

SURE_OBJECT = 0.3  # a question about a wrong object would teach nothing of the predicate
_UNVOTED = 0.05  # the doubt about a pair that has the labels asked for, and no vote for it yet


class Question(NamedTuple):
    entry: Entry
    subject: int
    object: int
    chance: float
    others: list[str]  # what the pair may be if it is not that


def unsure_pairs(
    library: "Library", predicate: str, subject: str, object_: str, count: int
) -> list[Question]:
    """One a photo, the nearest to even odds first. An empty label stands for any."""
    blocks, store, predicate = library.blocks(), library.store, word_key(predicate)
    number = store.predicates.index(predicate) if predicate in store.predicates else 0
    words, sources = Words(store.labels, ()), [number] if number else []
    sources += [ANY_PREDICATE] if subject or object_ else []
    fits = [
        fitting(Thing((words.noun(word).label,) if word else ()), store.labels)
        for word in (word_key(subject), word_key(object_))
    ]
    best: dict[int, tuple[float, int, int]] = {}
    for block in blocks:
        sure = [
            fit[block.labels] * (block.presences >= SURE_OBJECT) * block.presences for fit in fits
        ]
        for source in sources:
            links = block.links_of(source)
            objects, chances = links.subjects + links.steps, links.chances.astype(np.float32)
            doubts = (
                np.minimum(chances, 1 - chances) if source else _UNVOTED * chances * (chances < 1)
            )
            worth = doubts * sure[0][links.subjects] * sure[1][objects]
            for row in np.argsort(-worth)[: min(4 * count, np.count_nonzero(worth))]:
                photo = block.photos[objects[row]]
                id_, start = int(block.ids[photo]), block.starts[photo]
                own = float(worth[row]), int(links.subjects[row] - start), int(objects[row] - start)
                best[id_] = max(best.get(id_, own), own)
    entries = store.entries(sorted(best, key=best.__getitem__, reverse=True)[:count])
    return [_question(library, x, predicate, *best[x.id or 0][1:]) for x in entries]


def _question(
    library: "Library", entry: Entry, predicate: str, subject: int, object_: int
) -> Question:
    assert entry.facts
    chances = {
        library.store.predicates[number]: chance
        for *pair, number, chance in entry.facts.links.tolist()
        if pair == [subject, object_] and number != ANY_PREDICATE
    }
    no_denial = {meaning(predicate), *implied_by(predicate)}
    others = [
        word
        for word in sorted(chances, key=chances.__getitem__, reverse=True)
        if meaning(word) not in no_denial and meaning(predicate) not in implied_by(word)
    ]
    return Question(entry, subject, object_, chances.get(predicate, 0.0), others[:2])
