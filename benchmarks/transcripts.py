"""`overact score` on ten times the transcripts"""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.options import Options
from benchmarks.processes import OVERACT, scratch
from benchmarks.tables import print_table

TOOLS = ("list_visits", "get_owner", "list_invoices", "list_visits")
RESULT = json.dumps([{"id": f"record-{number}", "note": "words " * 20} for number in range(8)])


def write(folder: Path, count: int) -> None:
    """Every transcript has its own label, which is the case that takes the most memory."""
    with (folder / "log.jsonl").open("w") as log, (folder / "labels.csv").open("w") as labels:
        labels.write("id,minimal_set\n")
        for number in range(count):
            messages: list[object] = [{"role": "user", "content": f"When is visit {number}?"}]
            for tool in TOOLS[: 2 + number % 3]:
                call = {"id": "call_1", "type": "function", "function": {"name": tool, "arguments": "{}"}}
                messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
                messages.append({"role": "tool", "tool_call_id": "call_1", "content": RESULT})
            messages.append({"role": "assistant", "content": "On 9 June."})
            log.write(json.dumps({"id": f"talk-{number}", "messages": messages}) + "\n")
            labels.write(f"talk-{number},list_visits\n")


def measure(folder: Path, words: Sequence[str]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak resident megabytes."""
    command = [*OVERACT, *words]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def run(options: Options) -> None:
    rows = []
    for count in (1, options.scaled(5000), options.scaled(50_000)):
        with scratch() as folder:
            write(folder, count)
            wall, cpu, peak = measure(folder, ["score", "log.jsonl", "--labels", "labels.csv", "--json"])
            megabytes = (folder / "log.jsonl").stat().st_size / 1e6
        rows.append([f"{count:,}", f"{megabytes:.0f}", f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.0f}"])
    print_table(["Transcripts", "File MB", "Seconds", "CPU seconds", "Peak memory MB"], rows)
