"""`relsage detector train`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli.console import print_json, print_text, progress, say
from relsage.cli.options import (
    ForceOption,
    FormatOption,
    GuessesOption,
    IncompleteOption,
    JsonOption,
    reading,
)
from relsage.errors import InputError

if TYPE_CHECKING:
    from relsage.detection.scoring import BoxPrecision

SCORED_TRAINING_PHOTOS = 200

app = typer.Typer(help="Train a detector.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def train(
    data: Annotated[
        list[Path], typer.Argument(metavar="DATA...", help="Boxes, in any supported format.")
    ],
    images: Annotated[Path, typer.Option(metavar="DIR", help="The folder with all the photos.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The checkpoint, for --detector.")],
    start: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="A torchvision R-CNN, a checkpoint, fasterrcnn_vgg16 or fasterrcnn_resnet18.",
        ),
    ] = "faster-rcnn",
    validation: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Boxes to score on after each epoch.")
    ] = None,
    epochs: Annotated[int, typer.Option(metavar="N", help="Passes over the data.")] = 12,
    batch_size: Annotated[int, typer.Option(metavar="N", help="Photos a step.")] = 4,
    learning_rate: Annotated[float, typer.Option(metavar="R", help="AdamW's peak rate.")] = 1e-4,
    size: Annotated[
        int | None, typer.Option(metavar="PIXELS", help="Resize the shorter side to this.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds all that is random.")] = 0,
    device: Annotated[str, typer.Option(metavar="NAME", help="cpu, cuda, cuda:1...")] = "auto",
    precision: Annotated[
        str, typer.Option(metavar="auto|full|half", help="auto: mixed where it is faster.")
    ] = "auto",
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    format: FormatOption = None,
    allow_incomplete: IncompleteOption = False,
    accept_guesses: GuessesOption = False,
    force: ForceOption = False,
    json: JsonOption = False,
) -> None:
    """Fine-tune Faster R-CNN on a dataset's boxes, and report COCO mAP."""
    import msgspec

    from relsage import formats
    from relsage.detection.examples import gather_examples
    from relsage.detection.settings import TrainingSettings
    from relsage.storage.output import check_output

    given = TrainingSettings(start, epochs, batch_size, learning_rate, size, seed, device)
    try:
        fields = msgspec.structs.asdict(given) | {"precision": precision}
        settings = msgspec.convert(fields, TrainingSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"an option is out of range: {error}") from error
    inputs = formats.files_read([*data, validation], images, start, start.partition(":")[2])
    check_output(out, force=True, inputs=inputs)  # the trainer knows whether the file is its own
    told = reading(format, allow_incomplete)
    scenes = chain.from_iterable(
        formats.stream_scenes(path, images=images, prefer_split="train", **told) for path in data
    )
    examples = gather_examples(scenes, images, accept_guesses=accept_guesses)
    held_out = validation and gather_examples(
        formats.read_scenes(validation, images=images, prefer_split="val", **told), images
    )

    from relsage.detection.training import Trainer

    trainer = Trainer(examples, out, settings, resume=resume, force=force)
    if trainer.step:
        say(f"resuming after step {trainer.step} of {trainer.total_steps}")
    for epoch in range(trainer.epoch + 1, epochs + 1):
        steps = epoch * trainer.steps_per_epoch - trainer.step
        losses = list(progress(trainer.train_epoch(), f"Epoch {epoch}", steps))
        scored = held_out or (examples[:SCORED_TRAINING_PHOTOS] if epoch == epochs else None)
        score = trainer.evaluate(scored) if scored else None
        split = "validation" if held_out else "training"
        _report(epoch, sum(losses) / len(losses), score, split, json=json)
    say(f"{out} is ready: relsage tag PHOTO --detector {out}")


def _report(
    epoch: int, loss: float, score: "BoxPrecision | None", split: str, *, json: bool
) -> None:
    record: dict[str, object] = {"epoch": epoch, "loss": loss}
    line = f"epoch {epoch:3}  loss {loss:.3f}"
    if score:
        record |= {"scored_on": split, **score._asdict()}
        line += f"  mAP {score.mean_ap:.1f} ({score.mean_ap_50:.1f} at IoU 0.5) on {split} photos"
    if json:
        print_json(record)
    else:
        print_text(line)
