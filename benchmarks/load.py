"""Load from wrk."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.processes import program

CONNECTIONS = 32

Requests = Sequence[tuple[str, ...]]
"""Each is a path, a body, and any further headers as `Name: value`."""


@dataclass(frozen=True)
class Turn:
    answered: int
    rate: float
    median: float
    p99: float
    """In milliseconds, as is `median`."""


def load(url: str, requests: Requests, seconds: int, connections: int = CONNECTIONS) -> Turn:
    with tempfile.NamedTemporaryFile("w") as listed:
        listed.writelines("\t".join(request) + "\n" for request in requests)
        listed.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds + 1}", "--timeout=30", "-s", _SCRIPT]
        output = subprocess.check_output([program("wrk"), *options, url, "--", listed.name, str(seconds)], text=True)
    figures = json.loads(output.splitlines()[-1])
    if figures["failed"] or not figures["answered"]:
        sys.exit(f"Calls to {url} failed.\n{output}")
    return Turn(figures["answered"], figures["answered"] / seconds, figures["median"], figures["p99"])


def rate_of(turns: Sequence[Turn]) -> float:
    return median(turn.rate for turn in turns)


def cells(turns: Sequence[Turn]) -> list[str]:
    """The medians over the turns, under `COLUMNS`."""
    rates = [turn.rate for turn in turns]
    return [
        f"{rate_of(turns):,.0f} ({min(rates):,.0f} to {max(rates):,.0f})",
        f"{median(turn.median for turn in turns):.1f}",
        f"{median(turn.p99 for turn in turns):.1f}",
    ]


COLUMNS = ["Calls a second (range)", "Median ms", "p99 ms"]
_SCRIPT = str(Path(__file__).with_suffix(".lua"))
