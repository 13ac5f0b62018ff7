"""Putting the app together, and running it."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio.to_thread
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from relsage.app import wire
from relsage.app.guard import Guard, is_loopback, refusal
from relsage.app.routes import lessons, photos, scenes, sketches
from relsage.app.service import Service
from relsage.errors import InputError, LimitError, ModelError, NotFoundError, RelsageError
from relsage.report.page import ASSETS, SHARED_SCRIPTS

SHORTEST_TOKEN = 16
THREADS = 4  # more would only take turns, each with memory of its own
_OWN_ASSETS = Path(__file__).parent / "assets"
_OWN_SCRIPTS = "shell", "browse", "boxes", "photo", "questions", "lessons", "pad"
_STATUSES = {NotFoundError: 404, LimitError: 413, InputError: 400, ModelError: 409}


def make_app(service: Service, token: str | None = None) -> FastAPI:
    app = FastAPI(
        title="relsage",
        version=version("relsage"),
        summary="How the things in photos relate, and why.",
        docs_url=None,  # these pages would load scripts from the network
        redoc_url=None,
        lifespan=_few_threads,
    )
    app.state.service = service
    for routes in photos, lessons, scenes, sketches:
        app.include_router(routes.router, prefix="/api")
    for path, (media_type, files) in _front_end().items():
        app.get(path, include_in_schema=False)(_served(media_type, files))
    for kind in RelsageError, RequestValidationError, ClientDisconnect:
        app.exception_handler(kind)(_refused)
    app.add_middleware(Guard, token=token)
    plain = app.openapi
    app.openapi = cache(lambda: _with_schemas(plain()))  # type: ignore[method-assign]
    return app


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if not (token or is_loopback(host)):
        raise InputError(f"others could reach {host}, so it needs --token (or RELSAGE_TOKEN)")
    if token and not (len(token) >= SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise InputError(f"a token has at least {SHORTEST_TOKEN} ASCII characters")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def run(app: FastAPI, listening: socket.socket) -> None:
    options: dict[str, Any] = {"proxy_headers": False, "ws": "none", "timeout_graceful_shutdown": 3}
    uvicorn.Server(uvicorn.Config(app, log_level="warning", **options)).run([listening])


@asynccontextmanager
async def _few_threads(_: FastAPI) -> AsyncIterator[None]:
    anyio.to_thread.current_default_thread_limiter().total_tokens = THREADS
    yield


def _front_end() -> dict[str, tuple[str, list[Path]]]:
    scripts = [ASSETS / f"{name}.js" for name in SHARED_SCRIPTS]
    scripts += [_OWN_ASSETS / f"{name}.js" for name in _OWN_SCRIPTS]
    return {
        "/": ("text/html", [_OWN_ASSETS / "app.html"]),
        "/app.js": ("text/javascript", scripts),
        "/app.css": (
            "text/css",
            [ASSETS / "page.css", ASSETS / "photo.css", _OWN_ASSETS / "app.css"],
        ),
    }


def _served(media_type: str, files: list[Path]) -> Callable[[], Response]:
    def serve() -> Response:
        content = b"\n".join(file.read_bytes() for file in files)
        return Response(content, headers={"Cache-Control": "no-cache"}, media_type=media_type)

    return serve


async def _refused(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return refusal(422, "; ".join(f"{x['loc'][-1]}: {x['msg']}" for x in error.errors()))
    if isinstance(error, ClientDisconnect):
        return refusal(400, "the request was cut short")
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 507)
    return refusal(status, str(error))


def _with_schemas(description: dict[str, Any]) -> dict[str, Any]:
    description.setdefault("components", {}).setdefault("schemas", {}).update(wire.schemas())
    return description
