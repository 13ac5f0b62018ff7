"""`relsage train`, `teach` and `edit`: the commands that write a model."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli import options
from relsage.cli.console import progress, say
from relsage.errors import InputError

if TYPE_CHECKING:
    from relsage.relations import RelationModel
    from relsage.scene import Scene

DataArgument = Annotated[
    list[Path], typer.Argument(metavar="DATA...", help="Annotations, in any supported format.")
]
OutOption = Annotated[Path, typer.Option("--out", metavar="MODEL", help="The model file to write.")]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace --out even if it is not the file --model names.")
]


def train(
    data: DataArgument,
    out: OutOption,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Add to this model, or to `bundled`. [default: start empty]"
        ),
    ] = None,
    config: options.ConfigOption = None,
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The photos: shapes are then learned from masks too."),
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Do not take unannotated pairs to be unrelated.")
    ] = False,
    sense: options.SenseOption = None,
    force: ForceOption = False,
) -> None:
    """Learn relations from annotated scenes, in one pass."""
    from relsage.config import read_config
    from relsage.relations import RelationModel, RelationSettings

    settings = read_config(config, "relations", RelationSettings)
    if model is None:
        learner = RelationModel(settings)
    else:
        bundled = str(model) == "bundled" and not model.exists()
        learner = options.load_model(None if bundled else model)
    if config and learner.settings != settings:
        raise InputError(f"{model}: was made with other settings than those of {config}")
    learner.choose_senses(options.parse_senses(sense))
    _check_out(learner, out, data, force)
    learner.learn(_lessons(data, images, config, masks=images is not None), partial=partial)
    if not learner.predicates:
        raise InputError(f"{data[0]}: has no relations to learn from")
    _save(learner, out, force)


def teach(
    data: DataArgument,
    out: OutOption,
    model: options.ModelOption = None,
    images: options.ImagesOption = None,
    sense: options.SenseOption = None,
    force: ForceOption = False,
) -> None:
    """Add a few examples or corrections to a model, so that they count at once."""
    pupil = options.load_model(model, sense)
    _check_out(pupil, out, data, force)
    scenes = list(_lessons(data, images, None, masks=pupil.has_shapes))
    for reading in pupil.readings(thing.label for scene in scenes for thing in scene.objects):
        say(str(reading))
    pupil.teach(scenes)
    _save(pupil, out, force)
    related, unrelated = (
        sum(len(getattr(s, kind)) for s in scenes) for kind in ("relations", "unrelated")
    )
    say(f"taught: relations {related:,}, unrelated pairs {unrelated:,}")


def edit(
    out: OutOption,
    file: options.ModelArgument = None,
    model: options.ModelOption = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Forget a predicate or a sketch label.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Rename one, or join it to another."),
    ] = None,
    remove: Annotated[
        list[int] | None,
        typer.Option(metavar="ITEM", help="Remove a generalization or an outlier, by its id."),
    ] = None,
    probability: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM:FACT=P", help='As in "822:(above subject object)=0.9".'),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Change what a model has learned. Every option may be repeated."""
    from relsage.storage import archive_kind

    if not (drop or rename or remove or probability):
        raise typer.BadParameter("give --drop, --rename, --remove or --probability")
    path, renamings = options.one_model(file, model), [*map(_parse_renaming, rename or ())]
    if path and archive_kind(path) == "sketch":
        if remove or probability:
            raise typer.BadParameter("a sketch model takes only --drop and --rename")
        _edit_sketches(path, drop or [], renamings, out, force)
        return
    edited = options.load_model(path)
    for text in probability or ():
        edited.set_probability(*_parse_probability(text))
    for item in remove or ():
        edited.remove_item(item)
    for predicate in drop or ():
        edited.drop_predicate(predicate)
    for old, new in renamings:
        edited.rename_predicate(old, new)
    _save(edited, out, force)


def _edit_sketches(
    path: Path, drop: list[str], renamings: list[tuple[str, str]], out: Path, force: bool
) -> None:
    from relsage.sketch import SketchModel

    edited = SketchModel.load(path)
    for label in drop:
        edited.drop_label(label)
    for old, new in renamings:
        edited.rename_label(old, new)
    edited.save(out, force=force)
    drawings = sum(edited.examples.values())
    say(f"wrote {out}: {len(edited.labels):,} labels, from {drawings:,} drawings")


def _parse_renaming(text: str) -> tuple[str, str]:
    old, sign, new = text.partition("=")
    if not sign:
        raise typer.BadParameter(f"{text!r} is not OLD=NEW", param_hint="--rename")
    return old, new


def _parse_probability(text: str) -> tuple[int, str, float]:
    item, _, rest = text.partition(":")
    fact, _, value = rest.rpartition("=")
    try:
        return int(item), fact, float(value)
    except ValueError:
        message = f"{text!r} is not ITEM:FACT=P"
        raise typer.BadParameter(message, param_hint="--probability") from None


def _lessons(
    data: list[Path], images: Path | None, config: str | None, *, masks: bool
) -> Iterator["Scene"]:
    from relsage.formats import stream_scenes

    stated = False
    for path in data:
        scenes = stream_scenes(path, images=images, split="train")
        if masks and images is not None:
            from relsage.detection import add_masks

            scenes = add_masks(scenes, images, options.detection_settings(config))
        for scene in progress(scenes, "Learning"):
            stated |= bool(scene.unrelated) or any(r.subject != r.object for r in scene.relations)
            yield scene
    if not stated:
        raise InputError(f"{', '.join(map(str, data))}: has no relations to learn from")


def _check_out(model: "RelationModel", out: Path, data: list[Path], force: bool) -> None:
    from relsage.formats import check_not_input

    check_not_input(out, data)
    model.check_save(out, force=force)


def _save(model: "RelationModel", out: Path, force: bool) -> None:
    model.save(out, force=force)
    say(f"wrote {out}: {model.summary}")
