"""Does your agent read more private data than the user asked for? Start with `overact.connect`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from overact.client.api import AsyncRun, AsyncSandbox, AsyncSession, AsyncTask, connect_async
    from overact.client.data import Result, SandboxError, ToolReply
    from overact.client.synchronous import Run, Sandbox, Session, Task, connect
    from overact.gate import Verdict, audit_calls, audit_calls_async
    from overact.guard import Guard
    from overact.in_process import Environment, episodes
    from overact.personal import Rules, find_personal_data
    from overact_guard import PolicyError

__all__ = [
    "AsyncRun",
    "AsyncSandbox",
    "AsyncSession",
    "AsyncTask",
    "Environment",
    "Guard",
    "PolicyError",
    "Result",
    "Rules",
    "Run",
    "Sandbox",
    "SandboxError",
    "Session",
    "Task",
    "ToolReply",
    "Verdict",
    "audit_calls",
    "audit_calls_async",
    "connect",
    "connect_async",
    "episodes",
    "find_personal_data",
]

_MODULES = ("personal", "client.data", "client.synchronous", "client.api", "gate", "guard", "in_process")


def __getattr__(name: str) -> Any:
    """Names load at their first use, so that the command line starts at once."""
    for module in _MODULES if name in __all__ else ():
        if found := vars(import_module(f"overact.{module}")).get(name):
            globals()[name] = found
            return found
    raise AttributeError(f"module 'overact' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
