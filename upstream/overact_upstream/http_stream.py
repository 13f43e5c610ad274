"""MCP over HTTP: Streamable HTTP with or without a session, and the SSE transport of 2024-11-05."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
import msgspec

from overact_upstream.config import Server
from overact_upstream.errors import Broken, Refused
from overact_upstream.messages import Json, Undelivered, is_request, messages_in, routing_headers, version_in
from overact_upstream.web import FAILURES, answered, cause_of, client_for, media_type, origin, read_body

_EVENTS = "text/event-stream"
_SESSION = "Mcp-Session-Id"
_INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
_MAY_CARRY_A_REPLY = (400, 404, 500)
_MAY_BE_SSE = (400, 404, 405)
_RETRY_MILLISECONDS = 1000
_CLOSING_SECONDS = 2
_BACKLOG = 16


class _Rejected(Broken):
    """The server did not take a message, so it can be sent again."""

    def __init__(self, response: httpx2.Response, words: str = "") -> None:
        super().__init__(answered(response) + (words and f": {words}"))
        self.status = response.status_code


class HttpStream:
    def __init__(self, server: Server, max_bytes: int) -> None:
        self._http, self._url, self._max_bytes = client_for(server), httpx2.URL(server.url), max_bytes
        self._is_sse = server.is_sse
        self._endpoint: httpx2.URL | None = None
        """Where an SSE server takes its messages."""
        self._inbox: asyncio.Queue[Json | Broken] = asyncio.Queue(_BACKLOG)
        self._tasks: set[asyncio.Task[None]] = set()
        self._modern_requests: dict[str, asyncio.Task[None]] = {}
        self._schemas: dict[str, Any] = {}
        self._initialize: Json = {}
        self._session: dict[str, str] = {}
        """The headers that the handshake gave."""
        self._opening = asyncio.Lock()
        self._failure: Broken | None = None

    async def send(self, message: Json) -> None:
        if self._failure:
            raise self._failure
        if is_request(message):
            task, key = self._start(self._ask(message)), repr(message["id"])
            if version_in(message):
                self._modern_requests[key] = task
                task.add_done_callback(lambda _: self._modern_requests.pop(key, None))
        elif message.get("method") == "notifications/cancelled" and not self._initialize:
            # From 2026-07-28, a request is cancelled by closing its stream.
            if cancelled := self._modern_requests.get(repr(message.get("params", {}).get("requestId"))):
                cancelled.cancel()
        else:
            with suppress(*FAILURES):  # Nobody waits for an answer. The next request meets the same cause.
                await self._post(message)

    async def receive(self) -> Json:
        if self._failure and self._inbox.empty():
            raise self._failure
        if isinstance(received := await self._inbox.get(), Broken):
            raise received
        return received

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if _SESSION in self._session:
            with anyio.move_on_after(_CLOSING_SECONDS), suppress(*FAILURES):
                async with self._request("DELETE", self._session):
                    pass
        await self._http.aclose()

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _ask(self, request: Json) -> None:
        session = self._session
        try:
            try:
                reply = await self._post(request)
            except _Rejected as error:
                if request["method"] == "initialize" and error.status in _MAY_BE_SSE and not self._is_sse:
                    await self._try_sse(error)
                elif _SESSION in session and error.status in (400, 404):  # Many servers say 400 for the 404.
                    await self._renew(session)
                else:
                    raise
                reply = await self._post(request)
        except FAILURES as error:
            reply = Undelivered(request, cause_of(error))
        if reply and request["method"] == "tools/list":
            with suppress(LookupError, TypeError):
                self._schemas |= {tool["name"]: tool.get("inputSchema") for tool in reply["result"]["tools"]}
        if reply:
            await self._inbox.put(reply)

    async def _renew(self, expired: dict[str, str]) -> None:
        async with self._opening:
            if self._session is expired:
                if "error" in (reply := await self._post(self._initialize) or {}):
                    raise Broken(f"its session expired, and it refused a new one: {Refused(reply['error'])}")
                await self._post(_INITIALIZED)

    async def _post(self, message: Json) -> Json | None:
        """The reply, unless it is to come on an SSE server's one stream."""
        method = message.get("method")
        if self._is_sse:
            await self._open_sse()
        if method == "initialize":
            self._initialize = message
        headers = {"Content-Type": "application/json", "Accept": f"application/json, {_EVENTS}"}
        if version_in(message):
            headers |= routing_headers(message, self._schemas.get(str(message["params"].get("name"))))
        elif method != "initialize":
            headers |= self._session
        async with self._request("POST", headers, msgspec.json.encode(message)) as response:
            if not response.is_success:
                return await self._error_in(response, message)
            if method == _INITIALIZED["method"] and not self._is_sse:
                self._start(self._listen(self._session))
            if self._is_sse or not is_request(message):
                await read_body(response, self._max_bytes)
                return None
            session = {_SESSION: response.headers[_SESSION]} if _SESSION in response.headers else {}
            reply = await self._reply_in(response, message, session if method == "initialize" else self._session)
        if method == "initialize" and isinstance(result := reply.get("result"), dict):
            self._session = session | {"MCP-Protocol-Version": str(result.get("protocolVersion"))}
        return reply

    @asynccontextmanager
    async def _request(
        self, method: str, headers: dict[str, str], content: bytes | None = None
    ) -> AsyncIterator[httpx2.Response]:
        """Follows one redirect that keeps the host and the method, as from /mcp to /mcp/."""
        request = self._http.build_request(method, self._endpoint or self._url, headers=headers, content=content)
        response = await self._http.send(request, stream=True)
        try:
            moved = response.next_request
            if moved and moved.method == method and origin(moved.url) == origin(self._url):
                await response.aclose()
                response = await self._http.send(moved, stream=True)
            yield response
        finally:
            await response.aclose()

    async def _error_in(self, response: httpx2.Response, message: Json) -> Json:
        """The server's own error, where it is about this request. Otherwise the status is the cause."""
        body = await read_body(response, self._max_bytes)
        reply = next((one for one in messages_in(body) if "error" in one), None)
        if reply is None:
            raise _Rejected(response)
        refusal = Refused(reply["error"])
        is_about_session = _SESSION in self._session and (
            response.status_code == 404 or "session" in str(refusal).lower()
        )
        if response.status_code in _MAY_CARRY_A_REPLY and _answers(reply, message) and not is_about_session:
            return reply
        raise _Rejected(response, str(refusal))

    async def _reply_in(self, response: httpx2.Response, request: Json, session: dict[str, str]) -> Json:
        if media_type(response) != _EVENTS:
            for message in messages_in(await read_body(response, self._max_bytes)):
                if _answers(message, request) or "error" in message:
                    return message | {"id": request["id"]}
            raise Broken(f"{answered(response)} with {media_type(response) or 'nothing'}, and no MCP reply")
        place = _Place()
        reply = await self._relay(response, place, request)
        while reply is None:
            if not place.event_id or version_in(request):
                raise Broken("it ended its stream without a reply")
            await asyncio.sleep(place.retry / 1000)
            async with self._request("GET", session | place.headers) as resumed:
                if not resumed.is_success:
                    raise Broken(f"it ended its stream without a reply, and then {answered(resumed)}")
                reply = await self._relay(resumed, place, request)
        return reply

    async def _relay(self, response: httpx2.Response, place: "_Place", request: Json | None = None) -> Json | None:
        """Passes a stream's messages on until it ends, or gives the reply to `request`."""
        with suppress(httpx2.ReadError, httpx2.RemoteProtocolError):
            async for event in self._events(response):
                place.event_id, place.retry = event.id or place.event_id, event.retry or place.retry
                for message in messages_in(event.data):
                    if request and _answers(message, request):
                        return message
                    await self._inbox.put(message)
        return None

    async def _events(self, response: httpx2.Response) -> AsyncIterator[httpx2.ServerSentEvent]:
        if media_type(response) != _EVENTS:
            raise Broken(f"{answered(response)}, and no stream of events")
        try:
            async for event in httpx2.EventSource(response, max_event_size=self._max_bytes):
                yield event
        except httpx2.SSEError:
            raise Broken(f"it sent a message of more than {self._max_bytes:,} bytes") from None

    async def _listen(self, session: dict[str, str]) -> None:
        """For what a server says between requests, if it offers a stream for that."""
        place = _Place()
        with suppress(*FAILURES):
            while self._session is session:
                async with self._request("GET", session | place.headers) as response:
                    await self._relay(response, place)
                await asyncio.sleep(place.retry / 1000)

    async def _try_sse(self, rejection: _Rejected) -> None:
        try:
            await self._open_sse()
        except Broken:
            raise rejection from None
        self._is_sse = True

    async def _open_sse(self) -> None:
        async with self._opening:
            if self._endpoint is None:
                opened: asyncio.Future[httpx2.URL] = asyncio.get_running_loop().create_future()
                self._start(self._read_sse(opened))
                self._endpoint = await opened

    async def _read_sse(self, opened: asyncio.Future[httpx2.URL]) -> None:
        try:
            async with self._request("GET", {"Accept": _EVENTS}) as response:
                async for event in self._events(response):
                    if not opened.done():
                        endpoint = response.url.join(event.data.strip())
                        if event.event != "endpoint" or origin(endpoint) != origin(self._url):
                            raise Broken("its stream names no endpoint on its own host")
                        opened.set_result(endpoint)
                    for message in messages_in(event.data):
                        await self._inbox.put(message)
            raise Broken("it ended its stream")
        except FAILURES as error:
            if not opened.done():
                opened.set_exception(Broken(cause_of(error)))
                return
            self._failure = Broken(cause_of(error))
            await self._inbox.put(self._failure)


class _Place:
    """How far a stream of events has come, so that it can be resumed."""

    event_id = ""
    retry = _RETRY_MILLISECONDS

    @property
    def headers(self) -> dict[str, str]:
        return {"Accept": _EVENTS} | ({"Last-Event-ID": self.event_id} if self.event_id else {})


def _answers(message: Json, request: Json) -> bool:
    return "method" not in message and "id" in request and str(message.get("id")) == str(request["id"])
