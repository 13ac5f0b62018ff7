"""A library's answers, against a plain evaluation of the same query."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import default_rng

from relsage import Library, write_scenes
from relsage.errors import InputError
from relsage.scene import Relation, Scene, SceneObject

# Each noun and verb as it is typed, with the labels or predicates that answer to it.
NOUNS = {
    "person": {"person", "man"},
    "man": {"man"},
    "horse": {"horse"},
    "animal": {"horse", "dog"},
    "dog": {"dog"},
    "something": {"person", "man", "horse", "dog", "cup"},
    "cup": {"cup"},
}
VERBS = {  # those of the pair, and those of the reversed pair
    "holding": ({"hold"}, set()),
    "riding": ({"ride"}, set()),
    "on": ({"on", "ride"}, set()),
    "under": ({"under"}, {"above"}),
    "next to": ({"next to"}, {"next to"}),
}
COUNTS = {"a": (1, 99), "at least two": (2, 99), "exactly one": (1, 1), "no": (0, 0)}


def random_scene(rng, number):
    labels = rng.choice(sorted(NOUNS["something"]), rng.integers(2, 7)).tolist()
    objects = [SceneObject(label, (n, 0, n + 5, 5)) for n, label in enumerate(labels)]
    words = "hold", "ride", "on", "under", "above", "next to"
    pairs = (rng.choice(len(labels), 2, replace=False).tolist() for _ in range(rng.integers(1, 14)))
    relations = [Relation(a, str(rng.choice(words)), b) for a, b in pairs]
    return Scene(image=f"{number}.jpg", objects=objects, relations=relations)


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    rng, folder = default_rng(0), tmp_path_factory.mktemp("annotated")
    scenes = [random_scene(rng, number) for number in range(1200)]  # more than one block
    write_scenes(scenes, folder / "data.jsonl")
    with Library(folder / "data.lib") as library:
        library.index(folder / "data.jsonl")
        yield library, lambda: scenes  # so that a failure does not print them all


def is_linked(scene, subject, verb, other):
    forward, backward = VERBS[verb]
    return any(
        ((r.subject, r.object) == (subject, other) and r.predicate in forward)
        or ((r.subject, r.object) == (other, subject) and r.predicate in backward)
        for r in scene.relations
    )


def holds(scene, count, noun, links):
    def meets(count, places):
        return COUNTS[count][0] <= len(list(places)) <= COUNTS[count][1]

    def named(noun):
        return [n for n, thing in enumerate(scene.objects) if thing.label in NOUNS[noun]]

    def has_links(subject):
        return all(
            meets(how_many, (n for n in named(other) if is_linked(scene, subject, verb, n)))
            for verb, how_many, other in links
        )

    return meets(count, filter(has_links, named(noun)))


counts, nouns = st.sampled_from([*COUNTS, "a", "a"]), st.sampled_from(list(NOUNS))


@settings(max_examples=150)
@given(counts, nouns, st.lists(st.tuples(st.sampled_from(list(VERBS)), counts, nouns), max_size=3))
def test_answers_equal_a_brute_force_evaluation(annotated, count, noun, links):
    library, scenes = annotated[0], annotated[1]()
    clauses = (
        f"not {verb} a {other}" if how_many == "no" else f"{verb} {how_many} {other}"
        for verb, how_many, other in links
    )
    results = library.search(f"{count} {noun} {' and '.join(clauses)}")
    expected = [n for n, scene in enumerate(scenes, 1) if holds(scene, count, noun, links)]
    assert sorted(results.ids.tolist()) == expected, results.reading
    assert set(results.scores) <= {1.0}


def test_a_chain_is_joined_on_its_middle_object(annotated):
    library, scenes = annotated[0], annotated[1]()

    def has_chain(scene):
        kinds = [thing.label for thing in scene.objects]
        return any(
            (kinds[r.subject], r.predicate, kinds[r.object]) == ("man", "hold", "dog")
            and any(
                is_linked(scene, r.object, "on", n) for n, x in enumerate(kinds) if x == "horse"
            )
            for r in scene.relations
        )

    hits = list(library.search("a man holding a dog that is on a horse"))
    assert [hit.image for hit in hits] == [scene.image for scene in filter(has_chain, scenes)] != []
    assert all(hit.scene.triples()[0] == ("man", "hold", "dog") for hit in hits)


@given(st.text(max_size=30) | st.just("'; DROP TABLE photos; --"))
def test_any_text_gets_an_answer_or_a_message(annotated, text):
    library, scenes = annotated[0], annotated[1]()
    try:
        library.search(text, top=1)[:1]
    except InputError as error:
        message = str(error)
        assert message.count("\n") == 0
    library.browse(text)
    assert len(library) == len(scenes)


def feeding(image, feeder, animal, predicate="feed"):
    objects = [SceneObject(animal, (50, 20, 120, 90)), SceneObject(feeder, (0, 0, 40, 90))]
    objects.append(SceneObject("hat", (5, 0, 30, 10)))
    return Scene(image=image, objects=objects, relations=[Relation(1, predicate, 0)])


def test_like_finds_the_same_story_with_other_labels(tmp_path):
    scenes = [
        feeding("same labels", "man", "horse", "behind"),
        feeding("same story", "girl", "goat"),
        feeding("neither", "car", "tree", "behind"),
        feeding("example", "man", "horse"),
    ]
    write_scenes(scenes, tmp_path / "data.jsonl")
    library = Library(tmp_path / "data.lib")
    library.index(tmp_path / "data.jsonl")
    best, *others = library.like("example")
    assert (best.image, others[0].image) == ("same story", "same labels")
    assert "man #1 is girl #1; horse #0 is goat #0" in best.reason
    assert {a for a, _ in library.like("example", objects=["hat"])[0].counterparts} == {2}
    with pytest.raises(InputError, match="example: has no object 'cat'"):
        library.like("example", objects=["cat"])
