"""The relation model as users hold it."""

import logging
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from relsage import lexicon, storage
from relsage.analogy.aligned import Indices
from relsage.errors import InputError
from relsage.qualitative.pair_facts import FACT_SETS
from relsage.relations import archive, editing
from relsage.relations.explaining import explain
from relsage.relations.explanation import Explanation
from relsage.relations.fitting import fit
from relsage.relations.inspection import Inspection, inspect
from relsage.relations.judge import Judge
from relsage.relations.juries import Vote
from relsage.relations.kin import Kin, Reading
from relsage.relations.likeness import Likeness, build_profiles
from relsage.relations.memory import Group, Memory
from relsage.relations.pairs import Pairs, batches, examples, gather, refuse_guesses
from relsage.relations.predicates import variants_of
from relsage.relations.ranking import BATCH_PAIRS, Request, relate
from relsage.relations.settings import RelationSettings
from relsage.relations.symbols import StoredSymbols, Symbols
from relsage.relations.weights import Weights
from relsage.scene import Scene, word_key

BUNDLED_MODEL = Path(__file__).parent / "vrd.relsage"

logger = logging.getLogger("relsage")


class RelationModel:
    """SAGE pools, one for each predicate and one for unrelated pairs, and weights on them."""

    _state: archive.State

    def __init__(self, settings: RelationSettings | None = None) -> None:
        settings = settings or RelationSettings()
        if not isinstance(settings, RelationSettings):
            raise InputError(f"{settings!r} is not RelationSettings; open a file with .load(path)")
        facts = [fact.name for name in settings.facts for fact in FACT_SETS[name]]
        memory = Memory(
            settings, Symbols(StoredSymbols(facts), exact_labels=settings.labels == "exact")
        )
        self._origin: storage.Origin | None = None
        self._adopt(_refitted(memory, {}))

    @classmethod
    def pretrained(cls) -> "RelationModel":
        """The bundled model, learned from VRD's training split."""
        model = cls.load(BUNDLED_MODEL)
        model._origin = None  # `save` must not take the bundled file for this model's own
        return model

    @classmethod
    def load(cls, path: str | Path) -> "RelationModel":
        model = cls.__new__(cls)
        state, model._origin = storage.load_archive(path, archive.KIND, archive.restore)
        model._adopt(state)
        return model

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write one file. Replacing any but the file that this model came from takes `force`."""
        content, arrays = archive.flatten(self._state)
        self._origin = storage.save_archive(
            path, archive.KIND, content, arrays, origin=self._origin, force=force
        )

    def check_save(self, path: str | Path, *, force: bool = False) -> None:
        """Raise now if `save` would refuse, so that no long job runs in vain."""
        storage.check_replaceable(path, self._origin, force=force)

    @property
    def settings(self) -> RelationSettings:
        return self._memory.settings

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._memory.symbols.labels.words)

    @property
    def label_counts(self) -> dict[str, int]:
        """How many objects in the learned relations bore each label."""
        return dict(zip(self.labels, self._memory.label_counts.tolist(), strict=True))

    @property
    def predicates(self) -> tuple[str, ...]:
        return tuple(self._memory.symbols.pools.words[1:])

    @property
    def triples(self) -> frozenset[tuple[str, str, str]]:
        """Every (subject, predicate, object) that was learned or taught."""
        labels, pools = self.labels, self._memory.symbols.pools.words
        rows = zip(*Group.of(self._memory.triples.groups), strict=True)
        return frozenset((labels[s], pools[pool], labels[o]) for pool, s, o, _ in rows)

    @property
    def source_images(self) -> frozenset[str]:
        """The names of the images that items cite: some of those that were learned or taught."""
        return frozenset(self._memory.images.words) - {""}

    @property
    def has_shapes(self) -> bool:
        return bool(self._memory.shapes and len(self._memory.shapes.pools))

    def learn(self, scenes: Iterable[Scene], *, partial: bool = False) -> None:
        """Add the scenes' examples in one pass, then refit the weights.

        In a scene with some relation, pairs without one count as unrelated, unless `partial`.
        """
        with self._revising() as memory:
            complete = self.settings.unrelated and not partial
            for pairs, pools in _examples(memory, scenes, complete=complete):
                memory.learn(pairs, pools)
            self._state = _refitted(memory, self._state.senses)

    def teach(self, scenes: Iterable[Scene]) -> None:
        """Add a few examples or corrections, so that they count at once."""
        known = set(self.predicates)
        with self._revising() as memory:
            for pairs, pools in _examples(memory, scenes, complete=False):
                refuse_guesses(pairs.scenes)
                memory.teach(pairs, pools)
            self._state = editing.without_empty_pools(self._state)
        for new in (word for word in self.predicates if word not in known):
            for old in variants_of(new, self.predicates):
                renaming = shlex.quote(f"{new}={old}")
                logger.warning(
                    f"{new!r} is a new predicate beside {old!r}; if they mean the same, "
                    f"join them: relsage edit MODEL --rename {renaming} --out MODEL"
                )

    def predict(
        self,
        scene: Scene,
        *,
        k: int | None = 1,
        top: int | None = None,
        min_score: float = 0.0,
        annotated_pairs: bool = False,
        balance: bool = False,
        predicate: str | None = None,
    ) -> Scene:
        """A new scene whose relations are each pair's `k` best predicates, best first.

        `annotated_pairs` asks only about the pairs that the scene relates, and takes it as given
        that they are related. `balance` prefers a telling predicate to a frequent one.
        `predicate` scores that one for each pair, in place of the best.
        """
        if not isinstance(scene, Scene):
            raise InputError(f"predict takes a Scene, not {type(scene).__name__}; see predict_many")
        request = Request(k, top, min_score, annotated_pairs, balance, predicate)
        return next(self._relate([scene], request))

    def predict_many(
        self,
        scenes: Iterable[Scene],
        *,
        k: int | None = 1,
        top: int | None = None,
        min_score: float = 0.0,
        annotated_pairs: bool = False,
        balance: bool = False,
        predicate: str | None = None,
    ) -> Iterator[Scene]:
        """`predict` for a stream of scenes, in batches over all cores."""
        return self._relate(scenes, Request(k, top, min_score, annotated_pairs, balance, predicate))

    def explain(
        self,
        scene: Scene,
        subject: int,
        object: int,
        *,
        predicate: str | None = None,
        versus: str | None = None,
        annotated_pairs: bool = False,
        balance: bool = False,
        items: int | None = 3,
    ) -> Explanation:
        """Why the pair gets `predicate` (its best), and why not `versus` (the runner-up).

        The `items` with the most votes are given in full; None gives every item that voted.
        """
        request = Request(1, items, 0.0, annotated_pairs, balance)
        return explain(self._get_judge(), scene, (subject, object), (predicate, versus), request)

    def inspect(self, predicate: str | None = None, *, items: int = 3) -> Inspection:
        """The predicates, or one of them, each with its largest `items`."""
        return inspect(self._memory, predicate, items)

    def choose_senses(self, choices: Mapping[str, str]) -> None:
        """Give labels their WordNet senses, as in {"bat": "bat.n.01"}. Saved with the model."""
        senses = {word_key(label): sense for label, sense in choices.items()}
        for label, sense in senses.items():
            lexicon.choose_sense(label, sense)
        self._adopt(self._state._replace(senses=self._state.senses | senses))

    def readings(self, labels: Iterable[str]) -> list[Reading]:
        """How those of `labels` that were neither learned nor taught are understood."""
        known = self._memory.symbols.labels.numbers
        words = dict.fromkeys(map(word_key, labels))
        return [self._kin.reading(word) for word in words if word not in known]

    def drop_predicate(self, predicate: str) -> None:
        with self._revising():
            self._state = editing.drop_predicate(self._state, predicate)

    def rename_predicate(self, predicate: str, name: str) -> None:
        """If `name` is another predicate's, the two pools become one."""
        with self._revising():
            self._state = editing.rename_predicate(self._state, predicate, name)

    def remove_item(self, item: int) -> None:
        """Remove a generalization or an outlier, by the id that `inspect` and `explain` show."""
        with self._revising():
            self._state = editing.remove_item(self._state, item)

    def set_probability(self, item: int, fact: str, probability: float) -> None:
        """Change how probable a fact, such as "(above subject object)", is in one item."""
        with self._revising() as memory:
            editing.set_probability(memory, item, fact, probability)

    @property
    def summary(self) -> str:
        sizes = self._memory.pools.items.sizes
        return (
            f"{len(self.predicates):,} predicates and {len(self.labels):,} labels, "
            f"from {sizes.sum():,} examples in {len(sizes):,} items"
        )

    def __repr__(self) -> str:
        return f"<RelationModel: {self.summary}>"

    @property
    def _memory(self) -> Memory:
        return self._state.memory

    def _adopt(self, state: archive.State) -> None:
        self._state = state
        self._kin = _kin_of(state.memory, state.senses)
        self._judge: Judge | None = None

    @contextmanager
    def _revising(self) -> Iterator[Memory]:
        """Change a copy, so that an error part way leaves the model as it was."""
        before = self._state
        self._state = before._replace(memory=before.memory.copy())
        try:
            yield self._state.memory
        except BaseException:
            self._state = before
            raise
        self._adopt(self._state)

    def _get_judge(self) -> Judge:
        if self._judge is None:
            self._judge = Judge(self._state, self._kin)
        return self._judge

    def _relate(self, scenes: Iterable[Scene], request: Request) -> Iterator[Scene]:
        request.check()
        judge = self._get_judge()
        return (
            scene
            for batch in batches(scenes, BATCH_PAIRS)
            for scene in relate(judge, batch, request)
        )


def _kin_of(memory: Memory, senses: dict[str, str]) -> Kin:
    return Kin(memory.symbols.labels.words, memory.label_counts, senses)


def _refitted(memory: Memory, senses: dict[str, str]) -> archive.State:
    symbols, settings = memory.symbols, memory.settings
    kin = _kin_of(memory, senses)
    profiles = build_profiles(memory, kin)
    weights = Weights.neutral(memory)
    if settings.fit and settings.judge == "vote" and len(memory.sample.ids):
        likeness = None if symbols.exact_labels else Likeness(profiles, kin, symbols.labels.words)
        fit(weights, memory, likeness)
        if memory.shapes:
            from relsage.relations.second_step import fit_sharpness

            sharpness = fit_sharpness(memory, memory.shapes, Vote(memory, weights, kin, likeness))
            return archive.State(memory, weights, profiles, senses, sharpness)
    return archive.State(memory, weights, profiles, senses)


def _examples(
    memory: Memory, scenes: Iterable[Scene], *, complete: bool
) -> Iterator[tuple[Pairs, Indices]]:
    def pool_of(predicate: str) -> int:
        return memory.symbols.pools.add(word_key(predicate))

    for batch in batches(scenes, 4 * BATCH_PAIRS):
        found = [(scene, examples(scene, pool_of, complete=complete)) for scene in batch]
        if found := [(scene, rows) for scene, rows in found if len(rows)]:
            pairs = gather([scene for scene, _ in found], [rows[:, :2] for _, rows in found])
            yield pairs, np.concatenate([rows[:, 2] for _, rows in found])
