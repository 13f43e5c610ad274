"""Calls that arrive together share one commit, and none is answered before it."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from queue import SimpleQueue

from overact_environment import Reply
from overact_server import metrics
from overact_server.agent.tokens import UnknownToken
from overact_server.sandbox import Sandbox
from overact_server.store.call_log import OVERTAKEN, Attempt, prepare_append

_LARGEST_BATCH = 500

_Batch = list[tuple[Attempt, asyncio.Future[Reply]]]
_Results = Sequence[Reply | Exception | None]


class Recorder:
    """A thread commits one batch while the event loop gathers the next. Through an executor, calls are slower."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._database, self._limit = sandbox.database, sandbox.settings.max_calls
        self._waiting: _Batch = []
        self._batches: SimpleQueue[tuple[_Batch, Callable[[], _Results]] | None] = SimpleQueue()
        self._idle = asyncio.Event()
        self._idle.set()
        self._loop: asyncio.AbstractEventLoop
        """Kept, since asking for the running loop is a system call."""
        threading.Thread(target=self._commit_batches, name="overact-log", daemon=True).start()

    def record(self, attempt: Attempt) -> asyncio.Future[Reply]:
        """The reply to send. Raises UnknownToken if the session is gone, or Unavailable if nothing was committed."""
        if self._idle.is_set():
            self._idle.clear()
            self._loop = asyncio.get_running_loop()
            self._loop.call_soon(self._hand_over)
        reply: asyncio.Future[Reply] = self._loop.create_future()
        self._waiting.append((attempt, reply))
        return reply

    async def close(self) -> None:
        await self._idle.wait()
        self._batches.put(None)

    def _hand_over(self) -> None:
        batch, self._waiting = self._waiting[:_LARGEST_BATCH], self._waiting[_LARGEST_BATCH:]
        if batch:
            self._batches.put((batch, prepare_append(self._database, [attempt for attempt, _ in batch], self._limit)))
        else:
            self._idle.set()

    def _commit_batches(self) -> None:
        """The thread's whole life. Whatever Python it runs, the event loop waits for."""
        results: _Results
        for batch, append in iter(self._batches.get, None):
            start = time.perf_counter()
            try:
                results = append()
            except Exception as error:
                results = [error] * len(batch)
            self._loop.call_soon_threadsafe(self._answer, batch, results, time.perf_counter() - start)

    def _answer(self, batch: _Batch, results: _Results, seconds: float) -> None:
        self._hand_over()
        answered: dict[tuple[str, str], int] = {}
        for (attempt, future), result in zip(batch, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Reply):
                future.set_result(result)
                if result is not OVERTAKEN and result.outcome != "unavailable":  # That one is yet to be sent.
                    labels = attempt.transport, result.outcome
                    answered[labels] = answered.get(labels, 0) + 1
            else:
                future.set_exception(result or UnknownToken())
        metrics.COMMITS.observe(seconds)
        for (transport, outcome), count in answered.items():
            metrics.calls(transport, outcome).inc(count)
