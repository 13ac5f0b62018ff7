"""A closer look at a search's leading results, by a model of images and text."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from relsage.errors import InputError
from relsage.library.results import Hit, Results
from relsage.search.query import Query
from relsage.tagging.photos import read_photo

if TYPE_CHECKING:
    from relsage.library.indexing import Watch

LOOKED_AT, MOST_LOOKED_AT = 30, 1000
MARGIN = 0.25  # around the matching objects, as a share of their extent
# Of a logit in the log of a score; more where the look alone checks a word.
WEIGHT, UNCHECKED_WEIGHT = 0.3, 1.0
_AT_ONCE = 8


def look_closer(results: Results, query: Query, top: int | None, watch: "Watch | None") -> Results:
    """A leading result's score falls by how much worse than the best its crop fits the query.

    The rest, which are not looked at, fall as the middle one does.
    """
    if not (results and query.as_seen):
        return results
    hits, unread = results[: min(max(LOOKED_AT, top or 0), MOST_LOOKED_AT)], list[str]()
    if not any(hit.photo for hit in hits):
        raise InputError("there are no photos to look at: index the data with --images")
    from relsage.detection.siglip import siglip

    crops, rows, pictures = _crops(hits, unread, watch), [], []
    while batch := list(islice(crops, _AT_ONCE)):
        rows += [row for row, _ in batch]
        pictures.append(siglip().embed_pictures([crop for _, crop in batch]))
    scores, notes = results.scores.copy(), [*results.notes, *unread]
    if rows:
        logits = siglip().logits(np.concatenate(pictures), f"a photo of {query.as_seen}.")
        weight = UNCHECKED_WEIGHT if query.unchecked else WEIGHT
        scores[rows] *= np.exp(weight * (logits - logits.max()))
        rest = np.setdiff1d(np.arange(len(scores)), rows)
        scores[rest] *= min(1, np.median(scores[rows]) / np.median(results.scores[rows]))
        notes.append(
            f"looked at {len(rows):,} photos for {query.as_seen!r}, and ranked them by that too"
        )
    return results.rescored(scores, notes)


def _crops(
    hits: list[Hit], unread: list[str], watch: "Watch | None"
) -> Iterator[tuple[int, Image.Image]]:
    for row, hit in enumerate(watch(hits, "Looking", len(hits)) if watch else hits):
        try:
            if hit.photo is None:
                raise InputError(f"{hit.image}: its photo is not known")
            yield row, crop_of(read_photo(hit.photo), hit)
        except InputError as error:
            unread.append(f"{error}; it was not looked at")


def crop_of(image: Image.Image, hit: Hit) -> Image.Image:
    if not hit.objects:
        return image
    scale = np.divide(
        image.size, (hit.scene.width or image.width, hit.scene.height or image.height)
    )
    boxes = np.array([hit.scene.objects[place].box for place in hit.objects])
    low, high = boxes[:, :2].min(axis=0) * scale, boxes[:, 2:].max(axis=0) * scale
    margin = MARGIN * (high - low).max() + 1
    low, high = (
        (low - margin).clip(0, np.subtract(image.size, 1)),
        (high + margin).clip(1, image.size),
    )
    return image.crop((*np.floor(low).tolist(), *np.ceil(high).tolist()))
