"""`relsage convert`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from relsage.cli.console import progress, say
from relsage.cli.options import ForceOption, ImagesOption, IncompleteOption, reading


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
            help="Write scenes, coco, vrd, csv, dot, label-studio or label-studio-config.",
        ),
    ] = None,
    from_format: Annotated[
        str | None,
        typer.Option("--from", metavar="NAME", help="DATA's format, if it is not recognized."),
    ] = None,
    images: ImagesOption = None,
    split: Annotated[
        str | None, typer.Option(metavar="train|val|test", help="Take one split of a dataset.")
    ] = None,
    allow_incomplete: IncompleteOption = False,
    force: ForceOption = False,
) -> None:
    """Write annotations or results in another format."""
    from relsage import formats
    from relsage.storage.output import check_output

    name = formats.output_format(out, format)
    check_output(out, force=force, inputs=formats.files_read(data, images))
    given = reading(from_format, allow_incomplete)
    scenes = chain.from_iterable(
        formats.stream_scenes(path, images=images, split=split, **given) for path in data
    )
    formats.write_scenes(progress(scenes, "Converting"), out, format=name, force=force)
    say(f"wrote {out} as {name}")
