"""Bodies in and out, by msgspec as in the rest of relsage, and their OpenAPI schemas."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
from fastapi import HTTPException, Request, Response

from relsage.errors import InputError, LimitError
from relsage.formats.scenes.jsonl import ENCODER, decode_scene, encode_scene
from relsage.scene import Scene

MAX_PHOTO_BYTES, MAX_JSON_BYTES = 50_000_000, 5_000_000
MAX_OBJECTS = 200  # of a posted scene, whose pairs grow as the square of this
PHOTO = "image/*"

Kind = TypeVar("Kind")
_described: list[Any] = []


def json_of(kind: type[Kind]) -> Callable[[Request], Awaitable[Kind]]:
    async def read(request: Request) -> Kind:
        try:
            return msgspec.json.decode(await _body(request, MAX_JSON_BYTES), type=kind)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise InputError(f"the request's body: {error}") from error

    return read


async def posted_scene(request: Request) -> Scene:
    try:
        scene = decode_scene(await _body(request, MAX_JSON_BYTES))
    except (msgspec.DecodeError, RecursionError, UnicodeError, InputError) as error:
        raise InputError(f"the request's body: {error}") from error
    if len(scene.objects) > MAX_OBJECTS:
        raise LimitError(f"{len(scene.objects)} objects; a request may have {MAX_OBJECTS}")
    return scene


async def posted_photo(request: Request) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the photo itself as the body, as `curl --data-binary` does")
    return await _body(request, MAX_PHOTO_BYTES)


def answer(record: Any, status: int = 200) -> Response:
    content = encode_scene(record) if isinstance(record, Scene) else ENCODER.encode(record)
    return Response(content, status, {"Cache-Control": "no-store"}, "application/json")


def download(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}


def described(returns: Any, takes: Any = None) -> dict[str, Any]:
    """A route's options. Each is a type, or the media type of bytes."""
    extra = {"requestBody": {"required": True, "content": _content(takes)}} if takes else {}
    responses = {200: {"content": _content(returns)}, "4XX": {"content": _content(Refusal)}}
    return {"response_class": Response, "responses": responses, "openapi_extra": extra}


class Refusal(msgspec.Struct):
    detail: str


def schemas() -> dict[str, Any]:
    """Of all the types that were described."""
    found = _schemas_of(_described)[1]
    for name in "Scene", "SceneObject", "Relation":  # in JSON, a user's keys stand beside ours
        found[name]["properties"].pop("extras")
        found[name]["additionalProperties"] = True
    return found


def _content(kind: Any) -> dict[str, Any]:
    if isinstance(kind, str):
        return {kind: {"schema": {"type": "string", "format": "binary"}}}
    _described.append(kind)
    return {"application/json": {"schema": _schemas_of([kind])[0][0]}}


def _schemas_of(kinds: list[Any]) -> tuple[tuple[dict[str, Any], ...], dict[str, Any]]:
    return msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")


async def _body(request: Request, most: int) -> bytes:
    too_large = HTTPException(413, f"the request's body is over the limit of {most // 10**6} MB")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)
