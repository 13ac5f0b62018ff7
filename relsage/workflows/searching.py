"""Taking a search's results to a file, to pictures and to a page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relsage.formats import output_format, write_scenes
from relsage.library import Library, Results
from relsage.storage.generated import check_generated
from relsage.storage.output import check_output


@dataclass
class Outputs:
    library: Library
    out: Path | None = None
    draw: Path | None = None
    report: Path | None = None
    force: bool = False

    def check(self) -> None:
        inputs = [self.library.database.path]
        check_generated(self.report, ".html", force=self.force, inputs=inputs)
        if self.out:
            check_output(self.out, force=self.force, inputs=inputs)
            output_format(self.out)

    def write(self, results: Results, leading: Results) -> list[Path]:
        """The file gets all the results, and pictures and the page the leading ones."""
        if self.out:
            write_scenes((hit.as_scene() for hit in results), self.out, force=self.force)
        if leading and (self.draw or self.report):
            self._show(leading)
        return [path for path in (self.out, *((self.draw, self.report) if leading else ())) if path]

    def _show(self, results: Results) -> None:
        from relsage.relations import Request
        from relsage.report.explorer import Report
        from relsage.report.pictures.gallery import Gallery
        from relsage.scene.graph import ALONE
        from relsage.tagging.photos import photos_at

        places: dict[str, str | None] = {}
        photo_of, request, takers = (
            photos_at(places),
            Request(top=len(results), scores="true"),
            list[Any](),
        )
        if self.draw:
            takers.append(Gallery(self.draw, photo_of, request, force=self.force))
        if self.report:
            title = f"Photos of: {results.reading}"
            takers.append(
                Report(
                    self.report,
                    self.library.model,
                    request,
                    photo_of,
                    force=self.force,
                    title=title,
                )
            )
        for hit in results:
            places[hit.image] = hit.photo
            related = {end for r in hit.scene.relations for end in (r.subject, r.object)}
            alone = {ALONE: [place for place in hit.objects if place not in related]}
            for taker in takers:
                taker.add(hit.scene.replace(extras=alone))
        for taker in takers:
            taker.finish()
