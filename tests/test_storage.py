import errno
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from relsage.errors import OutputError
from relsage.storage.archive import load_archive, save_archive
from relsage.storage.output import atomic_write

STEPS = ["pathlib.Path.mkdir", "shutil.copymode", "os.fsync", "os.replace"]


def save(path, number):
    return save_archive(path, "test", number, {"a": np.arange(number)}, origin=None, force=True)


def load(path):
    return load_archive(path, "test", lambda content, arrays: (content, arrays["a"].tolist()))[0]


def test_a_round_trip_leaves_one_file(tmp_path):
    save(tmp_path / "new" / "model", 3)
    assert load(tmp_path / "new" / "model") == (3, [0, 1, 2])
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["model"]


@pytest.mark.parametrize("step", STEPS)
def test_a_full_disk_loses_nothing(tmp_path, monkeypatch, step):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    save(tmp_path / "model", 1)
    with monkeypatch.context() as patch:
        patch.setattr(step, full)
        with pytest.raises(OutputError, match="model: cannot write: No space left"):
            save(tmp_path / "model", 2)
    assert load(tmp_path / "model") == (1, [0])
    assert not list(tmp_path.glob("*.part"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL and file size limits")
@pytest.mark.parametrize(
    ("sabotage", "status"),
    [
        ("os.fsync = die", -signal.SIGKILL),
        ("os.replace = die", -signal.SIGKILL),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))", 1),
    ],
)
def test_a_kill_or_a_short_write_leaves_the_old_model_whole(tmp_path, sabotage, status):
    save(tmp_path / "model", 1)
    program = (
        "import os, resource, sys, numpy, filelock\n"
        "from relsage.storage.archive import save_archive\n"
        f"def die(*_): os.kill(os.getpid(), 9)\n{sabotage}\n"
        "save_archive(sys.argv[1], 'test', 2, {'a': numpy.arange(999)}, origin=None, force=True)"
    )
    run = subprocess.run([sys.executable, "-c", program, tmp_path / "model"], capture_output=True)
    assert run.returncode == status
    assert load(tmp_path / "model") == (1, [0])
    save(tmp_path / "model", 2)
    assert load(tmp_path / "model") == (2, [0, 1])


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    save("~/model", 1)
    assert load("~/model") == load(tmp_path / "model")


def test_a_link_and_a_files_mode_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o600)
    link.symlink_to(real)
    with atomic_write(link, force=True) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )
