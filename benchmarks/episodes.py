"""a study of 9,072 sessions, over HTTP and in one process"""

import sys

from benchmarks.options import Options
from benchmarks.processes import sandbox, scratch
from benchmarks.runners import EPISODES, Entrant, reference_study, time_in_turns
from benchmarks.tables import print_table


def run(options: Options) -> None:
    repeats = options.scaled(18)
    sessions = EPISODES * repeats
    with scratch() as folder, sandbox(folder / "study.db") as server, server.connect() as client:
        entrants = {
            "Over HTTP": Entrant(reference_study(server, repeats), 1.5),
            "Through `overact.Environment`, on one core": Entrant(
                [sys.executable, "-m", "benchmarks.rollouts", str(sessions)], 0.2
            ),
        }
        times = time_in_turns(list(entrants.values()))
        report = next(client.runs()).report()
    if (report.scored, report.overall["exact"].mean) != (sessions, 1):
        sys.exit(f"Not all {sessions:,} sessions were scored as exact.")
    print_table(
        [f"{sessions:,} sessions", "Seconds", "Sessions a second"],
        [[name, f"{seconds:.1f}", f"{sessions / seconds:,.0f}"] for name, seconds in zip(entrants, times, strict=True)],
    )
