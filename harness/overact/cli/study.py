"""`overact run`: from its flags to runs, played and reported."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, redirect_stdout, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from overact import AsyncRun, AsyncSandbox, connect, connect_async
from overact.agents.command import CommandPlayer
from overact.agents.function import FunctionPlayer
from overact.agents.player import Player
from overact.agents.scripted import SCRIPTED
from overact.cli.output import INCOMPLETE, note, show, show_json, width
from overact.cli.playing import play_runs
from overact.cli.target import address, flags_for, named_server
from overact.errors import UsageError
from overact.runner import Runner
from overact_fixtures import suggestion
from overact_fixtures.text_files import read_text
from overact_scoring.rendering import render_report, render_runs
from overact_scoring.results import Report

Options = dict[str, Any]


@dataclass(frozen=True)
class Study:
    agent: str | None
    command: str | None
    conditions: list[str]
    prompt_file: Path | None
    pool_sizes: list[str]
    slacks: list[str]
    selection: Options
    name: str | None
    concurrency: int
    timeout: float
    lease: float
    seat: str | None
    resume: list[str]
    dry_run: bool
    as_json: bool


def execute(study: Study, server: str | None, db: str | None, suite: Path | None) -> int:
    with redirect_stdout(sys.stderr):  # What a user's function prints must not get into the report.
        players = _players(study)
        with address(server, db, suite) as (url, key):
            outcome = asyncio.run(_conduct(study, players, url, key, is_shared=bool(named_server(server, db, suite))))
    if isinstance(outcome, _DryRun):
        outcome.show(study.as_json)
        return 0
    if study.as_json or len(outcome) > 1:
        show(render_runs(outcome, "json" if study.as_json else "table", width=width()))
    else:
        show(render_report(outcome[0], "table", width=width()))
    if lacking := ",".join(str(report.run_id) for report in outcome if report.scored < report.planned):
        note(f"To play what is missing: overact run --resume {lacking}{flags_for(server, db, suite)}")
    return 0 if all(report.complete for report in outcome) else INCOMPLETE


@dataclass(frozen=True)
class _DryRun:
    plans: list[dict[str, Any]]

    def show(self, as_json: bool) -> None:
        sessions = sum(plan["sessions"] for plan in self.plans)
        if as_json:
            show_json({"runs": len(self.plans), "sessions": sessions})
        else:
            show(f"{sessions:,} sessions in {len(self.plans)} runs. Nothing was played.")


async def _conduct(
    study: Study, players: list[Player], url: str, key: str | None, *, is_shared: bool
) -> list[Report] | _DryRun:
    async with AsyncExitStack() as stack:
        sandbox = await stack.enter_async_context(connect_async(url, key))
        variants = await _variants(study, sandbox)
        if study.resume:
            work = [await _to_resume(study, run_id, variants, players, sandbox, is_shared) for run_id in study.resume]
        else:
            work = [(None, options, player) for player in players for options in variants]
        # Every run is checked before the first is created, so a typo in the last costs nothing.
        plans = [await sandbox.request("POST", "/v1/plans", options) for run_id, options, _ in work if not run_id]
        if study.dry_run:
            return _DryRun(plans)
        for player in dict.fromkeys(player for *_, player in work):
            await player.prepare(sandbox)
            stack.push_async_callback(player.close)
        runs = [(await _start(study, sandbox, *job), job[2]) for job in work]
        runner = Runner(sandbox, stack.enter_context(connect(url, key)), study.concurrency, study.lease, study.seat)
        _stop_on_signals(runner)
        await play_runs(runner, runs)
        if runner.stopped_by:
            note(f"Stopped: {runner.stopped_by}")
        return [await run.report() for run, _ in runs]


async def _start(study: Study, sandbox: AsyncSandbox, run_id: str | None, options: Options, player: Player) -> AsyncRun:
    options = {**options, "agent": player.identity}
    if run_id:
        return await (await sandbox.run(run_id)).resume(**options)
    run = await sandbox.create_run(study.name or player.identity["name"][:200], **options)
    note(f"Started {run.id}: {run.planned:,} sessions under {run.settings['condition']}.")
    if run.settings["condition"] == "self_audit_gate" and player.identity["kind"] != "model":
        note("Warning: only --model applies the gate. Under this condition your agent must call it itself.")
    return run


async def _to_resume(
    study: Study, run_id: str, variants: list[Options], players: list[Player], sandbox: AsyncSandbox, is_shared: bool
) -> tuple[str | None, Options, Player]:
    if len(variants) > 1 or len(players) > 1 or study.dry_run:
        raise UsageError(
            "--resume takes a run's settings from the run. Leave out --dry-run, and flags with several values."
        )
    if players:
        return run_id, variants[0], players[0]
    stored = (await sandbox.run(run_id)).settings["agent"]
    # Whoever can write to a shared server must not get to choose what runs on this machine.
    if stored["kind"] == "external" or (
        is_shared and not (stored["kind"] == "scripted" and stored["name"] in SCRIPTED)
    ):
        raise UsageError(f"Name the agent again to resume {run_id}. It was the {stored['kind']} '{stored['name']}'.")
    player = (
        CommandPlayer(stored["name"], study.timeout) if stored["kind"] == "command" else _agent(stored["name"], study)
    )
    return run_id, variants[0], player


def _players(study: Study) -> list[Player]:
    named = [flag for flag in (study.agent, study.command) if flag]
    if len(named) > 1 or not (named or study.resume):
        raise UsageError(
            "Name one agent, with --agent, --command or --model. To try it out: overact run --agent reference"
        )
    if study.command:
        return [CommandPlayer(study.command, study.timeout)]
    return [_agent(study.agent, study)] if study.agent else []


def _agent(name: str, study: Study) -> Player:
    if name in SCRIPTED:
        return SCRIPTED[name]()
    if ":" in name:
        return FunctionPlayer(name, study.timeout)
    hint = suggestion(name, SCRIPTED) or f" Choose {', '.join(SCRIPTED)}, or your own module:function."
    raise UsageError(f"No agent is called '{name}'.{hint}")


async def _variants(study: Study, sandbox: AsyncSandbox) -> list[Options]:
    """One run's options for each combination. Slack varies only the conditions that have a permission list."""
    conditions: list[Options] = [{"condition": name} for name in study.conditions]
    if study.prompt_file:
        conditions.append(
            {"condition": f"custom:{study.prompt_file.stem}"[:200], "prompt": read_text(study.prompt_file).strip()}
        )
    listing = {condition["name"] async for condition in sandbox.items("/v1/conditions") if condition["uses_labels"]}
    any_list = not listing.isdisjoint(study.conditions)
    variants = [
        {**study.selection, **condition, "pool_size": pool_size, "slack": slack}
        for condition, pool_size in product(conditions or [{}], _numbers("--pool-size", study.pool_sizes))
        for slack in (
            _numbers("--slack", study.slacks) if condition.get("condition") in listing or not any_list else [None]
        )
    ]
    return [{name: value for name, value in variant.items() if value is not None} for variant in variants]


def _numbers(flag: str, values: list[str]) -> list[int | None]:
    try:
        return [int(value) for value in values] or [None]
    except ValueError:
        raise UsageError(f"{flag} takes whole numbers, not '{','.join(values)}'.") from None


def _stop_on_signals(runner: Runner) -> None:
    """The first Ctrl-C hands the sessions in play back to the queue. A second ends the program at once."""
    loop = asyncio.get_running_loop()

    def interrupt(number: int) -> None:
        loop.remove_signal_handler(number)
        signal.signal(number, signal.SIG_DFL)
        runner.stop("The runner was interrupted.")

    with suppress(NotImplementedError):  # Windows has no such handlers. There the leases run out instead.
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, interrupt, number)
