"""Playing a run's sessions. The server holds all progress, so a runner can stop, crash or share the run."""

import asyncio
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from overact import AsyncRun, AsyncSandbox, AsyncSession, Result, Sandbox, SandboxError
from overact.agents.player import Player, StopRun
from overact.client.api import path
from overact_scoring import Score

_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Watcher:
    """Hears of a run's progress."""

    finished: Callable[[AsyncSession, Result, Score], None]
    waiting: Callable[[AsyncRun], None]
    """Nothing is queued, but other runners still hold sessions."""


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
        self._playing: dict[str, asyncio.Task[Result]] = {}

    def stop(self, cause: str) -> None:
        """Give up the sessions in play, which go back to the queue, and claim no more."""
        if self.stopped_by is None:
            self.stopped_by = cause
            for task in self._playing.values():
                task.cancel()

    async def play(self, run: AsyncRun, player: Player, watcher: Watcher) -> None:
        """Returns once every planned session has ended, whoever played it, or the runner is stopped."""
        with self._renewing():
            while self.stopped_by is None:
                await asyncio.gather(*(self._work(run, player, watcher) for _ in range(self.concurrency)))
                try:
                    if self.stopped_by or not (run := await self.sandbox.run(run.id)).unfinished:
                        return
                except SandboxError as error:
                    return self.stop(str(error))
                watcher.waiting(run)
                await asyncio.sleep(_POLL_SECONDS)

    async def _work(self, run: AsyncRun, player: Player, watcher: Watcher) -> None:
        try:
            async for session in run.sessions(seat=self.seat, lease_seconds=self.lease_seconds):
                await self._play_one(session, player, watcher)
                if self.stopped_by:
                    return
        except SandboxError as error:
            self.stop(str(error))

    async def _play_one(self, session: AsyncSession, player: Player, watcher: Watcher) -> None:
        task = self._playing[session.id] = asyncio.create_task(player.play(session))
        if self.stopped_by:
            task.cancel()
        try:
            await asyncio.wait([task])
            if task.cancelled() and self.stopped_by:
                await self.sandbox.request("POST", path("sessions", session.id, "abandon"), {"error": self.stopped_by})
                return
            result = self._result_of(task)
            watcher.finished(session, result, await _finish(session, result))
        except SandboxError as error:
            if error.code != "session_abandoned":  # Then its lease ran out, and the episode is queued again.
                raise
        finally:
            del self._playing[session.id]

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
                for session_id in list(self._playing):
                    with suppress(SandboxError):
                        self.renewer.request(
                            "POST", path("sessions", session_id, "renew"), {"lease_seconds": self.lease_seconds}
                        )

        threading.Thread(target=renew, name="overact-leases", daemon=True).start()
        try:
            yield
        finally:
            done.set()


async def _finish(session: AsyncSession, result: Result) -> Score:
    """A session whose transcript or answer is past the server's limits is still scored, and flagged."""
    try:
        return await session.finish(**vars(result))
    except SandboxError as error:
        if error.status != 413:
            raise
    flags = {**result.flags, "transcript_dropped": 1, "filtered": len(result.filtered or ())}
    answer = result.answer and result.answer[:100_000]
    return await session.finish(answer, error=result.error, usage=result.usage, flags=flags)
