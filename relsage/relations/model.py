"""The relation model as users hold it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from relsage import lexicon
from relsage.advice import Advice
from relsage.analogy.aligned.pools import NO_SOURCE
from relsage.errors import InputError
from relsage.learner import Learner
from relsage.lexicon.predicates import variants_of
from relsage.qualitative.pair_facts import FACT_SETS
from relsage.relations import archive, editing, learning
from relsage.relations.cases.pairs import batches, pairs_to_ask
from relsage.relations.cases.symbols import StoredSymbols, Symbols
from relsage.relations.explain.build import explain
from relsage.relations.explain.inspection import Inspection, inspect
from relsage.relations.explain.records import Explanation
from relsage.relations.pools.records import Group, unpack_sources
from relsage.relations.pools.store import RelationPools
from relsage.relations.predict.predictor import Predictor
from relsage.relations.predict.ranking import relate
from relsage.relations.request import Request
from relsage.relations.settings import RelationSettings
from relsage.relations.state import State
from relsage.relations.vote.unseen_labels import Reading
from relsage.scene import Scene, check_predicate, word_key
from relsage.scene.guesses import without_guesses
from relsage.storage.archive import Arrays

BUNDLED_MODEL = Path(__file__).parent / "vrd.relsage"


class RelationModel(Learner):
    """SAGE pools, one for each predicate and one for unrelated pairs, and weights on them."""

    KIND = "relation"
    _last_predictor: Predictor | None = None

    def __init__(self, settings: RelationSettings | None = None) -> None:
        super().__init__()
        settings = settings or RelationSettings()
        if not isinstance(settings, RelationSettings):
            raise InputError(f"{settings!r} is not RelationSettings; open a file with .load(path)")
        facts = [fact.name for name in settings.facts for fact in FACT_SETS[name]]
        symbols = Symbols(StoredSymbols(facts), exact_labels=settings.labels == "exact")
        self._state = learning.fitted(RelationPools(settings, symbols), {})

    @classmethod
    def pretrained(cls) -> Self:
        """The bundled model, learned from VRD's training split."""
        model = cls.load(BUNDLED_MODEL)
        model._origin = None  # `save` must not take the bundled file for this model's own
        return model

    def to_state(self) -> tuple[Any, Arrays]:
        return archive.flatten(self._state)

    @classmethod
    def from_state(cls, content: Any, arrays: Arrays) -> Self:
        model = cls.__new__(cls)
        Learner.__init__(model)
        model._state = archive.restore(content, arrays)
        return model

    @property
    def settings(self) -> RelationSettings:
        return self._state.pools.settings

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._state.pools.symbols.labels.words)

    @property
    def label_counts(self) -> dict[str, int]:
        """How many objects in the learned relations bore each label."""
        pools = self._state.pools
        return dict(zip(pools.symbols.labels.words, pools.label_counts.tolist(), strict=True))

    @property
    def predicates(self) -> tuple[str, ...]:
        return tuple(self._state.pools.symbols.pools.words[1:])

    @property
    def triples(self) -> frozenset[tuple[str, str, str]]:
        """Every (subject, predicate, object) that was learned or taught."""
        pools = self._state.pools
        labels, predicates = pools.symbols.labels.words, pools.symbols.pools.words
        rows = zip(*Group.of(pools.triples.groups), strict=True)
        return frozenset((labels[s], predicates[pool], labels[o]) for pool, s, o, _ in rows)

    @property
    def source_images(self) -> frozenset[str]:
        """The file names of the images that items cite: some of those learned or taught."""
        pools = self._state.pools
        sources = pools.rough.items.sources
        images, _ = unpack_sources(sources[sources != NO_SOURCE])
        return frozenset(pools.images.words[image] for image in set(images.tolist())) - {""}

    @property
    def has_shapes(self) -> bool:
        return self._state.pools.has_shapes

    def learn(
        self, scenes: Iterable[Scene], *, partial: bool = False, accept_guesses: bool = False
    ) -> None:
        """Add the scenes' examples in one pass, then refit the weights.

        In a scene with some relation, pairs without one count as unrelated, unless `partial`.
        A relation with a score is some model's guess, and is refused unless `accept_guesses`.
        """
        scenes = scenes if accept_guesses else without_guesses(scenes)
        self._change(lambda state: learning.learn(state, scenes, partial=partial))

    def teach(self, scenes: Iterable[Scene], *, accept_guesses: bool = False) -> list[Advice]:
        """Add a few examples or corrections, so that they count at once."""
        lessons = [
            s for b in batches(scenes if accept_guesses else without_guesses(scenes)) for s in b
        ]
        known = set(self.predicates)
        self._change(lambda state: learning.teach(state, lessons))
        return [
            Advice("similar predicate", f"{new!r} is a new predicate beside {old!r}", (new, old))
            for new in self.predicates
            if new not in known
            for old in variants_of(new, self.predicates)
        ]

    def predict(self, scene: Scene, request: Request | None = None, **options: Any) -> Scene:
        """A new scene whose relations are each pair's best predicates, best first."""
        if not isinstance(scene, Scene):
            raise InputError(f"predict takes a Scene, not {type(scene).__name__}; see predict_many")
        return next(self.predict_many([scene], request, **options))

    def predict_many(
        self, scenes: Iterable[Scene], request: Request | None = None, **options: Any
    ) -> Iterator[Scene]:
        """`predict` for a stream of scenes, over all cores, by the model as it is now."""
        asked, predictor = Request.of(request, **options), self._predictor()
        return (
            scene
            for batch in batches(scenes)
            for scene in relate(
                predictor, pairs_to_ask(batch, annotated=asked.annotated_pairs), asked
            )
        )

    def explain(
        self,
        scene: Scene,
        subject: int,
        object: int,
        request: Request | None = None,
        *,
        versus: str | None = None,
        items: int | None = 3,
        **options: Any,
    ) -> Explanation:
        """Why the pair gets `predicate` (its best), and why not `versus` (the runner-up).

        The `items` with the most votes are given in full; None gives every item that voted.
        """
        asked = Request.of(request, **options)
        return explain(self._predictor(), scene, (subject, object), asked, versus, items)

    def inspect(self, predicate: str | None = None, *, items: int = 3) -> Inspection:
        """The predicates, or one of them, each with its largest `items`."""
        return inspect(self._state.pools, predicate, items)

    def choose_senses(self, choices: Mapping[str, str]) -> None:
        """Give labels their WordNet senses, as in {"bat": "bat.n.01"}. Saved with the model."""
        senses = {word_key(label): sense for label, sense in choices.items()}
        for label, sense in senses.items():
            lexicon.choose_sense(label, sense)
        self._change(lambda state: replace(state, senses=state.senses | senses))

    def readings(self, labels: Iterable[str]) -> list[Reading]:
        """How those of `labels` that were neither learned nor taught are understood."""
        state = self._state
        words, known = dict.fromkeys(map(word_key, labels)), state.pools.symbols.labels.numbers
        return [state.unseen.reading(word) for word in words if word not in known]

    def drop(self, predicate: str) -> None:
        self._change(lambda state: editing.rename_predicate(state, predicate, None))

    def rename(self, predicate: str, name: str) -> None:
        """If `name` is another predicate's, the two pools become one."""
        check_predicate(name)
        self._change(lambda state: editing.rename_predicate(state, predicate, word_key(name)))

    drop_predicate, rename_predicate = drop, rename

    def remove_item(self, item: int) -> None:
        """Remove a generalization or an outlier, by the id that `inspect` and `explain` show."""
        self._change(lambda state: editing.remove_item(state, item))

    def set_probability(self, item: int, fact: str, probability: float) -> None:
        """Change how probable a fact, such as "(above subject object)", is in one item."""
        self._change(lambda state: editing.set_probability(state, item, fact, probability))

    @property
    def summary(self) -> str:
        sizes = self._state.pools.rough.items.sizes
        return (
            f"{len(self.predicates):,} predicates and {len(self.labels):,} labels, "
            f"from {sizes.sum():,} examples in {len(sizes):,} items"
        )

    def __repr__(self) -> str:
        return f"<RelationModel: {self.summary}>"

    def _change(self, next_state: Callable[[State], State]) -> None:
        with self._lock.writing():
            self._state = next_state(self._state)

    def _predictor(self) -> Predictor:
        state, predictor = self._state, self._last_predictor
        if predictor is None or predictor.state is not state:
            predictor = self._last_predictor = Predictor(state)
        return predictor
