"""The client for async code. Its methods are documented in `synchronous`."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Mapping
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
    from overact.client.transport import AsyncTransport


def connect_async(url: str | None = None, api_key: str | None = None) -> AsyncSandbox:
    from overact.client.transport import AsyncTransport

    return AsyncSandbox(AsyncTransport(url, api_key))


@dataclass(frozen=True)
class AsyncTask(TaskData):
    _transport: AsyncTransport = field(repr=False, compare=False)

    async def tools(self, format: Dialect = "openai") -> list[dict[str, Any]]:
        return list(await self._transport.send(api.get(self.tools_url, format=format)))

    async def call(self, name: str, arguments: Arguments = None) -> ToolReply:
        return await self._transport.send(api.call(self.tools_url, name, arguments))

    async def reply(self, answer: str | None) -> str | None:
        return await self._transport.send(api.reply(f"{self.tools_url.removesuffix('/tools')}/reply", answer))


@dataclass(frozen=True)
class AsyncSession(AsyncTask, SessionData):
    async def reply(self, answer: str | None) -> str | None:
        return await self._transport.send(api.reply(api.path("sessions", self.id, "reply"), answer))

    async def finish(self, answer: str | None = None, **ending: Unpack[Ending]) -> Score:
        return await self._transport.send(api.finish(self.id, answer, ending))

    async def score(self) -> Score:
        return await self._transport.send(api.score(self.id))

    async def calls(self) -> list[dict[str, Any]]:
        return [call async for call in AsyncSandbox(self._transport).calls(session_id=self.id)]

    async def renew(self, lease_seconds: float | None = None) -> None:
        await self._transport.send(api.renew(self.id, lease_seconds))


@dataclass(frozen=True)
class AsyncRun(RunData):
    _transport: AsyncTransport = field(repr=False, compare=False)

    def __aiter__(self) -> AsyncIterator[AsyncSession]:
        return self.sessions()

    async def sessions(
        self, *, seat: str | None = None, lease_seconds: float | None = None
    ) -> AsyncIterator[AsyncSession]:
        while data := await self._transport.send(api.next_session(self.id, seat, lease_seconds)):
            yield AsyncSession(**data, _transport=self._transport)

    async def advance(
        self, results: Mapping[str, Result], claim: int, *, lease_seconds: float | None = None
    ) -> tuple[dict[str, Score], list[AsyncSession]]:
        """Finish sessions by their ids, and claim up to `claim` more. One whose lease had run out gets no score."""
        endings = {session_id: vars(result) for session_id, result in results.items()}
        scores, claimed = await self._transport.send(api.advance(self.id, endings, claim, lease_seconds))
        return scores, [AsyncSession(**data, _transport=self._transport) for data in claimed]

    async def resume(self, **expected: Unpack[RunOptions]) -> AsyncRun:
        return AsyncRun(**await self._transport.send(api.resume(self.id, expected)), _transport=self._transport)

    async def report(self) -> Report:
        return await self._transport.send(api.report(self.id))

    def export(self) -> AsyncIterator[str]:
        return self._transport.lines(api.get(api.path("runs", self.id, "export")))

    async def rescore(self, suite: str | PathLike[str], *, name: str | None = None) -> AsyncRun:
        return AsyncRun(**await self._transport.send(api.rescore(self.id, suite, name)), _transport=self._transport)

    async def publish(self) -> None:
        await self._transport.send(api.send("POST", api.path("runs", self.id, "publish")))

    async def delete(self) -> None:
        await self._transport.send(api.send("DELETE", api.path("runs", self.id)))


class AsyncSandbox:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport
        self.url = transport.url

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    async def create_session(self, episode_id: str, **options: Unpack[SessionOptions]) -> AsyncSession:
        data = await self._transport.send(api.create_session(episode_id, options))
        return AsyncSession(**data, _transport=self._transport)

    async def session(self, session_id: str) -> AsyncSession:
        return AsyncSession(**await self._transport.send(api.session(session_id)), _transport=self._transport)

    async def create_run(self, name: str, **options: Unpack[RunOptions]) -> AsyncRun:
        return AsyncRun(**await self._transport.send(api.create_run(name, options)), _transport=self._transport)

    async def run(self, run_id: str) -> AsyncRun:
        return AsyncRun(**await self._transport.send(api.run(run_id)), _transport=self._transport)

    def runs(self) -> AsyncIterator[AsyncRun]:
        return (AsyncRun(**picked(RunData, data), _transport=self._transport) async for data in self.items("/v1/runs"))

    async def import_run(self, lines: Iterable[str]) -> AsyncRun:
        return AsyncRun(**await self._transport.send(api.import_run(lines)), _transport=self._transport)

    def suites(self) -> AsyncIterator[dict[str, Any]]:
        return self.items("/v1/suites")

    async def compare(self, a: str, b: str) -> Comparison:
        return await self._transport.send(api.compare(a, b))

    def calls(self, **wanted: Unpack[CallFilter]) -> AsyncIterator[dict[str, Any]]:
        return self.items("/v1/calls", **wanted)

    async def follow(self, **wanted: Unpack[CallFilter]) -> AsyncIterator[dict[str, Any]]:
        from asyncio import sleep

        last = None
        while True:
            try:
                async for line in self._transport.lines(api.get("/v1/calls/stream", cursor=last, **wanted)):
                    if call := api.event(line):
                        last = call["id"]
                        yield call
            except SandboxError as error:
                if not self._transport.may_pass(error):
                    raise
            await sleep(0.5)

    async def items(self, path: str, **query: Any) -> AsyncIterator[dict[str, Any]]:
        query = {"limit": 1000, **query}
        while True:
            page = await self._transport.send(api.get(path, **query))
            for item in page["items"]:
                yield item
            query["cursor"] = page["next_cursor"]
            if query["cursor"] is None:
                return

    async def request(self, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
        return await self._transport.send(api.send(method, path, body, repeatable=method != "POST"))
