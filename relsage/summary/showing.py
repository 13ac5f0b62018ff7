"""Reading a summary's rows back from its scene."""

from itertools import groupby

from relsage.scene import Relation, Scene, word_key
from relsage.scene.graph import ALONE


def with_repeats(scene: Scene) -> list[list[Relation]]:
    """Each line of a summary with its repeats. In any other scene, each relation is a line."""
    lines: dict[object, list[Relation]] = {}
    for number, relation in enumerate(scene.relations):
        words = tuple(map(word_key, scene.words(relation)))
        lines.setdefault(words if scene.is_summary else number, []).append(relation)
    return list(lines.values())


def first_lines_first(scene: Scene) -> list[Relation]:
    """For a picture, which has few arrows: the first of each line, and only then the repeats."""
    lines = with_repeats(scene)
    return [line[0] for line in lines] + [repeat for line in lines for repeat in line[1:]]


def lone_objects(scene: Scene) -> list[list[int]]:
    """The objects that a summary names outside its lines, label by label."""
    stated = scene.extras.get(ALONE)
    places = (
        [n for n in stated if n in range(len(scene.objects))] if isinstance(stated, list) else []
    )
    return [list(own) for _, own in groupby(places, lambda n: word_key(scene.objects[n].label))]
