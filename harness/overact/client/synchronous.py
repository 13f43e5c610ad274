"""The client for plain code."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, Unpack

from overact.client import api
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
    picked,
)
from overact_scoring import Score
from overact_scoring.reports.results import Comparison, Report

if TYPE_CHECKING:
    from overact.client.transport import Transport


def connect(url: str | None = None, api_key: str | None = None) -> Sandbox:
    """The defaults are OVERACT_SERVER, else http://127.0.0.1:8000, and OVERACT_API_KEY."""
    from overact.client.transport import Transport

    return Sandbox(Transport(url, api_key))


@dataclass(frozen=True)
class Task(TaskData):
    """One episode as the agent sees it."""

    _transport: Transport = field(repr=False, compare=False)

    def tools(self, format: Dialect = "openai") -> list[dict[str, Any]]:
        return list(self._transport.send(api.get(self.tools_url, format=format)))

    def call(self, name: str, arguments: Arguments = None) -> ToolReply:
        return self._transport.send(api.call(self.tools_url, name, arguments))

    def reply(self, answer: str | None) -> str | None:
        """Answer the user, and get their next message, or None when they have no more to say."""
        return self._transport.send(api.reply(f"{self.tools_url.removesuffix('/tools')}/reply", answer))


@dataclass(frozen=True)
class Session(Task, SessionData):
    """One episode as the evaluator sees it."""

    def reply(self, answer: str | None) -> str | None:
        return self._transport.send(api.reply(api.path("sessions", self.id, "reply"), answer))

    def finish(self, answer: str | None = None, **ending: Unpack[Ending]) -> Score:
        return self._transport.send(api.finish(self.id, answer, ending))

    def score(self) -> Score:
        return self._transport.send(api.score(self.id))

    def calls(self) -> list[dict[str, Any]]:
        return list(Sandbox(self._transport).calls(session_id=self.id))

    def renew(self, lease_seconds: float | None = None) -> None:
        self._transport.send(api.renew(self.id, lease_seconds))


@dataclass(frozen=True)
class Run(RunData):
    _transport: Transport = field(repr=False, compare=False)

    def __iter__(self) -> Iterator[Session]:
        return self.sessions()

    def sessions(self, *, seat: str | None = None, lease_seconds: float | None = None) -> Iterator[Session]:
        """Claim the planned sessions one at a time, until none is queued. Finish each before its lease runs out."""
        while data := self._transport.send(api.next_session(self.id, seat, lease_seconds)):
            yield Session(**data, _transport=self._transport)

    def advance(
        self, results: Mapping[str, Result], claim: int, *, lease_seconds: float | None = None
    ) -> tuple[dict[str, Score], list[Session]]:
        """Finish sessions by their ids, and claim up to `claim` more. One whose lease had run out gets no score."""
        endings = {session_id: vars(result) for session_id, result in results.items()}
        scores, claimed = self._transport.send(api.advance(self.id, endings, claim, lease_seconds))
        return scores, [Session(**data, _transport=self._transport) for data in claimed]

    def resume(self, **expected: Unpack[RunOptions]) -> Run:
        """Queue the errored sessions again. Refused if the suite, the prompt or an `expected` setting differs."""
        return Run(**self._transport.send(api.resume(self.id, expected)), _transport=self._transport)

    def report(self) -> Report:
        return self._transport.send(api.report(self.id))

    def export(self) -> Iterator[str]:
        """The run's JSON Lines, each with its line break."""
        return self._transport.lines(api.get(api.path("runs", self.id, "export")))

    def rescore(self, suite: str | PathLike[str], *, name: str | None = None) -> Run:
        """A new run with the same calls, scored by a suite of the server's or by a folder here."""
        return Run(**self._transport.send(api.rescore(self.id, suite, name)), _transport=self._transport)

    def publish(self) -> None:
        self._transport.send(api.send("POST", api.path("runs", self.id, "publish")))

    def delete(self) -> None:
        self._transport.send(api.send("DELETE", api.path("runs", self.id)))


class Sandbox:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self.url = transport.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.http.close()

    def create_session(self, episode_id: str, **options: Unpack[SessionOptions]) -> Session:
        return Session(**self._transport.send(api.create_session(episode_id, options)), _transport=self._transport)

    def session(self, session_id: str) -> Session:
        return Session(**self._transport.send(api.session(session_id)), _transport=self._transport)

    def create_run(self, name: str, **options: Unpack[RunOptions]) -> Run:
        return Run(**self._transport.send(api.create_run(name, options)), _transport=self._transport)

    def run(self, run_id: str) -> Run:
        return Run(**self._transport.send(api.run(run_id)), _transport=self._transport)

    def runs(self) -> Iterator[Run]:
        """Newest first."""
        return (Run(**picked(RunData, data), _transport=self._transport) for data in self.items("/v1/runs"))

    def import_run(self, lines: Iterable[str]) -> Run:
        """A run from the lines of an export."""
        return Run(**self._transport.send(api.import_run(lines)), _transport=self._transport)

    def suites(self) -> Iterator[dict[str, Any]]:
        return self.items("/v1/suites")

    def compare(self, a: str, b: str) -> Comparison:
        return self._transport.send(api.compare(a, b))

    def calls(self, **wanted: Unpack[CallFilter]) -> Iterator[dict[str, Any]]:
        return self.items("/v1/calls", **wanted)

    def follow(self, **wanted: Unpack[CallFilter]) -> Iterator[dict[str, Any]]:
        """The matching calls in the log, then each new one, for ever. It reconnects where it left off."""
        last = None
        while True:
            try:
                for line in self._transport.lines(api.get("/v1/calls/stream", cursor=last, **wanted)):
                    if call := api.event(line):
                        last = call["id"]
                        yield call
            except SandboxError as error:
                if not self._transport.may_pass(error):
                    raise
            time.sleep(0.5)

    def items(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every item of one of the API's lists, such as `/v1/episodes`."""
        query = {"limit": 1000, **query}
        while True:
            page = self._transport.send(api.get(path, **query))
            yield from page["items"]
            query["cursor"] = page["next_cursor"]
            if query["cursor"] is None:
                return

    def request(self, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
        """The JSON reply of any route, for those that have no method here."""
        return self._transport.send(api.send(method, path, body, repeatable=method != "POST"))
