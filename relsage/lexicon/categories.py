"""The few broad kinds of thing that decide how a photo is told, by WordNet's hierarchy."""

from functools import lru_cache
from typing import Literal

from relsage.lexicon.labels import senses
from relsage.lexicon.table import lineage

Category = Literal[
    "person", "animal", "vehicle", "part", "garment", "ground", "backdrop", "setting", "thing"
]

_ROOTS: dict[Category, str] = {
    "person": "person.n.01",
    "animal": "animal.n.01",
    "vehicle": "vehicle.n.01 public_transport.n.01",
    "part": """body_part.n.01 body_covering.n.01 stalk.n.02 leaf.n.01 wheel.n.01 window.n.01
        door.n.01 roof.n.01 engine.n.01 license_plate.n.01 faucet.n.01""",
    "garment": """clothing.n.01 footwear.n.02 spectacles.n.01 jewelry.n.01 watch.n.01 mask.n.04
        life_preserver.n.01""",
    "setting": """room.n.01 place_of_business.n.01 restaurant.n.01 airfield.n.01 station.n.01
        stadium.n.01""",
    "ground": """location.n.01 land.n.04 geological_formation.n.01 body_of_water.n.01 water.n.01
        wave.n.01 soil.n.02 grass.n.01 road.n.01 path.n.02 track.n.03 paved_surface.n.01""",
    "backdrop": """sky.n.01 cloud.n.02 floor.n.01 ceiling.n.01 wall.n.01 woody_plant.n.01
        fence.n.01 pole.n.01
        curtain.n.01 celestial_body.n.01 building.n.01 rug.n.01""",
}
_VAGUE = {
    "animal", "container", "food", "fruit", "furniture", "object", "thing", "toy", "vegetable",
    "vehicle",
}  # fmt: skip


def is_vague(label: str) -> bool:
    return label in _VAGUE


@lru_cache(maxsize=1 << 16)
def category(label: str) -> Category:
    """A ground is a place that things are in or on, as a beach is. A backdrop is only behind.
    A setting, such as a kitchen, is where the whole photo was taken.
    """
    kinds = lineage(found[0].name) if (found := senses(label)) else {}
    fitting = (name for name, roots in _ROOTS.items() if not kinds.keys().isdisjoint(roots.split()))
    return next(fitting, "thing")
