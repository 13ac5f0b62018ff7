"""What people see: tables on stdout; messages and progress on stderr. Users' words stay text."""

import logging
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from relsage.storage.names import CONTROLS

if TYPE_CHECKING:
    from relsage.advice import Advice
    from relsage.report.scores.tables import Table as ScoreTable

Item = TypeVar("Item")

_CONTROL = re.compile(f"[{CONTROLS}]")
_CONTROL_IN_JSON = re.compile(f"(?!\n)[{CONTROLS}]")


def printable(text: str) -> str:
    """One line that cannot steer the terminal."""
    escaped = _CONTROL.sub(lambda found: _escape(ord(found[0])), text)
    return escaped.encode(errors="backslashreplace").decode()


def _escape(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def advise(advice: "Iterable[Advice]") -> None:
    """Say each, and the way to act on it from the command line."""
    for each in advice:
        remedy = ""
        if each.kind == "similar predicate":
            command = f"relsage edit MODEL --rename {shlex.quote('='.join(each.words))} --out MODEL"
            remedy = f"; if they mean the same, join them: {command}"
        elif each.kind == "unknown label":
            remedy = (
                f"; say what it is like with --sense {shlex.quote(f'{each.words[0]}=truck.n.01')}"
            )
        elif each.kind == "unlearned label" and each.words:
            remedy = f"; --sense can choose {', '.join(each.words)}"
        say(each.text + remedy)


def print_text(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))))


def print_json(record: Any) -> None:
    import msgspec

    print_bytes(msgspec.json.encode(record) + b"\n")


def print_bytes(content: bytes) -> None:
    """Lines of JSON, which may hold some controls as they are. Escaped, they mean the same."""
    if not content.isascii() or b"\x7f" in content:
        content = _CONTROL_IN_JSON.sub(lambda c: f"\\u{ord(c[0]):04x}", content.decode()).encode()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def print_record(record: object, as_json: bool) -> None:
    if as_json:
        print_json(record)
    else:
        print_text(str(_with_printable_words(record)))


def _with_printable_words(value: Any) -> Any:
    """Once a record is text, a line break in a user's word cannot be told from its own."""
    from msgspec import Struct, structs

    if isinstance(value, Struct):
        return structs.replace(value, **_with_printable_words(structs.asdict(value)))
    if isinstance(value, dict):
        return dict(map(_with_printable_words, value.items()))
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(map(_with_printable_words, value))
    return printable(value) if isinstance(value, str) else value


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]], title: str = "") -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SIMPLE_HEAD, show_edge=False)
    for column in columns:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    if title:
        console.print(Text(printable(title), style="bold"), soft_wrap=True)
    console.print(table)


def print_tables(about: str, tables: "Iterable[ScoreTable]") -> None:
    print_text(about)
    for table in tables:
        print_text("")
        print_table(table.columns, table.rows, table.title)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Pass `items` through, with a progress bar if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        yield from bar.track(items, total=total, description=description)


class MessageHandler(logging.Handler):
    """Shows what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())
