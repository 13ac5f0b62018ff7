"""Running a job of tagging or relating, and taking its scenes where they are wanted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relsage.advice import Advice
from relsage.errors import InputError
from relsage.scene import Scene
from relsage.search.ranking import BestFirst
from relsage.storage.generated import check_generated
from relsage.storage.output import check_output, resolved
from relsage.tagging.jobs.runner import Job
from relsage.tagging.labels_met import LabelsMet
from relsage.tagging.relater import Relater

if TYPE_CHECKING:
    from relsage.tagging.photos import PhotoOf


@dataclass
class Delivery:
    """Where a job's results go, and how many have gone there."""

    out: str | None = None
    draw: Path | None = None
    report: Path | None = None
    force: bool = False
    model_file: Path | None = None
    done: int = 0
    failed: int = 0

    def check(self, inputs: Iterable[str | Path | None]) -> None:
        """Refuse before any work what would be refused after it. A job checks its own output."""
        exists = [resolved(path).exists() for path in (self.out, self.report) if path]
        sources = [self.model_file, *inputs] if any(exists) else []
        if self.report:
            check_generated(self.report, ".html", force=self.force, inputs=sources)
        if self.out:
            check_output(self.out, force=True, inputs=sources)

    def deliver(
        self,
        outcomes: Iterable[Scene | InputError],
        relater: Relater,
        photo_of: "PhotoOf",
        senses: Iterable[str] = (),
    ) -> Iterator[Scene | InputError | Advice]:
        """Each scene, once it is drawn; each photo that could not be read; and advice."""
        met, ranking = LabelsMet(relater.model), BestFirst()
        takers = self._takers(relater, photo_of)
        yield from (
            Advice("remark", note) for note in (relater.query.notes if relater.query else ())
        )
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                self.failed += 1
                yield outcome
                continue
            self.done += 1
            yield from met.add(outcome)
            if relater.query:
                ranking.add(outcome)
            else:
                yield _handed_to(takers, outcome, relater)
        yield from (_handed_to(takers, scene, relater) for scene in ranking)
        if self.done:
            for taker in takers:
                taker.finish()
            yield from met.absent(relater.query.labels if relater.query else (), senses)

    def run(self, job: Job[Any], relater: Relater) -> Iterator[Scene | InputError]:
        return job.run(self.out, force=self.force, ranked=relater.query is not None)

    def _takers(self, relater: Relater, photo_of: "PhotoOf") -> list[Any]:
        takers: list[Any] = []
        if self.draw:
            from relsage.report.pictures.gallery import Gallery

            takers.append(Gallery(self.draw, photo_of, relater.request, force=self.force))
        if self.report:
            from relsage.report.explorer import Report

            about = relater.model, relater.request, photo_of, self.model_file
            takers.append(Report(self.report, *about, force=self.force))
        return takers


def _handed_to(takers: list[Any], scene: Scene, relater: Relater) -> Scene:
    shown = relater.as_shown(scene) if takers else scene
    for taker in takers:
        taker.add(shown)
    return scene
