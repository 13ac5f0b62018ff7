"""Telling what a model guessed from what a person stated: only a guess has a score."""

from collections.abc import Iterable, Iterator

from relsage.errors import InputError
from relsage.scene.graph import Relation, Scene, SceneObject


def without_guesses(scenes: Iterable[Scene]) -> Iterator[Scene]:
    """The same scenes, up to the first with a scored relation, which is refused."""
    for scene in [scenes] if isinstance(scenes, Scene) else scenes:
        if isinstance(scene, Scene):
            refuse_guesses(scene, "relations", scene.relations)
        yield scene


def refuse_guesses(scene: Scene, what: str, parts: Iterable[Relation | SceneObject]) -> None:
    if scores := [part.score for part in parts if part.score is not None]:
        raise InputError(
            f"{scene.image or 'a scene'}: its {what} have scores (as low as {min(scores):.2g}), so "
            "they are a model's guesses; keep those that are true and remove their scores, or "
            "learn them all as true with --accept-guesses (accept_guesses=True)"
        )
