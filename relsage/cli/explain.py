"""`relsage explain` and `inspect`: why an answer was given, and what a model has learned."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relsage.cli import options
from relsage.cli.console import print_record, print_table, print_text

if TYPE_CHECKING:
    from relsage.relations import Inspection

_END = "A position in the scene's objects, from 0, or a label."


def explain(
    data: Annotated[
        Path, typer.Argument(metavar="DATA|PHOTO", help="Objects in any format read, or a photo.")
    ],
    image: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of the data's images, if it has many.")
    ] = None,
    subject: Annotated[str | None, typer.Option(metavar="N|LABEL", help=_END)] = None,
    object_: Annotated[str | None, typer.Option("--object", metavar="N|LABEL", help=_END)] = None,
    predicate: Annotated[
        str | None, typer.Option(metavar="WORD", help="Explain this one. [default: the best]")
    ] = None,
    versus: Annotated[
        str | None,
        typer.Option(
            "--why-not", metavar="WORD", help="Say why not this. [default: the runner-up]"
        ),
    ] = None,
    items: Annotated[
        int, typer.Option(min=0, metavar="N", help="Items to give in full; 0 for all that voted.")
    ] = 3,
    model: options.ModelOption = None,
    images: options.ImagesOption = None,
    format: options.FormatOption = None,
    allow_incomplete: options.IncompleteOption = False,
    sense: options.SenseOption = None,
    balance: options.BalanceOption = False,
    annotated_pairs: options.AnnotatedPairsOption = False,
    scores: options.ScoresOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Say why a pair gets its answer. Of the pairs that fit, the list's first is explained."""
    from relsage.relations import Request
    from relsage.tagging.selection import choose_pair, choose_scene

    loaded = options.load_model(model, sense)
    request = Request(annotated_pairs=annotated_pairs, balance=balance, scores=scores)
    scene = choose_scene(loaded, data, image, images, **options.reading(format, allow_incomplete))
    pair, listed = choose_pair(loaded, scene, subject, object_, request)
    why = loaded.explain(
        scene, *pair, request, predicate=predicate or listed, versus=versus, items=items or None
    )
    print_record(why, as_json)


def inspect(
    file: options.ModelArgument = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="NAME|FILE", help="A relation or sketch model. [default: general]"),
    ] = None,
    pool: Annotated[
        str | None,
        typer.Option(
            "--predicate",
            "--label",
            metavar="WORD",
            help="One predicate, or a sketch model's label.",
        ),
    ] = None,
    items: Annotated[
        int, typer.Option(min=1, metavar="N", help="The largest generalizations to give of each.")
    ] = 3,
    as_json: options.JsonOption = False,
) -> None:
    """Show what a model has learned."""
    path = options.one_model(file, model)
    if path and options.is_sketch_model(path):
        from relsage.sketch import SketchModel

        print_record(SketchModel.load(path).inspect(pool, items=items), as_json)
        return
    inspection = options.load_model(path).inspect(pool, items=items)
    if as_json or pool is not None:
        print_record(inspection, as_json)
    else:
        _print_overview(inspection)


def _print_overview(inspection: "Inspection") -> None:
    rows = [
        (
            pool.predicate,
            *(f"{n:,}" for n in (pool.examples, pool.generalizations, pool.outliers, pool.taught)),
            "; ".join(contents.item.brief for contents in pool.largest),
        )
        for pool in inspection.pools
    ]
    print_table(("predicate", "examples", "generalizations", "outliers", "taught", "largest"), rows)
    print_text("Add --predicate WORD to see its generalizations' facts and probabilities.")
