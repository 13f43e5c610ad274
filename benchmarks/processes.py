"""Servers as processes on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import overact

OVERACT = [sys.executable, "-m", "overact"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OVERACT_")}
ROOT = Path(__file__).parents[1]
CACHE = ROOT / ".ci" / "cache" / "benchmarks"
SUITE = "overact@1"

_START_SECONDS = 120


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def megabytes(self, field: str = "VmRSS") -> float:
        """Resident memory; `VmHWM` is its peak."""
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        assert found
        return int(found[1]) * 1024 / 1e6

    def connect(self) -> overact.Sandbox:
        return overact.connect(self.url, "")


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"This benchmark needs {name} on the PATH.")


@contextmanager
def scratch() -> Iterator[Path]:
    """On the checkout's disk: the system's temporary folder may be in memory, where a commit costs nothing."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        yield Path(name)


@contextmanager
def started(command: Sequence[object], **variables: str) -> Iterator[Server]:
    """The word `PORT` in the command stands for a free port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile("w+") as errors:
        words = [str(port if word == "PORT" else word) for word in command]
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors, env=ENVIRONMENT | variables)
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _listens(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    errors.seek(0)
                    sys.exit(f"{' '.join(words)} did not start.\n{errors.read()}")
                time.sleep(0.1)
            yield Server(process.pid, port)
        finally:
            process.terminate()
            process.wait()


@contextmanager
def sandbox(db: object, **variables: str) -> Iterator[Server]:
    """The real server, with its default settings but for these, and room for more calls than an agent would make."""
    variables = {"OVERACT_MAX_CALLS": "1000000", "OVERACT_SUITE": SUITE, **variables}
    with started([*OVERACT, "serve", "--port", "PORT", "--db", db], **variables) as server:
        with server.connect() as client:
            client.request("GET", "/healthz")  # It listens before it is ready.
        yield server


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
