"""Many clients, over Streamable HTTP.

A session tells clients apart. The stateless revision has none, so it is served only at `/mcp/NAME`, where the name
does that. At `/mcp`, a client that proposes it is told to use the handshake.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope
from starlette.types import Send as AsgiSend

from overact.proxy import messages
from overact.proxy.client import Client
from overact.proxy.messages import INTERNAL_ERROR, INVALID_REQUEST, Failure, Json, part
from overact.proxy.relay import Setup
from overact_upstream.messages import HEADER_MISMATCH, MISSING_CAPABILITY, routing_headers
from overact_upstream.web import is_loopback

MOST_ACTIVE = 64
MOST_KNOWN = 1000
IDLE_SECONDS = 30 * 60
"""Then a client's servers are ended."""
LEDGER_SECONDS = 24 * 3600
"""For so long an idle client is still known, if the policy needs what it has read."""

_BACKLOG = 1000
_PING_SECONDS = 15
_SESSION = "mcp-session-id"
_STATELESS_STATUS = {messages.METHOD_NOT_FOUND: 404, messages.UNSUPPORTED_VERSION: 400, MISSING_CAPABILITY: 400}


class _Refusal(Exception):
    def __init__(self, status: int, why: Failure | str) -> None:
        self.status, self.failure = status, Failure(INVALID_REQUEST, why) if isinstance(why, str) else why


class _Outbox(asyncio.Queue[Json | None]):
    """The messages for one stream, and None at its end. A client that does not read misses notifications."""

    def send(self, message: Json) -> None:
        if self.qsize() < _BACKLOG or "method" not in message or ("id" in message and self.qsize() < 2 * _BACKLOG):
            self.put_nowait(message)

    async def next(self) -> Json | None:
        """Empty after a silence."""
        try:
            async with asyncio.timeout(_PING_SECONDS):
                return await self.get()
        except TimeoutError:
            return {}

    async def events(self, message: Json | None) -> AsyncIterator[bytes]:
        while message is not None:
            yield b"event: message\ndata: %s\n\n" % messages.encode(message) if message else b": ping\n\n"
            message = await self.next()


class _Session:
    def __init__(self, setup: Setup) -> None:
        self.outbox = _Outbox()
        self.client = Client(setup, self.outbox.send)
        self.is_active, self.is_listening, self._connections, self._last_seen = True, False, 0, time.monotonic()

    @property
    def idle_seconds(self) -> float:
        return 0 if self._connections else time.monotonic() - self._last_seen

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.is_active = True
        self._connections += 1
        try:
            yield
        finally:
            self._connections -= 1
            self._last_seen = time.monotonic()


class App:
    """With no key, it answers only requests that are addressed to this machine."""

    def __init__(self, setup: Setup, key: str | None) -> None:
        self._setup, self._key = setup, key
        self._sessions: dict[str, _Session] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: AsgiSend) -> None:
        request, message = Request(scope, receive), Json()

        async def respond(response: Response) -> None:
            await response(scope, receive, send)

        try:
            name = self._admit(request)
            if request.method == "POST":
                message = await _message(request)
                await self._post(request, name, message, respond)
            elif request.method == "GET" and _SESSION in request.headers:
                await self._get(self._session(request.headers[_SESSION]), respond)
            elif request.method == "DELETE" and _SESSION in request.headers:
                self._session(request.headers[_SESSION], wake=False)
                await self._end(request.headers[_SESSION])
                await respond(Response(status_code=204))
            else:
                raise _Refusal(405, "Begin with a POST.")
        except _Refusal as refusal:
            headers = {401: {"WWW-Authenticate": "Bearer"}, 405: {"Allow": "POST"}}.get(refusal.status, {})
            await respond(_json(refusal.failure.reply(message.get("id")), refusal.status, headers))
        except ClientDisconnect:
            await respond(Response(status_code=400))

    async def sweep(self) -> None:
        """Ends idle clients."""
        for key, session in list(self._sessions.items()):
            if session.idle_seconds > (LEDGER_SECONDS if session.client.remembers else IDLE_SECONDS):
                await self._end(key)
            elif session.idle_seconds > IDLE_SECONDS and session.is_active:
                session.is_active = False
                await session.client.close()

    async def close(self) -> None:
        await asyncio.gather(*map(self._end, list(self._sessions)))

    def _admit(self, request: Request) -> str:
        """Gives the name in the URL, if there is one."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if self._key:
            if not secrets.compare_digest(
                request.headers.get("authorization", "").encode(), f"Bearer {self._key}".encode()
            ):
                raise _Refusal(401, "Send the guard's key, as 'Authorization: Bearer KEY'.")
        elif not _is_local(f"//{host}"):
            raise _Refusal(421, "With no key, the guard answers only at localhost.")
        if origin is not None and not _is_local(origin) and origin.partition("://")[2] != host:
            raise _Refusal(403, "Pages of other sites may not use the guard.")
        first, _, name = request.scope["path"].strip("/").partition("/")
        if first != "mcp" or len(name) > 200:
            raise _Refusal(404, "The guard is at /mcp.")
        return str(name)

    async def _post(
        self, request: Request, name: str, message: Json, respond: Callable[[Response], Awaitable[None]]
    ) -> None:
        asked = part(part(message, "params"), "_meta").get(messages.VERSION)
        opens = message.get("method") == "initialize" and "id" in message
        is_stateless = asked is not None and not opens
        if is_stateless and any(request.headers.get(key) != one for key, one in routing_headers(message).items()):
            raise _Refusal(400, Failure(HEADER_MISMATCH, "The headers must repeat the version, method and name."))
        if opens:
            session = self._open(key := secrets.token_urlsafe(24))
        elif is_stateless and name:
            session = self._session(key) if (key := f"/{name}") in self._sessions else self._open(key)
        elif is_stateless:
            why = "Each client has its own ledger. Use the handshake, or name this client in the URL: /mcp/NAME."
            raise _Refusal(400, messages.unsupported(asked, messages.HANDSHAKE_VERSIONS, why))
        elif (named := request.headers.get("mcp-protocol-version")) not in (None, *messages.HANDSHAKE_VERSIONS):
            raise _Refusal(400, messages.unsupported(named, messages.HANDSHAKE_VERSIONS))
        elif _SESSION in request.headers:
            session = self._session(key := request.headers[_SESSION])
        else:
            raise _Refusal(400, "Begin with 'initialize', and then send its Mcp-Session-Id.")
        with session.in_use():
            outbox = _Outbox()
            task = session.client.receive(message, outbox.send)
            if task is None and outbox.empty():
                return await respond(Response(status_code=202))
            if task:
                task.add_done_callback(lambda _: outbox.put_nowait(None))
            # Only in the stateless revision does leaving cancel a request.
            leaving = asyncio.create_task(_cancel_on_leaving(request, task)) if task and is_stateless else None
            try:
                first, headers = await outbox.next(), {_SESSION: key} if opens else {}
                if not first or "method" in first:
                    return await respond(_stream(outbox.events(first), headers))
                if opens and "error" in first:
                    await self._end(key)
                status = _STATELESS_STATUS.get(part(first, "error").get("code", 0), 200) if is_stateless else 200
                await respond(_json(first, status, headers))
            finally:
                if leaving and task:
                    leaving.cancel()
                    task.cancel()

    async def _get(self, session: _Session, respond: Callable[[Response], Awaitable[None]]) -> None:
        if session.is_listening:
            raise _Refusal(409, "This session has a stream already.")
        session.is_listening = True
        try:
            with session.in_use():
                await respond(_stream(session.outbox.events({}), {}))
        finally:
            session.is_listening = False

    def _open(self, key: str) -> _Session:
        self._need_room(len(self._sessions) < MOST_KNOWN)
        self._sessions[key] = _Session(self._setup)
        return self._sessions[key]

    def _session(self, key: str, *, wake: bool = True) -> _Session:
        if key not in self._sessions:
            raise _Refusal(404, "This session has ended.")
        if wake and not self._sessions[key].is_active:
            self._need_room()
        return self._sessions[key]

    def _need_room(self, may_know: bool = True) -> None:
        if not may_know or sum(session.is_active for session in self._sessions.values()) >= MOST_ACTIVE:
            raise _Refusal(503, Failure(INTERNAL_ERROR, "The guard has as many clients as it can hold. Try later."))

    async def _end(self, key: str) -> None:
        if session := self._sessions.pop(key, None):
            session.outbox.put_nowait(None)
            await session.client.close()


async def _message(request: Request) -> Json:
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        raise _Refusal(415, "Send application/json.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > messages.LONGEST_MESSAGE:
            break
    try:
        return messages.decode(bytes(body))
    except Failure as failure:
        raise _Refusal(413 if len(body) > messages.LONGEST_MESSAGE else 400, failure) from None


async def _cancel_on_leaving(request: Request, task: asyncio.Task[None]) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    task.cancel()


def _is_local(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


def _json(message: Json, status: int, headers: dict[str, str]) -> Response:
    return Response(messages.encode(message), status, headers, "application/json")


def _stream(events: AsyncIterator[bytes], headers: dict[str, str]) -> Response:
    unbuffered = {"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, headers=headers | unbuffered, media_type="text/event-stream")
