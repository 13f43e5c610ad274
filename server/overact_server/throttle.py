"""Heavy requests take turns, so that they cannot use up the threads, the connections or the memory.

Whether a request is heavy often shows only once it reads what is stored. So each starts at once, with an allowance.
One that spends it before it has changed anything is dropped, waits without holding anything, and starts again.
"""

import asyncio
import math
import traceback
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakValueDictionary

from overact_server.errors import ApiError

T = TypeVar("T")

LIGHT = 256 * 1024
"""The characters that a request may take in, from its body and the database, without waiting for a turn."""
_READS_AT_ONCE = 4


@dataclass
class _Allowance:
    left: float


class _Heavy(Exception):
    pass


_allowance: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)


def spend(characters: int) -> None:
    """Count what the current request has taken in. It may end the request here, to start it again in its turn."""
    if allowance := _allowance.get():
        allowance.left -= characters
        if allowance.left < 0:
            raise _Heavy


def foresee(characters: int) -> None:
    """The current request will take in at least this much. If that is too much, it ends before it has done any."""
    spend(characters)
    spend(-characters)


def see_through() -> None:
    """The current request must not start again: it has changed something, or used up its body."""
    if allowance := _allowance.get():
        allowance.left = math.inf


class Throttle:
    """An owner's requests queue behind each other first, so that another owner waits for few of them."""

    def __init__(self, *, each: int, in_all: int | None = None) -> None:
        self._each = each
        self._own: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._reading: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._shared: AbstractAsyncContextManager[None] = asyncio.Semaphore(in_all) if in_all else nullcontext()

    @asynccontextmanager
    async def take(self, owner: Hashable) -> AsyncIterator[None]:
        see_through()
        async with self._own.setdefault(owner, asyncio.Semaphore(self._each)), self._shared:
            yield

    async def if_heavy(
        self, owner: Callable[[], Hashable], request: Callable[[], Awaitable[T]], *, reads: bool = False
    ) -> T:
        """Few of an owner's `reads` start together, since each may load one large row before it is dropped."""
        start = self._reading.setdefault(owner(), asyncio.Semaphore(_READS_AT_ONCE)) if reads else nullcontext()
        token = _allowance.set(_Allowance(LIGHT))
        try:
            async with start:
                return await request()
        except _Heavy as dropped:
            traceback.clear_frames(dropped.__traceback__)  # They hold what it read, in a cycle that is freed late.
        finally:
            see_through()  # A task that the request started shares its allowance.
            _allowance.reset(token)
        async with self.take(owner()):
            return await request()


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
