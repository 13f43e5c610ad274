"""The client, with each route written once, as async code. `synchronous` gives the same methods to plain code."""

from __future__ import annotations

import json
import os
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, get_args
from urllib.parse import quote

from overact.client.data import (
    Arguments,
    CallFilter,
    Dialect,
    Ending,
    Result,
    RunData,
    RunOptions,
    SandboxError,
    SessionData,
    SessionOptions,
    TaskData,
    ToolReply,
    body_of,
    picked,
)
from overact_scoring import Score
from overact_scoring.reports.results import Comparison, Report
from overact_scoring.trace import Outcome

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from overact.client.transport import Transport

T = TypeVar("T")
Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class RunReport(Report):
    """Prints as its table, with private values masked."""

    def __str__(self) -> str:
        from overact_scoring.rendering import render_report

        return render_report(self, "table")


def connect_async(url: str | None = None, api_key: str | None = None) -> AsyncSandbox:
    """The defaults are OVERACT_SERVER, else http://127.0.0.1:8000, and OVERACT_API_KEY."""
    from overact.client.transport import AsyncTransport

    return AsyncSandbox(AsyncTransport(url, api_key))


def path(*parts: str) -> str:
    return "/v1/" + "/".join(map(_segment, parts))


@dataclass(frozen=True)
class AsyncTask(TaskData):
    """One episode as the agent sees it."""

    _transport: Transport = field(repr=False, compare=False)

    async def tools(self, format: Dialect = "openai") -> list[Json]:
        return list(await self._transport.json("GET", self.tools_url, query={"format": format}))

    async def call(self, name: str, arguments: Arguments = None) -> ToolReply:
        url = f"{self.tools_url}/{_segment(name[:1000])}"
        answer = await self._transport.send("POST", url, body_of(arguments), headers=_only_once())
        if answer.ok:
            return ToolReply("ok", answer.text)
        if (problem := self._transport.problem(answer)).code not in get_args(Outcome):
            raise problem
        return ToolReply(problem.code, answer.text)

    async def reply(self, answer: str | None) -> str | None:
        """Answer the user, and get their next message, or None when they have no more to say."""
        replied = await self._transport.json("POST", self._reply_url, {"answer": answer}, headers=_only_once())
        message: str | None = replied["message"]
        return message

    @property
    def _reply_url(self) -> str:
        return f"{self.tools_url.removesuffix('/tools')}/reply"


@dataclass(frozen=True)
class AsyncSession(AsyncTask, SessionData):
    """One episode as the evaluator sees it."""

    async def finish(self, answer: str | None = None, **ending: Unpack[Ending]) -> Score:
        body = {"answer": answer, **ending}
        return _score(await self._transport.json("POST", path("sessions", self.id, "finish"), body))

    async def score(self) -> Score:
        return _score(await self._transport.json("GET", path("sessions", self.id, "score")))

    async def calls(self) -> list[Json]:
        return [call async for call in AsyncSandbox(self._transport).calls(session_id=self.id)]

    async def renew(self, lease_seconds: float | None = None) -> None:
        await self._transport.json("POST", path("sessions", self.id, "renew"), {"lease_seconds": lease_seconds})

    @property
    def _reply_url(self) -> str:
        return path("sessions", self.id, "reply")


@dataclass(frozen=True)
class AsyncRun(RunData):
    _transport: Transport = field(repr=False, compare=False)

    def __aiter__(self) -> AsyncIterator[AsyncSession]:
        return self.sessions()

    async def sessions(
        self, *, seat: str | None = None, lease_seconds: float | None = None
    ) -> AsyncIterator[AsyncSession]:
        """Claim the planned sessions one at a time, until none is queued. Finish each before its lease runs out."""
        # A claim may be repeated: a session whose reply was lost goes back to the queue when its lease runs out.
        while data := await self._post("next", {"seat": seat, "lease_seconds": lease_seconds}):
            yield _session(data, self._transport)

    async def advance(
        self, results: Mapping[str, Result], claim: int, *, lease_seconds: float | None = None
    ) -> tuple[dict[str, Score], list[AsyncSession]]:
        """Finish sessions by their ids, and claim up to `claim` more. One whose lease had run out gets no score."""
        endings = {session_id: vars(result) for session_id, result in results.items()}
        reply = await self._post("advance", {"finish": endings, "claim": claim, "lease_seconds": lease_seconds})
        scores = {key: _score(one) for key, one in reply["scores"].items() if one["status"] != "abandoned"}
        return scores, [_session(data, self._transport) for data in reply["sessions"]]

    async def resume(self, **expected: Unpack[RunOptions]) -> AsyncRun:
        """Queue the errored sessions again. Refused if the suite, the prompt or an `expected` setting differs."""
        return _run(await self._post("resume", expected), self._transport)

    async def report(self) -> Report:
        return _parsed(RunReport, await self._transport.json("GET", path("runs", self.id, "report")))

    def export(self) -> AsyncIterator[str]:
        """The run's JSON Lines, each with its line break."""
        return self._transport.lines(path("runs", self.id, "export"))

    async def rescore(self, suite: str | os.PathLike[str], *, name: str | None = None) -> AsyncRun:
        """A new run with the same calls, scored by a suite of the server's, or by a folder here."""
        labels: Json = {"suite": os.fspath(suite)}
        if os.path.isdir(suite) or not isinstance(suite, str):
            from overact_fixtures import open_suite

            loaded = open_suite(os.fspath(suite))
            labels = {"snapshot": loaded.snapshot, "data": loaded.data}
        return _run(await self._post("rescore", {**labels, "name": name}, repeatable=False), self._transport)

    async def publish(self) -> None:
        await self._post("publish", {})

    async def delete(self) -> None:
        await self._transport.json("DELETE", path("runs", self.id))

    async def _post(self, action: str, body: Mapping[str, Any], *, repeatable: bool = True) -> Any:
        return await self._transport.json("POST", path("runs", self.id, action), body, repeatable=repeatable)


@dataclass(eq=False)
class AsyncSandbox:
    _transport: Transport = field(repr=False)

    @property
    def url(self) -> str:
        return self._transport.url

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    async def create_session(self, episode_id: str, **options: Unpack[SessionOptions]) -> AsyncSession:
        data = await self.request("POST", path("sessions"), {"episode_id": episode_id, **options})
        return _session(data, self._transport)

    async def session(self, session_id: str) -> AsyncSession:
        return _session(await self.request("GET", path("sessions", session_id)), self._transport)

    async def create_run(self, name: str, **options: Unpack[RunOptions]) -> AsyncRun:
        return _run(await self.request("POST", path("runs"), {"name": name, **options}), self._transport)

    async def run(self, run_id: str) -> AsyncRun:
        return _run(await self.request("GET", path("runs", run_id)), self._transport)

    def runs(self) -> AsyncIterator[AsyncRun]:
        """Newest first."""
        return (_run(data, self._transport) async for data in self.items(path("runs")))

    async def import_run(self, lines: Iterable[str]) -> AsyncRun:
        """A run from the lines of an export."""
        body, headers = "".join(f"{line.rstrip()}\n" for line in lines), {"Content-Type": "application/x-ndjson"}
        data = await self._transport.json("POST", path("imports"), body, headers=headers, repeatable=False)
        return _run(data, self._transport)

    def suites(self) -> AsyncIterator[Json]:
        return self.items(path("suites"))

    async def compare(self, a: str, b: str) -> Comparison:
        data = await self._transport.json("GET", path("compare"), query={"a": a, "b": b})
        return _parsed(Comparison, data)

    def calls(self, **wanted: Unpack[CallFilter]) -> AsyncIterator[Json]:
        return self.items(path("calls"), **wanted)

    async def follow(self, **wanted: Unpack[CallFilter]) -> AsyncIterator[Json]:
        """The matching calls in the log, then each new one, for ever. It reconnects where it left off."""
        last = None
        while True:
            try:
                async for line in self._transport.lines(path("calls", "stream"), {"cursor": last, **wanted}):
                    if line.startswith("data:"):
                        call = json.loads(line.removeprefix("data:"))
                        last = call["id"]
                        yield call
            except SandboxError as error:
                if not self._transport.may_pass(error):
                    raise
            await self._transport.sleep(0.5)

    async def items(self, /, path: str, **query: Any) -> AsyncIterator[Json]:
        """Every item of one of the API's lists, such as `/v1/episodes`."""
        query = {"limit": 1000, **query}
        while True:
            page = await self._transport.json("GET", path, query=query)
            for item in page["items"]:
                yield item
            query["cursor"] = page["next_cursor"]
            if query["cursor"] is None:
                return

    async def request(self, method: str, path: str, body: Json | None = None) -> Any:
        """The JSON reply of any route, for those that have no method here."""
        return await self._transport.json(method, path, body, repeatable=method != "POST")


def _segment(text: str) -> str:
    return quote(text, safe="", errors="backslashreplace").replace(".", "%2E")


def _only_once() -> dict[str, str]:
    """With this header a request takes effect once, however often it has to be sent."""
    return {"Idempotency-Key": os.urandom(16).hex()}


def _session(data: Json, transport: Transport) -> AsyncSession:
    return AsyncSession(**picked(SessionData, data), _transport=transport)


def _run(data: Json, transport: Transport) -> AsyncRun:
    return AsyncRun(**picked(RunData, data), _transport=transport)


def _score(data: Json) -> Score:
    return Score(**picked(Score, data))


def _parsed(shape: type[T], data: Json) -> T:
    kind: type = shape
    parsed: T = _adapter(kind).validate_python(data)
    return parsed


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(shape)
