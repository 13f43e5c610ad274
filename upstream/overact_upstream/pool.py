"""Calls to real servers, from any thread, within limits of time and size.

A connection serves one call at a time, and another is opened while all are busy. So a call that hangs holds up no
other, and its connection can be ended without harm to any.
"""

import asyncio
import atexit
import logging
import math
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import anyio

from overact_upstream.client import connect
from overact_upstream.config import Server
from overact_upstream.credentials import scrubbed
from overact_upstream.errors import Broken
from overact_upstream.messages import MAX_BYTES, Json

T = TypeVar("T")

_WAIT_FOR_IDLE_SECONDS = 0.25
_ROOM_FOR_ESCAPES = 8
_LONGEST_CAUSE = 600


class Limits(NamedTuple):
    timeout: float
    start_timeout: float
    max_result_bytes: int
    connections: int


class Connection(Protocol):
    notes: list[str]
    failure: Broken | None

    async def tools(self) -> list[Json]: ...

    async def call(self, name: str, arguments: Json) -> Json: ...


class Pools:
    """Connections to some servers. They work on an event loop of their own, which starts at the first call."""

    def __init__(self, servers: Mapping[str, Server], limits: Limits) -> None:
        self.servers, self.limits = servers, limits
        self.secrets = frozenset().union(*(server.secrets for server in servers.values()))
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._pools: dict[str, _Pool] = {}

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """From any thread. `work` may await `tools` and `call`."""
        with self._lock:
            if self._loop is None:
                logging.getLogger("httpx2").setLevel(logging.WARNING)  # It would log URLs, with their keys.
                self._pools = {name: _Pool(one, self.limits, self.secrets) for name, one in self.servers.items()}
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_run, args=[self._loop], name="overact-upstream", daemon=True).start()
                atexit.register(self.close)
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def tools(self, server: str) -> tuple[list[Json], list[str]]:
        """Its tool list as MCP has it, and what was wrong with it. Raises Broken."""

        async def listed(connection: Connection) -> Any:
            return scrubbed([await connection.tools(), connection.notes], self.secrets)

        tools, notes = await self._pools[server].run(listed)
        return tools, notes

    async def call(self, server: str, tool: str, arguments: Json) -> Json:
        """As MCP has a result, with any credentials still in it. Raises Broken."""
        return dict(await self._pools[server].run(lambda connection: connection.call(tool, arguments)))

    def close(self) -> None:
        """Ends every connection and child process. A later call starts anew."""
        with self._lock:
            loop, self._loop = self._loop, None
            if loop:
                for closed in [asyncio.run_coroutine_threadsafe(pool.close(), loop) for pool in self._pools.values()]:
                    closed.result()
                loop.call_soon_threadsafe(loop.stop)
                atexit.unregister(self.close)


def _connect(server: Server, max_bytes: int) -> AbstractAsyncContextManager[Connection]:
    if server.api is None:
        return connect(server, max_bytes)
    from overact_upstream.api_client import connect_to_api  # Its library is slow to import.

    return connect_to_api(server, server.api, max_bytes)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


_Work = Callable[[Connection], Awaitable[Any]]


@dataclass(eq=False)
class _Job:
    work: _Work
    result: asyncio.Future[Any]


class _Pool:
    def __init__(self, server: Server, limits: Limits, secrets: frozenset[str]) -> None:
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
                    self._fail([job], Broken(f"all its {self._most} connections stayed busy"))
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
        self._fail(list(self._waiting), Broken("the sandbox is stopping"))
        for scope in self._workers.values():
            scope.cancel()
        if pending := [*self._workers, *filter(None, self._callers)]:
            await asyncio.wait(pending)

    async def _work(self, scope: anyio.CancelScope) -> None:
        """One connection's whole life. The scope's deadline is that of its start, and then that of each call."""
        failure = Broken(f"it did not start in {self._limits.start_timeout:g} seconds (start_timeout)")
        has_started = False
        try:
            with scope:
                max_bytes = max(MAX_BYTES, _ROOM_FOR_ESCAPES * self._limits.max_result_bytes)
                async with _connect(self._server, max_bytes) as connection:
                    has_started, self._starting = True, self._starting - 1
                    await self._serve(connection, scope)
        except Exception as error:
            failure = _as_broken(error)
        if has_started:
            return
        self._starting -= 1
        if self._connected:  # It may allow only one at a time.
            self._most = self._connected
        else:
            self._fail(list(self._waiting), failure)

    async def _serve(self, connection: Connection, scope: anyio.CancelScope) -> None:
        """A call that fails is told so at once, since ending a hung process takes a while."""
        failure = Broken(f"it gave no result in {self._limits.timeout:g} seconds (timeout)")
        job, wake = None, asyncio.Event()
        self._connected += 1
        try:
            while job := await self._next_job(scope, wake, connection):
                scope.deadline = anyio.current_time() + self._limits.timeout
                result = await job.work(connection)
                if not job.result.done():
                    job.result.set_result(result)
        except Exception as error:
            failure = _as_broken(error)
        finally:
            self._connected -= 1
            self._fail([job] if job else [], failure)

    async def _next_job(self, scope: anyio.CancelScope, wake: asyncio.Event, connection: Connection) -> _Job | None:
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
        return None if connection.failure else self._waiting.popleft()

    def _fail(self, jobs: list[_Job], failure: Broken) -> None:
        failure = Broken("the sandbox is stopping") if self._is_closed else failure
        cause, output = (
            " ".join(scrubbed(text, self._secrets).split())[:_LONGEST_CAUSE].rstrip(".")
            for text in (str(failure), failure.output)
        )
        for job in jobs:
            with suppress(ValueError):
                self._waiting.remove(job)
            if not job.result.done():
                job.result.set_exception(Broken(cause, output))


def _as_broken(error: Exception) -> Broken:
    return error if isinstance(error, Broken) else Broken(f"its reply could not be handled: {error!r}")
