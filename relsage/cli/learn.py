"""`relsage train`, `teach` and `edit`: the commands that write a model."""

from functools import partial as with_arguments
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli import options
from relsage.cli.console import advise, progress, say
from relsage.cli.options import ForceOption

if TYPE_CHECKING:
    from relsage.relations import RelationModel
    from relsage.sketch import SketchModel

_WATCH = with_arguments(progress, description="Learning")

DataArgument = Annotated[
    list[Path], typer.Argument(metavar="DATA...", help="Annotations, in any supported format.")
]
OutOption = Annotated[Path, typer.Option("--out", metavar="MODEL", help="The model file to write.")]


def train(
    data: DataArgument,
    out: OutOption,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="NAME|FILE",
            help="Add to this model: general, vrd or your own. [default: start empty]",
        ),
    ] = None,
    config: options.ConfigOption = None,
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The photos: also learn shapes, and adapt the detector."),
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Do not take unannotated pairs to be unrelated.")
    ] = False,
    dataset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Who annotated DATA: once for all files, or once for each."
        ),
    ] = None,
    sense: options.SenseOption = None,
    format: options.FormatOption = None,
    allow_incomplete: options.IncompleteOption = False,
    accept_guesses: options.GuessesOption = False,
    force: ForceOption = False,
) -> None:
    """Learn relations from annotated scenes, in one pass."""
    from relsage.workflows import learning

    annotations, senses = (
        learning.Annotations(
            data, images, accept_guesses, _WATCH, options.reading(format, allow_incomplete)
        ),
        options.parse_senses(sense),
    )
    learner, advice = learning.train(
        annotations,
        out,
        start=model,
        config=config,
        senses=senses,
        datasets=dataset or (),
        partial=partial,
        force=force,
    )
    advise(advice)
    say(f"wrote {out}: {learner.summary}")


def teach(
    data: DataArgument,
    out: OutOption,
    model: options.ModelOption = None,
    images: options.ImagesOption = None,
    sense: options.SenseOption = None,
    format: options.FormatOption = None,
    allow_incomplete: options.IncompleteOption = False,
    accept_guesses: options.GuessesOption = False,
    add: Annotated[
        bool, typer.Option("--add", help="If --out exists, teach it in place of --model.")
    ] = False,
    force: ForceOption = False,
) -> None:
    """Add a few examples or corrections to a model, so that they count at once."""
    from relsage.workflows import learning

    model = out if add and out.expanduser().exists() else model
    learner, lessons = (
        options.load_model(model, sense),
        learning.Annotations(
            data, images, accept_guesses, _WATCH, options.reading(format, allow_incomplete)
        ),
    )
    advise(learning.teach(learner, lessons, out, force=force))
    say(f"wrote {out}: {learner.summary}")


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
    if not (drop or rename or remove or probability):
        raise typer.BadParameter("give --drop, --rename, --remove or --probability")
    path, renamings = options.one_model(file, model), [*map(_parse_renaming, rename or ())]
    edited: RelationModel | SketchModel
    if path and options.is_sketch_model(path):
        from relsage import sketch

        if remove or probability:
            raise typer.BadParameter("a sketch model takes only --drop and --rename")
        edited = sketch.SketchModel.load(path)
    else:
        edited = options.load_model(path)
        for text in probability or ():
            edited.set_probability(*_parse_probability(text))
        for item in remove or ():
            edited.remove_item(item)
    for name in drop or ():
        edited.drop(name)
    for old, new in renamings:
        edited.rename(old, new)
    edited.save(out, force=force)
    say(f"wrote {out}: {edited.summary}")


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
