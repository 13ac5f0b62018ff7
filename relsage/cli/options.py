"""Options that several commands share, and turning them into the things that they name."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from relsage.cli.console import advise

if TYPE_CHECKING:
    from relsage.detection import DetectionSettings
    from relsage.formats import ReadOptions
    from relsage.relations import RelationModel

ModelOption = Annotated[
    Path | None,
    typer.Option(
        "--model",
        metavar="NAME|FILE",
        help="A relation model: general, vrd or your own. [default: general]",
    ),
]
ModelArgument = Annotated[
    Path | None, typer.Argument(metavar="[MODEL]", help="The same as --model.", show_default=False)
]
SenseOption = Annotated[
    list[str] | None,
    typer.Option(
        "--sense",
        metavar="LABEL=SENSE",
        help="What a label that the model never learned means, such as bat=bat.n.01. Repeatable.",
    ),
]
ConfigOption = Annotated[
    str | None,
    typer.Option("--config", metavar="NAME|FILE", help="Settings: a bundled config, or TOML."),
]
ImagesOption = Annotated[
    Path | None,
    typer.Option("--images", metavar="DIR", help="The folder with the data's photos."),
]
FormatOption = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="The data's format, if it is not recognized."),
]
IncompleteOption = Annotated[
    bool,
    typer.Option(
        "--allow-incomplete",
        help="Go on without Open Images' photos, or without the names for COCO results.",
    ),
]
DetectorOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A hub model, faster-rcnn, mask-rcnn, a checkpoint, or detectron2:CONFIG.",
    ),
]
LabelsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="A,B,...", help="The objects to look for. [default: the model's]"),
]
AlsoLabelsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="A,B,...", help="Look for these as well as the model's labels."),
]
RayOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on Ray: local, auto, or a cluster's HOST:PORT."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="JSON lines on stdout, not tables.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace an output that exists.")]
GuessesOption = Annotated[
    bool, typer.Option("--accept-guesses", help="Learn what has a score as if it were certain.")
]
MethodsOption = Annotated[
    str, typer.Option(metavar="A,B,...", help="Baselines, bundled configs or TOML files.")
]
ScoreReportOption = Annotated[
    Path | None, typer.Option(metavar="X.html", help="Write the tables and plots as a page.")
]
BalanceOption = Annotated[
    bool,
    typer.Option("--balance", help="Give rare predicates a better chance against common ones."),
]
ScoresOption = Annotated[
    Literal["true", "mention"] | None,
    typer.Option(help="Score that a relation is true, or that an annotator would mention it."),
]
AnnotatedPairsOption = Annotated[
    bool,
    typer.Option(
        "--annotated-pairs",
        help="Ask only about the pairs that the data relates, without reading their predicates.",
    ),
]


def reading(format: str | None, allow_incomplete: bool) -> "ReadOptions":
    return {"format": format, "allow_incomplete": allow_incomplete}


def load_model(path: Path | None, senses: Sequence[str] | None = None) -> "RelationModel":
    """The model that `--model` names, or else the bundled one, with `--sense` applied."""
    from relsage.workflows.learning import open_model

    model, advice = open_model(path, parse_senses(senses))
    advise(advice)
    return model


def detection_settings(config: str | None, detector: str | None = None) -> "DetectionSettings":
    """The `[detection]` section of `--config`, with `--detector` applied."""
    from msgspec.structs import replace

    from relsage.config import read_config
    from relsage.detection import DetectionSettings

    settings = read_config(config, "detection", DetectionSettings)
    return replace(settings, detector=detector or settings.detector)


def is_sketch_model(path: Path) -> bool:
    from relsage.relations.model import bundled_name
    from relsage.storage.archive import archive_kind

    return not bundled_name(path) and archive_kind(path) == "sketch"


def one_model(argument: Path | None, option: Path | None) -> Path | None:
    if argument and option:
        raise typer.BadParameter("name the model once", param_hint="--model")
    return argument or option


def parse_senses(senses: Sequence[str] | None) -> dict[str, str]:
    choices = {}
    for text in senses or ():
        label, _, choice = (part.strip() for part in text.rpartition("="))
        if not label or not choice:
            raise typer.BadParameter(f"{text!r} is not LABEL=SENSE", param_hint="--sense")
        choices[label] = choice
    return choices


def labels_in(texts: Sequence[str] | None, option: str) -> list[str]:
    words = [word for text in texts or () for word in split_commas(text)]
    if texts and not words:
        raise typer.BadParameter("names no label", param_hint=option)
    return words


def split_commas(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(","))))
