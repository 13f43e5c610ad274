"""Calls that arrive together share one commit, and none is answered before it."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from queue import SimpleQueue

from overact_server import metrics
from overact_server.store.call_log import Entry, prepare_append
from overact_server.store.database import Database

_LARGEST_BATCH = 500

_Batch = list[tuple[Entry, asyncio.Future[bool]]]
_Results = Sequence[bool | Exception]


class Recorder:
    """A thread commits one batch while the event loop gathers the next. Through an executor, calls are slower."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: _Batch = []
        self._batches: SimpleQueue[tuple[_Batch, Callable[[], _Results]] | None] = SimpleQueue()
        self._idle = asyncio.Event()
        self._idle.set()
        self._loop: asyncio.AbstractEventLoop
        """Kept, since asking for the running loop is a system call."""
        threading.Thread(target=self._commit_batches, name="overact-log", daemon=True).start()

    def record(self, entry: Entry) -> asyncio.Future[bool]:
        """Whether it still held, and is committed. Raises Unavailable."""
        if self._idle.is_set():
            self._idle.clear()
            self._loop = asyncio.get_running_loop()
            self._loop.call_soon(self._hand_over)
        held: asyncio.Future[bool] = self._loop.create_future()
        self._waiting.append((entry, held))
        return held

    async def close(self) -> None:
        await self._idle.wait()
        self._batches.put(None)

    def _hand_over(self) -> None:
        batch, self._waiting = self._waiting[:_LARGEST_BATCH], self._waiting[_LARGEST_BATCH:]
        if batch:
            self._batches.put((batch, prepare_append(self._database, [entry for entry, _ in batch])))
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
        for (_, future), result in zip(batch, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, bool):
                future.set_result(result)
            else:
                future.set_exception(result)
        metrics.COMMITS.observe(seconds)
