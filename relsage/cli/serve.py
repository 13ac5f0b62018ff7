"""`relsage serve`: the app."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from relsage.cli import options
from relsage.cli.console import say

FOLDERS_LIBRARY = "relsage.db"


def serve(
    source: Annotated[Path, typer.Argument(metavar="LIBRARY_OR_FOLDER")],
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0: any.")] = 8420,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="RELSAGE_TOKEN", help="A secret that users must give.")
    ] = None,
    library: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"For a folder; {FOLDERS_LIBRARY} in it.")
    ] = None,
    model: options.ModelOption = None,
    sketch_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Symbols for the sketch pad to start from.")
    ] = None,
) -> None:
    """Search, explain and teach in a browser. A folder is indexed in the background."""
    from relsage.app import server
    from relsage.app.service import Service
    from relsage.library import Library
    from relsage.sketch import SketchModel

    folders = [source] if source.expanduser().is_dir() else []
    if library and not folders:
        raise typer.BadParameter("--library goes with a folder")
    with server.listen(host, port, token) as listening:
        sketches = SketchModel.load(sketch_model) if sketch_model else None
        opened = Library(library or source / FOLDERS_LIBRARY if folders else source)
        opened.prepare(folders, model)
        service = Service(opened, sketches)
        needs_indexing = bool(folders or model)
        service.background.start(folders if needs_indexing else None)
        name, secret = (
            f"[{host}]" if ":" in host else host,
            f"?token={quote(token)}" if token else "",
        )
        address = f"http://{name}:{listening.getsockname()[1]}/{secret}"
        say(f"Serving {opened.database.name} at {address} (Ctrl+C stops it)")
        with suppress(KeyboardInterrupt):
            server.run(server.make_app(service, token), listening)
        service.background.stop()
