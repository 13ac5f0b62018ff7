"""Options that several commands share, and turning them into the things that they name."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli.console import say

if TYPE_CHECKING:
    from relsage.detection import DetectionSettings
    from relsage.relations import RelationModel

ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A relation model. [default: the bundled one]"),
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
JsonOption = Annotated[bool, typer.Option("--json", help="JSON lines on stdout, not tables.")]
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
AnnotatedPairsOption = Annotated[
    bool,
    typer.Option(
        "--annotated-pairs",
        help="Ask only about the pairs that the data relates, without reading their predicates.",
    ),
]


def load_model(path: Path | None, senses: Sequence[str] | None = None) -> "RelationModel":
    """The model that `--model` names, or else the bundled one, with `--sense` applied."""
    from relsage.relations import RelationModel
    from relsage.scene import word_key

    choices = parse_senses(senses)
    model = RelationModel.pretrained() if path is None else RelationModel.load(path)
    if choices:
        model.choose_senses(choices)
    for label in choices:
        if model.label_counts.get(word_key(label)):
            say(f"{label!r} is a learned label, so --sense changes only what others borrow.")
    return model


def detection_settings(config: str | None, detector: str | None = None) -> "DetectionSettings":
    """The `[detection]` section of `--config`, with `--detector` applied."""
    from msgspec.structs import replace

    from relsage.config import read_config
    from relsage.detection import DetectionSettings

    settings = read_config(config, "detection", DetectionSettings)
    return replace(settings, detector=detector or settings.detector)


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


def check_output(path: Path | None, suffix: str, inputs: list[Path | None]) -> None:
    """Before the work starts, refuse a name that would put a report in the place of data."""
    from relsage.formats import check_not_input

    if path:
        if path.suffix.lower() != suffix or path.is_dir():
            raise typer.BadParameter(f"{path} is not the name of a {suffix} file")
        check_not_input(path, filter(None, inputs))


def split_commas(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(","))))
