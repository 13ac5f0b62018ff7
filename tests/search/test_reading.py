"""Queries as people type them."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage.errors import InputError
from relsage.search.reading import read_query

LINES = Path(__file__).with_name("queries.txt").read_text("utf-8").splitlines()
ROWS = [[*line.split(" | "), ""][:3] for line in LINES if line and not line.startswith("#")]


@pytest.fixture(scope="module")
def read(general):
    return lambda text: read_query(text, general.sought_labels, general.predicates)


@pytest.mark.parametrize(("text", "reading", "unchecked"), ROWS, ids=[row[0] for row in ROWS])
def test_it_is_read_as_meant(read, text, reading, unchecked):
    query = read(text)
    assert (str(query), sorted(query.unchecked)) == (
        reading,
        sorted(filter(None, unchecked.split(", "))),
    )
    assert all(any(word in note for note in query.notes) for word in query.unchecked)


WORDS = sorted({word for row in ROWS for word in row[0].split()})


@given(st.one_of(st.text(max_size=40), st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)))
def test_any_text_is_read_or_refused_in_one_line(read, text):
    try:
        reading = str(read(text))
    except InputError as error:
        reading = str(error)
    assert reading
    assert "\n" not in reading


@given(st.sampled_from(ROWS), st.integers(0, 12))
def test_no_word_is_dropped_in_silence(read, row, place):
    words = row[0].split()
    query = read(" ".join([*words[:place], "zorple", *words[place:]]))
    assert "zorple" in " ".join(query.notes), query.text


def test_a_word_is_broadened_only_where_the_labels_lack_it():
    assert str(read_query("girls", ["girl", "person"], [])) == "girl"
    assert str(read_query("someone", ["girl", "man"], [])) == "person"
    assert read_query("forklift lifts box", ["box"], ["lift"]).unknown_labels == ["forklift"]
