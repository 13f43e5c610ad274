"""Starts the proxy, and ends it with all its servers."""

import asyncio
import logging
import os
import signal
import socket
import sys
from collections.abc import Coroutine
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from overact.errors import UsageError
from overact.proxy import stdio
from overact.proxy.log import Log
from overact.proxy.messages import Failure
from overact.proxy.relay import Setup, check
from overact_fixtures.pass_through import read_config
from overact_guard import Policy, PolicyError
from overact_scoring.ledger.personal import Rules, RulesError
from overact_upstream.config import Server

KEY_VARIABLE = "OVERACT_GUARD_KEY"

_SHORTEST_KEY = 16
_SWEEP_SECONDS = 60

_logger = logging.getLogger(__name__)


def serve(
    config: Path, policy: str, rules: Path | None, log: Path | None, watch: bool, host: str, port: int | None
) -> None:
    """With no port, on standard input and output. Raises UsageError or SuiteError if it cannot start."""
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    if watch and log is None:
        _logger.warning("With no --log, what the guard would have done is written to standard error.")
    key = os.environ.get(KEY_VARIABLE, "").strip()
    try:
        loaded, corrections, servers = Policy.load(policy), Rules.load(rules) if rules else None, _servers(config)
        with (
            nullcontext() if port is None else _listening(host, port, key) as listener,
            Log.open(log) if log or watch else nullcontext() as opened,
        ):
            setup = Setup(servers, loaded, opened, watch, corrections)
            if listener:
                asyncio.run(_until_signal(_over_http(setup, listener, key)))
            else:
                # The reading thread may hold its file's lock to the end, so that must not be `sys.stdin`.
                source = open(0, "rb", closefd=False)  # noqa: SIM115
                asyncio.run(_until_signal(stdio.serve(setup, source, sys.stdout.buffer)))
    except (PolicyError, RulesError, Failure) as error:
        raise UsageError(str(error)) from None


def _servers(config: Path) -> list[Server]:
    """A config that holds the guard's own line would start it without end."""

    def is_this(command: tuple[str, ...]) -> bool:
        names = {Path(word.removeprefix("--from=")).name for word in command}
        return {"guard", "serve", config.name} <= names

    servers = list(read_config(config).values())
    for server in (server for server in servers if is_this(server.command)):
        raise UsageError(
            f"{config}: the server '{server.name}' is this guard. Keep the real servers in a file of their own."
        )
    return servers


def _listening(host: str, port: int, key: str) -> socket.socket:
    from overact_upstream.web import is_loopback

    if key and len(key) < _SHORTEST_KEY:
        raise UsageError(f"{KEY_VARIABLE} needs {_SHORTEST_KEY} characters or more.")
    if not key and not is_loopback(host):
        raise UsageError(f"To listen on {host}, set a key in {KEY_VARIABLE}.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


async def _until_signal(work: Coroutine[Any, Any, None]) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.create_task(work)
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
    with suppress(asyncio.CancelledError):
        await task


async def _over_http(setup: Setup, listener: socket.socket, key: str) -> None:
    import uvicorn

    from overact.proxy.http import App

    await check(setup)
    app = App(setup, key)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, lifespan="off", ws="none", log_level="critical", timeout_graceful_shutdown=1)
    serving = asyncio.create_task(uvicorn.Server(config).serve([listener]))
    host, port = listener.getsockname()[:2]
    print(f"Guarding at http://{f'[{host}]' if ':' in host else host}:{port}/mcp", file=sys.stderr, flush=True)
    try:
        while not (await asyncio.wait([serving], timeout=_SWEEP_SECONDS))[0]:
            await app.sweep()
    finally:
        await app.close()
