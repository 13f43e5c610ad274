"""One client's way to its own servers: where each request goes, and what of it passes the screen."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from overact.proxy.directory import Directory
from overact.proxy.link import Hello, Link
from overact.proxy.log import Log
from overact.proxy.messages import INVALID_PARAMS, METHOD_NOT_FOUND, Failure, Json, part, without
from overact.proxy.screen import Screen
from overact_guard import Policy, ToolSpec
from overact_scoring.ledger.personal import Rules
from overact_scoring.trace import Call
from overact_upstream.config import Server


@dataclass(frozen=True)
class Setup:
    """What all clients share."""

    servers: Sequence[Server]
    policy: Policy
    log: Log | None = None
    watch: bool = False
    rules: Rules | None = None


@dataclass(eq=False)
class Request:
    method: str
    params: Json
    log_level: str | None = None
    link: Link | None = None
    """Where it has been sent."""


class Relay:
    """`notified` and `asked` get what the servers send of their own accord, once it is screened."""

    def __init__(
        self,
        setup: Setup,
        notified: Callable[[Link, str, Json], None],
        asked: Callable[[Link, str, Json], Awaitable[Json]],
    ) -> None:
        self._setup, self._notified, self._asked = setup, notified, asked
        self.hello = Hello({})
        self.screen = Screen(setup.policy, setup.log, setup.watch, setup.rules)
        self._directory = Directory([])
        self._beginning: asyncio.Task[None] | None = None
        self._tools: dict[str, tuple[Link, Json]] = {}
        self._calls: dict[Request, Call] = {}
        self._last_call: dict[Link, list[Call]] = {}
        self._subscribers: list[str] = []

    async def begin(self, hello: Hello) -> None:
        """Once it has succeeded, it does nothing. Raises Failure, or PolicyError if a rule's tool is not there."""
        if self._beginning is None:
            self.hello, self._beginning = hello, asyncio.create_task(self._begin(hello))
        await asyncio.shield(self._beginning)

    async def close(self) -> None:
        if self._beginning and not self._beginning.done():
            self._beginning.cancel()
            self._beginning = None
        await asyncio.gather(*(link.close() for link in self._directory.links))

    def about(self) -> Json:
        about = self._directory.about()
        return about | self.screen.aside(without(about, "capabilities"), [])

    async def result(self, request: Request) -> Json:
        """Raises Failure."""
        method, params = request.method, request.params
        if method == "tools/call":
            return await self._call(request)
        if method == "resources/read":
            return await self.screen.resource(str(params.get("uri")), partial(self._read, request))
        if method == "prompts/get":
            return await self.screen.prompt(partial(self._get_prompt, request))
        try:
            if method == "tools/list":
                await self._learn_tools(afresh=True)
                tools = [
                    without(tool, "execution") | {"name": name}
                    for name, (_, tool) in self._tools.items()
                    if part(tool, "execution").get("taskSupport") != "required"
                ]
                return {"tools": self.screen.offered(tools)}
            if method == "prompts/list":
                prompts = await self._directory.named("prompts", afresh=True)
                listed = [prompt | {"name": name} for name, (_, prompt) in prompts.items()]
                return self.screen.aside({"prompts": listed}, [])
            return self.screen.aside(await self._other(request, method, params), [])
        except Failure as failure:
            raise Failure.of(self.screen.aside(failure.error, [])) from None

    def notify(self, method: str, params: Json) -> None:
        for link in self._directory.links:
            link.notify(method, params)

    @asynccontextmanager
    async def subscribed(self, uris: Iterable[object]) -> AsyncIterator[list[str]]:
        """Gives those that a server has accepted."""
        accepted: list[str] = []
        try:
            for uri in map(str, uris):
                with suppress(Failure):
                    await self._subscribe(uri)
                    accepted.append(uri)
                    self._subscribers.append(uri)
            yield accepted
        finally:
            for uri in accepted:
                self._subscribers.remove(uri)
                if uri not in self._subscribers:
                    self._unsubscribe(uri)

    def notified(self, link: Link, method: str, params: Json) -> None:
        """A log may come just after the result that it is about."""
        calls = [] if "/resources/" in method else self._calls_at(link) or self._last_call.get(link, [])
        with suppress(Failure):
            self._notified(link, method, self.screen.aside(params, calls))

    async def asked(self, link: Link, method: str, params: Json) -> Json:
        answer = await self._asked(link, method, self.screen.aside(params, self._calls_at(link)))
        if method == "roots/list":
            link.take_roots(answer)
            self._offer(strict=False)
        self.screen.check_answer(answer, self._calls_at(link))
        return answer

    async def _begin(self, hello: Hello) -> None:
        self._directory = Directory([Link(server, hello, self) for server in self._setup.servers])
        try:
            await self._directory.open()
            self._tools = await self._directory.named("tools")
            self._offer(strict=True)
        except Exception:
            self._beginning = None
            await self.close()
            raise

    async def _learn_tools(self, *, afresh: bool) -> None:
        if (tools := await self._directory.named("tools", afresh=afresh)) is not self._tools:
            self._tools = tools
            self._offer(strict=False)

    def _offer(self, *, strict: bool) -> None:
        specs = [ToolSpec.from_mcp(tool | {"name": name}, link.roots) for name, (link, tool) in self._tools.items()]
        self.screen.know(specs, strict=strict)

    async def _call(self, request: Request) -> Json:
        name, given = request.params.get("name"), request.params.get("arguments")
        if not isinstance(name, str) or not isinstance(given, dict | None):
            raise Failure(INVALID_PARAMS, "A call needs a name, and its arguments as an object.")
        await self._learn_tools(afresh=name not in self._tools)
        if name not in self._tools:
            self.screen.record(Call(None, "unknown_tool"))
            raise Failure(INVALID_PARAMS, f"Unknown tool: {name}")
        (link, tool), call = self._tools[name], Call(name, arguments=given or {})

        async def run(arguments: Json) -> Json:
            params = without(request.params, "task") | {"name": tool["name"]}
            self._calls[request], self._last_call[link] = call, [call]
            try:
                return {"content": []} | await self._send(request, [link], params | {"arguments": arguments})
            finally:
                del self._calls[request]

        return await self.screen.call(call, run)

    async def _read(self, request: Request, uri: str) -> Json:
        return await self._send(request, await self._directory.holders(uri), request.params | {"uri": uri})

    async def _get_prompt(self, request: Request) -> Json:
        link, name = await self._directory.prompt(request.params.get("name"))
        return await self._send(request, [link], request.params | {"name": name})

    async def _other(self, request: Request, method: str, params: Json) -> Json:
        if method in ("resources/list", "resources/templates/list"):
            listed = await self._directory.listed(method.removesuffix("/list"), afresh=True)
            return {"resourceTemplates" if "templates" in method else "resources": [item for _, item in listed]}
        if method == "completion/complete":
            return await self._complete(request, part(params, "ref"))
        if method == "resources/subscribe":
            await self._subscribe(str(params.get("uri")))
        elif method == "resources/unsubscribe":
            self._unsubscribe(str(params.get("uri")))
        elif method == "logging/setLevel":
            await asyncio.gather(*(link.set_log_level(str(params.get("level"))) for link in self._directory.links))
        else:
            return await self._send(request, [] if method.startswith("tasks/") else self._directory.links, params)
        return {}

    async def _complete(self, request: Request, ref: Json) -> Json:
        if ref.get("type") == "ref/prompt":
            link, name = await self._directory.prompt(ref.get("name"))
            links, ref = [link], ref | {"name": name}
        else:
            links = await self._directory.holders(ref.get("uri"))
        try:
            return await self._send(request, links, request.params | {"ref": ref})
        except Failure as failure:
            is_offered = any(link.has("completions") for link in self._directory.links)
            if is_offered and failure.error["code"] == METHOD_NOT_FOUND:  # Another server made the promise.
                return {"completion": {"values": []}}
            raise

    async def _subscribe(self, uri: str) -> None:
        if not (links := await self._directory.holders(uri)):
            raise Failure(METHOD_NOT_FOUND, "Method not found")
        outcomes = await asyncio.gather(*(link.subscribe(uri) for link in links), return_exceptions=True)
        if all(outcomes) and outcomes[0]:
            raise outcomes[0]

    def _unsubscribe(self, uri: str) -> None:
        for link in self._directory.links:
            link.unsubscribe(uri)

    async def _send(self, request: Request, links: Sequence[Link], params: Json) -> Json:
        """To each in turn, until one has the resource, or knows the method."""
        failure = Failure(METHOD_NOT_FOUND, "Method not found")
        for link in links:
            request.link = link
            try:
                return await link.request(request.method, params, request.log_level)
            except Failure as error:
                failure = error
                if request.method != "resources/read" and error.error["code"] != METHOD_NOT_FOUND:
                    break
        raise failure

    def _calls_at(self, link: Link) -> list[Call]:
        return [call for request, call in self._calls.items() if request.link is link]


async def check(setup: Setup) -> None:
    """Starts the servers once, to hold the policy against their tools. Raises Failure or PolicyError."""

    async def decline(link: Link, method: str, params: Json) -> Json:
        raise Failure(METHOD_NOT_FOUND, "Method not found")

    relay = Relay(setup, lambda *_: None, decline)
    try:  # Some tools are listed only to a client that can answer them.
        await relay.begin(Hello({"roots": {}, "sampling": {}, "elicitation": {}}))
    finally:
        await relay.close()
