"""from 9,072 to 90,720 sessions"""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import overact
from benchmarks.load import Turn, load
from benchmarks.options import Options
from benchmarks.processes import ENVIRONMENT, OVERACT, Server, sandbox, scratch
from benchmarks.tables import print_table
from benchmarks.traffic import open_traffic

_EPISODES = 504
"""18 repeats of these make 9,072 sessions."""


def run(options: Options) -> None:
    small, large = (_measure(options.scaled(18) * factor, options) for factor in (1, 10))
    rows = [[name, f"{small[name]:,.2f}", f"{large[name]:,.2f}", f"{large[name] / small[name]:.1f}"] for name in small]
    print_table(["", "Small", "Large", "Ratio"], rows)


def _play(server: Server, repeats: int) -> None:
    command = [*OVERACT, "run", "--agent", "reference", "--server", server.url, "--concurrency", "8"]
    size = ["--sample", str(_EPISODES), "--repeats", str(repeats)]
    subprocess.run([*command, *size], check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT)


def _measure(repeats: int, options: Options) -> dict[str, float]:
    figures: dict[str, float] = {"Sessions": _EPISODES * repeats}

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        figures[name] = time.perf_counter() - start

    with scratch() as folder, sandbox(folder / "study.db") as server, server.connect() as client:
        with timed("Playing, s"):
            _play(server, repeats)
        played = next(client.runs())
        with timed("Report, s"):
            report = played.report()
        with timed("Export, s"):
            with timed("Export's first line, s"):
                next(lines := played.export())
            exported = 1 + sum(1 for _ in lines)
        if {report.scored, exported} != {figures["Sessions"]} or report.overall["exact"].mean != 1:
            sys.exit(f"Of {figures['Sessions']:,} sessions, {report.scored:,} were scored and {exported:,} exported.")
        figures["Server's peak memory, MB"] = server.megabytes("VmHWM")
        requests = open_traffic(client).rest()

        def calling() -> list[Turn]:
            return [load(server.url, requests, options.seconds) for _ in range(3)]

        idle = calling()
        with _reporting(played):
            busy = calling()
    for name, turns in {"with no report under way": idle, "while reports are built": busy}.items():
        figures[f"Calls a second {name}"] = median(turn.rate for turn in turns)
        figures[f"Their p99 {name}, ms"] = median(turn.p99 for turn in turns)
    return figures


@contextmanager
def _reporting(played: overact.Run) -> Iterator[None]:
    done = threading.Event()

    def ask() -> None:
        while not done.is_set():
            played.report()

    (thread := threading.Thread(target=ask)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
