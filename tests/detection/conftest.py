import pytest
from PIL import Image, ImageDraw
from skimage import data as samples

from relsage.images import read_image
from relsage.scene import Scene, SceneObject


@pytest.fixture(scope="session")
def coffee():
    return read_image(samples.coffee())


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A folder with two photos of a red box and a blue ball, and `boxes.jsonl`."""
    from relsage.formats import write_scenes

    folder = tmp_path_factory.mktemp("shapes")
    scenes = []
    for number, (box, ball) in enumerate(
        [((10, 20, 110, 100), (150, 80, 240, 170)), ((140, 10, 230, 130), (20, 70, 120, 170))]
    ):
        image = Image.new("RGB", (256, 192), "white")
        ImageDraw.Draw(image).rectangle(box, "red")
        ImageDraw.Draw(image).ellipse(ball, "blue")
        image.save(folder / f"{number}.png")
        objects = [SceneObject("box", box), SceneObject("ball", ball)]
        scenes.append(Scene(image=f"{number}.png", objects=objects))
    write_scenes(scenes, folder / "boxes.jsonl")
    return folder
