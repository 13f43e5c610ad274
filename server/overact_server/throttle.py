"""Requests take turns, so that one team cannot use up the threads, the connections or the memory.

A request waits before it starts, and holds nothing meanwhile.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from weakref import WeakValueDictionary

from overact_server.errors import ApiError


class Throttle:
    """An owner's requests queue behind each other first, so that another owner waits for few of them."""

    def __init__(self, *, each: int, in_all: int | None = None) -> None:
        self._each = each
        self._own: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._shared: AbstractAsyncContextManager[None] = asyncio.Semaphore(in_all) if in_all else nullcontext()

    @asynccontextmanager
    async def take(self, owner: Hashable) -> AsyncIterator[None]:
        async with self._own.setdefault(owner, asyncio.Semaphore(self._each)), self._shared:
            yield


class Places:
    """Responses that stay open for as long as their reader likes."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._taken: Counter[str] = Counter()

    @contextmanager
    def hold(self, team: str, most: int) -> Iterator[None]:
        if self._taken[team] >= most:
            message = f"Your team has {most} {self._what} open, which is the limit. Close one."
            raise ApiError(429, "too_many_streams", message)
        self._taken[team] += 1
        try:
            yield
        finally:
            self._taken[team] -= 1
