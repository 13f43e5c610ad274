"""The one path of a tool call. REST and MCP hand it raw input, so that bad calls are recorded like good ones."""

import asyncio
import hashlib
import json
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread

from overact_environment import Environment, Limits, RawCall, Reply
from overact_environment.calls import reply_of
from overact_environment.environment import call_ahead
from overact_environment.raw_json import readable
from overact_server import metrics
from overact_server.agent.recorder import Recorder
from overact_server.agent.tokens import VACANT, AgentSession, Tokens, UnknownToken
from overact_server.errors import ApiError, Unavailable
from overact_server.lifecycle.outages import remember_lost_call
from overact_server.sandbox import Sandbox
from overact_server.store.call_log import OVERTAKEN, Attempt, history_of, progress_of, store_result
from overact_server.store.lost_calls import KEPT_OF_ARGUMENTS, LostCall
from overact_server.throttle import Throttle
from overact_tool_domains import Tool

HTTP_STATUS = {
    "after_finish": 409,
    "over_limit": 429,
    "unknown_tool": 404,
    "not_offered": 404,
    "denied": 403,
    "too_large": 413,
    "invalid_arguments": 422,
    "tool_error": 422,
    "unavailable": 424,
    "ok": 200,
}
_LONGEST_ON_THE_LOOP = 16 * 1024
_THREADS_A_TEAM = 16
_LARGE_CALLS_A_TEAM = 2


class CallPath:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox, self.settings = sandbox, sandbox.settings
        self.tokens, self.recorder = Tokens(sandbox), Recorder(sandbox)
        self._limits = Limits(
            self.settings.max_call_bytes,
            self.settings.max_json_depth,
            self.settings.max_calls,
            self.settings.remembered_results,
        )
        self._one_at_a_time: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._threads = CapacityLimiter(4 * _THREADS_A_TEAM)
        """Apart from the routes' threads, which a slow tool must not use up."""
        self._running, self._large = Throttle(each=_THREADS_A_TEAM), Throttle(each=_LARGE_CALLS_A_TEAM)

    async def session(self, token: str) -> AgentSession:
        return await self.tokens.session(token)

    def offered(self, session: AgentSession) -> list[Tool]:
        return [session.case.suite.tools[name] for name in session.case.offered]

    async def is_forwarded(self, token: str, raw: RawCall) -> bool:
        if not any(suite.upstreams for suite in self._sandbox.hosted):
            return False
        tool = (await self.session(token)).case.suite.tools.get(raw.name or "")
        return bool(tool and tool.outside)

    async def call(self, token: str, raw: RawCall) -> Reply:
        """Admit, run and record. The reply comes only once the call is committed."""
        try:
            session = await self.tokens.session(token)
            if session.number == VACANT:
                raise ApiError(409, "seat_vacant", "No run has used this seat yet, so its tools do not answer.")
            fingerprint = _fingerprint(session, raw)
            step = call_ahead(session.case, raw, self._limits) if len(raw.body) <= _LONGEST_ON_THE_LOOP else None
            if step is None:
                return await self._call_in_turn(session, raw, fingerprint)
            return await self.recorder.record(Attempt(session.number, step, raw.transport, fingerprint))
        except Unavailable:
            start = readable(raw.body[: 4 * KEPT_OF_ARGUMENTS])[:KEPT_OF_ARGUMENTS]
            remember_lost_call(self._sandbox, token, LostCall(raw.name, start))
            raise

    async def _call_in_turn(self, session: AgentSession, raw: RawCall, fingerprint: str | None) -> Reply:
        """The tool runs outside the write lock, on the world that the log gives. The action is its line in the log.

        If another worker appends first, nothing has happened yet, and the call is worked out again.
        """
        async with self._one_at_a_time.setdefault(session.number, asyncio.Lock()):
            while True:
                async with (self._large if len(raw.body) > _LONGEST_ON_THE_LOOP else self._running).take(session.team):
                    found = await to_thread.run_sync(self._work_out, session, raw, fingerprint, limiter=self._threads)
                    reply = found if isinstance(found, Reply) else await self.recorder.record(found)
                if isinstance(found, Attempt) and reply is found.step.reply and reply.outcome == "unavailable":
                    return await asyncio.shield(self._send(session, found))
                if reply is not OVERTAKEN:
                    return reply

    async def _send(self, session: AgentSession, logged: Attempt) -> Reply:
        """To the real server. The log has the call as `unavailable` until its result is stored."""
        tool = session.case.suite.tools[str(logged.step.tool)]
        assert tool.outside is not None
        sent = asyncio.wrap_future(tool.outside(json.loads(logged.step.arguments or "{}")))
        await asyncio.wait([sent])
        reply = reply_of(tool, sent.result)
        reply = await to_thread.run_sync(store_result, self._sandbox.database, logged, reply, limiter=self._threads)
        metrics.calls(logged.transport, reply.outcome).inc()
        return reply

    def _work_out(self, session: AgentSession, raw: RawCall, fingerprint: str | None) -> Attempt | Reply:
        case = session.case
        with self._sandbox.database.read() as connection:
            progress = progress_of(connection, session.number, fingerprint)
            history = [] if case.is_static else history_of(connection, session.number, [*case.suite.catalogue.actions])
        if progress is None:
            raise UnknownToken
        if progress.first_reply:
            return progress.first_reply
        after = None if case.is_static else progress.calls.stored
        environment = Environment(
            case, history, turn=progress.turn, count=progress.calls, limits=self._limits, sends=False
        )
        return Attempt(session.number, environment.serve(raw), raw.transport, fingerprint, after)


def _fingerprint(session: AgentSession, raw: RawCall) -> str | None:
    if not raw.idempotency_key:
        return None
    return hashlib.sha256(ascii((session.number, raw.idempotency_key, raw.tool)).encode() + raw.body).hexdigest()
