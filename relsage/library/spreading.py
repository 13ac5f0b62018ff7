"""Working through the queue of updates, so that lessons count in the other photos."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relsage.arrays import Flags
from relsage.library.relating import PairChoice
from relsage.library.store import Entry
from relsage.library.updates import Queued, next_update, note_progress
from relsage.library.upkeep import relate_again
from relsage.scene import Scene, word_key
from relsage.summary.objects import are_kin

if TYPE_CHECKING:
    from relsage.library.library import Library

FAINTEST = 0.1  # a photo is gone through only if both kinds of object are this likely in it
_AT_ONCE = 16


class Progress(NamedTuple):
    what: str
    done: int
    total: int


def catch_up(library: "Library") -> Iterator[Progress]:
    """Each step is short, and is saved. A newer update goes ahead of the one under way."""
    database = library.database
    while queued := next_update(database):
        for progress in _steps(library, queued):
            yield progress
            if (first := next_update(database)) is None or first.id != queued.id:
                break
        else:
            with database.writing() as connection:
                connection.execute("DELETE FROM updates WHERE id = ?", (queued.id,))


def change_photos(
    library: "Library",
    queued: Queued,
    ids: Sequence[int],
    change: Callable[[Entry], None],
    choose: PairChoice | None,
) -> None:
    """The progress is saved with the photos, so that none is changed twice."""
    before: dict[int | None, Scene | None] = {}

    def noted_change(entry: Entry) -> None:
        before[entry.id] = entry.told
        change(entry)

    save = partial(note_progress, queued=queued, before=before)
    relate_again(library.store, library.setup, ids, noted_change, choose, save)


def _steps(library: "Library", queued: Queued) -> Iterator[Progress]:
    update = queued.update
    if update.label:
        from relsage.library.box_lessons import find_anew  # loads torch

        yield from find_anew(library, queued)
    elif update.photo:
        change_photos(library, queued, [update.photo], lambda _: None, None)
    else:
        yield from _relate_kin(library, queued)


def _relate_kin(library: "Library", queued: Queued) -> Iterator[Progress]:
    """A lesson has next to no say on pairs whose labels are no kin of its own."""
    blocks, pairs = library.blocks(), queued.update.pairs
    ids = set[int]()
    for pair in pairs:
        fits = [np.array([are_kin(own, x) for x in library.store.labels], bool) for own in pair]
        for block in blocks:
            sure = block.presences >= FAINTEST
            subjects, objects = (block.photos[sure & fit[block.labels]] for fit in fits)
            ids.update(block.ids[np.intersect1d(subjects, objects)].tolist())

    def choose(entry: Entry) -> Flags:
        labels = [word_key(thing.label) for thing in entry.scene.objects]
        chosen = np.zeros((len(labels),) * 2, bool)
        for a, b in pairs:
            chosen |= np.outer([are_kin(a, x) for x in labels], [are_kin(b, x) for x in labels])
        return np.asarray(chosen | chosen.T)

    guessed = library.database.rows("SELECT id FROM photos WHERE model NOT NULL")
    left = [id_ for (id_,) in sorted(guessed) if id_ in ids and id_ >= queued.next_photo]
    for start in range(0, len(left), _AT_ONCE):
        yield Progress("Applying a lesson", start, len(left))
        change_photos(library, queued, left[start : start + _AT_ONCE], lambda _: None, choose)
