"""Calls that arrive together share one commit, and none is answered before it."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from overact_server import metrics
from overact_server.sandbox import Sandbox
from overact_server.store.call_log import Attempt, Reply, append

_LARGEST_BATCH = 500


class Recorder:
    def __init__(self, sandbox: Sandbox) -> None:
        self._database, self._limit = sandbox.database, sandbox.settings.max_calls
        self._waiting: list[tuple[Attempt, asyncio.Future[Reply | None]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "overact-log")

    async def record(self, attempt: Attempt) -> Reply | None:
        """The reply to send, or None if the session is gone. Raises Unavailable if nothing could be committed."""
        reply: asyncio.Future[Reply | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((attempt, reply))
        self._draining = self._draining or asyncio.create_task(self._drain())
        return await reply

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._thread.shutdown()

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_LARGEST_BATCH], self._waiting[_LARGEST_BATCH:]
            attempts = [attempt for attempt, _ in batch]
            try:
                with metrics.COMMITS.time():
                    replies = await self._commit(attempts)
            except Exception as error:
                for _, future in batch:
                    if not future.cancelled():
                        future.set_exception(error)
            else:
                _count(attempts, replies)
                for (_, future), reply in zip(batch, replies, strict=True):
                    if not future.cancelled():
                        future.set_result(reply)
        self._draining = None

    async def _commit(self, attempts: list[Attempt]) -> list[Reply | None]:
        """Only the waiting goes to the thread. There, each statement and row would queue for the interpreter's lock."""
        loop = asyncio.get_running_loop()
        with self._database.write_at_once() as connection:
            if connection:
                replies = append(connection, attempts, self._limit)
                await loop.run_in_executor(self._thread, connection.commit)
                return replies
        return await loop.run_in_executor(self._thread, self._commit_in_turn, attempts)

    def _commit_in_turn(self, attempts: list[Attempt]) -> list[Reply | None]:
        with self._database.write(serial=True) as connection:
            return append(connection, attempts, self._limit)


def _count(attempts: list[Attempt], replies: list[Reply | None]) -> None:
    answered = Counter(
        (attempt.transport, reply.outcome) for attempt, reply in zip(attempts, replies, strict=True) if reply
    )
    for labels, count in answered.items():
        metrics.CALLS.labels(*labels).inc(count)
