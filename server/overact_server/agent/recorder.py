"""Calls that arrive together share one commit, and none is answered before it."""

import asyncio
import threading
from collections import Counter
from collections.abc import Sequence
from queue import SimpleQueue

from overact_server import metrics
from overact_server.agent.tokens import UnknownToken
from overact_server.sandbox import Sandbox
from overact_server.store.call_log import Attempt, Reply, append

_LARGEST_BATCH = 500

_Waiting = tuple[Attempt, asyncio.Future[Reply]]


class Recorder:
    """One thread commits whatever has queued up, again and again, and never waits for the event loop to ask."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._database, self._limit = sandbox.database, sandbox.settings.max_calls
        self._queue: SimpleQueue[_Waiting | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._commit_until_closed, name="overact-log", daemon=True)
        self._thread.start()

    def record(self, attempt: Attempt) -> asyncio.Future[Reply]:
        """The reply to send. Raises UnknownToken if the session is gone, or Unavailable if nothing was committed."""
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._queue.put((attempt, reply))
        return reply

    async def close(self) -> None:
        """Returns once every call that came before it is committed."""
        self._queue.put(None)
        await asyncio.to_thread(self._thread.join)

    def _commit_until_closed(self) -> None:
        batch: list[_Waiting] = []
        while waiting := self._queue.get():
            batch.append(waiting)
            if self._queue.empty() or len(batch) == _LARGEST_BATCH:
                self._commit(batch)
                batch = []
        if batch:
            self._commit(batch)

    def _commit(self, batch: Sequence[_Waiting]) -> None:
        results: Sequence[Reply | Exception | None]
        try:
            with metrics.COMMITS.time():
                results = append(self._database, [attempt for attempt, _ in batch], self._limit)
        except Exception as error:
            results = [error] * len(batch)
        batch[0][1].get_loop().call_soon_threadsafe(_answer, batch, results)


def _answer(batch: Sequence[_Waiting], results: Sequence[Reply | Exception | None]) -> None:
    answered = []
    for (attempt, future), result in zip(batch, results, strict=True):
        if future.cancelled():
            continue
        if isinstance(result, Reply):
            future.set_result(result)
            answered.append((attempt.transport, result.outcome))
        else:
            future.set_exception(result or UnknownToken())
    for labels, count in Counter(answered).items():
        metrics.CALLS.labels(*labels).inc(count)
