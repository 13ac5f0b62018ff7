"""Working out what is stored for a photo: its links, its summary and its lines."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from relsage.arrays import Flags, Indices, rows_of
from relsage.library.store import Entry, Store
from relsage.relations import RelationModel
from relsage.relations.predict.links import NO_LINKS, LikelyLinks
from relsage.scene import Scene, word_key
from relsage.search.facts import (
    ANY_PREDICATE,
    LINK,
    Facts,
    Records,
    link_records,
    object_records,
    pair_numbers,
    with_best_of_pairs,
)
from relsage.summary.from_links import summarize_links
from relsage.summary.interest import LIKELY

LINKS, LINKS_AN_OBJECT = 400, 10  # the most that are guessed for a photo: whichever is more
FAINTEST_PAIR = 0.005
# What a link is worth keeping, if a likelier one says the same of its subject, or of another.
_REPEAT, _SAME_WORDING = 0.1, 0.3
LINES = 14
_SURE = 0.999  # only what is stated or taught is certain

PairChoice = Callable[[Entry], Flags]
"""[subject, object]: the pairs to guess anew. The others keep their links."""
Guesses = list[tuple[Flags, LikelyLinks] | None]


def guess(
    model: RelationModel | None, entries: Sequence[Entry], choose: PairChoice | None = None
) -> Guesses:
    """The slow step, which needs no lock. None for an entry whose relations are stated."""
    guesses: Guesses = [None] * len(entries)
    numbers = [number for number, entry in enumerate(entries) if entry.model is not None]
    if not numbers:
        return guesses
    assert model is not None
    scenes = [entries[number].scene for number in numbers]
    chosen = [
        choose(entries[number]) if choose else np.ones((len(scene.objects),) * 2, bool)
        for number, scene in zip(numbers, scenes, strict=True)
    ]
    asked = list(map(_worth_asking, scenes, chosen))
    found = model.likely_links(scenes, asked) if any(map(len, asked)) else NO_LINKS
    bounds = np.searchsorted(found.scenes, np.arange(len(scenes) + 1))
    for at, number in enumerate(numbers):
        guesses[number] = chosen[at], rows_of(found, slice(bounds[at], bounds[at + 1]))
    return guesses


def store_guesses(
    store: Store, model: RelationModel | None, entries: Sequence[Entry], guesses: Guesses
) -> None:
    with store.database.writing() as connection:
        store.read_words()
        numbers = np.array(list(map(store.predicate_number, model.predicates if model else ())))
        wishes, stated = _Wishes.of(model), set[str]()
        for entry, guessed in zip(entries, guesses, strict=True):
            _fill(store, entry, guessed, numbers, wishes)
            stated.update(word_key(relation.predicate) for relation in entry.scene.relations)
        connection.executemany("UPDATE predicates SET stated = 1 WHERE word = ?", zip(stated))
        store.put(entries)


def unstored_facts(model: RelationModel | None, entry: Entry) -> tuple[Facts, list[str], list[str]]:
    """For a scene outside the library; with the labels and predicates of its numbers."""
    words = _OwnWords()
    numbers = np.array(list(map(words.predicate_number, model.predicates if model else ())))
    _fill(words, entry, guess(model, [entry])[0], numbers, _Wishes.of(model))
    assert entry.facts
    return entry.facts, words.labels, words.predicates


class _Wishes(NamedTuple):
    """What a model says of its user's interests."""

    label_counts: Mapping[str, int]
    taught_predicates: frozenset[str]

    @classmethod
    def of(cls, model: RelationModel | None) -> "_Wishes":
        return cls(model.sought_labels, model.taught_predicates) if model else cls({}, frozenset())


class _OwnWords:
    def __init__(self) -> None:
        self.labels, self.predicates = list[str](), [""]
        self.label_number = partial(_place_in, self.labels)
        self.predicate_number = partial(_place_in, self.predicates)


def _place_in(words: list[str], word: str) -> int:
    words += [word] * (word not in words)
    return words.index(word)


def _worth_asking(scene: Scene, chosen: Flags) -> Indices:
    objects = object_records(scene, lambda _: 0)
    likely = np.outer(objects["presence"], objects["presence"]) >= FAINTEST_PAIR
    return np.argwhere(chosen & likely & np.not_equal.outer(objects["box"], objects["box"]))


def _fill(
    store: Store | _OwnWords,
    entry: Entry,
    guessed: tuple[Flags, LikelyLinks] | None,
    numbers: Indices,
    wishes: _Wishes,
) -> None:
    scene = entry.scene
    objects = object_records(scene, store.label_number)
    links = link_records(objects, scene.relations, store.predicate_number)
    links["chance"] = 1
    if guessed:
        guesses = _with_kept(entry, *guessed, numbers)
        links = np.concatenate(
            [links, _worth_keeping(_undecided(guesses, scene, objects), objects)]
        )
    strong = links[links["chance"] >= LIKELY].tolist()
    named = [(s, store.predicates[predicate], o, chance) for s, o, predicate, chance in strong]
    taught = scene.relations if entry.lessons else []
    entry.told = summarize_links(scene, named, *wishes, first=taught)
    lines = _lines(
        link_records(objects, entry.told.relations, store.predicate_number), links, objects
    )
    entry.facts = Facts(objects, with_best_of_pairs(links), lines)


def _with_kept(entry: Entry, chosen: Flags, found: LikelyLinks, numbers: Indices) -> Records:
    links = np.empty(len(found.chances), LINK)
    links["subject"], links["object"] = found.places.T
    links["predicate"], links["chance"] = numbers[found.predicates], found.chances.clip(max=_SURE)
    if entry.facts is None or chosen.all():
        return links
    old = entry.facts.links
    old = old[(old["predicate"] != ANY_PREDICATE) & (old["chance"] < 1)]
    return np.concatenate([old[~chosen[old["subject"], old["object"]]], links])


def _undecided(links: Records, scene: Scene, objects: Records) -> Records:
    """What a user has said of a pair holds both ways round, and for every reading of its boxes."""
    decided = [*((r.subject, r.object) for r in scene.relations), *scene.unrelated]
    if not decided:
        return links
    boxes, closed = objects["box"], np.zeros((len(objects),) * 2, bool)
    closed[tuple(boxes[np.array(decided).T])] = True
    closed |= closed.T
    return np.asarray(links[~closed[boxes[links["subject"]], boxes[links["object"]]]])


def _scores(links: Records, objects: Records) -> Records:
    presences = objects["presence"]
    return np.asarray(links["chance"] * presences[links["subject"]] * presences[links["object"]])


def _likeliest(links: Records, objects: Records) -> Records:
    scores = _scores(links, objects)
    order = np.argsort(-scores, kind="stable")
    return np.asarray(links[order[scores[order] > 0]])


def _worth_keeping(links: Records, objects: Records) -> Records:
    """A search gains more from a faint link with new words than from a tenth that is alike."""
    links = _likeliest(links, objects)
    weights = np.full(len(links), _REPEAT)
    weights[_firsts(links, objects, links["subject"])] = _SAME_WORDING
    weights[_firsts(links, objects, objects["label"][links["subject"]])] = 1
    order = np.argsort(-weights * _scores(links, objects), kind="stable")
    return np.asarray(links[np.sort(order[: max(LINKS, LINKS_AN_OBJECT * len(objects))])])


def _firsts(links: Records, objects: Records, subjects: Records) -> Indices:
    """The rows that first say a predicate and an object's label of each of these subjects."""
    labels = objects["label"][links["object"]].astype(np.int64)
    wordings = (subjects.astype(np.int64) << 40) + (labels << 16) + links["predicate"]
    return np.sort(np.unique(wordings, return_index=True)[1])


def _lines(told: Records, links: Records, objects: Records) -> Records:
    """The summary's lines and then the likeliest other links: each wording, and each pair, once."""
    lines = np.concatenate([told, _likeliest(links, objects)])
    lines = lines[np.sort(np.unique(pair_numbers(lines), return_index=True)[1])]
    return lines[_firsts(lines, objects, objects["label"][lines["subject"]])][:LINES]
