"""The truth, and the answers to score against it: from a file, or a model on boxes or photos."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from relsage.detection import DetectionSettings, add_masks
from relsage.errors import InputError
from relsage.evaluation.checks.image_names import pair_images
from relsage.evaluation.checks.mismatches import check_belonging
from relsage.evaluation.protocol import Protocol, Triple, triples_of
from relsage.formats import read_scenes
from relsage.formats.decoding import located
from relsage.images import PhotoFolder
from relsage.relations import RelationModel, Request
from relsage.scene import Relation, Scene, word_key
from relsage.storage.names import file_name, name_to_share


class Truth:
    """The scenes to score against. With `images`, only those whose photo is in that folder.

    `notes` gathers what a reader of the figures has to know about which images they cover.
    """

    def __init__(
        self,
        scenes: Sequence[Scene],
        images: Path | None = None,
        name: object = "the truth",
        *,
        allow_incomplete: bool = False,
    ) -> None:
        self.whole, self.images = scenes, images
        self._read = partial(read_scenes, images=images, allow_incomplete=allow_incomplete)
        self.notes: list[str] = []
        self.missing = 0
        self.photos: list[Path] = []
        self._kept = list(range(len(scenes)))
        if images:
            self._keep_photographed(PhotoFolder(images))
        self.scenes = [scenes[index] for index in self._kept]
        if not any(scene.relations for scene in self.scenes):
            where = " in these photos" if images else ""
            raise InputError(f"{name}: no relations to score against{where}")
        if any(each.score is not None for scene in self.scenes for each in scene.relations):
            self.notes.append("The truth's relations have scores: are they a model's guesses?")

    @property
    def without_photo(self) -> int:
        return len(self.whole) - len(self._kept)

    def questions(self) -> list[Scene]:
        """PREDT's input: the true objects and each related pair once, without its answer."""
        asked = []
        for scene in self.scenes:
            pairs = dict.fromkeys((each.subject, each.object) for each in scene.relations)
            relations = [Relation(subject, "?", object_) for subject, object_ in pairs]
            asked.append(scene.replace(relations=relations, unrelated=[]))
        return asked

    def read_predictions(self, path: Path, protocol: Protocol) -> list[Scene]:
        """Anyone's predictions, a scene for each of `scenes`, if they are about this truth."""
        scenes = self._read(path)
        if not any(scene.relations for scene in scenes):
            self.notes.append(
                f"{name_to_share(path)} has no relations; is it meant for --detections?"
            )
        return self._paired(scenes, path, given=protocol.task == "predt")

    def read_detections(self, path: Path) -> list[Scene]:
        """A detector's objects, likewise. Any relations in the file are dropped."""
        scenes = self._read(path)
        objects = [scene.replace(relations=[], unrelated=[]) for scene in scenes]
        return self._paired(objects, path, given=False)

    def triples_in(self, train: Sequence[Scene], tested: Sequence[Scene] = ()) -> frozenset[Triple]:
        """The triples of training data, with a note if it holds scenes that are being tested."""
        trained = {(scene.image, *scene.objects) for scene in train if scene.relations}
        if both := sum((each.image, *each.objects) in trained for each in tested or self.scenes):
            self.notes.append(f"{both:,} test images are training images too: that flatters them.")
        return triples_of(train)

    def _keep_photographed(self, folder: PhotoFolder) -> None:
        found = {index: folder.get(scene.image) for index, scene in enumerate(self.whole)}
        self._kept = [index for index, photo in found.items() if photo]
        self.photos = [photo for photo in found.values() if photo]
        if not self.photos:
            example = self.whole[0].image
            raise InputError(
                f"{folder.folder}: has none of the truth's photos, such as {example!r}"
            )
        if self.without_photo:
            self.notes.append(
                f"Only {len(self._kept):,} of the truth's {len(self.whole):,} images are scored: "
                f"the other photos are not in {name_to_share(folder.folder)}."
            )

    def _paired(self, scenes: list[Scene], path: Path, *, given: bool) -> list[Scene]:
        with located(path):
            found = pair_images(self.whole, scenes)
            matches = [(true, each) for true, each in zip(self.whole, found, strict=True) if each]
            doubts = check_belonging(self.whole, matches, given=given)
        name, names = name_to_share(path), {scene.image for scene in scenes}
        if strays := names - {each.image for _, each in matches}:
            self.notes.append(
                f"{name}: {len(strays):,} of its {len(names):,} images are not in the truth, "
                f"and are ignored, such as {name_to_share(min(strays))!r}."
            )
        self.notes += [f"{name}: {doubt}" for doubt in doubts]
        self.missing = sum(found[index] is None for index in self._kept)
        if self.missing:
            self.notes.append(
                f"{name} lacks {self.missing:,} of the {len(self._kept):,} images; "
                "their rows count as missed."
            )
        return [(found[at] or Scene()).replace(image=self.whole[at].image) for at in self._kept]


def request_for(protocol: Protocol) -> Request:
    return Request(
        k=protocol.k, top=protocol.top, annotated_pairs=protocol.task == "predt", scores="mention"
    )


def bundled_for(truth: Truth) -> str:
    """`vrd` speaks VRD's own words, so it is the one to score on data that uses no others."""
    words = {word_key(each.predicate) for scene in truth.scenes for each in scene.relations}
    return "vrd" if words <= set(RelationModel.pretrained("vrd").predicates) else "general"


def ask_model(
    model: RelationModel,
    truth: Truth,
    protocol: Protocol,
    *,
    detections: Path | None = None,
    detection: DetectionSettings | None = None,
    balance: bool = False,
) -> Iterator[Scene]:
    """A model's answers: about the true pairs, a file's objects, or else the truth's photos."""
    from relsage.tagging import Tagger

    _note_unlearned(model, truth)
    if both := model.source_images & {file_name(scene.image) for scene in truth.scenes}:
        truth.notes.append(
            f"By their names, the model learned from at least {len(both):,} of these images, "
            f"such as {min(both)!r}: that flatters it."
        )
    request = Request.of(request_for(protocol), balance=balance)
    if not (request.annotated_pairs or detections):
        if not truth.photos:
            raise InputError(f"{protocol.task.upper()} needs detections or photos")
        return Tagger(model, detector=detection, request=request).tag_many(truth.photos)
    scenes: Iterable[Scene] = truth.read_detections(detections) if detections else truth.questions()
    if truth.images and model.has_shapes:
        scenes = add_masks(scenes, truth.images, detection)
    return model.predict_many(scenes, request)


def _note_unlearned(model: RelationModel, truth: Truth) -> None:
    known = set(model.predicates)
    words = [word_key(each.predicate) for scene in truth.scenes for each in scene.relations]
    if unknown := [word for word in words if word not in known]:
        truth.notes.append(
            f"{len(unknown):,} of {len(words):,} true rows have a predicate that the model "
            f"never learned, such as {unknown[0]!r}."
        )
