"""Masks that are checked together are judged as each would be alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage import Scene, read_scenes, write_scenes
from relsage.errors import InputError
from relsage.scene import Mask, SceneObject

RUNS = st.lists(st.integers(0, 40) | st.integers(0, 40_000), min_size=1, max_size=9).filter(any)


def mask_of(runs):
    return Mask.from_array(np.repeat(np.arange(len(runs)) % 2, runs)[:, None])


def alone(size, counts):
    try:
        return Mask(size, counts)
    except InputError:
        return None


@given(st.lists(RUNS, min_size=1, max_size=5), st.data())
def test_together_as_alone(listed, data):
    masks = list(map(mask_of, listed))
    sizes, counts = [mask.size for mask in masks], [mask.counts for mask in masks]
    assert Mask.all_or_none(sizes, counts) == list(map(alone, sizes, counts)) == masks
    which = data.draw(st.integers(0, len(masks) - 1))
    at = data.draw(st.integers(0, len(counts[which])))
    damage = data.draw(st.text("01?@OPo/pé", max_size=8))
    counts[which] = counts[which][:at] + damage + counts[which][at + 1 :]
    each = list(map(alone, sizes, counts))
    assert Mask.all_or_none(sizes, counts) == (None if None in each else each)


def test_a_negative_run_is_damage_though_the_sum_is_right():
    assert Mask.all_or_none([(1, 1), (2, 2)], ["1", "5O"]) is None


def test_a_damaged_mask_among_many_is_named(tmp_path):
    things = [SceneObject("cat", (0, 0, 1, 1), mask=mask_of([n, 300 - n])) for n in range(300)]
    scene = Scene(image="a.jpg", width=1, height=300, objects=things)
    write_scenes([scene], path := tmp_path / "cats.json")
    assert read_scenes(path) == [scene]
    counts = things[289].mask.counts
    path.write_text(path.read_text().replace(f'"{counts}"', f'"{counts}1"'))
    with pytest.raises(InputError, match="annotation 290: the mask's run lengths"):
        read_scenes(path)
