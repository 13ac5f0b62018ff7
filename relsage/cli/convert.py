"""`relsage convert`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from relsage.cli.console import progress, say
from relsage.cli.options import ForceOption, ImagesOption


def convert(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="Files or folders, in any supported format."),
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="Scenes (.jsonl), COCO (.json), .csv or .dot."),
    ],
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            "--to",
            metavar="NAME",
            help="scenes, coco, vrd, csv or dot, whatever the suffix.",
        ),
    ] = None,
    images: ImagesOption = None,
    split: Annotated[
        str | None, typer.Option(metavar="train|test", help="Take one split of a PSG file.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Write annotations or results in another format."""
    from relsage import formats
    from relsage.storage.output import check_output

    name = formats.output_format(out, format)
    check_output(out, force=force, inputs=formats.files_read(data, images))
    scenes = chain.from_iterable(
        formats.stream_scenes(path, images=images, split=split) for path in data
    )
    formats.write_scenes(progress(scenes, "Converting"), out, format=name, force=force)
    say(f"wrote {out} as {name}")
