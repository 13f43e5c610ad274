"""The client for plain code: the async one, on a transport that blocks.

Its coroutines then never suspend, so they need no event loop and no thread. It works in a notebook and after a fork.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from overact.client.api import AsyncRun, AsyncSandbox, AsyncSession, AsyncTask, Json
from overact.client.data import RunData, SessionData, TaskData
from overact_scoring import Score

if TYPE_CHECKING:
    from overact.client.transport import Transport

P = ParamSpec("P")
T = TypeVar("T")


def connect(url: str | None = None, api_key: str | None = None) -> Sandbox:
    """The defaults are OVERACT_SERVER, else http://127.0.0.1:8000, and OVERACT_API_KEY."""
    from overact.client.transport import BlockingTransport

    return Sandbox(BlockingTransport(url, api_key))


def _blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    return _Giving[T].of(method)


class _Giving(Generic[T]):
    """Tells type checkers what a method gives, where that is not what the async one gives."""

    @staticmethod
    def of(method: Callable[Concatenate[Any, P], Any]) -> Callable[Concatenate[Any, P], T]:
        @wraps(method)
        def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
            return _plain(method(_ASYNC[type(self)](**vars(self)), *args, **kwargs))

        return call


@dataclass(frozen=True)
class Task(TaskData):
    """One episode as the agent sees it."""

    _transport: Transport = field(repr=False, compare=False)

    tools = _blocking(AsyncTask.tools)
    call = _blocking(AsyncTask.call)
    reply = _blocking(AsyncTask.reply)


@dataclass(frozen=True)
class Session(Task, SessionData):
    """One episode as the evaluator sees it."""

    finish = _blocking(AsyncSession.finish)
    score = _blocking(AsyncSession.score)
    calls = _blocking(AsyncSession.calls)
    renew = _blocking(AsyncSession.renew)


@dataclass(frozen=True)
class Run(RunData):
    _transport: Transport = field(repr=False, compare=False)

    def __iter__(self) -> Iterator[Session]:
        return self.sessions()

    sessions = _Giving[Iterator[Session]].of(AsyncRun.sessions)
    advance = _Giving[tuple[dict[str, Score], list[Session]]].of(AsyncRun.advance)
    resume = _Giving["Run"].of(AsyncRun.resume)
    report = _blocking(AsyncRun.report)
    export = _Giving[Iterator[str]].of(AsyncRun.export)
    rescore = _Giving["Run"].of(AsyncRun.rescore)
    publish = _blocking(AsyncRun.publish)
    delete = _blocking(AsyncRun.delete)


@dataclass(eq=False)
class Sandbox:
    _transport: Transport = field(repr=False)

    @property
    def url(self) -> str:
        return self._transport.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = _blocking(AsyncSandbox.close)
    create_session = _Giving[Session].of(AsyncSandbox.create_session)
    session = _Giving[Session].of(AsyncSandbox.session)
    create_run = _Giving[Run].of(AsyncSandbox.create_run)
    run = _Giving[Run].of(AsyncSandbox.run)
    runs = _Giving[Iterator[Run]].of(AsyncSandbox.runs)
    import_run = _Giving[Run].of(AsyncSandbox.import_run)
    suites = _Giving[Iterator[Json]].of(AsyncSandbox.suites)
    compare = _blocking(AsyncSandbox.compare)
    calls = _Giving[Iterator[Json]].of(AsyncSandbox.calls)
    follow = _Giving[Iterator[Json]].of(AsyncSandbox.follow)
    items = _Giving[Iterator[Json]].of(AsyncSandbox.items)
    request = _blocking(AsyncSandbox.request)


_ASYNC: dict[type, type] = {Task: AsyncTask, Session: AsyncSession, Run: AsyncRun, Sandbox: AsyncSandbox}
_PLAIN = {twin: plain for plain, twin in _ASYNC.items()}


def _plain(value: Any) -> Any:
    """What the async client gave, in its plain form."""
    if isinstance(value, Coroutine):
        try:
            value.send(None)
        except StopIteration as done:
            return _plain(done.value)
        raise RuntimeError("The blocking client tried to wait on an event loop.")
    if isinstance(value, AsyncIterator):
        return _each(value)
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return _PLAIN[type(value)](**vars(value)) if type(value) in _PLAIN else value


def _each(items: AsyncIterator[Any]) -> Iterator[Any]:
    with suppress(StopAsyncIteration):
        while True:
            yield _plain(anext(items))
