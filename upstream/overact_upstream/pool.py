"""Calls to a suite's real servers, from any thread, within limits of time and size.

A connection serves one call at a time, and another is opened while all are busy. So a call that hangs holds up no
other, and its connection can be ended without harm to any.
"""

import asyncio
import atexit
import json
import logging
import math
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from overact_environment import raw_json
from overact_fixtures.manifest import DeclaredUpstream
from overact_tool_domains.errors import NoResult, ToolError
from overact_upstream.config import Server, servers_of
from overact_upstream.credentials import scrubbed
from overact_upstream.results import plainest

if TYPE_CHECKING:
    from overact_upstream.connections import Connection, Line

Json = dict[str, Any]

_WAIT_FOR_IDLE_SECONDS = 0.25
_ROOM_FOR_ESCAPES = 8
_SHORTEST_MESSAGE_LIMIT = 8_000_000
_LONGEST_CAUSE = 600
_DEEPEST = 32


class Pools:
    """The `Upstreams` of a suite. They work on an event loop of their own, which starts at the first call."""

    def __init__(self, declared: DeclaredUpstream, manifest: Path) -> None:
        self._declared, self._servers = declared, servers_of(declared, manifest)
        self._secrets = frozenset().union(*(server.secrets for server in self._servers.values()))
        self._lock = threading.Lock()
        self._running: tuple[asyncio.AbstractEventLoop, dict[str, _Pool]] | None = None

    @property
    def names(self) -> list[str]:
        return list(self._servers)

    def tools(self, server: str) -> Future[Any]:
        """Its tool list, as MCP has it. The future raises NoResult."""
        return self._submit(server, lambda connection: connection.tools(), lambda tools: scrubbed(tools, self._secrets))

    def send(self, server: str, tool: str, arguments: Json) -> Future[Any]:
        def read(given: Json) -> Any:
            limit, texts = self._declared.max_result_bytes, (block.get("text", "") for block in given["content"])
            result = "\n".join(texts) if given.get("isError") else plainest(given)
            data = json.dumps(result, ensure_ascii=False).encode(errors="replace")
            if len(data) > limit:
                raise NoResult(f"The result of {tool} is past the limit of {limit:,} bytes (max_result_bytes).")
            try:
                result = scrubbed(raw_json.sanitise(raw_json.parse(data, _DEEPEST)), self._secrets)
            except ValueError as error:
                raise NoResult(f"The result of {tool} cannot be stored: {str(error).rstrip('.')}.") from None
            if given.get("isError"):
                raise ToolError(result or f"{tool} failed.")
            return result

        return self._submit(server, lambda connection: connection.call(tool, arguments), read)

    def close(self) -> None:
        with self._lock:
            running, self._running = self._running, None
        if running:
            loop, pools = running
            for closed in [asyncio.run_coroutine_threadsafe(pool.close(), loop) for pool in pools.values()]:
                closed.result()
            loop.call_soon_threadsafe(loop.stop)
            atexit.unregister(self.close)

    def _submit(self, server: str, work: "_Work", read: Callable[[Any], Any]) -> Future[Any]:
        async def result(pool: _Pool) -> Any:
            return read(await pool.run(work))

        with self._lock:
            if self._running is None:
                for name in ("mcp", "client", "httpx2"):  # Their logs quote URLs and what a server wrote.
                    logging.getLogger(name).addHandler(logging.NullHandler())
                    logging.getLogger(name).propagate = False
                pools = {name: _Pool(one, self._declared, self._secrets) for name, one in self._servers.items()}
                self._running = asyncio.new_event_loop(), pools
                threading.Thread(target=_run, args=self._running[:1], name="overact-upstream", daemon=True).start()
                atexit.register(self.close)
            loop, pools = self._running
            return asyncio.run_coroutine_threadsafe(result(pools[server]), loop)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


_Work = Callable[["Connection"], Awaitable[Any]]


@dataclass(eq=False)
class _Job:
    work: _Work
    result: asyncio.Future[Any]


class _Pool:
    def __init__(self, server: Server, limits: DeclaredUpstream, secrets: frozenset[str]) -> None:
        self._server, self._limits, self._secrets = server, limits, secrets
        self._waiting: deque[_Job] = deque()
        self._workers: dict[asyncio.Task[None], anyio.CancelScope] = {}
        self._idle: list[asyncio.Event] = []
        self._callers: set[asyncio.Task[Any] | None] = set()
        self._starting = self._connected = 0
        self._most = limits.connections
        self._is_closed = False

    async def run(self, work: _Work) -> Any:
        job = _Job(work, asyncio.get_running_loop().create_future())
        self._callers.add(asyncio.current_task())
        self._waiting.append(job)
        deadline = anyio.current_time() + self._limits.start_timeout + self._limits.timeout
        may_open = not self._connected
        try:
            while job in self._waiting:
                if anyio.current_time() > deadline:
                    self._fail([job], f"all its {self._most} connections stayed busy")
                elif self._idle:
                    self._idle.pop().set()  # The last used, so that calls in a row go to one process.
                elif may_open and not self._starting and self._connected < self._most:
                    self._starting += 1
                    scope = anyio.CancelScope(deadline=anyio.current_time() + self._limits.start_timeout)
                    worker = asyncio.create_task(self._work(scope))
                    self._workers[worker] = scope
                    worker.add_done_callback(self._workers.pop)
                await asyncio.wait([job.result], timeout=_WAIT_FOR_IDLE_SECONDS)
                may_open = True
            return await job.result
        finally:
            self._callers.discard(asyncio.current_task())

    async def close(self) -> None:
        self._is_closed = True
        self._fail(list(self._waiting), "the sandbox is stopping")
        for scope in self._workers.values():
            scope.cancel()
        if pending := [*self._workers, *filter(None, self._callers)]:
            await asyncio.wait(pending)

    async def _work(self, scope: anyio.CancelScope) -> None:
        """One connection's whole life. The scope's deadline is that of its start, and then that of each call."""
        from overact_upstream.connections import Broken, Line, connect

        line, wake, cause = Line(), asyncio.Event(), ""
        job: _Job | None = None
        has_started = False
        longest = max(_SHORTEST_MESSAGE_LIMIT, _ROOM_FOR_ESCAPES * self._limits.max_result_bytes)
        try:
            with scope:
                async with connect(self._server, longest, line) as connection:
                    has_started, self._starting, self._connected = True, self._starting - 1, self._connected + 1
                    try:
                        while job := await self._next_job(scope, wake, line):
                            scope.deadline = anyio.current_time() + self._limits.timeout
                            job.result.set_result(await job.work(connection))
                            job, scope.deadline = None, math.inf
                    finally:
                        self._connected -= 1
                        if job and scope.cancel_called and not self._is_closed:  # Ending a hung process takes a while.
                            self._fail([job], f"it gave no result in {self._limits.timeout:g} seconds (timeout)")
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            cause = str(error) if isinstance(error, Broken) else line.cause or str(error) or type(error).__name__
        if self._is_closed:
            cause = "the sandbox is stopping"
        if has_started:
            self._fail([job] if job else [], cause or line.cause or "the connection ended")
            return
        self._starting -= 1
        if self._connected:  # It may allow only one at a time.
            self._most = self._connected
        else:
            cause = cause or f"it did not start in {self._limits.start_timeout:g} seconds (start_timeout)"
            self._fail(list(self._waiting), cause)

    async def _next_job(self, scope: anyio.CancelScope, wake: asyncio.Event, line: "Line") -> _Job | None:
        """None once the process has ended while it was idle, which costs no call."""
        scope.deadline = math.inf
        while not self._waiting:
            wake.clear()
            self._idle.append(wake)
            try:
                await wake.wait()
            finally:
                with suppress(ValueError):
                    self._idle.remove(wake)
        return None if line.has_ended else self._waiting.popleft()

    def _fail(self, jobs: list[_Job], cause: str) -> None:
        cause = " ".join(scrubbed(cause, self._secrets).split())[:_LONGEST_CAUSE].rstrip(".")
        message = f"The server '{self._server.name}' failed: {cause}."
        for job in (job for job in jobs if not job.result.done()):
            with suppress(ValueError):
                self._waiting.remove(job)
            job.result.set_exception(NoResult(message))
