"""the command line's start"""

import subprocess
import sys
import time
from statistics import median

from benchmarks.options import Options
from benchmarks.processes import OVERACT
from benchmarks.tables import print_table

_COMMANDS = {
    "`overact --help`": [*OVERACT, "--help"],
    "`import overact`": [sys.executable, "-c", "import overact"],
    "`import fastapi, sqlmodel, mcp`": [sys.executable, "-c", "import fastapi, sqlmodel, mcp"],
}


def run(options: Options) -> None:
    rounds = [[_seconds(command) for command in _COMMANDS.values()] for _ in range(2 * options.rounds + 1)]
    times = [median(column) for column in zip(*rounds, strict=True)]
    rows = [[name, f"{time:.2f}", f"{time / times[-1]:.2f}"] for name, time in zip(_COMMANDS, times, strict=True)]
    print_table(["Command", "Seconds", "Ratio"], rows)


def _seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
