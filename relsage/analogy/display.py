"""Tables for a terminal and for a notebook."""

from collections.abc import Sequence
from html import escape

Rows = Sequence[Sequence[object]]


def text_table(title: str, headings: Sequence[str], rows: Rows) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [min(60, max(map(len, column))) for column in zip(*cells, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join([printable(title), *lines] if rows else [printable(title)])


def html_table(title: str, headings: Sequence[str], rows: Rows) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        start = f'<{tag} style="text-align:left">'
        return "".join(f"{start}<code>{escape(str(cell))}</code></{tag}>" for cell in cells)

    lines = [line("th", headings), *(line("td", row) for row in rows)]
    body = "".join(f"<tr>{cells}</tr>" for cells in lines)
    return f'<table><caption style="text-align:left">{escape(title)}</caption>{body}</table>'


def printable(text: str) -> str:
    """A name must not be able to move the cursor."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
