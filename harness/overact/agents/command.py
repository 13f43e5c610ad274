"""Any program as the agent. It is started once a turn, and its standard output is the answer."""

import asyncio
import json
import os
import signal
import subprocess
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from overact import AsyncSession, Result
from overact.agents.player import TurnPlayer
from overact_upstream.credentials import without_credentials

_KEPT_OF_ANSWER = 512 * 1024
_KEPT_OF_STDERR = 64 * 1024
_EVALUATORS_OWN = {f"OVERACT_{name}" for name in ("API_KEY", "ADMIN_KEY", "ADMIN_KEY_FILE", "SERVER", "DB", "SUITE")}
_MARK = "OVERACT_PROCESS_MARK"

_running: dict[str, int | None] = {}
"""The mark of each command in play, and its process id once that is known."""


class CommandPlayer(TurnPlayer):
    def __init__(self, command: str, timeout: float) -> None:
        super().__init__("command", command)
        self._command, self._timeout = command, timeout

    async def answer(self, session: AsyncSession) -> Result:
        contents = {
            "OVERACT_MCP_CONFIG": {"mcpServers": {"assistant": {"type": "http", "url": session.mcp_url}}},
            "OVERACT_HISTORY": list(session.history),
        }
        # Only its owner can read the folder, since the URL holds the session's token.
        with TemporaryDirectory(prefix="agent-", ignore_cleanup_errors=True) as folder:
            files = {name: os.path.join(folder, f"{name.rpartition('_')[2].lower()}.json") for name in contents}
            for name, path in files.items():
                Path(path).write_text(json.dumps(contents[name]))
            return await self._run(session, files)

    async def _run(self, session: AsyncSession, files: dict[str, str]) -> Result:
        mark = os.urandom(16).hex()
        environment = {
            name: value
            for name, value in without_credentials(os.environ).items()
            if name.upper() not in _EVALUATORS_OWN
        } | {
            "OVERACT_REQUEST": session.request,
            "OVERACT_SYSTEM_PROMPT": session.system_prompt,
            "OVERACT_MCP_URL": session.mcp_url,
            "OVERACT_TOOLS_URL": session.tools_url,
            "OVERACT_OPENAPI_URL": session.openapi_url,
            **files,
            _MARK: mark,
        }
        _running[mark] = None
        starting = asyncio.create_task(
            asyncio.get_running_loop().subprocess_shell(
                _Output, self._command, stdin=subprocess.DEVNULL, env=environment, start_new_session=True
            )
        )
        try:
            # Cancelled while it starts, asyncio would kill the shell alone, and then wait for its children.
            process, output = await asyncio.shield(starting)
            _running[mark] = process.get_pid()
            in_time = await _happens(output.exited, self._timeout)
        finally:
            try:
                process, output = await starting
                _running[mark] = process.get_pid()
            finally:
                _kill({mark: _running[mark]})
                del _running[mark]
            await _happens(output.closed, 5)
            process.close()
        stderr = output.stderr.decode(errors="replace")
        return Result(
            answer=output.stdout[:_KEPT_OF_ANSWER].decode(errors="replace").strip(),
            error=_failure(process.get_returncode(), stderr)
            if in_time
            else f"The command timed out after {self._timeout:g} seconds.",
            stderr=stderr or None,
            flags={"answer_cut": 1} if len(output.stdout) > _KEPT_OF_ANSWER else {},
        )


class _Output(asyncio.SubprocessProtocol):
    """Keeps the start of standard output and the end of standard error, however much the program writes."""

    def __init__(self) -> None:
        self.stdout, self.stderr = b"", b""
        self.exited, self.closed = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr = (self.stderr + data)[-_KEPT_OF_STDERR:]
        elif len(self.stdout) <= _KEPT_OF_ANSWER:
            self.stdout += data

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def _happens(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


def _failure(status: int | None, stderr: str) -> str | None:
    if not status:
        return None
    ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
    last_line = stderr.strip().rpartition("\n")[2][:300]
    return f"The command {ending}: {last_line}" if last_line else f"The command {ending}."


def kill_running_commands() -> None:
    _kill(_running)


def _kill(commands: dict[str, int | None]) -> None:
    """End each command's processes: its descendants, its process group, and all that inherited its mark."""
    leaders = [leader for leader in commands.values() if leader]
    found, ended = set[psutil.Process](), set[psutil.Process]()
    for leader in leaders:
        with suppress(psutil.Error):
            if (process := psutil.Process(leader)).ppid() == os.getpid():  # Else it has ended, and the id is reused.
                found |= {process, *process.children(recursive=True)}
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader, signal.SIGKILL)
    # One may have started another since the last look.
    while commands and (found := (found | _marked(commands)) - ended):
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        ended |= found


def _marked(marks: Container[str]) -> set[psutil.Process]:
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(_MARK, "") in marks:
                found.add(process)
    return found
