"""What `tag` and `relate` share: their options, and showing a job's results."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relsage.cli import options
from relsage.cli.console import (
    advise,
    print_bytes,
    print_table,
    print_text,
    printable,
    progress,
    say,
)
from relsage.errors import InputError

if TYPE_CHECKING:
    from relsage.relations import Request
    from relsage.scene import Relation, Scene
    from relsage.tagging.jobs.runner import Job
    from relsage.tagging.photos import PhotoOf
    from relsage.tagging.relater import Relater
    from relsage.workflows.delivery import Delivery

PASSED_OVER = 3
"""The exit status when some photo could not be read."""
FOUND_ROWS = 25


@dataclass
class SharedOptions:
    model: options.ModelOption = None
    config: options.ConfigOption = None
    masks: Annotated[
        bool, typer.Option("--masks", help="Find masks, even if the model has learned no shapes.")
    ] = False
    sense: options.SenseOption = None
    balance: options.BalanceOption = False
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="Predicates for each pair.")] = 1
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="Relations an image.")] = None
    min_score: Annotated[float, typer.Option(min=0, max=1, metavar="S", help="Drop lower.")] = 0.0
    scores: options.ScoresOption = None
    summary: Annotated[
        bool,
        typer.Option("--summary", help="In --json and --out, only the list's lines and a caption."),
    ] = False
    find: Annotated[
        str | None,
        typer.Option(metavar="QUERY", help='List what shows "someone riding a horse" or the like.'),
    ] = None
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write .jsonl, .csv, .dot or COCO. A rerun resumes."),
    ] = None
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw each scene.")] = None
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML page to explore and correct.")
    ] = None
    as_json: options.JsonOption = False
    force: options.ForceOption = False

    def request(self, **more: Any) -> "Request":
        from relsage.relations import Request

        given = {
            name: value for name, value in vars(self).items() if name in Request.__struct_fields__
        }
        return Request(**given, **more)

    def summarizes(self, request: "Request") -> bool:
        """Also where nothing but summaries would be shown, so that no pair is related twice."""
        from relsage.tagging.relater import shows_summary

        return self.summary or (
            shows_summary(request, self.find) and not (self.out or self.as_json)
        )

    def delivery(self) -> "Delivery":
        from relsage.workflows.delivery import Delivery

        return Delivery(self.out, self.draw, self.report, self.force, self.model)


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of its first parameter, SharedOptions, as options of its own."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(SharedOptions).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        command(SharedOptions(**{name: given.pop(name) for name in shared}), **given)

    vars(run)["__signature__"] = inspect.Signature([*own, *shared.values()])
    run.__annotations__ = command.__annotations__ | SharedOptions.__annotations__
    return run


def show_results(
    shared: SharedOptions,
    delivery: "Delivery",
    job: "Job[Any]",
    relater: "Relater",
    photo_of: "PhotoOf",
    total: int | None = None,
) -> None:
    from relsage.advice import Advice
    from relsage.formats import encode_scene

    outcomes = progress(delivery.run(job, relater), "Tagging" if total else "Relating", total)
    leading, count = [], 0
    for event in delivery.deliver(outcomes, relater, photo_of, options.parse_senses(shared.sense)):
        if isinstance(event, InputError):
            say(f"error: {event}")
        elif isinstance(event, Advice):
            advise([event])
        else:
            count += 1
            if shared.as_json:
                print_bytes(encode_scene(event))
            elif relater.query and count <= FOUND_ROWS:
                leading.append(event)
            elif not (relater.query or shared.out or shared.report):
                _print_scene(relater.as_shown(event), count)
    if relater.query and delivery.done:
        rest = "; --json and --out hold them all" if count > _print_found(leading) > 0 else ""
        say(f"{count:,} of {delivery.done:,} images may show ({relater.query}){rest}.")
    _conclude(delivery)


def _conclude(delivery: "Delivery") -> None:
    written = [str(target) for target in (delivery.out, delivery.draw, delivery.report) if target]
    tried = delivery.done + delivery.failed
    if written and delivery.done:
        say(f"Wrote {', '.join(written)}.")
    if delivery.failed and tried > 1:
        say(f"{delivery.failed:,} of {tried:,} photos could not be read.")
    if delivery.failed:
        raise typer.Exit(PASSED_OVER if delivery.done else 1)


def _print_found(scenes: "list[Scene]") -> int:
    """Each scene's best match, down to a share of the first one's score. Says how many."""
    from relsage.scene.shortlist import FAINTEST
    from relsage.search.ranking import match_score

    rows = [
        [
            scene.image,
            f"{match_score(scene):.2f}",
            *(_cells(scene, scene.relations[0])[1:] if scene.relations else ()),
        ]
        for scene in scenes
        if match_score(scene) >= FAINTEST * match_score(scenes[0])
    ]
    if rows:
        print_table(["image", "score", "subject", "predicate", "object"], rows)
    return len(rows)


def _print_scene(scene: "Scene", number: int) -> None:
    """Plain lines: a thousand of rich's tables would take longer than relating their scenes."""
    from relsage.summary.showing import lone_objects, with_repeats

    rows = [_counted_cells(scene, line) for line in with_repeats(scene)]
    rows += [_lone_cells(scene, places) for places in lone_objects(scene)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if not rows:
        labels = ", ".join(printable(thing.label) for thing in islice(scene.objects, 10))
        lines = [f"  no relations ({'objects: ' + labels if labels else 'no objects'})"]
    if scene.is_summary and scene.caption:
        lines.append(f"  {printable(scene.caption)}")
    if number > 1:
        print_text("")
    print_text("\n".join([printable(scene.image) or f"scene {number}", *lines]))


def _counted_cells(scene: "Scene", line: "list[Relation]") -> list[str]:
    if len(line) == 1:
        return _cells(scene, line[0])
    subject, predicate, object_ = map(printable, scene.words(line[0]))
    return [f"{line[0].score:.2f}", f"{len(line)} × {subject}", predicate, object_]


def _lone_cells(scene: "Scene", places: list[int]) -> list[str]:
    thing = scene.objects[places[0]]
    name = f"{len(places)} × {thing.label}" if places[1:] else f"{thing.label} #{places[0]}"
    return [f"{1 if thing.score is None else thing.score:.2f}", printable(name), "", ""]


def _cells(scene: "Scene", relation: "Relation") -> list[str]:
    """An object is followed by its position, which `explain` takes."""
    subject, object_ = (
        f"{scene.objects[end].label} #{end}" for end in (relation.subject, relation.object)
    )
    return [f"{relation.score:.2f}", *map(printable, (subject, relation.predicate, object_))]
