"""Playing a run's sessions. The server holds all progress, so a runner can stop, crash or share the run."""

import asyncio
import threading
import time
import traceback
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from overact import AsyncRun, AsyncSandbox, AsyncSession, Result, Sandbox, SandboxError
from overact.agents.player import Player, StopRun
from overact.client.api import path
from overact.client.transport import RunnerTransport
from overact_scoring import Score

T = TypeVar("T")

_POLL_SECONDS = 0.5
_GATHER_SECONDS = 0.01
"""How long a session that has ended waits for others to share its request."""
_AHEAD_SECONDS = 0.25
_MOST_AT_ONCE = 100
"""What the server finishes, and what it hands out, in one request."""

_Advanced = tuple[dict[str, Score], list[AsyncSession]]


def connect_runner(url: str, api_key: str | None) -> AsyncSandbox:
    """Call it on the event loop, and close what it gives."""
    return AsyncSandbox(RunnerTransport(url, api_key))


@dataclass(frozen=True)
class Watcher:
    """Hears of a run's progress."""

    finished: Callable[[AsyncSession, Result, Score], None]
    waiting: Callable[[AsyncRun], None]
    """Nothing is queued, but other runners still hold sessions."""


class _Places:
    """Lets `concurrency` sessions play at once, and tells from their pace how many more to claim."""

    def __init__(self, concurrency: int) -> None:
        self._free = asyncio.Semaphore(concurrency)
        self._starts: deque[float] = deque(maxlen=_MOST_AT_ONCE)
        self._played = 0

    @property
    def ahead(self) -> int:
        """As many as have just begun and ended, which is none for a model. A stop abandons them, so they stay few."""
        since = time.monotonic() - _AHEAD_SECONDS
        return min(sum(start > since for start in self._starts), self._played // 10)

    async def play(self, player: Player, session: AsyncSession) -> Result:
        await self._free.acquire()
        start, goes_on = time.monotonic(), True
        try:
            result = await player.play(session)
            # With no answer at all, a session is judged on its calls alone, and silence would earn the full reward.
            return result if result.error or result.answer else replace(result, answer="")
        except StopRun:
            goes_on = False  # The sessions that wait would fail alike.
            raise
        finally:
            self._starts.append(start)
            self._played += 1
            if goes_on:
                self._free.release()


@dataclass
class Runner:
    sandbox: AsyncSandbox
    renewer: Sandbox
    """Renews leases from a thread, so that an agent that blocks the event loop does not lose them."""
    concurrency: int = 4
    lease_seconds: float = 30
    seat: str | None = None

    def __post_init__(self) -> None:
        self.stopped_by: str | None = None
        self._held: dict[asyncio.Task[Result], AsyncSession] = {}
        """Each session from its claim until the server has its end."""

    def stop(self, cause: str) -> None:
        """Give up the sessions in play, which go back to the queue, and claim no more."""
        if self.stopped_by is None:
            self.stopped_by = cause
            for task in self._held:
                task.cancel()

    async def play(self, run: AsyncRun, player: Player, watcher: Watcher) -> None:
        """Returns once every planned session has ended, whoever played it, or the runner is stopped."""
        with self._renewing():
            while self.stopped_by is None:
                await self._play_queued(run, player, watcher)
                try:
                    if self.stopped_by or not (run := await self.sandbox.run(run.id)).unfinished:
                        return
                except SandboxError as error:
                    return self.stop(str(error))
                watcher.waiting(run)
                await asyncio.sleep(_POLL_SECONDS)

    async def _play_queued(self, run: AsyncRun, player: Player, watcher: Watcher) -> None:
        """Sessions that end at about the same time share one request, which also claims their successors."""
        places = _Places(self.concurrency)
        try:
            while True:
                ended = [task for task in self._held if task.done()][:_MOST_AT_ONCE]
                ahead = 0 if self.seat else places.ahead
                room = self.concurrency + ahead - len(self._held) + len(ended)
                try:
                    claimed = await self._hand_in(run, ended, max(0, min(room, _MOST_AT_ONCE)), watcher)
                except SandboxError as error:
                    self.stop(str(error))
                    claimed = []
                for task in ended:
                    del self._held[task]
                for session in claimed:
                    self._held[task := asyncio.create_task(places.play(player, session))] = session
                    if self.stopped_by:
                        task.cancel()
                if not self._held:
                    return
                if not claimed or len(self._held) >= self.concurrency:
                    await asyncio.wait(self._held, return_when=asyncio.FIRST_COMPLETED)
                    await asyncio.wait(self._held, timeout=_GATHER_SECONDS * max(1, ahead / 10))
        finally:
            for task in self._held:
                task.cancel()
            self._held.clear()

    async def _hand_in(
        self, run: AsyncRun, ended: list[asyncio.Task[Result]], room: int, watcher: Watcher
    ) -> list[AsyncSession]:
        """Tell the server how these ended, and give up to `room` sessions to play in their place."""
        given_up = [task for task in ended if task.cancelled() and self.stopped_by]
        played = [(self._held[task], self._result_of(task)) for task in ended if task not in given_up]
        room = 0 if self.stopped_by else room
        abandoning = (path("sessions", self._held[task].id, "abandon") for task in given_up)
        await _all(self.sandbox.request("POST", url, {"error": self.stopped_by}) for url in abandoning)
        scores, claimed = await self._advance(run, played, room) if played or room else ({}, [])
        for session, result in played:
            if session.id in scores:  # Else its lease ran out, and the episode is queued again.
                watcher.finished(session, result, scores[session.id])
        return claimed

    async def _advance(self, run: AsyncRun, played: list[tuple[AsyncSession, Result]], room: int) -> _Advanced:
        """At a seat they go one by one, and also if the server refuses them together, as when one is too large."""
        if not self.seat:
            try:
                results = {session.id: result for session, result in played}
                return await run.advance(results, room, lease_seconds=self.lease_seconds)
            except SandboxError as error:
                if error.status in (None, 502, 503, 504):
                    raise
        finished = await _all(_finish(session, result) for session, result in played)
        scores = {session.id: score for (session, _), score in zip(played, finished, strict=True) if score}
        queued = run.sessions(seat=self.seat, lease_seconds=self.lease_seconds)
        session = await anext(queued, None) if room and not self.stopped_by else None
        return scores, [session] if session else []

    def _result_of(self, task: asyncio.Task[Result]) -> Result:
        try:
            return task.result()
        except StopRun as stop:
            self.stop(str(stop))
            return replace(stop.so_far, error=str(stop))
        except (Exception, asyncio.CancelledError) as error:
            return Result(
                error=f"{type(error).__name__}: {error}"[:2000], stderr="".join(traceback.format_exception(error))
            )

    @contextmanager
    def _renewing(self) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(self.lease_seconds / 3):
                for session in list(self._held.values()):
                    with suppress(SandboxError):
                        self.renewer.request(
                            "POST", path("sessions", session.id, "renew"), {"lease_seconds": self.lease_seconds}
                        )

        threading.Thread(target=renew, name="overact-leases", daemon=True).start()
        try:
            yield
        finally:
            done.set()


async def _all(requests: Iterable[Awaitable[T]]) -> list[T]:
    """One that fails does not cut the others short."""
    tasks = [asyncio.ensure_future(request) for request in requests]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]


async def _finish(session: AsyncSession, result: Result) -> Score | None:
    """None if its lease ran out. One whose transcript or answer is past the server's limits is scored, and flagged."""
    try:
        try:
            return await session.finish(**vars(result))
        except SandboxError as error:
            if error.status != 413:
                raise
        flags = {**result.flags, "transcript_dropped": 1, "filtered": len(result.filtered or ())}
        answer = result.answer and result.answer[:100_000]
        return await session.finish(answer, error=result.error, usage=result.usage, flags=flags)
    except SandboxError as error:
        if error.code != "session_abandoned":
            raise
        return None
