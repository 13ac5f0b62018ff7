"""MAC/FAC over scenes: which photos are like an example, and which object answers to which.

A scene's case is its lines and its objects' kinds. MAC compares content vectors in which like
labels and predicates overlap, and FAC is the general matcher. A case holds only a few lines, so
the final similarity is the mean of the matcher's and that of all the two photos' relations.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from relsage.analogy import Case, MatchSettings, match
from relsage.arrays import Doubles
from relsage.lexicon import kinships, senses
from relsage.lexicon.categories import category
from relsage.lexicon.predicates import implied_by, is_place, meaning
from relsage.lexicon.table import lineage
from relsage.search.facts import ANY_PREDICATE, Block, Facts

OBJECTS = 30  # the surest, besides those in lines
FAINTEST = 0.05
# Local scores, of a line at each of its levels of detail and of an object.
EXACT, SAME_KINDS, SAME_PREDICATE, BROADER, OBJECT = 0.6, 0.5, 0.3, 0.1, 1.0
ACTION = 4.0  # an action says so many times as much as a place
PART = 0.3  # a face or a wheel says little that its owner does not
KIN = 0.2  # an object's score for being of one kind, beside that for its very label
_MATCHING = MatchSettings(trickle_down=0, probability="product", max_mappings=1)


class Depiction(NamedTuple):
    """A scene, as far as it is compared."""

    objects: dict[int, tuple[str, float]]  # by position: a label and its presence
    lines: list[tuple[int, str, int, float]]  # each with its score
    wordings: dict[tuple[str, str, str], float]  # a unit vector over all of its links

    @classmethod
    def of(cls, facts: Facts, labels: Sequence[str], predicates: Sequence[str]) -> "Depiction":
        own = [(labels[label], presence) for label, presence, _ in facts.objects.tolist()]
        lines = [
            (s, predicates[p], o, chance * own[s][1] * own[o][1])
            for s, o, p, chance in facts.lines.tolist()
        ]
        surest = sorted(range(len(own)), key=lambda place: -own[place][1])[:OBJECTS]
        places = [
            *(end for line in lines for end in line[:3:2]),
            *(n for n in surest if own[n][1] >= FAINTEST),
        ]
        best = defaultdict[tuple[str, str, str], float](float)
        for s, o, p, chance in facts.links[facts.links["predicate"] != ANY_PREDICATE].tolist():
            words = own[s][0], predicates[p], own[o][0]
            best[words] = max(best[words], chance * own[s][1] * own[o][1])
        total = sum(best.values()) or 1
        wordings = {words: (score / total) ** 0.5 for words, score in best.items()}
        return cls({place: own[place] for place in places}, lines, wordings)


class Likeness:
    """`labels` and `predicates` are what the numbers in the blocks stand for."""

    def __init__(
        self,
        example: Depiction,
        blocks: Sequence[Block],
        labels: Sequence[str],
        predicates: Sequence[str],
    ) -> None:
        self._example, self._blocks, self._labels, self._predicates = (
            example,
            blocks,
            labels,
            predicates,
        )
        photos, counts = 1 + sum(len(block.ids) for block in blocks), np.ones(len(labels))
        for block in blocks:
            own = block.label_totals
            counts[: len(own)] += own
        self._rarities = np.log1p(photos / counts) / np.log1p(photos)
        self._rarities *= [PART if category(label) == "part" else 1 for label in labels]
        self._rarity = dict(zip(labels, self._rarities.tolist(), strict=True))
        self._case, self._scores = self._case_of(example)

    def reminders(self) -> Doubles:
        """MAC: a rough score for every photo."""
        example, own = self._example, [next(iter(senses(label)), None) for label in self._labels]
        alike = {
            label: _label_likeness(label, self._labels, own)
            for label, _ in example.objects.values()
        }
        wanted = np.zeros(len(self._labels))
        for label, presence in example.objects.values():
            wanted = np.maximum(wanted, alike[label] * presence * self._rarity.get(label, 1))
        lines = [
            (
                alike[example.objects[s][0]],
                _predicate_likeness(p, tuple(self._predicates)) * score * _weight(p),
                alike[example.objects[o][0]],
            )
            for s, p, o, score in example.lines
        ]
        scores = [np.empty(0)]
        for block in self._blocks:
            (subjects, predicates, objects), which, photos, weights = block.line_kinds
            fits = sum(
                (a[subjects] * b[predicates] * c[objects] for a, b, c in lines),
                np.zeros(len(subjects)),
            )
            label_photos, labels, presences = block.label_presences
            dots = np.bincount(photos, fits[which] * weights, len(block.ids))
            dots = dots + np.bincount(label_photos, wanted[labels] * presences, len(block.ids))
            sizes = np.bincount(label_photos, self._rarities[labels] * presences**2, len(block.ids))
            scores.append(
                dots / np.sqrt(1e-6 + sizes + np.bincount(photos, weights**2, len(block.ids)))
            )
        return np.concatenate(scores)

    def compare(self, other: Depiction) -> tuple[float, list[tuple[int, int]]]:
        """FAC: a similarity from 0 to 1; and each object of the example with its counterpart."""
        case, scores = self._case_of(other)
        for mapping in match(self._case, case, _MATCHING, local_scores=self._scores | scores):
            pairs = {int(a): int(b) for a, b in mapping.entities.items()}
            similarity = min(mapping.normalized("geometric"), 1)
            if wanted := self._example.wordings:
                shared = sum(x * other.wordings.get(words, 0) for words, x in wanted.items())
                similarity = (similarity + shared) / 2
            return similarity, [(a, pairs[a]) for a in self._example.objects if a in pairs]
        return 0.0, []

    def _case_of(self, scene: Depiction) -> tuple[Case, dict[str, float]]:
        rows = list(self._facts_of(scene))
        chances = {fact: chance for fact, chance, _ in rows}
        return Case.from_facts(list(chances), list(chances.values())), {
            fact[0]: score for fact, _, score in rows
        }

    def _facts_of(self, scene: Depiction) -> Iterator[tuple[tuple[str, ...], float, float]]:
        """Each with its probability and its functor's local score."""
        for subject, predicate, object_, score in scene.lines:
            (a, _), (b, _), name = (
                scene.objects[subject],
                scene.objects[object_],
                meaning(predicate),
            )
            levels = {
                f"{a}/{name}/{b}": EXACT * _weight(name),
                f"any {category(a)}/{name}/{category(b)}": SAME_KINDS * _weight(name),
                name: SAME_PREDICATE * _weight(name),
                **{f"kind of {broader}": BROADER for broader in (name, *sorted(implied_by(name)))},
            }
            yield from (
                ((f"line {x}", str(subject), str(object_)), max(score, 1e-3), local)
                for x, local in levels.items()
            )
        for place, (label, presence) in scene.objects.items():
            rarity = self._rarity.get(label, 1)
            yield (f"label {label}", str(place)), presence, OBJECT * rarity
            yield from (
                ((f"kind {kind}", str(place)), presence, KIN * rarity) for kind in _kinds(label)
            )


def _weight(predicate: str) -> float:
    return 1 if is_place(predicate) or meaning(predicate) in ("has", "wear") else ACTION


@lru_cache(maxsize=1 << 12)
def _kinds(label: str) -> list[str]:
    """Its category, and the narrowest kinds that are over two fixed degrees of specificity."""
    kinds = lineage(found[0].name) if (found := senses(label)) else {}
    broadest = (
        min((k for k in kinds if kinds[k] >= least), key=kinds.__getitem__, default=None)
        for least in (0.5, 0.7)
    )
    return [
        kind for kind in dict.fromkeys((category(label), *broadest)) if kind and kind != "thing"
    ]


def _label_likeness(label: str, labels: Sequence[str], their_senses: Sequence[object]) -> Doubles:
    own = senses(label)
    kin = kinships(own[0], their_senses) if own else np.zeros(len(labels))  # type: ignore[arg-type]
    kin = np.maximum(kin, [0.6 * (category(x) == category(label) != "thing") for x in labels])
    return np.where([other == label for other in labels], 1, 0.7 * kin**2)


@lru_cache(maxsize=256)
def _predicate_likeness(predicate: str, others: tuple[str, ...]) -> Doubles:
    name = meaning(predicate)
    related = [name in implied_by(other) or meaning(other) in implied_by(name) for other in others]
    return np.where([meaning(other) == name for other in others], 1, np.where(related, 0.3, 0))
