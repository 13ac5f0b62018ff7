"""The shell of every HTML page: one file that holds all that it needs, and fetches nothing."""

import base64
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from relsage.storage import atomic_write

ASSETS = Path(__file__).parent / "assets"


def write_page(path: str | Path, template: str, **values: Any) -> None:
    """Fill in a template of `assets/`, piece by piece, so that a long page is never in memory.

    Templates extend `page.html`, and every value in them is escaped.
    """
    with atomic_write(path) as file:
        for piece in _templates().get_template(template).generate(**values):
            file.write(piece.encode(errors="replace"))


def write_score_page(
    path: Path,
    title: str,
    about: str,
    notes: Sequence[str],
    tables: Sequence[Any],
    pictures: dict[str, bytes],
) -> None:
    urls = {caption: data_url(picture, "image/png") for caption, picture in pictures.items()}
    write_page(
        path, "scores.html", title=title, about=about, notes=notes, tables=tables, plots=urls
    )


def is_page(path: str | Path) -> bool:
    """Whether `write_page` wrote this file."""
    with Path(path).open("rb") as file:
        return b'<meta name="generator" content="relsage">' in file.read(1024)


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
