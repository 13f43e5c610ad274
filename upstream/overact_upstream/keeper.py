"""Starts a server on stdio, as `keeper.py COMMAND...`, and ends it and all its children when we end, even by SIGKILL.

The server has our pipes to itself. As the keeper ends, it writes how the server ended to standard error, after `MARK`.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil

MARK = "\0keeper: "
ENDINGS = (psutil.Process.terminate, psutil.Process.kill)

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.5


def end_children(pid: int, end: Callable[[psutil.Process], None]) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                end(process)


def keep(command: list[str]) -> str:
    parent = psutil.Process(os.getppid())
    try:
        child = subprocess.Popen([shutil.which(command[0]) or command[0], *command[1:]])
    except OSError as error:
        return f"{command[0]} cannot be started: {error.strerror}"
    waiting = threading.Thread(target=child.wait, daemon=True)
    waiting.start()
    while waiting.is_alive() and os.getppid() == parent.pid and parent.is_running():
        waiting.join(_POLL_SECONDS)
    for end in ENDINGS:
        waiting.join(_GRACE_SECONDS)
        end_children(os.getpid(), end)
    status = child.wait()
    return f"it was ended by signal {-status}" if status < 0 else f"it exited with status {status}"


if __name__ == "__main__":
    ending = keep(sys.argv[1:])
    with suppress(OSError):
        os.write(2, f"\n{MARK}{ending}\n".encode())
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)  # Children whose own parent has gone are still in the group.
