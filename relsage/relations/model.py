"""The relation model as users hold it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

from relsage import lexicon
from relsage.advice import Advice
from relsage.analogy.aligned.pools import NO_SOURCE
from relsage.arrays import Indices
from relsage.errors import InputError, ModelError
from relsage.learner import Learner
from relsage.lexicon.predicates import variants_of
from relsage.qualitative.pair_facts import FACT_SETS
from relsage.relations import archive, editing, learning
from relsage.relations.cases.pairs import batches, gather, pairs_to_ask
from relsage.relations.cases.symbols import StoredSymbols, Symbols
from relsage.relations.explain.build import explain
from relsage.relations.explain.inspection import Inspection, inspect
from relsage.relations.explain.records import Explanation
from relsage.relations.pools.records import Group, unpack_sources
from relsage.relations.pools.store import RelationPools
from relsage.relations.predict.links import LikelyLinks, likely_links
from relsage.relations.predict.predictor import Predictor
from relsage.relations.predict.ranking import relate
from relsage.relations.predict.summarizing import summaries
from relsage.relations.request import Request
from relsage.relations.settings import RelationSettings
from relsage.relations.state import State
from relsage.relations.vote.unseen_labels import Reading
from relsage.scene import Scene, check_predicate, word_key
from relsage.scene.adaptation import Adaptation
from relsage.scene.guesses import without_guesses
from relsage.storage.archive import Arrays

BUNDLED_MODELS = {name: Path(__file__).with_name(f"{name}.relsage") for name in ("general", "vrd")}


def bundled_name(source: str | os.PathLike[str] | None) -> str | None:
    """The bundled model that a user means by this, unless it names a file of their own."""
    name = "general" if source is None or str(source) == "bundled" else str(source)
    return name if name in BUNDLED_MODELS and not (source and Path(source).is_file()) else None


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
    def pretrained(cls, name: str = "general") -> Self:
        """A bundled model: `general`, or `vrd`, which has learned only VRD's training split."""
        if name not in BUNDLED_MODELS:
            raise InputError(f"the bundled models are {' and '.join(BUNDLED_MODELS)}, not {name!r}")
        model = cls.load(BUNDLED_MODELS[name])
        model._origin = None  # `save` must not take the bundled file for this model's own
        return model

    @classmethod
    def open(cls, source: str | os.PathLike[str] | None) -> Self:
        """What `--model` takes: a file or a bundled model's name. None is the default model."""
        if name := bundled_name(source):
            return cls.pretrained(name)
        if str(source).isalpha() and not Path(str(source)).exists():
            raise ModelError(f"{source}: no such file; the bundled models are general and vrd")
        return cls.load(str(source))

    def copy(self) -> Self:
        """Quick, and each can then be changed without the other."""
        twin = type(self).__new__(type(self))
        Learner.__init__(twin)
        twin._state, twin._last_predictor = self._state, self._last_predictor
        return twin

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
    def sought_labels(self) -> dict[str, int]:
        """What a detector looks for, with how common each is: 0 for one that a user asked for."""
        return self._state.pools.sought_labels

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(self._state.pools.datasets.words)

    @property
    def adaptation(self) -> Adaptation | None:
        return self._state.adaptation

    @property
    def predicates(self) -> tuple[str, ...]:
        return tuple(self._state.pools.symbols.pools.words[1:])

    @property
    def taught_predicates(self) -> frozenset[str]:
        """Those that were added by teaching."""
        return frozenset(compress(self.predicates, self._state.pools.only_taught[1:]))

    @property
    def predicate_counts(self) -> dict[str, int]:
        """Each one's examples. A taught example counts for as many as it weighs."""
        return dict(
            zip(
                self.predicates,
                self._state.pools.examples()[1:].round().astype(int).tolist(),
                strict=True,
            )
        )

    @property
    def triples(self) -> frozenset[tuple[str, str, str]]:
        """Every (subject, predicate, object) that was learned or taught."""
        pools = self._state.pools
        labels, predicates = pools.symbols.labels.words, pools.symbols.pools.words
        rows = zip(*Group.of(pools.triples.groups), strict=True)
        return frozenset((labels[s], predicates[pool], labels[o]) for pool, s, o, *_ in rows)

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
        self,
        scenes: Iterable[Scene],
        *,
        partial: bool = False,
        dataset: str = "",
        selected: bool = False,
        accept_guesses: bool = False,
    ) -> None:
        """Add the scenes' examples in one pass, then refit the weights.

        In a scene with some relation, pairs without one count as unrelated, unless `partial`.
        That counts only against the predicates that the same `dataset` uses.
        Photos that were `selected` for showing their predicates make those seem commoner than
        they are, and what only such datasets have used is discounted.
        A relation with a score is some model's guess, and is refused unless `accept_guesses`.
        """
        scenes = scenes if accept_guesses else without_guesses(scenes)
        self._change(
            lambda state: learning.learn(state, scenes, dataset, partial=partial, selected=selected)
        )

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

    def summarize(self, scene: Scene, request: Request | None = None, **options: Any) -> Scene:
        """A new scene with only the lines that tell what it is about, in order, and a caption."""
        if not isinstance(scene, Scene):
            raise InputError(f"summarize takes a Scene, not {type(scene).__name__}")
        return next(self.summarize_many([scene], request, **options))

    def summarize_many(
        self,
        scenes: Iterable[Scene],
        request: Request | None = None,
        *,
        asked_for: Iterable[str] = (),
        **options: Any,
    ) -> Iterator[Scene]:
        """Labels that were `asked_for`, or taught, are never played down."""
        asked, predictor = Request.of(request, **options), self._predictor()
        asked.check_summary()
        counts = predictor.label_counts | dict.fromkeys(map(word_key, asked_for), 0)
        return (s for batch in batches(scenes) for s in summaries(predictor, batch, asked, counts))

    def likely_links(self, scenes: Sequence[Scene], places: Sequence[Indices]) -> LikelyLinks:
        """Every predicate that may be true of the pairs, [pair, role], named for each scene."""
        return likely_links(self._predictor(), gather(scenes, places))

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

    def look_for(self, labels: Iterable[str] | Mapping[str, int | None]) -> None:
        """Have a detector look for these too. A mapping gives counts, or None to stop looking."""
        counts = labels if isinstance(labels, Mapping) else dict.fromkeys(labels, 0)
        self._change(lambda state: editing.look_for(state, counts))

    def keep_adaptation(self, adaptation: Adaptation | None) -> None:
        self._change(lambda state: replace(state, adaptation=adaptation))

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
