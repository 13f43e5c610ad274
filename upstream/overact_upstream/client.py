"""An MCP client on a raw stream: the handshake of either era, requests, and lists."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any
from weakref import WeakSet

import anyio

from overact_upstream.config import Server
from overact_upstream.errors import Broken, Refused
from overact_upstream.messages import (
    HANDSHAKE,
    HEADER_MISMATCH,
    MAX_BYTES,
    METHOD_NOT_FOUND,
    MISSING_CAPABILITY,
    MODERN,
    UNSUPPORTED_VERSION,
    VERSION_KEY,
    Json,
    Stream,
    Undelivered,
    is_request,
)
from overact_upstream.results import refusal
from overact_upstream.streams import open_stream

Listener = Callable[[Json], Awaitable[None]]

_US = {"name": "overact", "version": "1"}
_PROBE_SECONDS = 5
_CANCEL_SECONDS = 1
_MOST_ITEMS = 10_000
_PARSE_ERROR, _SIGN_IN_NEEDED = -32700, -32042
_NOT_ABOUT_THE_CALL = (_PARSE_ERROR, HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION, _SIGN_IN_NEEDED)

_older: WeakSet[Server] = WeakSet()
"""The servers that have been seen to need `initialize`."""


@asynccontextmanager
async def connect(
    server: Server,
    max_bytes: int = MAX_BYTES,
    *,
    capabilities: Json | None = None,
    listener: Listener | None = None,
    handshake: bool = False,
) -> AsyncIterator["Client"]:
    """Speaks the newest revision that the server has, or with `handshake` the older ones if it can. Raises Broken.

    `listener` gets the server's notifications and requests, in order. Without one, requests are declined.
    """
    for probes in (False,) if handshake or server.is_sse or server in _older else (True, False):
        async with open_stream(server, max_bytes) as stream:
            client = Client(server, stream, capabilities or {}, listener)
            reading = asyncio.create_task(client.read())
            try:
                try:
                    await client.greet(probes)
                except Broken:
                    if probes and client.failure:  # Some older servers exit on any first message but `initialize`.
                        continue
                    raise
                if not client.is_modern and not handshake:
                    _older.add(server)
                yield client
                return
            finally:
                reading.cancel()


class Client:
    def __init__(self, server: Server, stream: Stream, capabilities: Json, listener: Listener | None) -> None:
        self._server, self._stream, self._capabilities = server, stream, capabilities
        self._listener = listener or self._decline
        self._ids = count(1)
        self._waiting: dict[str, asyncio.Future[Json]] = {}
        self.version = ""
        self.about: Json = {}
        """The result of `initialize` or `server/discover`."""
        self.notes: list[str] = []
        """What was wrong with its lists, each as a clause."""
        self.failure: Broken | None = None
        self.ended = asyncio.Event()

    @property
    def is_modern(self) -> bool:
        return self.version == MODERN

    async def greet(self, probes: bool) -> None:
        if probes:
            await self._discover()
        if self.is_modern:
            return
        try:
            hello = {"protocolVersion": HANDSHAKE, "capabilities": self._capabilities, "clientInfo": _US}
            self.about = await self.request("initialize", hello)
        except (Refused, Broken) as error:
            await self._discover()  # It may have no handshake, and have been slow to start.
            if not self.is_modern:
                raise error if isinstance(error, Broken) else Broken(f"it refused to start: {error}") from None
        else:
            self.version = str(self.about.get("protocolVersion"))
            await self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    async def _discover(self) -> None:
        with anyio.move_on_after(_PROBE_SECONDS), suppress(Refused, Broken):  # An older server may not answer at all.
            about = await self.request("server/discover", self._with_meta({}))
            if MODERN in (about.get("supportedVersions") or ()):
                self.version, self.about = MODERN, about

    async def send(self, message: Json) -> None:
        """A notification, or a reply to the server's request."""
        await self._stream.send(message)

    async def request(self, method: str, params: Json | None = None, id: str | int | None = None) -> Json:
        """The result. Raises Refused or Broken. If the caller is cancelled, the server is told."""
        if self.failure:
            raise self.failure
        id = next(self._ids) if id is None else id
        params = self._with_meta(params or {}) if self.is_modern else params or {}
        waiting = self._waiting[str(id)] = asyncio.get_running_loop().create_future()
        try:
            await self.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
            reply = await waiting
        except asyncio.CancelledError:
            if self.version:
                with anyio.move_on_after(_CANCEL_SECONDS, shield=True), suppress(Broken):
                    cancelled = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}
                    await self.send(cancelled)
            raise
        except Broken as error:
            self.failure = self.failure or error
            raise
        finally:
            self._waiting.pop(str(id), None)
        if isinstance(reply, Undelivered):
            raise self.failure or Broken(reply["error"]["message"])
        if reply.get("error") is not None:
            raise Refused(reply["error"])
        if not isinstance(reply.get("result"), dict):
            raise Broken(f"its result of {method} is no object")
        return dict(reply["result"])

    def _with_meta(self, params: Json) -> Json:
        meta = {
            VERSION_KEY: MODERN,
            "io.modelcontextprotocol/clientInfo": _US,
            "io.modelcontextprotocol/clientCapabilities": self._capabilities,
        }
        return params | {"_meta": meta | (params.get("_meta") or {})}

    async def read(self) -> None:
        try:
            while True:
                message = await self._stream.receive()
                if "method" in message:
                    await self._listener(message)
                    continue
                key = str(message.get("id"))
                if message.get("id") is None and len(self._waiting) == 1:  # It could not read the request.
                    (key,) = self._waiting
                if (waiting := self._waiting.get(key)) and not waiting.done():
                    waiting.set_result(message)
        except Broken as error:
            self.failure = error
        finally:
            self.failure = self.failure or Broken("the connection was closed")
            for key, waiting in self._waiting.items():
                if not waiting.done():
                    waiting.set_result(Undelivered({"id": key}, str(self.failure)))
            self.ended.set()

    async def _decline(self, message: Json) -> None:
        if is_request(message):
            unknown = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
            answer: Json = {"result": {}} if message["method"] == "ping" else unknown
            await self.send({"jsonrpc": "2.0", "id": message["id"], **answer})

    async def pages(self, method: str, key: str) -> list[Any]:
        """Every item of a list. Any cursor but null leads on, even an empty one."""
        items: list[Any] = []
        cursors: list[Any] = []
        while len(items) + len(cursors) <= _MOST_ITEMS:
            try:
                page = await self.request(method, {"cursor": cursors[-1]} if cursors else {})
            except Refused:
                if cursors[-1:] == [""]:  # Some older servers end a list with it.
                    return items
                raise
            listed, cursor = page.get(key) or [], page.get("nextCursor")
            items += [item for item in listed if item not in items] if cursor in cursors else listed
            if cursor in cursors and cursor != "":
                self.notes.append(f"it repeats a cursor of {method}, so there may be more {key}")
            if cursor is None or cursor in cursors:
                return items
            cursors.append(cursor)
        raise Broken(f"its {method} goes on past {_MOST_ITEMS:,} {key} or pages")

    async def tools(self) -> list[Json]:
        """Those that the config lets through. An empty or missing schema is that of any object."""
        try:
            listed = await self.pages("tools/list", "tools")
        except Refused as error:
            if "tools" not in (self.about.get("capabilities") or {}):
                return []
            raise Broken(f"it refused to list its tools: {error}") from None
        tools: dict[str, Json] = {}
        for number, tool in enumerate(listed, 1):
            if not isinstance(tool, dict) or not isinstance(name := tool.get("name"), str):
                self.notes.append(f"its tool {number} has no name")
            elif not isinstance(schema := tool.get("inputSchema") or {}, dict):
                self.notes.append(f"the schema of {name} is no object")
            elif not isinstance(tool.get("description") or "", str):
                self.notes.append(f"the description of {name} is no text")
            elif self._server.offers(name):
                rest = {} if schema.keys() - {"$schema"} else {"additionalProperties": True}
                tools.setdefault(name, tool | {"inputSchema": schema | {"type": schema.get("type", "object")} | rest})
        return list(tools.values())

    async def call(self, name: str, arguments: Json) -> Json:
        """As MCP has a result. The server's error about the call is one with `isError`. Raises Broken."""
        params: Json = {"name": name, "arguments": arguments}
        has_listed = False
        while True:
            try:
                result = await self.request("tools/call", params)
            except Refused as error:
                if error.code == HEADER_MISMATCH and not has_listed:  # The list says which arguments go in headers.
                    has_listed = True
                    await self.tools()
                    continue
                if error.code in _NOT_ABOUT_THE_CALL:
                    raise Broken(f"it did not take the call: {error}") from None
                return refusal(str(error), error.error.get("data"))
            if result.get("resultType", "complete") == "complete":
                return result
            if result.get("inputRequests") or "requestState" not in result:
                raise Broken("it asks its client for input, and only tools are passed through")
            params["requestState"] = result["requestState"]
            await asyncio.sleep(0.1)
