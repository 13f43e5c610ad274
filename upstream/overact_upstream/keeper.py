"""Runs between us and a server on stdio, as `keeper.py LONGEST_LINE COMMAND...`.

It ends the server and all its children when we end, even by SIGKILL. It passes on only lines that may be messages, none
longer than the limit, and writes the last of everything else to standard error as it ends.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from typing import IO

import psutil

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1.0
_PIECE = 4096


def keep(longest_line: int, command: list[str]) -> None:
    parent, stop = psutil.Process(os.getppid()), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        program = shutil.which(command[0]) or command[0]
        child = subprocess.Popen([program, *command[1:]], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        sys.exit(f"{command[0]} cannot be started: {error.strerror}")
    noise: deque[bytes] = deque(maxlen=20)
    causes: list[str] = []

    def relay(source: IO[bytes]) -> None:
        with suppress(OSError):
            while line := source.readline(longest_line + 1):
                if len(line) > longest_line:
                    causes.append(f"it wrote a line of more than {longest_line:,} bytes")
                    break
                if line.lstrip().startswith(b"{") and b'"jsonrpc"' in line:
                    sys.stdout.buffer.write(line)
                    sys.stdout.buffer.flush()
                elif len(line) < _PIECE:
                    noise.append(line)
        stop.set()

    def listen(source: IO[bytes]) -> None:
        is_whole = True  # A part of a line might hold a part of a credential, which could not be starred out.
        while line := source.readline(_PIECE):
            if is_whole and len(line) < _PIECE:
                noise.append(line)
            is_whole = line.endswith(b"\n")

    readers = [
        threading.Thread(target=read, args=(source,), daemon=True)
        for read, source in ((relay, child.stdout), (listen, child.stderr))
    ]
    for reader in readers:
        reader.start()
    family = set[psutil.Process]()
    while not stop.wait(_POLL_SECONDS) and child.poll() is None and os.getppid() == parent.pid and parent.is_running():
        pass
    with suppress(psutil.Error):
        family.update(psutil.Process().children(recursive=True))
    with suppress(subprocess.TimeoutExpired):
        status = child.wait(_POLL_SECONDS if causes else _GRACE_SECONDS)
        causes.append(f"it was ended by signal {-status}" if status < 0 else f"it exited with status {status}")
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.Error):
                end(process)
        time.sleep(_POLL_SECONDS if child.poll() is None else 0)
    for reader in readers:
        reader.join(_POLL_SECONDS)
    with suppress(OSError):
        os.write(2, b"".join([f"{[*causes, 'it was stopped'][0]}\n".encode(), *list(noise)]))
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)  # Children whose own parent has gone are still in the group.
    os._exit(0)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
