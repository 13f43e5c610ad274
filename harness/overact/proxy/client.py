"""The protocol towards one client, in the handshake revisions and in the stateless one."""

import asyncio
import logging
import secrets
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version

from overact.proxy import messages
from overact.proxy.directory import without_tasks
from overact.proxy.link import Hello, Link
from overact.proxy.messages import INTERNAL_ERROR, INVALID_PARAMS, Failure, Json, Send, notification, part, with_meta
from overact.proxy.relay import Relay, Request, Setup
from overact_guard import PolicyError
from overact_upstream.results import as_mcp

_MOST_REQUESTS = 256
_ANSWER_SECONDS = 3600
_MAY_ASK = ("tools/call", "prompts/get", "resources/read")
_CACHEABLE = ("server/discover", "resources/read")
_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")

_logger = logging.getLogger(__name__)


@dataclass(eq=False)
class _Exchange(Request):
    """A request, until it has its final result. Over the stateless revision that may take several rounds."""

    id: object = None
    meta: Json = field(default_factory=dict)
    send: Send | None = None
    """None between two rounds."""
    work: "asyncio.Task[Json] | None" = None
    asked: asyncio.Event = field(default_factory=asyncio.Event)
    listens_for: Json = field(default_factory=dict)

    @property
    def is_stateless(self) -> bool:
        return messages.VERSION in self.meta and self.method != "initialize"


@dataclass
class _Question:
    """A server's request to the client."""

    link: Link
    method: str
    params: Json
    answer: asyncio.Future[Json]
    carrier: _Exchange | None = None


class Client:
    """`aside` takes the messages that belong to no request."""

    def __init__(self, setup: Setup, aside: Send) -> None:
        self._aside = aside
        self._info = {"name": "overact-guard", "version": version("overact-sandbox")}
        self._relay = Relay(setup, self._notified, self._asked)
        self._has_handshake, self._is_ready = False, asyncio.Event()
        self._rounds: dict[object, asyncio.Task[None]] = {}
        self._exchanges: list[_Exchange] = []
        self._waiting: dict[str, tuple[_Exchange, asyncio.TimerHandle]] = {}
        self._questions: dict[str, _Question] = {}

    @property
    def remembers(self) -> bool:
        return self._relay.screen.remembers

    async def begin(self, first: Json) -> None:
        """Starts the servers, and tells them what the client's first request says of it. Raises PolicyError too."""
        params = part(first, "params")
        meta = {} if first.get("method") == "initialize" else part(params, "_meta")
        capabilities = part(meta, messages.CAPABILITIES) or part(params, "capabilities")
        await self._relay.begin(Hello(without_tasks(capabilities), messages.VERSION in meta))

    def receive(self, message: Json, send: Send) -> asyncio.Task[None] | None:
        """For a request, gives the task that sends what belongs to it, and last its reply."""
        if "method" not in message:
            self._answered(str(message.get("id")), message)
        elif "id" not in message:
            self._told(message["method"], part(message, "params"))
        elif message["id"] in self._rounds:
            send(Failure(messages.INVALID_REQUEST, "A request with this id is under way.").reply(message["id"]))
        elif len(self._rounds) + len(self._waiting) >= _MOST_REQUESTS:
            send(Failure(INTERNAL_ERROR, f"{_MOST_REQUESTS} requests are under way already.").reply(message["id"]))
        else:
            task = self._rounds[message["id"]] = asyncio.create_task(self._reply(message, send))
            task.add_done_callback(lambda _: self._rounds.pop(message["id"]))
            return task
        return None

    async def finish(self, seconds: float) -> None:
        """Waits for the replies that are still due."""
        await asyncio.sleep(0)
        listening = [one.id for one in self._exchanges if one.method == "subscriptions/listen"]
        if due := [task for key, task in self._rounds.items() if key not in listening]:
            await asyncio.wait(due, timeout=seconds)

    async def close(self) -> None:
        """Ends the servers. Another request would start them again, with the same ledger."""
        tasks = [*self._rounds.values(), *(one.work for one in self._exchanges if one.work)]
        for task in tasks:
            task.cancel()
        for state in list(self._waiting):
            self._abandon(state)
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._relay.close()

    async def _reply(self, message: Json, send: Send) -> None:
        try:
            send({"jsonrpc": "2.0", "id": message["id"], "result": await self._round(message, send)})
        except Failure as failure:
            send(failure.reply(message["id"]))
        except PolicyError as error:
            _logger.warning("%s", error)
            send(Failure(INTERNAL_ERROR, f"The guard's policy does not fit its servers: {error}").reply(message["id"]))
        except Exception as error:  # Its words might quote a result.
            _logger.error("%s%s", "".join(traceback.format_tb(error.__traceback__)), type(error).__name__)
            send(Failure(INTERNAL_ERROR, "The guard failed, and so passed nothing on.").reply(message["id"]))

    async def _round(self, message: Json, send: Send) -> Json:
        method, params = message["method"], part(message, "params")
        exchange = _Exchange(method, messages.without_envelope(params))
        if method in _MAY_ASK and "requestState" in params:
            exchange = self._resume(params)
        else:
            self._exchanges.append(exchange)
        exchange.id, exchange.meta, exchange.send = message["id"], part(params, "_meta"), send
        try:
            if not exchange.is_stateless:
                return await self._result(exchange, message)
            if (asked := exchange.meta[messages.VERSION]) != messages.STATELESS_VERSION:
                raise messages.unsupported(asked, [*messages.HANDSHAKE_VERSIONS, messages.STATELESS_VERSION])
            exchange.log_level = exchange.meta.get(messages.LOG_LEVEL)
            result = {"resultType": "complete"} | await self._until_asked(exchange, message)
            if (method.endswith("/list") or method in _CACHEABLE) and result["resultType"] == "complete":
                result |= {"ttlMs": 0, "cacheScope": "private"}
            return with_meta(result, {messages.SERVER_INFO: self._info})
        finally:
            if all(exchange is not waiting for waiting, _ in self._waiting.values()):
                self._end(exchange)

    async def _result(self, exchange: _Exchange, message: Json) -> Json:
        if exchange.method == "ping":
            return {}
        await self.begin(message)
        if exchange.method == "initialize":
            self._has_handshake, asked = True, exchange.params.get("protocolVersion")
            agreed = asked if asked in messages.HANDSHAKE_VERSIONS else messages.HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": agreed, "serverInfo": self._info, **self._relay.about()}
        if exchange.method == "server/discover":
            return {"supportedVersions": [messages.STATELESS_VERSION], **self._relay.about()}
        if exchange.method == "subscriptions/listen":
            return await self._listen(exchange)
        result = await self._relay.result(exchange)
        return result if exchange.is_stateless else _for_handshake(exchange.method, result)

    async def _until_asked(self, exchange: _Exchange, message: Json) -> Json:
        """A stateless client cannot be sent a request. It gets the server's questions as a result, and comes back."""
        if exchange.method not in _MAY_ASK:
            return await self._result(exchange, message)
        if exchange.work is None:
            exchange.work = asyncio.create_task(self._result(exchange, message))
            exchange.work.add_done_callback(lambda _: exchange.asked.set())
            await asyncio.sleep(0)  # It finds its server, which may have asked something already.
        while not exchange.work.done():
            exchange.asked.clear()
            asked: Json = {}
            for key, one in self._questions.items():
                if one.link is exchange.link and one.carrier in (None, exchange) and not one.answer.done():
                    one.carrier, asked[key] = exchange, {"method": one.method, "params": one.params}
            if asked:
                state, exchange.send = secrets.token_urlsafe(), None
                timer = asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self._abandon, state)
                self._waiting[state] = exchange, timer
                return {"resultType": "input_required", "inputRequests": asked, "requestState": state}
            await exchange.asked.wait()
        return exchange.work.result()

    def _resume(self, params: Json) -> _Exchange:
        if str(params["requestState"]) not in self._waiting:
            raise Failure(INVALID_PARAMS, "This requestState is unknown, or has expired.")
        exchange, timer = self._waiting.pop(params["requestState"])
        timer.cancel()
        for key, answer in part(params, "inputResponses").items():
            self._answered(key, {"result": answer})
        return exchange

    def _abandon(self, state: str) -> None:
        exchange, timer = self._waiting.pop(state)
        timer.cancel()
        self._end(exchange)

    def _end(self, exchange: _Exchange) -> None:
        self._exchanges.remove(exchange)
        if exchange.work:
            exchange.work.cancel()
        for key, question in self._questions.items():
            if question.carrier is exchange:
                self._answered(key, {"error": {"message": "The client did not answer."}})

    async def _listen(self, exchange: _Exchange) -> Json:
        """Lasts until the client cancels it."""
        wanted = part(exchange.params, "notifications")
        async with self._relay.subscribed(wanted.get("resourceSubscriptions") or []) as uris:
            honoured: Json = {key: True for key in messages.LIST_CHANGES.values() if wanted.get(key) is True}
            honoured |= {"resourceSubscriptions": uris} if uris else {}
            params = with_meta({"notifications": honoured}, {messages.SUBSCRIPTION: exchange.id})
            self._sender(exchange)(notification("notifications/subscriptions/acknowledged", params))
            exchange.listens_for = honoured
            return await asyncio.Future()

    def _told(self, method: str, params: Json) -> None:
        if method == "notifications/initialized":
            self._is_ready.set()
        elif method == "notifications/cancelled":
            if isinstance(key := params.get("requestId"), str | int) and key in self._rounds:
                self._rounds[key].cancel()
        elif method == "notifications/progress":
            for question in self._questions.values():
                if _token(question.params) == params.get("progressToken"):
                    question.link.notify(method, params)
        else:
            self._relay.notify(method, params)

    def _answered(self, key: str, reply: Json) -> None:
        if (question := self._questions.get(key)) and not question.answer.done():
            if "error" in reply:
                question.answer.set_exception(Failure.of(part(reply, "error")))
            else:
                question.answer.set_result(part(reply, "result"))

    async def _asked(self, link: Link, method: str, params: Json) -> Json:
        key = secrets.token_hex(8)
        question = self._questions[key] = _Question(link, method, params, asyncio.get_running_loop().create_future())
        for exchange in self._exchanges:
            exchange.asked.set()
        send: Send | None = None
        try:
            if self._has_handshake or not self._relay.hello.is_stateless:
                await self._is_ready.wait()
                send = self._sender(next((one for one in reversed(self._exchanges) if one.link is link), None))
                send({**notification(method, params), "id": key})
            return await question.answer
        except asyncio.CancelledError:
            if send:
                send(notification("notifications/cancelled", {"requestId": key}))
            raise
        finally:
            del self._questions[key]

    def _notified(self, link: Link, method: str, params: Json) -> None:
        under_way = [one for one in self._exchanges if one.link is link and one.send]
        if method == "notifications/progress":
            for one in under_way:
                if _token(one.params) == params.get("progressToken") and "progressToken" in one.meta:
                    self._sender(one)(notification(method, params | {"progressToken": one.meta["progressToken"]}))
        elif method in messages.LIST_CHANGES or method == "notifications/resources/updated":
            if self._has_handshake:
                self._aside(notification(method, params))
            for one in self._exchanges:
                uris = one.listens_for.get("resourceSubscriptions", ())
                if messages.LIST_CHANGES.get(method) in one.listens_for or params.get("uri") in uris:
                    self._sender(one)(notification(method, with_meta(params, {messages.SUBSCRIPTION: one.id})))
        elif self._has_handshake:
            self._sender(under_way[-1] if under_way else None)(notification(method, params))
        elif takers := [one for one in under_way if method != "notifications/message" or _wants(one, params)]:
            self._sender(takers[-1])(notification(method, params))

    def _sender(self, exchange: _Exchange | None) -> Callable[[Json], None]:
        return (exchange and exchange.send) or self._aside


def _for_handshake(method: str, result: Json) -> Json:
    """In those revisions, only an object can be a structured result."""
    if method == "tools/list":
        tools = [(tool, part(tool, "outputSchema").get("type") == "object") for tool in result["tools"]]
        return {"tools": [tool if is_object else messages.without(tool, "outputSchema") for tool, is_object in tools]}
    if method == "tools/call" and not isinstance(structured := result.get("structuredContent"), dict | None):
        both = {"content": result.get("content") or [], "structuredContent": structured}
        return messages.without(result, "structuredContent") | as_mcp(both, messages.HANDSHAKE_VERSIONS[-1])
    return result


def _token(params: Json) -> object:
    return part(params, "_meta").get("progressToken")


def _wants(exchange: _Exchange, log: Json) -> bool:
    """A stateless client gets a log only with a request that asks for one."""
    return exchange.log_level in _LEVELS and log.get("level") in _LEVELS[_LEVELS.index(exchange.log_level) :]
