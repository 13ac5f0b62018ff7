"""The contract that relation models, sketch models, pools and case libraries all keep."""

import copy
import pickle
import random
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from relsage import RelationModel, SketchModel
from relsage.analogy import Case, CaseLibrary, Pools, SageSettings
from relsage.errors import InputError, LimitError, ModelError, OutputError
from relsage.scene import Relation
from tests.analogy.strategies import case, flat_facts
from tests.relations.poses import posed
from tests.relations.world import world
from tests.sketch.drawings import drawings

CASES = [case(flat_facts(random.Random(seed), 8)) for seed in range(60)]
SCENES = [*world(54), *(posed("lie on", seed) for seed in range(6))]


class Kind(NamedTuple):
    make: Callable
    examples: list
    learn: Callable
    answers: Callable
    count: Callable


def relation_answers(model):
    return list(model.predict_many(SCENES[::7], k=None))


def retrieved(found):
    return found.items.tolist(), found.scores.tolist()


def related_examples(model):
    return sum(pool.examples for pool in model.inspect().pools if pool.predicate != "unrelated")


KINDS = {
    "relations": Kind(
        RelationModel, SCENES, lambda m, x: m.learn(x), relation_answers, related_examples
    ),
    "lessons": Kind(
        RelationModel,
        [
            s.replace(
                relations=[Relation(0, f"verb {n}", 1)],
                objects=[*s.objects[:1], type(s.objects[1])(f"thing {n}", s.objects[1].box)],
            )
            for n, s in enumerate(world(60))
        ],
        lambda m, x: m.teach(x),
        relation_answers,
        related_examples,
    ),
    "sketches": Kind(
        SketchModel,
        drawings(10),
        lambda m, x: m.learn(x),
        lambda m: list(m.predict_many(each.ink for each in drawings(1, seed=3))),
        lambda m: sum(m.examples.values()),
    ),
    "pools": Kind(
        lambda: Pools(SageSettings(threshold=0.3)),
        CASES,
        lambda m, x: m.add(x, "pool"),
        lambda m: retrieved(m.retrieve(CASES[::5])),
        lambda m: int(m.counts.sum()),
    ),
    "library": Kind(
        CaseLibrary,
        CASES,
        lambda m, x: m.extend(x),
        lambda m: retrieved(m.retrieve_many(CASES[::5])),
        len,
    ),
}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def learned(kind, *parts):
    learner = kind.make()
    for part in parts:
        kind.learn(learner, part)
    return learner


def saved(learner, path):
    learner.save(path, force=True)
    return path.read_bytes()


def test_the_verbs_are_the_same():
    for learner in RelationModel, SketchModel, Pools, CaseLibrary:
        assert {"learn", "save", "check_save", "load"} <= set(dir(learner))
    for model in learned(KINDS["relations"], SCENES), learned(KINDS["sketches"], drawings(1)):
        assert {"predict", "predict_many", "explain", "summary"} <= set(dir(model))
        first, second = ("ride", "on") if isinstance(model, RelationModel) else model.labels[:2]
        model.rename(first, "renamed")
        model.drop(second)
        assert "renamed" in str(model.inspect("renamed", items=1))
        with pytest.raises(InputError, match="nearest"):
            model.inspect(second)


def test_learning_resumes_across_a_save(kind, tmp_path):
    first = learned(kind, kind.examples[:25])
    first.save(tmp_path / "steps")
    resumed = type(first).load(tmp_path / "steps")
    kind.learn(resumed, kind.examples[25:])
    assert saved(resumed, tmp_path / "steps") == saved(
        learned(kind, kind.examples), tmp_path / "whole"
    )


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_answers_alike_and_learns_apart(kind, duplicate):
    learner = learned(kind, kind.examples[:20])
    twin, before = duplicate(learner), kind.answers(learner)
    assert kind.answers(twin) == before
    kind.learn(twin, kind.examples[20:])
    assert (kind.answers(learner), kind.count(learner), kind.count(twin)) == (before, 20, 60)


def test_only_its_own_unchanged_file_is_replaced(kind, tmp_path):
    learner, path = learned(kind, kind.examples[:5]), tmp_path / "model"
    learner.save(path)
    other = type(learner).load(path)
    with pytest.raises(OutputError, match="already exists"):
        kind.make().save(path)
    kind.learn(learner, kind.examples[5:9])
    learner.save(path)
    with pytest.raises(OutputError, match="changed by another run"):
        other.save(path)
    assert kind.count(type(learner).load(path)) == 9


def test_threads_that_learn_at_once_lose_nothing(kind, tmp_path):
    learner = learned(kind, kind.examples[:4])

    def learn_save_and_read(example):
        kind.learn(learner, [example])
        learner.save(tmp_path / "model")
        kind.answers(type(learner).load(tmp_path / "model"))
        kind.answers(learner)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(learn_save_and_read, kind.examples[4:]))
    assert kind.count(learner) == kind.count(type(learner).load(tmp_path / "model")) == 60


@pytest.mark.parametrize("failure", [None, InputError, KeyboardInterrupt])
def test_nobody_sees_a_change_that_is_under_way_or_has_failed(kind, failure, tmp_path):
    learner = learned(kind, kind.examples[:10])
    before = kind.answers(learner), saved(learner, tmp_path / "model")
    seen = []

    def look():
        seen.append((kind.answers(learner), saved(learner, tmp_path / "model")))

    def examples():
        yield from kind.examples[10:] * (11 if isinstance(learner, RelationModel) else 1)
        yield from kind.examples * (40 if isinstance(learner, CaseLibrary) else 0)
        other = threading.Thread(target=look)
        other.start()
        other.join()
        if failure:
            raise failure("stop")

    if failure:
        with pytest.raises(failure):
            kind.learn(learner, examples())
        look()
    else:
        kind.learn(learner, examples())
    assert seen == [before] * (2 if failure else 1)


def test_readers_see_only_whole_states(kind):
    parts = [kind.examples[start : start + 10] for start in range(0, 60, 10)]
    learner, seen, done = learned(kind, parts[0]), [], threading.Event()

    def read():
        while not done.is_set():
            seen.append(kind.answers(learner))

    with ThreadPoolExecutor(2) as threads:
        readers = [threads.submit(read) for _ in range(2)]
        for part in parts[1:]:
            kind.learn(learner, part)
        done.set()
        for reader in readers:
            reader.result()
    whole = [kind.answers(learned(kind, *parts[:count])) for count in range(1, 7)]
    assert all(answers in whole for answers in seen)


def test_iterating_pools_sees_one_state():
    pools = learned(KINDS["pools"], CASES[:20])
    items = iter(pools)
    first = next(items)
    pools.learn(CASES[20:], "pool")
    assert first.count + sum(item.count for item in items) == 20


def test_pools_undo_the_merges_of_a_batch_that_fails(tmp_path):
    kind, huge = KINDS["pools"], Case.from_facts([("vast", number) for number in range(2000)])
    pools = learned(kind, CASES[:20])
    before = saved(pools, tmp_path / "pools")
    with pytest.raises(LimitError):
        pools.add([*CASES[20:], huge, huge], ["pool"] * 40 + ["new"] * 2)
    assert saved(pools, tmp_path / "pools") == before
    kind.learn(pools, CASES[20:])
    assert saved(pools, tmp_path / "pools") == saved(learned(kind, CASES), tmp_path / "whole")


def test_a_change_from_inside_a_change_is_refused():
    model = learned(KINDS["relations"], SCENES[:5])
    with pytest.raises(ModelError, match="examples that it is learning"):
        model.learn(model.teach([scene]) or scene for scene in SCENES)
