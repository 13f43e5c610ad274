"""Run: make bench, or make bench ARGS="peers startup"."""

import argparse
import os
import re
from pathlib import Path

from benchmarks import (
    demo,
    detector,
    episodes,
    growth,
    guard,
    isolation,
    memory,
    peers,
    proxy,
    replicas,
    scan,
    startup,
    study,
    transcripts,
)
from benchmarks.options import Options

PARTS = {
    part.__name__.partition(".")[2]: part
    for part in (
        episodes,
        demo,
        detector,
        peers,
        memory,
        growth,
        study,
        startup,
        transcripts,
        scan,
        isolation,
        replicas,
        guard,
        proxy,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Prints its figures as Markdown.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}. Default: all.")
    parser.add_argument("--postgres", metavar="URL", help="A server on which `replicas` may create databases.")
    parser.add_argument("--rounds", type=int, default=9, help="Turns that each server gets.")
    parser.add_argument("--seconds", type=int, default=3, help="The length of a turn.")
    parser.add_argument("--scale", type=float, default=1, help="Shrinks the counts and warm-ups, for a quick look.")
    parser.add_argument("--rest-only", action="store_true", help="In `peers`, leave out MCP, Mockoon and uvicorn.")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(sorted(unknown))}")
    options = Options(given.rounds, given.seconds, given.scale, given.postgres, given.rest_only)
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{len(os.sched_getaffinity(0))} cores{f' of {model[1]}' if model else ''}")
    for name in given.parts or PARTS:
        print(f"\n## {name}: {PARTS[name].__doc__}", flush=True)
        PARTS[name].run(options)


main()
