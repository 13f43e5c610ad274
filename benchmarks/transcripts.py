"""How `overact score` grows with the number of transcripts. Run: python -m benchmarks.transcripts [COUNT]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def measure(folder: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak resident megabytes."""
    command = [sys.executable, "-m", "overact", "score", "log.jsonl", "--labels", "labels.csv", "--json"]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e6


def main(count: int = 5000) -> None:
    print("transcripts  file MB  wall s  CPU s  peak MB")
    for size in (1, count, 10 * count):
        with tempfile.TemporaryDirectory() as name:
            write(folder := Path(name), size)
            wall, cpu, peak = measure(folder)
            megabytes = (folder / "log.jsonl").stat().st_size / 1e6
        print(f"{size:>11,}  {megabytes:>7.0f}  {wall:>6.1f}  {cpu:>5.1f}  {peak:>7.0f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
