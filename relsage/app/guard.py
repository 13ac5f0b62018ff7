"""Who may talk to the server: its own pages and programs on this machine, or a token's holder."""

import ipaddress
import secrets
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "relsage_token"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._own_answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        headers, host = request.headers, request.headers.get("host", "")
        name, _, port = host.rpartition(":")
        # Without a token, only this check stops a site that points its own name at this machine.
        if not (self._token or is_loopback(name if port.isdecimal() else host)):
            return refusal(403, "the Host header is not this machine's; use localhost")
        opens_page = request.method == "GET" and request.scope["path"] == "/"
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_page
        if is_foreign or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return refusal(403, "another site may not use this server (see the Origin header)")
        if not self._token:
            return None
        if opens_page and self._is_token(request.query_params.get("token", "")):
            welcome = RedirectResponse("./", 303)
            welcome.set_cookie(_COOKIE, self._token, httponly=True, samesite="lax")
            return welcome
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(_COOKIE, "")):
            return None
        return refusal(401, "open /?token=TOKEN, or send the header 'Authorization: Bearer TOKEN'")

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), str(self._token).encode())


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status)
