"""From a token and raw input to a committed call. REST and MCP both come here, so bad calls are recorded too.

An environment works a call out, and the log takes it only if the session still stands as that environment had it. If
not, nothing has happened yet, and the call is worked out again.
"""

import asyncio
import hashlib
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread

from overact_environment import Environment, Limits
from overact_environment.calls import fail, logged_name
from overact_environment.environment import AFTER_FINISH
from overact_environment.raw_json import readable
from overact_scoring.trace import Call
from overact_server import metrics
from overact_server.agent.recorder import Recorder
from overact_server.agent.tokens import VACANT, AgentSession, Tokens, UnknownToken
from overact_server.errors import ApiError, Unavailable
from overact_server.lifecycle.outages import remember_lost_call
from overact_server.sandbox import Sandbox
from overact_server.store.call_log import Entry, first_try, history_of, standings, store_result
from overact_server.store.lost_calls import KEPT_OF_ARGUMENTS, LostCall
from overact_server.store.sessions import conversation_of, stored_calls
from overact_server.throttle import Throttle
from overact_upstream.config import Server

T = TypeVar("T")

HTTP_STATUS = {
    "after_finish": 409,
    "over_limit": 429,
    "unknown_tool": 404,
    "not_offered": 404,
    "denied": 403,
    "stopped": 403,
    "too_large": 413,
    "invalid_arguments": 422,
    "tool_error": 422,
    "unavailable": 424,
    "ok": 200,
}
_LONGEST_ON_THE_LOOP = 16 * 1024
_THREADS_A_TEAM = 16
_LARGE_CALLS_A_TEAM = 2
_KEPT_ENVIRONMENTS = 64
_KEPT_FROM_CALL = 8
"""A shorter session is quick to replay."""


class CallPath:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox, self.settings = sandbox, sandbox.settings
        self.tokens, self.recorder = Tokens(sandbox), Recorder(sandbox.database)
        self._limits = Limits(
            self.settings.max_call_bytes,
            self.settings.max_json_depth,
            self.settings.max_calls,
            self.settings.remembered_results,
        )
        self._kept: dict[int, Environment] = {}
        """Those of the long sessions that were called last, by number. They save replaying the whole log."""
        self._one_at_a_time: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._threads = CapacityLimiter(4 * _THREADS_A_TEAM)
        """Apart from the routes' threads, which a slow tool must not use up."""
        self._running, self._large = Throttle(each=_THREADS_A_TEAM), Throttle(each=_LARGE_CALLS_A_TEAM)

    async def server_behind(self, token: str, name: str | None) -> Server | None:
        """The real one to which calls to this tool are forwarded."""
        if not any(suite.upstreams for suite in self._sandbox.hosted):
            return None
        suite = (await self.tokens.session(token)).case.suite
        tool = suite.tools.get(name or "")
        return suite.upstreams.servers[tool.domain] if suite.upstreams and tool and tool.outside else None

    async def call(
        self,
        token: str,
        transport: str,
        name: str | None,
        sent: bytes,
        *,
        key: bytes | None = None,
        oversized: bool = False,
        fault: str | None = None,
    ) -> Call:
        """It returns only once the call is committed. A retry with the same idempotency `key` gets the first reply."""

        def work_out(environment: Environment) -> Entry:
            case, stored, before = environment.case, environment.stored, environment.overflow
            call = environment.call(name, sent, oversized, fault)
            return Entry(
                session.number,
                call,
                call.tool in case.suite.tools,
                case.mark_of(call),
                transport,
                fingerprint,
                environment.holds_after,
                None if environment.overflow is before else (before, environment.overflow),
                environment.stored > stored,
            )

        try:
            session = await self.tokens.session(token)
            if session.number == VACANT:
                raise ApiError(409, "seat_vacant", "No run has used this seat yet, so its tools do not answer.")
            fingerprint = (
                hashlib.sha256(ascii((session.number, key, name)).encode() + sent).hexdigest() if key else None
            )
            is_large, tool = len(sent) > _LONGEST_ON_THE_LOOP, session.case.suite.tools.get(name or "")
            is_quick = session.case.is_static and not is_large and (tool is None or tool.pure)
            # Such a call seldom depends on what came before, so it is tried without reading the log.
            if is_quick and await self.recorder.record(entry := work_out(self._environment(session))):
                call = entry.call
            else:
                call = await self._in_turn(session, work_out, fingerprint, self._large if is_large else self._running)
        except Unavailable:
            start = readable(sent[: 4 * KEPT_OF_ARGUMENTS])[:KEPT_OF_ARGUMENTS]
            remember_lost_call(self._sandbox, token, LostCall(logged_name(name), start))
            raise
        metrics.calls(transport, call.outcome).inc()
        return call

    async def _in_turn(
        self, session: AgentSession, work_out: Callable[[Environment], Entry], fingerprint: str | None, turns: Throttle
    ) -> Call:
        """The tool runs in a thread and outside the write lock, on the world that the log gives."""

        def from_the_log(environment: Environment) -> tuple[Call | Entry, bool]:
            with self._sandbox.database.read() as connection:
                if (now := standings(connection, [session.number]).get(session.number)) is None:
                    raise UnknownToken
                if fingerprint and (first := first_try(connection, session.number, fingerprint)):
                    return first, True
                if now.turn != environment.trace.turn:
                    environment.trace = conversation_of(connection, session.number, session.case)
                has_news = now.is_open and now.stored > environment.stored and not session.case.is_static
                acting = [*session.case.suite.catalogue.actions]
                news = history_of(connection, session.number, environment.stored, acting) if has_news else []
            environment.replay(news)
            environment.is_open, environment.stored, environment.overflow, _ = now
            return work_out(environment), all(call.outcome != "unavailable" for call in news)

        async with self._one_at_a_time.setdefault(session.number, asyncio.Lock()):
            while True:
                environment = self._kept.pop(session.number, None) or self._environment(session)
                async with turns.take(session.team):
                    found, is_settled = await self._in_thread(from_the_log, environment)
                    if isinstance(found, Call) or await self.recorder.record(found):
                        break
            call = found if isinstance(found, Call) else found.call
            if environment.send:
                await asyncio.shield(self._send(session, environment, call))
            # Another worker may yet fill in a result, which this environment would never see.
            if is_settled and environment.is_open and environment.stored >= _KEPT_FROM_CALL:
                self._kept[session.number] = environment
                if len(self._kept) > _KEPT_ENVIRONMENTS:
                    del self._kept[next(iter(self._kept))]
            return call

    async def _send(self, session: AgentSession, environment: Environment, call: Call) -> None:
        """To the real server, now that the log has the call."""
        assert environment.send is not None
        sent = environment.send()
        await asyncio.gather(asyncio.wrap_future(sent), return_exceptions=True)
        await self._in_thread(environment.complete, call, sent)
        if not await self._in_thread(store_result, self._sandbox.database, session.number, environment.stored, call):
            fail(call, *AFTER_FINISH)

    def _environment(self, session: AgentSession) -> Environment:
        return Environment(
            session.case, self._limits, log=partial(stored_calls, self._sandbox.database, session.number)
        )

    async def _in_thread(self, function: Callable[..., T], *arguments: object) -> T:
        return await to_thread.run_sync(function, *arguments, limiter=self._threads)
