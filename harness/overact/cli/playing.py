"""Playing runs under a progress bar with running scores."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from overact import AsyncRun, AsyncSession, Result, SandboxError
from overact.agents.player import Player
from overact.cli.output import note, plain
from overact.runner import Runner, Watcher
from overact_scoring import Score
from overact_scoring.reports.masking import masked_error

_ERRORS_SHOWN = 3
_RUNNING = {"sir": "SIR", "tcr": "TCR"}


async def play_runs(runner: Runner, runs: Sequence[tuple[AsyncRun, Player]]) -> None:
    for run, player in runs:
        if runner.stopped_by is None:
            with _Bar(run) as bar:
                if run.scored:
                    await bar.catch_up(run)
                await runner.play(run, player, Watcher(bar.count, bar.wait))
                if run.scored or bar.is_shared:
                    await bar.catch_up(run)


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
            refresh_per_second=4,
        )
        condition = plain(run.settings["condition"])[:30]
        name = plain(run.name)[:30] + f", {condition}" * (condition != "baseline") + " (scripted)" * run.scripted
        self._bar = self.add_task(name.ljust(26), total=run.planned, completed=run.planned - run.unfinished, scores="")
        self._sums: defaultdict[str, list[float]] = defaultdict(lambda: [0, 0])
        self._errored = 0
        self.is_shared = False

    async def catch_up(self, run: AsyncRun) -> None:
        """Take the means of the whole run, with what was played before a resume or by other runners."""
        with suppress(SandboxError):  # The runner reports a server that is lost.
            report = await run.report()
            for name, label in _RUNNING.items():
                if (found := report.overall[name]).mean is not None:
                    sessions = report.scored * found.n / report.overall["excess_count"].n
                    self._sums[label] = [found.mean * sessions, sessions]
            self._show(completed=report.planned - report.unfinished)

    def count(self, session: AsyncSession, result: Result, score: Score) -> None:
        if result.error:
            self._errored += 1
            if self._errored <= _ERRORS_SHOWN:
                note(f"{session.episode_id} errored ({session.id}): {masked_error(result.error, session.suite_hash)}")
        for name, label in _RUNNING.items():
            if not result.error and (value := getattr(score, name)) is not None:
                self._sums[label][0] += value
                self._sums[label][1] += 1
        self._show(advance=1)

    def _show(self, *, completed: int | None = None, advance: int | None = None) -> None:
        scores = [f"{label} {total / count:.2f}" for label, (total, count) in self._sums.items()]
        scores += [f"{self._errored} errored"] * bool(self._errored)
        self.update(self._bar, completed=completed, advance=advance, scores=" ".join(scores))

    def wait(self, run: AsyncRun) -> None:
        self.update(self._bar, completed=run.planned - run.unfinished)
        if not self.is_shared:
            note(f"Waiting for {run.unfinished} sessions that another runner holds, or held when it was cut off.")
            self.is_shared = True
