"""Programs that play a study, timed in turns so that all of them meet the machine at the same speed."""

import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from benchmarks.processes import ENVIRONMENT, OVERACT, Server

EPISODES = 504
"""18 repeats of these make 9,072 sessions."""


@dataclass(frozen=True)
class Entrant:
    command: Sequence[str]
    turn_seconds: float
    """In proportion to the time that it is expected to take. A runner's leases must outlast the others' turns."""


def reference_study(server: Server, repeats: int) -> list[str]:
    size = ["--sample", str(EPISODES), "--repeats", str(repeats)]
    return [*OVERACT, "run", "--agent", "reference", "--server", server.url, "--concurrency", "8", *size]


def time_in_turns(entrants: Sequence[Entrant]) -> list[float]:
    """The seconds that each took from its start to its end. The others are stopped while one runs."""
    processes, seconds = [], [0.0] * len(entrants)
    with ExitStack() as stack:
        for entrant in entrants:
            processes.append(process := subprocess.Popen(entrant.command, stdout=subprocess.DEVNULL, env=ENVIRONMENT))
            stack.callback(process.kill)
            process.send_signal(signal.SIGSTOP)
        while running := [(which, process) for which, process in enumerate(processes) if process.returncode is None]:
            for which, process in running:
                start = time.perf_counter()
                process.send_signal(signal.SIGCONT)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(entrants[which].turn_seconds)
                process.send_signal(signal.SIGSTOP)
                seconds[which] += time.perf_counter() - start
                if process.returncode:
                    sys.exit(f"{' '.join(entrants[which].command)} ended with the status {process.returncode}.")
    return seconds
