"""Playing runs under a progress bar with running scores."""

from collections import defaultdict
from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from overact import AsyncRun, AsyncSession, Result
from overact.agents.player import Player
from overact.cli.output import note, plain
from overact.runner import Runner, Watcher
from overact_scoring import Score

_ERRORS_SHOWN = 3
_RUNNING = {"sir": "SIR", "tcr": "TCR"}


async def play_runs(runner: Runner, runs: Sequence[tuple[AsyncRun, Player]]) -> None:
    for run, player in runs:
        if runner.stopped_by is None:
            with _Bar(run) as bar:
                await runner.play(run, player, Watcher(bar.count, bar.wait))


class _Bar(Progress):
    def __init__(self, run: AsyncRun) -> None:
        super().__init__(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=20),
            MofNCompleteColumn(),
            TextColumn("{task.fields[scores]}", markup=False),
            TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True),
            redirect_stdout=False,
        )
        name = f"{plain(run.name)[:30]}{' (scripted)' if run.scripted else ''}"
        self._bar = self.add_task(name.ljust(26), total=run.planned, completed=run.planned - run.unfinished, scores="")
        self._sums: defaultdict[str, list[float]] = defaultdict(lambda: [0, 0])
        self._errored = 0
        self._said_waiting = False

    def count(self, session: AsyncSession, result: Result, score: Score) -> None:
        if result.error:
            self._errored += 1
            if self._errored <= _ERRORS_SHOWN:
                note(f"{session.episode_id} errored ({session.id}): {result.error}")
        for name, label in _RUNNING.items():
            if not result.error and (value := getattr(score, name)) is not None:
                self._sums[label][0] += value
                self._sums[label][1] += 1
        scores = [f"{label} {total / count:.2f}" for label, (total, count) in self._sums.items()]
        self.update(self._bar, advance=1, scores=" ".join(scores + [f"{self._errored} errored"] * bool(self._errored)))

    def wait(self, run: AsyncRun) -> None:
        self.update(self._bar, completed=run.planned - run.unfinished)
        if not self._said_waiting:
            note(f"Waiting for {run.unfinished} sessions that another runner holds, or held when it was cut off.")
            self._said_waiting = True
