"""The `relsage` command. Commands import their machinery when run, so that `--help` is quick."""

import atexit
import gc
import io
import logging
import os
import sys

import typer

from relsage.cli.compare import compare
from relsage.cli.console import MessageHandler, say
from relsage.cli.convert import convert
from relsage.cli.detector import app as detector_app
from relsage.cli.evaluate import evaluate
from relsage.cli.explain import explain, inspect
from relsage.cli.learn import edit, teach, train
from relsage.cli.library import index, search
from relsage.cli.relate import relate
from relsage.cli.serve import serve
from relsage.cli.sketch import app as sketch_app
from relsage.cli.tag import tag
from relsage.errors import RelsageError

app = typer.Typer(
    help="Say how the things in a photo relate, and show why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(tag)
app.command()(relate)
app.command()(index)
app.command()(search)
app.command()(serve)
app.command()(train)
app.command()(teach)
app.command()(explain)
app.command()(inspect)
app.command()(edit)
app.command()(evaluate)
app.command()(compare)
app.command()(convert)
app.add_typer(detector_app, name="detector")
app.add_typer(sketch_app, name="sketch")


@app.callback()
def show_messages() -> None:
    logger = logging.getLogger("relsage")
    logger.handlers = [MessageHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False


def main() -> None:
    # Torch and numba make many lasting objects. Searching them for garbage, while they load
    # and again at exit, would slow a short run markedly.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows has a small code page
    try:
        app(prog_name="relsage")
    except RelsageError as error:
        say(f"error: {error}")
        sys.exit(1)
    except BrokenPipeError:
        # The reader has gone, as after `| head`; Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        say(f"error: {error.filename or 'output'}: {error.strerror or error}")
        sys.exit(1)
