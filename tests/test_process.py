"""What relsage does to the process that imports it, and its hooks into other libraries."""

import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import relsage
from relsage.errors import ModelError


def output(program, **options):
    return subprocess.check_output([sys.executable, "-c", program], text=True, **options).strip()


def test_a_change_in_an_imported_file_reaches_cached_machine_code(tmp_path):
    package = tmp_path / "relsage"
    shutil.copytree(
        Path(relsage.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "outer.py").write_text(
        "from relsage.compiled import compiled\nfrom relsage.inner import inner\n"
        "@compiled\ndef outer(): return inner()"
    )
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    for answer in ("1", "22"):
        inner = f"from relsage.compiled import compiled\n@compiled\ndef inner(): return {answer}"
        (package / "inner.py").write_text(inner)
        program = "from relsage.outer import outer; print(outer())"
        assert output(program, cwd=tmp_path, env=environment) == answer
    assert len(list(package.glob("__pycache__/outer.*.nbi"))) == 1


def test_importing_and_reading_change_no_setting_of_the_process():
    program = """
import os, warnings, numba, numpy
from PIL import Image
def settings(): return Image.MAX_IMAGE_PIXELS, list(warnings.filters), dict(os.environ)
before = settings()
import relsage.compiled, relsage.images
relsage.images.read_image(Image.new("1", (9500, 9500)))
print(settings() == before)
"""
    assert output(program) == "True"


def test_the_default_path_uses_nothing_private_of_torch():
    sources = [path.read_text() for path in Path(relsage.__file__).parent.rglob("*.py")]
    assert not re.findall(r"\btorch(?:\.\w+)*\._[a-z]\w*", "\n".join(sources))


def test_rays_private_hooks_are_where_they_are_expected():
    pytest.importorskip("ray")
    from relsage.tagging.jobs.ray_cluster import DASHBOARD_HOOK, PRINT_HOOK

    for hook, caller in (PRINT_HOOK, "worker"), (DASHBOARD_HOOK, "node"):
        assert callable(pkgutil.resolve_name(hook))
        calling = Path(pkgutil.resolve_name(f"ray._private.{caller}").__file__).read_text()
        assert hook.removeprefix("ray._private.worker.") in calling


def test_a_detectron2_without_its_hook_is_refused():
    from relsage.detection.detectron import check_hook

    hooked = type("Checkpointer", (), {"_log_incompatible_keys": None})
    check_hook("0.6", hooked)
    for version, checkpointer in ("0.6", object), ("0.7", hooked):
        with pytest.raises(ModelError, match="not supported"):
            check_hook(version, checkpointer)
