"""The shell of every HTML page: one file that holds all that it needs, and fetches nothing."""

import base64
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import msgspec
from markupsafe import Markup

from relsage.storage.generated import unless_generated
from relsage.storage.output import atomic_write

ASSETS = Path(__file__).parent / "assets"
SHARED_SCRIPTS = "elements", "layout", "figure", "why", "words", "card"
"""Those that both the report and the app use, in their order."""


def write_page(path: str | Path, template: str, *, force: bool, **values: Any) -> None:
    """Fill in a template of `assets/`, piece by piece, so that a long page is never in memory.

    Templates extend `page.html`, and every value in them is escaped.
    """
    with atomic_write(path, force=force, objection=unless_generated) as file:
        for piece in _templates().get_template(template).generate(**values):
            file.write(piece.encode(errors="replace"))


class ScorePage(NamedTuple):
    title: str
    about: str
    notes: Sequence[str]
    tables: Sequence[Any]
    pictures: dict[str, bytes]

    def write(self, path: Path, *, force: bool) -> None:
        plots = {caption: data_url(png, "image/png") for caption, png in self.pictures.items()}
        write_page(path, "scores.html", force=force, plots=plots, **self._asdict())


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _script_json(value: Any) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return Markup(msgspec.json.encode(value).replace(b"<", b"\\u003c").decode())


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["script_json"] = _script_json
    environment.globals["asset"] = lambda name: Markup((ASSETS / name).read_text("utf-8"))
    return environment
