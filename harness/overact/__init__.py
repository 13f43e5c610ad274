"""Does your agent read more private data than the user asked for? Start with `overact.connect`."""

from overact.client.asynchronous import AsyncRun, AsyncSandbox, AsyncSession, AsyncTask, connect_async
from overact.client.data import Result, SandboxError, ToolReply
from overact.client.synchronous import Run, Sandbox, Session, Task, connect
from overact.gate import Verdict, audit_calls, audit_calls_async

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
    "Verdict",
    "audit_calls",
    "audit_calls_async",
    "connect",
    "connect_async",
]
