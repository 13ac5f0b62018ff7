import subprocess
import sys
from pathlib import Path

from relsage import write_scenes
from tests.evaluation.scenes import stacked

SCRIPT = Path(__file__).parents[2] / "scripts/vrd_paper.py"


def test_the_script_goes_from_the_download_to_both_tables(tmp_path):
    for part, scenes in (("train", stacked(40)), ("test", stacked(10, seed=1))):
        write_scenes(scenes, tmp_path / f"json_dataset/annotations_{part}.json", format="vrd")
    command = [sys.executable, SCRIPT, tmp_path, "--work", tmp_path / "run"]
    without_photos = subprocess.run(command, capture_output=True, text=True)
    assert "no sg_train_images" in without_photos.stderr

    done = subprocess.run([*command, "--boxes-only"], capture_output=True, text=True, check=True)
    predt, reldt = done.stdout.split("Table 3")
    (ours,) = (line for line in predt.splitlines() if "boxes only, k=70, 10 images" in line)
    assert ours.split()[-2:] == ["100.00", "100.00"]
    assert "Chen and Forbus" in reldt
    assert "relsage" not in reldt
