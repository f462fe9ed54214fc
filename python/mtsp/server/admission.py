"""Decides which requests are let in, so that memory stays bounded whatever clients send."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mtsp.errors import ConfigError

_HEADERS = {408: {"Connection": "close"}, 503: {"Retry-After": "1"}}
_LINGER_SECONDS = 2
_END: Message = {"type": "http.response.body", "body": b""}


@dataclass(frozen=True)
class Limits:
    """How much a server takes on."""

    max_bytes: int = 1_000_000
    """Of one request's body."""
    max_requests: int = 64
    """Those being received, waiting or being answered."""
    stall_seconds: float = 30.0
    """After so long a client gives up its place, if it is still sending or does not read."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not value > 0:
                raise ConfigError(f"{name} cannot be {value}", fix="Give a positive number.")


def refusal(status: int, detail: str, field: str | None = None) -> JSONResponse:
    """A response in the form of `schemas.Problem`."""
    return JSONResponse({"detail": detail, "field": field}, status, _HEADERS.get(status))


def _unended(send: Send) -> Send:
    """Sends a whole response, but leaves it to the caller to end it."""

    async def send_part(message: Message) -> None:
        is_body = message["type"] == _END["type"]
        await send({**message, "more_body": True} if is_body else message)

    return send_part


async def _turn_away(response: JSONResponse, scope: Scope, receive: Receive, send: Send) -> None:
    """Answers at once, and discards what still comes: to close now would lose the answer."""
    await response(scope, receive, _unended(send))
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass
    await send(_END)


class Admission:
    """Middleware that reads a POST's body within the limits, or refuses it without keeping it."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits
        self._inside = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        refused: JSONResponse | None
        if int(Headers(scope=scope).get("content-length", 0)) > self._limits.max_bytes:
            refused = self._too_large()
        elif self._inside >= self._limits.max_requests:
            refused = refusal(503, "The server is busy. Try again shortly.")
        else:
            self._inside += 1
            try:
                refused = await self._admit(scope, receive, send)
            finally:
                self._inside -= 1
        if refused is not None:
            await _turn_away(refused, scope, receive, send)

    def _too_large(self) -> JSONResponse:
        most = self._limits.max_bytes
        return refusal(413, f"The body has over {most:,} bytes. Send less at a time.", "body")

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> JSONResponse | None:
        """Has the request answered, or returns its refusal."""
        body, more = bytearray(), True
        try:
            async with asyncio.timeout(self._limits.stall_seconds):
                while more:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        return None
                    body += message.get("body", b"")
                    more = message.get("more_body", False)
                    if len(body) > self._limits.max_bytes:
                        return self._too_large()
        except TimeoutError:
            return refusal(408, "The body did not arrive in time.", "body")
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]
        del body

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, _unended(send))
        # This waits until the client has read the answer, which so keeps its place until then.
        await send(_END)
        return None
