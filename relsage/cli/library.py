"""`relsage index` and `search`: making a library, and finding photos in it."""

from pathlib import Path
from typing import Annotated

import typer

from relsage.cli import options
from relsage.cli.console import print_bytes, print_table, progress, say
from relsage.cli.results import FOUND_ROWS, PASSED_OVER


def index(
    library: Annotated[Path, typer.Option(metavar="FILE", help="The library to make or update.")],
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="PHOTO_OR_FOLDER_OR_DATA...", show_default=False)
    ] = None,
    model: options.ModelOption = None,
    config: options.ConfigOption = None,
    detector: options.DetectorOption = None,
    labels: options.LabelsOption = None,
    also_labels: options.AlsoLabelsOption = None,
    images: options.ImagesOption = None,
    ray: options.RayOption = None,
) -> None:
    """Make or update a library. It remembers its model, detector and labels."""
    from relsage.library import Library

    with Library(library) as opened:
        tally = opened.index(
            sources or (),
            model=model,
            detector=options.detection_settings(config, detector) if config or detector else None,
            labels=options.labels_in(labels, "--labels"),
            also_labels=options.labels_in(also_labels, "--also-labels"),
            images=images,
            ray=ray,
            watch=progress,
        )
        for _ in progress(opened.catch_up(), "Applying lessons"):
            pass
        for error in tally.errors:
            say(f"error: {error}")
        say(f"{library} holds {len(opened):,} photos" + (f": {tally}." if sources else "."))
        if tally.errors:
            raise typer.Exit(PASSED_OVER if len(opened) else 1)


def search(
    library: Annotated[Path, typer.Argument(metavar="LIBRARY")],
    words: Annotated[
        list[str] | None, typer.Argument(metavar="QUERY", help='As in "a person riding a horse".')
    ] = None,
    like: Annotated[
        str | None,
        typer.Option(metavar="PHOTO", help="Find photos like this, in place of a query."),
    ] = None,
    objects: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="Only this part of it: positions or labels."),
    ] = None,
    look: Annotated[
        bool, typer.Option("--look", help="Look closer at the leading results (SigLIP 2, 1.5 GB).")
    ] = False,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="The most photos.")] = None,
    min_score: Annotated[float, typer.Option(min=0, max=1, metavar="S", help="Drop lower.")] = 0.0,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write .jsonl, .csv, .dot or COCO.")
    ] = None,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw each match.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML page.")] = None,
    as_json: options.JsonOption = False,
    force: options.ForceOption = False,
) -> None:
    """Find photos in a library, in plain English or by an example."""
    from relsage.formats import encode_scene
    from relsage.library import Library
    from relsage.workflows.searching import Outputs

    if (like is None) == (words is None):
        raise typer.BadParameter("give a query, or else --like")
    if (objects and not like) or (look and like):
        raise typer.BadParameter("--objects goes with --like, and --look with a query")
    with Library(library) as opened:
        outputs = Outputs(opened, out, draw, report, force)
        outputs.check()
        if like is None:
            text = " ".join(words or ())
            results = opened.search(text, top=top, min_score=min_score, look=look, watch=progress)
        else:
            part = None if objects is None else options.split_commas(objects)
            results = opened.like(like, objects=part, top=top, min_score=min_score)
        say(f"Read as: {results.reading}")
        for note in results.notes:
            say(note)
        leading = results if top else results.leading(FOUND_ROWS)
        if as_json:
            for hit in results:
                print_bytes(encode_scene(hit.as_scene()))
        elif leading and not (out or report):
            print_table(
                ["image", "score", "why"], [[x.image, f"{x.score:.2f}", x.reason] for x in leading]
            )
        written = outputs.write(results, leading)
        shown = len(results if as_json or out else leading)
        if not shown:
            say("Nothing found.")
        elif len(results) == top:
            say(f"The best {top:,} of {len(opened):,} photos.")
        else:
            rest = "; --top, --json and --out give more" * (shown < len(results))
            say(f"{len(results):,} of {len(opened):,} photos may match{rest}.")
        if written:
            say(f"Wrote {', '.join(map(str, written))}.")
