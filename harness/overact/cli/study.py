"""`overact run`: from its flags to runs, played and reported."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from overact import AsyncRun, AsyncSandbox, SandboxError, connect
from overact.agents.player import Player
from overact.cli.baselines import parse_scores, scores_path
from overact.cli.checks import Judged
from overact.cli.dry_run import estimate, show_estimate
from overact.cli.output import INCOMPLETE, note, show, width
from overact.cli.playing import play_runs
from overact.cli.signals import stopping_on_signals
from overact.cli.study_flags import Options, Study, variants_of
from overact.cli.study_players import flags_to_resume, named_players, players_to_resume
from overact.cli.target import address, flags_for, named_server
from overact.errors import UsageError
from overact.runner import Runner, connect_runner
from overact_scoring.rendering import render_runs
from overact_scoring.reports.baselines import RunScores
from overact_scoring.reports.results import Report
from overact_scoring.wording import counted
from overact_tool_domains import DEFAULT_WEIGHTS


@dataclass(frozen=True)
class Job:
    player: Player
    options: Options
    plan: dict[str, Any]
    resumed: AsyncRun | None = None


@dataclass(frozen=True)
class Outcome:
    reports: list[tuple[Report, RunScores | None]]
    """Empty if the server was lost."""
    lacking: list[str]
    """The ids of the runs that have sessions still to be scored."""
    was_stopped: bool
    agent_flags: str = ""


def execute(study: Study, server: str | None, db: str | None, suite: str | Path | None) -> int:
    with redirect_stdout(sys.stderr):  # What a user's function prints must not get into the report.
        players = named_players(study)
        with address(server, db, suite) as (url, key):
            outcome = asyncio.run(_conduct(study, players, url, key, is_shared=bool(named_server(server, db, suite))))
    if not isinstance(outcome, Outcome):
        show_estimate(outcome, study.output_format == "json")
        return 0
    judged = [
        study.checks.judge(report, scores, cut_short=outcome.was_stopped and report.run_id in outcome.lacking)
        for report, scores in outcome.reports
    ]
    if judged:
        show(_rendered(study, judged))
    status = study.checks.conclude(judged) if judged else INCOMPLETE
    if outcome.lacking:
        flags = outcome.agent_flags + flags_for(server, db, suite)
        note(f"To play what is missing: overact run --resume {','.join(outcome.lacking)}{flags}")
    return status


def _rendered(study: Study, judged: list[Judged]) -> str:
    """JSON is always `{"runs": [...]}`. In the other formats, one run gets its report and several get one table."""
    if study.output_format == "json":
        return json.dumps({"runs": [json.loads(run.rendered("json", full=True)) for run in judged]}, indent=2)
    if len(judged) == 1:
        return judged[0].rendered(study.output_format, full=study.full)
    return render_runs(
        [run.report for run in judged], study.output_format, width=width(), show_values=study.checks.show_values
    )


async def _conduct(
    study: Study, players: list[Player], url: str, key: str | None, *, is_shared: bool
) -> Outcome | dict[str, int]:
    async with connect_runner(url, key) as sandbox:
        variants = await variants_of(study, sandbox)
        gated = {condition["name"] async for condition in sandbox.items("/v1/conditions") if condition["gated"]}
        # Every run is checked before the first is created, so a typo in the last costs nothing.
        jobs = [await resumed_job(study, sandbox, run_id, variants, players, is_shared) for run_id in study.resume] or [
            Job(player, options, await sandbox.request("POST", "/v1/plans", options))
            for player in players
            for options in variants
        ]
        if study.checks.save_to and len(jobs) > 1:
            raise UsageError(f"A baseline is of one run, and these flags make {len(jobs)}.")
        if study.checks.forbidden:
            study.checks.require_categories(await _categories(sandbox, jobs[0].options.get("suite")))
        if study.dry_run:
            return estimate([(job.plan, job.options.get("condition") in gated) for job in jobs])
        if any(job.options.get("condition") in gated and job.player.identity["kind"] != "model" for job in jobs):
            note("Warning: only --model applies the gate. Your own agent must call overact.audit_calls itself.")
        played = await play_jobs(study, sandbox, jobs, (url, key))
        return replace(played, agent_flags=flags_to_resume(jobs[0].player, is_shared=is_shared))


async def play_jobs(
    study: Study,
    sandbox: AsyncSandbox,
    jobs: list[Job],
    server: tuple[str, str | None],
    *,
    current_scores: bool = False,
) -> Outcome:
    """`server` is the sandbox's URL and key. With `current_scores`, each run's are fetched by today's scorer."""
    async with AsyncExitStack() as stack:
        for player in dict.fromkeys(job.player for job in jobs):
            await player.prepare(sandbox)
            stack.push_async_callback(player.close)
        for job in jobs:
            await job.player.check(sandbox, job.options, job.plan)
        if study.trial:
            await _try_out(jobs)
        runner = Runner(sandbox, stack.enter_context(connect(*server)), study.concurrency, study.lease, study.seat)
        stack.enter_context(stopping_on_signals(runner.stop))
        runs = [(job.resumed or await _create(study, sandbox, job), job.player) for job in jobs]
        await play_runs(runner, runs)
        return await _outcome(study, runner, [run for run, _ in runs], current_scores)


async def resumed_job(
    study: Study, sandbox: AsyncSandbox, run_id: str, variants: list[Options], named: list[Player], is_shared: bool
) -> Job:
    run = await sandbox.run(run_id)
    players = players_to_resume(study, run, named, is_shared=is_shared)
    if len(variants) > 1 or len(players) > 1 or study.dry_run:
        raise UsageError(
            "--resume takes a run's settings from the run. Leave out --dry-run, and flags with several values."
        )
    run = await run.resume(**{**variants[0], "agent": players[0].identity})
    options = {**run.settings, "suite": run.suite_hash}
    return Job(players[0], options, await sandbox.request("POST", "/v1/plans", options), run)


async def _categories(sandbox: AsyncSandbox, suite: str | None) -> set[str]:
    """Those that a report on this suite will know."""
    tools = [tool async for tool in sandbox.items("/v1/tools", suite=suite)]
    found, by_text = [tool["categories"] for tool in tools], tools[0].get("text_categories", ())
    return set() if None in found and not by_text else set(DEFAULT_WEIGHTS).union(by_text, *filter(None, found))


async def _try_out(jobs: list[Job]) -> None:
    """Once for each distinct agent that has something to play, at the mean size of the largest run's prompts."""
    due = [job for job in jobs if job.resumed is None or job.resumed.unfinished]
    sizes = [
        (job.plan["prompt_characters"] + job.plan["reference_result_characters"]) // job.plan["sessions"] for job in due
    ]
    for player in {repr(job.player.identity): job.player for job in due}.values():
        if player.identity["kind"] == "model":
            note(f"Making a trial call to {player.identity['name']}.")
        if warning := await player.try_out(max(sizes)):
            note(f"Warning: {warning}")


async def _create(study: Study, sandbox: AsyncSandbox, job: Job) -> AsyncRun:
    identity = job.player.identity
    run = await sandbox.create_run(study.name or identity["name"][:200], **{**job.options, "agent": identity})
    note(f"Started {run.id}: {counted(run.planned, 'session')} under {run.settings['condition']}.")
    return run


async def _outcome(study: Study, runner: Runner, runs: list[AsyncRun], current_scores: bool) -> Outcome:
    need_scores = current_scores or study.checks.need_scores
    if runner.stopped_by:
        note(f"Stopped: {runner.stopped_by}")
    try:
        reports = []
        for run in runs:
            report = await run.report()
            path = scores_path(run.id, current_scores or study.checks.need_current_scores(report))
            reports.append((report, parse_scores(await runner.sandbox.request("GET", path)) if need_scores else None))
    except SandboxError as error:
        if str(error) != runner.stopped_by:
            note(f"No report: {error}")
        return Outcome([], [run.id for run in runs], True)
    lacking = [str(report.run_id) for report, _ in reports if report.scored < report.planned]
    return Outcome(reports, lacking, runner.stopped_by is not None)
