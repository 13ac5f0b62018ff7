"""Resuming, with a job whose work is only to turn a name into a scene."""

import errno
import itertools
import os
from pathlib import Path

import pytest

from relsage.errors import InputError, OutputError
from relsage.formats import read_scenes
from relsage.scene import Relation, Scene, SceneObject
from relsage.tagging.jobs.runner import Job

NAMES = ["a", "b", "ç", "d", "e"]


def scene_of(name):
    objects = [SceneObject("cat", (0, 0, 1, 1)), SceneObject("mat", (0, 0, 2, 2))]
    return Scene(image=name, objects=objects, relations=[Relation(0, "on", 1, ord(name[0]) / 999)])


def make_job(names=NAMES, worked=None, unreadable=(), size=2, **settings):
    def work(items):
        items = iter(items)
        while batch := list(itertools.islice(items, size)):
            if worked is not None:
                worked.extend(batch)
            yield [InputError(name) if name in unreadable else scene_of(name) for name in batch]

    return Job(lambda: names, lambda _, name: name.encode(), work, settings)


def run(out, *names, force=False, ranked=False, **more):
    return list(make_job(*names, **more).run(str(out), force=force, ranked=ranked))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def test_records_are_on_disk_before_the_job_ends(out):
    outcomes = make_job().run(str(out))
    next(outcomes)
    assert read_scenes(out) == [scene_of("a"), scene_of("b")]


def test_a_job_cut_off_anywhere_resumes_to_the_same_file(out):
    names, ledger = NAMES[:3], out.with_name(".out.jsonl.job")
    run(out, names)
    records, entries = out.read_bytes(), ledger.read_bytes()
    first_batch = len(b"".join(records.splitlines(keepends=True)[:2]))
    ends = [at for at, byte in enumerate(records) if byte in b"\n\xc3"]
    sizes = {*range(0, len(records), 9), *(at + step for at in ends for step in (-1, 0, 1))}
    states = [(records[:size], entries) for size in sizes]
    states += [(records[:first_batch], entries[:-cut]) for cut in range(1, 21)]
    for written, vouched in states:
        out.write_bytes(written)
        ledger.write_bytes(vouched)
        worked = []
        assert run(out, names, worked=worked) == list(map(scene_of, names))
        assert (out.read_bytes(), ledger.read_bytes()) == (records, entries)
        assert worked == names[written.count(b"\n") :]


def test_a_later_run_does_only_what_is_new_or_had_failed(out):
    assert str(run(out, unreadable={"b"})[1]) == "b"
    worked = []
    run(out, ["0", *NAMES], worked=worked)
    assert worked == ["0", "b"]
    assert sorted(scene.image for scene in read_scenes(out)) == sorted(["0", *NAMES])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"k": 2}, r"other settings \(k\)"), ({"names": ["a", "x"]}, "other input")],
)
def test_another_job_is_refused_until_forced(out, change, message):
    run(out)
    before = out.read_bytes()
    with pytest.raises(OutputError, match=message):
        list(make_job(**change).run(str(out)))
    assert out.read_bytes() == before
    worked = []
    list(make_job(worked=worked, **change).run(str(out), force=True))
    assert [scene.image for scene in read_scenes(out)] == worked == change.get("names", NAMES)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(b'"on"', b'"in"', 1),
        lambda text: text + b'{"image": "mine"}\n',
        lambda text: text + b"{",
        lambda _: b'{"image": "mine"}',
        lambda _: b"notes",
    ],
)
def test_a_file_that_someone_changed_is_left_alone(out, edit):
    run(out)
    out.write_bytes(edited := edit(out.read_bytes()))
    with pytest.raises(OutputError, match="has been changed"):
        run(out)
    assert out.read_bytes() == edited


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_strange_file_stays_until_there_is_something_to_replace_it(tmp_path, name):
    out = tmp_path / name
    out.write_text("mine\n")
    with pytest.raises(OutputError, match="already exists"):
        run(out)
    run(out, unreadable=NAMES, force=True)
    assert out.read_text() == "mine\n"
    run(out, force=True)
    assert "cat" in out.read_text()


def test_two_runs_cannot_write_one_file(out):
    first = make_job().run(str(out))
    next(first)
    with pytest.raises(OutputError, match="another run"):
        run(out, force=True)
    list(first)
    assert read_scenes(out) == list(map(scene_of, NAMES))


def test_other_formats_resume_too_and_appear_only_when_whole(tmp_path):
    out, worked = tmp_path / "out.csv", []
    stopped = make_job().run(str(out))
    next(stopped)
    stopped.close()
    assert not out.exists()
    run(out, worked=worked)
    assert worked == NAMES[2:]
    assert len(out.read_text().splitlines()) == 1 + len(NAMES)
    assert [path.name for path in tmp_path.iterdir() if path.stat().st_size] == ["out.csv"]


def test_ranked_output_is_best_first(out):
    run(out, ranked=True)
    assert [scene.image for scene in read_scenes(out)] == sorted(NAMES, reverse=True)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_full_disk_at_each_step_is_reported_and_loses_nothing(tmp_path, name):
    run(tmp_path / name)
    for step in itertools.count():
        out = tmp_path / str(step) / name
        seen = []
        with pytest.MonkeyPatch.context() as patch:
            fill_disk_at(step, patch)
            try:
                seen.extend(outcome.image for outcome in make_job().run(str(out)))
                break
            except OutputError as error:
                message = str(error)
        assert f"{out}: cannot write: No space left" in message
        worked = []
        run(out, worked=worked)
        assert out.read_bytes() == (tmp_path / name).read_bytes()
        assert not set(seen) & set(worked)
    assert step > 20


def fill_disk_at(step, patch):
    """From the given step on, each write stores half its bytes, and all that needs room fails."""
    steps = itertools.count()

    def failing(function, before=lambda *_: None):
        def call(*arguments, **keywords):
            if next(steps) >= step:
                before(*arguments)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return function(*arguments, **keywords)

        return call

    def opening(path, mode="r", *arguments, real=Path.open, **keywords):
        if "r" in mode:
            return real(path, mode, *arguments, **keywords)
        file = failing(real)(path, mode, *arguments, **keywords)
        write = file.write
        file.write = failing(write, lambda content: write(content[: len(content) // 2]))
        return file

    patch.setattr(Path, "open", opening)
    for owner, name in ((os, "fsync"), (Path, "mkdir"), (Path, "replace")):
        patch.setattr(owner, name, failing(getattr(owner, name)))


def test_the_work_is_never_far_ahead_of_the_reader(out):
    worked = []
    endless = map(str, itertools.count())
    outcomes = make_job(endless, worked).run(str(out))
    assert len(list(itertools.islice(outcomes, 10))) == len(worked)
