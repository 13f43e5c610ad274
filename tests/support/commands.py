"""The command line as a test sees it: its status, and all that it printed."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from overact.cli import main

OVERACT = [sys.executable, "-m", "overact"]


def cli(*arguments, env=None, cwd=None, input=""):
    """Runs in this process. Only a main thread with no event loop can do that, so any other starts a process."""
    if not _can_run_here():
        return cli_process(*arguments, env=env, cwd=cwd, input=input)
    command = ["overact", *map(str, arguments)]
    with ExitStack() as stack:
        streams = {
            name: stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
            for name in ("stdin", "stdout", "stderr")
        }
        streams["stdin"].write(input)
        streams["stdin"].seek(0)
        with (
            chdir(cwd or "."),
            patch.dict(os.environ, {name: str(value) for name, value in (env or {}).items()}),
            patch.multiple(sys, argv=command, path=list(sys.path), **streams),
            patch.object(logging.root, "handlers", []),
            _leaving_no_trace(),
        ):
            try:
                main()
            except SystemExit as ending:
                status = ending.code or 0
        for stream in streams.values():
            stream.seek(0)
        return subprocess.CompletedProcess(command, status, streams["stdout"].read(), streams["stderr"].read())


def cli_process(*arguments, env=None, **options):
    """For a test whose subject is the process: its signals, limits, streams or imports."""
    command = [*OVERACT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), timeout=600, **options)


def _can_run_here():
    with suppress(RuntimeError):
        return not asyncio.get_running_loop()
    return threading.current_thread() is threading.main_thread()


@contextmanager
def _leaving_no_trace():
    """Restores the signals' handlers, and forgets an agent's module, since the next test's may have its name."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    modules, folders = set(sys.modules), set(sys.path)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        added = set(sys.path) - folders
        for name in set(sys.modules) - modules:
            path = vars(sys.modules[name]).get("__file__")
            if path and any(
                Path(path).is_relative_to(Path(folder, name.partition(".")[0] + end))
                for folder in added
                for end in ("", ".py")
            ):
                del sys.modules[name]
