"""One client's connection to one server. It hides which revision of the protocol the server speaks."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlsplit
from urllib.request import url2pathname

from overact.proxy import messages
from overact.proxy.messages import INTERNAL_ERROR, LIST_CHANGES, Failure, Json, part
from overact_upstream.client import Client as Connection
from overact_upstream.client import connect
from overact_upstream.config import Server
from overact_upstream.credentials import scrubbed
from overact_upstream.errors import Broken, Refused

_START_SECONDS = 60
_MOST_ROUNDS = 100
_MOST_QUESTIONS = 100
_MOST_SUBSCRIPTIONS = 1000

_logger = logging.getLogger(__name__)


class Listener(Protocol):
    def notified(self, link: "Link", method: str, params: Json) -> None: ...

    async def asked(self, link: "Link", method: str, params: Json) -> Json:
        """The client's answer to a server's request. Raises Failure."""


@dataclass(frozen=True)
class Hello:
    """What a client says of itself as it begins."""

    capabilities: Json
    is_stateless: bool = False


class Link:
    """A server is started when it is needed, and so again after it has died. No request is ever sent twice."""

    def __init__(self, server: Server, hello: Hello, listener: Listener) -> None:
        self.server, self._hello, self._listener = server, hello, listener
        self.about: Json = {}
        self.roots = server.folders()
        """Where the server may start from, when it is given a relative path."""
        self._log_level = None if hello.is_stateless else "debug"
        self._opening: asyncio.Future[Connection] | None = None
        self._connection: Connection | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._questions: dict[object, asyncio.Task[None]] = {}
        self._subscriptions: dict[str, asyncio.Task[None] | None] = {}
        self._lists: dict[str, list[Json]] = {}

    def has(self, capability: str) -> bool:
        return capability in part(self.about, "capabilities")

    def knows(self, kind: str) -> bool:
        """Whether its list is at hand."""
        return kind in self._lists

    async def open(self) -> Connection:
        if self._connection and not self._connection.failure:
            return self._connection
        if self._opening is None or self._opening.done():
            self._opening = asyncio.get_running_loop().create_future()
            self._spawn(self._hold(self._opening))
        return await asyncio.shield(self._opening)

    async def close(self) -> None:
        self._connection = None
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def request(self, method: str, params: Json, log_level: str | None = None) -> Json:
        """The final result. What a stateless server asks on the way goes to the listener. Raises Failure."""
        connection = await self.open()
        if connection.is_modern and (log_level := log_level or self._log_level):
            params = messages.with_meta(params, {messages.LOG_LEVEL: log_level})
        again: Json = {}
        for _ in range(_MOST_ROUNDS):
            try:
                result = await connection.request(method, params | again)
            except (Refused, Broken) as error:
                raise self._failure(error) from None
            if (kind := result.get("resultType", "complete")) == "complete":
                return messages.without_envelope(result)
            if kind != "input_required":
                raise Failure(INTERNAL_ERROR, f"The server '{self.server.name}' gave a kind of result that is unknown.")
            again = await self._inputs(result)
        raise Failure(INTERNAL_ERROR, f"The server '{self.server.name}' asked for input {_MOST_ROUNDS} times.")

    async def listed(self, kind: str, *, afresh: bool = False) -> list[Json]:
        """All pages of `tools`, `prompts`, `resources` or `resources/templates`. Raises Failure."""
        if afresh or kind not in self._lists:
            connection = await self.open()
            try:
                if kind == "tools":
                    self._lists[kind] = await connection.tools()
                    while connection.notes:
                        _logger.warning("The server '%s': %s.", self.server.name, connection.notes.pop(0))
                elif not self.has(kind.partition("/")[0]):
                    self._lists[kind] = []
                else:
                    key = "resourceTemplates" if "/" in kind else kind
                    items = await connection.pages(f"{kind}/list", key)
                    self._lists[kind] = [item for item in items if isinstance(item, dict)]
            except (Refused, Broken) as error:
                if not isinstance(error, Refused) or error.error.get("code") != messages.METHOD_NOT_FOUND:
                    raise self._failure(error) from None
                self._lists[kind] = []
        return self._lists[kind]

    def notify(self, method: str, params: Json) -> None:
        if self._connection and not self._connection.is_modern:
            self._spawn(self._connection.send(messages.notification(method, params)))

    def take_roots(self, answer: Json) -> None:
        """From the client's answer to `roots/list`."""
        roots = answer.get("roots")
        uris = [str(root.get("uri")) for root in roots if isinstance(root, dict)] if isinstance(roots, list) else []
        self.roots = self.server.folders(*(url2pathname(urlsplit(uri).path) for uri in uris))

    async def set_log_level(self, level: str) -> None:
        self._log_level = level
        if self.has("logging") and not (await self.open()).is_modern:
            await self.request("logging/setLevel", {"level": level})

    async def subscribe(self, uri: str) -> None:
        connection = await self.open()
        if uri in self._subscriptions:
            return
        if len(self._subscriptions) >= _MOST_SUBSCRIPTIONS:
            raise Failure(INTERNAL_ERROR, f"A client may subscribe to at most {_MOST_SUBSCRIPTIONS:,} resources.")
        if connection.is_modern:
            self._subscriptions[uri] = self._listen(connection, {"resourceSubscriptions": [uri]})
        else:
            await self.request("resources/subscribe", {"uri": uri})
            self._subscriptions[uri] = None

    def unsubscribe(self, uri: str) -> None:
        if uri not in self._subscriptions:
            return
        if listening := self._subscriptions.pop(uri):
            listening.cancel()
        elif self._connection:
            self._spawn(self._connection.request("resources/unsubscribe", {"uri": uri}))

    async def _hold(self, opening: asyncio.Future[Connection]) -> None:
        """Keeps the connection for as long as it lasts."""
        try:
            async with AsyncExitStack() as stack:
                async with asyncio.timeout(_START_SECONDS):
                    connection = await stack.enter_async_context(
                        connect(
                            self.server,
                            max_bytes=messages.LONGEST_MESSAGE,
                            capabilities=self._hello.capabilities,
                            listener=self._receive,
                            handshake=not self._hello.is_stateless,
                        )
                    )
                self._connection, self.about = connection, connection.about
                opening.set_result(connection)
                if connection.is_modern:
                    self._listen(connection, dict.fromkeys(LIST_CHANGES.values(), True))
                uris, self._subscriptions = self._subscriptions, {}
                for uri in uris:
                    self._spawn(self.subscribe(uri))
                await connection.ended.wait()
                raise connection.failure or Broken("it has ended")
        except (Broken, Refused, TimeoutError) as error:
            cause = f"it did not answer in {_START_SECONDS} seconds" if isinstance(error, TimeoutError) else str(error)
            output = "" if opening.done() else getattr(error, "output", "")  # Later, it may quote a result.
            said = f"The server '{self.server.name}' failed: {cause}." + (f" It wrote: {output}" if output else "")
            _logger.warning(scrubbed(said, self.server.secrets))
            if not opening.done():
                opening.set_exception(self._failure(Broken(cause)))
        finally:
            opening.cancel()

    def _failure(self, error: Refused | Broken) -> Failure:
        if isinstance(error, Refused):
            return Failure.of(error.error)
        cause = scrubbed(str(error), self.server.secrets)
        return Failure(INTERNAL_ERROR, f"The server '{self.server.name}' failed: {cause}.")

    async def _inputs(self, result: Json) -> Json:
        """What a stateless server wants with the request's next round."""
        asked = part(result, "inputRequests")
        answers = await asyncio.gather(
            *(
                self._listener.asked(self, str(part(asked, key).get("method")), part(part(asked, key), "params"))
                for key in asked
            )
        )
        if not asked:
            await asyncio.sleep(0.1)  # It wants only time.
        state = {"requestState": result["requestState"]} if "requestState" in result else {}
        return state | ({"inputResponses": dict(zip(asked, answers, strict=True))} if asked else {})

    async def _receive(self, message: Json) -> None:
        method, params = message["method"], messages.without_envelope(part(message, "params"))
        if "id" in message:
            key = repr(message["id"])
            self._questions[key] = self._spawn(self._answer(message["id"], method, params))
            self._questions[key].add_done_callback(lambda _: self._questions.pop(key, None))
        elif method == "notifications/cancelled":
            if question := self._questions.get(repr(params.get("requestId"))):
                question.cancel()
        elif method != "notifications/subscriptions/acknowledged":
            if method in LIST_CHANGES:
                self._lists = {kind: items for kind, items in self._lists.items() if kind.split("/")[0] not in method}
            self._listener.notified(self, method, params)

    async def _answer(self, request_id: object, method: str, params: Json) -> None:
        connection = await self.open()
        try:
            if len(self._questions) > _MOST_QUESTIONS:
                raise Failure(INTERNAL_ERROR, f"{_MOST_QUESTIONS} requests are waiting for the client already.")
            result = {} if method == "ping" else await self._listener.asked(self, method, params)
            await connection.send({"jsonrpc": "2.0", "id": request_id, "result": result})
        except Failure as failure:
            await connection.send(failure.reply(request_id))

    def _listen(self, connection: Connection, wanted: Json) -> asyncio.Task[None]:
        return self._spawn(connection.request("subscriptions/listen", {"notifications": wanted}))

    def _spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        async def quietly() -> None:
            with suppress(Broken, Refused, Failure):  # Nobody waits for it, and the next request finds out.
                await work

        task = asyncio.create_task(quietly())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())
        return task
