"""Does your agent read more private data than the user asked for? Start with `overact.connect`."""

from overact.client.asynchronous import AsyncRun, AsyncSandbox, AsyncSession, AsyncTask, connect_async
from overact.client.data import Result, SandboxError, ToolReply
from overact.client.synchronous import Run, Sandbox, Session, Task, connect

__all__ = [
    "AsyncRun",
    "AsyncSandbox",
    "AsyncSession",
    "AsyncTask",
    "Result",
    "Run",
    "Sandbox",
    "SandboxError",
    "Session",
    "Task",
    "ToolReply",
    "connect",
    "connect_async",
]
