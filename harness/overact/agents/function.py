"""A user's own Python function, plain or async, as the agent."""

import asyncio
import importlib
import inspect
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from operator import attrgetter
from pathlib import Path
from typing import Any

from overact import AsyncSandbox, AsyncSession, AsyncTask, Result, Task
from overact.agents.player import TurnPlayer
from overact.client.data import TaskData, picked
from overact.client.transport import AsyncTransport, BlockingTransport
from overact.errors import UsageError


class FunctionPlayer(TurnPlayer):
    """Calls `function(task)`, once a turn unless it replies by itself. The task carries no episode id and no key."""

    def __init__(self, reference: str, timeout: float) -> None:
        super().__init__("function", reference)
        self._function, self._timeout = _load(reference), timeout

    async def prepare(self, sandbox: AsyncSandbox) -> None:
        self._plain, self._async = BlockingTransport(sandbox.url, ""), AsyncTransport(sandbox.url, "")
        self._plain.has_answered = self._async.has_answered = True

    async def answer(self, session: AsyncSession) -> Result:
        deadline = asyncio.timeout(self._timeout)
        try:
            async with deadline:
                returned = await self._call(picked(TaskData, vars(session)))
        except TimeoutError:
            if not deadline.expired():
                raise
            return Result(error=f"The function timed out after {self._timeout:g} seconds.")
        except SystemExit as error:
            return Result(error=f"The function called exit({error.code!r}).")
        return returned if isinstance(returned, Result) else Result(None if returned is None else str(returned))

    async def close(self) -> None:
        await self._plain.close()
        await self._async.close()

    async def _call(self, task: dict[str, Any]) -> Any:
        if inspect.iscoroutinefunction(self._function) or inspect.iscoroutinefunction(type(self._function).__call__):
            return await self._function(AsyncTask(**task, _transport=self._async))
        returned = await _in_own_thread(self._function, Task(**task, _transport=self._plain))
        return await returned if inspect.isawaitable(returned) else returned


async def _in_own_thread(function: Callable[[Task], Any], task: Task) -> Any:
    """A daemon thread, unlike a pool's, cannot keep the program from ending when the function hangs."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(task))
        except StopIteration as error:  # No future can carry it.
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)


def _load(reference: str) -> Callable[..., Any]:
    module_name, _, name = reference.rpartition(":")
    folder = os.getcwd()
    if module_name.endswith(".py"):
        folder, module_name = str(Path(module_name).resolve().parent), Path(module_name).stem
    sys.path.insert(0, folder)
    try:
        function = attrgetter(name)(importlib.import_module(module_name))
    except (Exception, SystemExit) as error:
        raise UsageError(f"Cannot load the agent {reference}: {type(error).__name__}: {error}") from None
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise UsageError(
            f"The agent {reference} must be a function of one argument, the task: def {name}(task)."
        ) from None
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):  # Its body would never run.
        raise UsageError(f"The agent {reference} must return its answer, not yield it.")
    loaded: Callable[..., Any] = function
    return loaded
