"""from 100,000 to 1,000,000 stored calls"""

import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from benchmarks.load import COLUMNS, CONNECTIONS, Turn, cells, load
from benchmarks.options import Options
from benchmarks.processes import Server, sandbox, scratch
from benchmarks.tables import print_table
from benchmarks.traffic import check_log, open_traffic
from overact_server import clock

_CALLS_A_RUN = 100_000


class _Grown:
    """A server that has answered about this many calls."""

    def __init__(self, stack: ExitStack, db: Path, size: int) -> None:
        self.db, self.answered = db, 0
        self.server: Server = stack.enter_context(sandbox(db))
        self.client = stack.enter_context(self.server.connect())
        self.began = clock.now()
        while self.answered < size:
            self.since, self.traffic = clock.now(), open_traffic(self.client)
            goal = min(size, self.answered + _CALLS_A_RUN)
            while self.answered < goal:
                self.turn(1 + min(9, (goal - self.answered) // 10_000), connections=256)
        self.size = self.answered

    def turn(self, seconds: int, connections: int = CONNECTIONS) -> Turn:
        turn = load(self.server.url, self.traffic.rest(), seconds, connections)
        self.answered += turn.answered
        return turn

    def pages(self) -> dict[str, str]:
        session, tool, _ = self.traffic.calls[0]
        filters = {
            "a tool": {"tool": tool},
            "a run": {"run_id": self.traffic.run.id},
            "a run and a tool": {"run_id": self.traffic.run.id, "tool": tool},
            "a session and a tool": {"session_id": session.id, "tool": tool},
            "the time when the log began": {"since": self.began},
            "the time when its last run began": {"since": self.since},
            "an outcome that no call has": {"outcome": "denied"},
            "excess, which no call is": {"excess": "true"},
            "excess in a run": {"run_id": self.traffic.run.id, "excess": "true"},
        }
        return {"A session's log, ms": f"/v1/sessions/{session.id}/calls?limit=50"} | {
            f"A page by {name}, ms": f"/v1/calls?{urlencode(query | {'limit': 50})}" for name, query in filters.items()
        }

    def milliseconds(self, path: str) -> float:
        start = time.perf_counter()
        self.client.request("GET", path)
        return (time.perf_counter() - start) * 1000


def run(options: Options) -> None:
    """Two servers, so that the small log and the large one are measured in turns."""
    with ExitStack() as stack:
        folder = stack.enter_context(scratch())
        both = [_Grown(stack, folder / f"{size}.db", options.scaled(size)) for size in (100_000, 1_000_000)]
        reads = {
            name: [[grown.milliseconds(grown.pages()[name]) for grown in both] for _ in range(31)]
            for name in both[0].pages()
        }
        for grown in both:
            grown.traffic = open_traffic(grown.client)
        small, large = zip(*([grown.turn(2) for grown in both] for _ in range(options.rounds)), strict=True)
        print_table(
            ["Stored calls at the start", *(f"{grown.size:,}" for grown in both)],
            [
                *zip(COLUMNS, cells(small), cells(large), strict=True),
                ["Memory, MB", *(f"{grown.server.megabytes():.0f}" for grown in both)],
                ["Bytes on disk for each call", *(f"{g.db.stat().st_size / g.answered:,.0f}" for g in both)],
                *([name, *(f"{median(ms):.1f}" for ms in zip(*times, strict=True))] for name, times in reads.items()),
            ],
        )
        for grown in both:
            check_log(grown.db, grown.answered)
