import io
import json
import random
import zipfile

import numpy as np
import pytest

from relsage.errors import ModelError, OutputError
from relsage.relations import BUNDLED_MODELS, RelationModel
from tests.relations.world import world


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "cannot read"), (b"", "empty"), (b"hello", "damaged")]
)
def test_what_is_no_model_is_refused_by_name(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "mine.relsage").write_bytes(content)
    with pytest.raises(ModelError, match=rf"mine\.relsage: .*{cause}"):
        RelationModel.load(tmp_path / "mine.relsage")


@pytest.mark.parametrize(
    ("change", "cause"), [({"version": 99}, "newer"), ({"kind": "sketch", "version": 1}, "sketch")]
)
def test_a_newer_or_other_model_is_refused(learned_file, tmp_path, change, cause):
    def edit(name, data):
        return json.dumps(json.loads(data) | change) if name == "manifest.json" else data

    with pytest.raises(ModelError, match=cause):
        RelationModel.load(rewritten(learned_file, tmp_path / "odd", edit))


def test_damaged_bytes_are_refused_or_harmless(learned_file, model, tmp_path):
    original, chance = learned_file.read_bytes(), random.Random(0)
    for _ in range(150):
        data, place = bytearray(original), chance.randrange(len(original))
        data[place] ^= 1 << chance.randrange(8)
        (tmp_path / "hurt").write_bytes(data if chance.random() < 0.8 else data[:place])
        try:
            loaded = RelationModel.load(tmp_path / "hurt")
        except ModelError:
            continue
        assert loaded.predict(world(1)[0]) == model.predict(world(1)[0])


@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: a[None], lambda a: a * 0 - 7])
def test_arrays_that_do_not_fit_never_reach_compiled_code(learned_file, tmp_path, damage):
    refused = 0
    for member in zipfile.ZipFile(learned_file).namelist()[1:]:

        def edit(name, data, member=member):
            if name != member:
                return data
            array, packed = np.load(io.BytesIO(data)), io.BytesIO()
            np.save(packed, damage(array.astype(np.int64) if array.dtype.kind == "u" else array))
            return packed.getvalue()

        try:
            RelationModel.load(rewritten(learned_file, tmp_path / "odd", edit)).predict(world(1)[0])
        except ModelError:
            refused += 1
    assert refused > 5


def test_only_a_models_own_file_is_replaced_unasked(model, tmp_path):
    path = tmp_path / "model"
    model.save(path)
    model.save(path)
    with pytest.raises(OutputError, match="already exists"):
        RelationModel().save(path)
    with pytest.raises(OutputError, match="already exists"):
        RelationModel.pretrained().check_save(BUNDLED_MODELS["vrd"])
    RelationModel().save(path, force=True)
    assert RelationModel.load(path).predicates == ()


def test_the_second_of_two_lessons_on_one_file_is_refused(model, tmp_path):
    model.save(tmp_path / "shared")
    other = RelationModel.load(tmp_path / "shared")
    for pupil, scene in zip((model, other), world(2), strict=True):
        pupil.teach([scene])
    model.save(tmp_path / "shared")
    with pytest.raises(OutputError, match="changed by another run"):
        other.save(tmp_path / "shared")
    assert RelationModel.load(tmp_path / "shared").inspect("ride").pools[0].taught == 1
