"""What `tag` and `relate` share: their options, and showing a job's results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relsage.cli.console import print_json, print_table, print_text, printable, progress, say
from relsage.cli.options import parse_senses
from relsage.errors import InputError

if TYPE_CHECKING:
    from relsage.scene import Relation, Scene
    from relsage.tagging.job import Job
    from relsage.tagging.photos import PhotoOf
    from relsage.tagging.relater import Relater

PASSED_OVER = 3
"""The exit status when some photo could not be read."""
FOUND_ROWS = 25

OutOption = Annotated[
    str | None,
    typer.Option(
        "--out",
        metavar="FILE",
        help="Write the scenes (.jsonl, .csv, .dot, ...). The same command resumes a stopped job.",
    ),
]
DrawOption = Annotated[
    Path | None, typer.Option("--draw", metavar="DIR", help="Draw a picture of each scene.")
]
ReportOption = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE", help="Write an HTML page to explore and correct."),
]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace an --out or --report that is not this job's.")
]
KOption = Annotated[int, typer.Option("-k", min=1, metavar="N", help="Predicates for each pair.")]
TopOption = Annotated[
    int | None, typer.Option("--top", min=1, metavar="N", help="Relations for each image.")
]
MinScoreOption = Annotated[
    float, typer.Option("--min-score", min=0, max=1, metavar="S", help="Drop lower scores.")
]
FindOption = Annotated[
    str | None,
    typer.Option(
        "--find", metavar="QUERY", help='List what shows "person ride *" or the like, best first.'
    ),
]
MasksOption = Annotated[
    bool, typer.Option("--masks", help="Find masks, even if the model has learned no shapes.")
]


@dataclass
class Results:
    """Where a job's results go."""

    out: str | None
    draw: Path | None
    report: Path | None
    as_json: bool
    force: bool
    model: Path | None
    senses: Sequence[str] | None

    def protect(self, inputs: Iterable[str | Path | None]) -> None:
        """Refuse, before any work, to write over an input or a file that is not ours."""
        from relsage.formats import check_not_input

        if self.report:
            from relsage.report.explorer import check_report

            check_report(self.report, force=self.force)
        sources = list(filter(None, (self.model, *inputs)))
        for target in (self.out, self.report):
            if target:
                check_not_input(target, sources)

    def deliver(
        self,
        job: "Job[Any]",
        relater: "Relater",
        photos: "Callable[[], PhotoOf]",
        total: int | None = None,
    ) -> None:
        from relsage.tagging.query import best_first

        finding = relater.query is not None
        outcomes = job.run(self.out, force=self.force, ranked=finding)
        tally = _Tally()
        scenes = tally.scenes(progress(outcomes, "Relating" if total is None else "Tagging", total))
        if finding:
            scenes = best_first(scenes)
        scenes = self._printed(scenes, relater, tally)
        # With --top, the user has said how long the list is.
        whole = relater.options["top"] is not None
        if self.draw:
            from relsage.report.gallery import with_pictures

            scenes = with_pictures(scenes, self.draw, photos(), whole=whole)
        first = list(islice(scenes, 1))
        if self.report and tally.done:
            from relsage.report.explorer import write_report

            write_report(
                chain(first, scenes),
                self.report,
                relater.model,
                photos(),
                model_file=self.model,
                annotated_pairs=relater.options["annotated_pairs"],
                balance=relater.options["balance"],
                whole=whole,
                force=self.force,
            )
        for _ in scenes:
            pass
        if tally.done:
            self._tell_unmatched(relater, tally.labels)
        self._conclude(tally)

    def _printed(
        self, scenes: "Iterable[Scene]", relater: "Relater", tally: "_Tally"
    ) -> "Iterator[Scene]":
        from relsage.tagging.shortlist import FAINTEST, certainty

        rows, found, best = [], 0, 0.0
        for found, scene in enumerate(scenes, 1):
            if self.as_json:
                print_json(scene)
            elif relater.query is not None and found <= FOUND_ROWS:
                best = max(best, score := certainty(scene.relations[0]))
                if score >= FAINTEST * best:
                    rows.append([scene.image, *_cells(scene, scene.relations[0])])
            elif relater.query is None and not (self.out or self.report):
                _print_scene(scene, found, whole=relater.options["top"] is not None)
            yield scene
        if rows:
            print_table(["image", "score", "subject", "predicate", "object"], rows)
        if relater.query is not None and tally.done:
            rest = "; --json and --out hold them all" if found > len(rows) > 0 else ""
            query = ", ".join(relater.query)
            say(f"{found:,} of {tally.done:,} images may show ({query}){rest}.")

    def _tell_unmatched(self, relater: "Relater", labels: set[str]) -> None:
        """Name the labels in `--find` and `--sense` that no object had."""
        from relsage.lexicon.matching import nearest_labels
        from relsage.scene import word_key

        present = set(map(word_key, labels))
        if relater.query is not None:
            relater.query.tell_absent(present)
        for label in map(word_key, parse_senses(self.senses)):
            if label not in present and not relater.model.label_counts.get(label):
                say(
                    f"--sense changed nothing for {label!r}: no object has that label; "
                    f"the nearest labels are: {nearest_labels(label, present)}."
                )

    def _conclude(self, tally: "_Tally") -> None:
        written = [str(target) for target in (self.out, self.draw, self.report) if target]
        if written and tally.done:
            say(f"Wrote {', '.join(written)}.")
        if tally.failed and tally.done + tally.failed > 1:
            say(f"{tally.failed:,} of {tally.done + tally.failed:,} photos could not be read.")
        if tally.failed:
            raise typer.Exit(PASSED_OVER if tally.done else 1)


@dataclass
class _Tally:
    done: int = 0
    failed: int = 0
    labels: set[str] = field(default_factory=set)

    def scenes(self, outcomes: "Iterable[Scene | InputError]") -> "Iterator[Scene]":
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                self.failed += 1
                say(f"error: {outcome}")
            else:
                self.done += 1
                self.labels.update(thing.label for thing in outcome.objects)
                yield outcome


def _print_scene(scene: "Scene", number: int, *, whole: bool) -> None:
    """Plain lines: a thousand of rich's tables would take longer than relating their scenes."""
    from relsage.tagging.shortlist import shortlist

    rows = [_cells(scene, one) for one in shortlist(scene, whole=whole)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if not rows:
        labels = ", ".join(printable(thing.label) for thing in islice(scene.objects, 10))
        lines = [f"  no relations ({'objects: ' + labels if labels else 'no objects'})"]
    heading = printable(scene.image) or f"scene {number}"
    print_text("\n".join(["", heading, *lines][number == 1 :]))


def _cells(scene: "Scene", relation: "Relation") -> list[str]:
    """An object is followed by its position, which `explain` takes."""
    subject, object_ = (
        f"{scene.objects[end].label} #{end}" for end in (relation.subject, relation.object)
    )
    return [f"{relation.score:.2f}", *map(printable, (subject, relation.predicate, object_))]
