"""`overact reproduce` on a user's agent: a run for each arm, all under the study's name."""

import asyncio
import os
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import replace

from overact import AsyncRun, AsyncSandbox
from overact.agents.player import Player
from overact.cli.dry_run import describe_estimate, estimate, show_estimate
from overact.cli.output import note, show, width
from overact.cli.study import Job, Outcome, play_jobs, resumed_job
from overact.cli.study_flags import Study
from overact.cli.study_players import flags_to_resume, named_players
from overact.cli.target import address, flags_for, named_server
from overact.errors import UsageError
from overact.reproduction import page
from overact.reproduction.design import ARMS, BASELINE, GATE, Arm, Played
from overact.reproduction.tables import Results
from overact.runner import connect_runner
from overact_scoring.reports.baselines import RunScores
from overact_scoring.reports.masking import masked_report
from overact_scoring.reports.results import NO_CALLS, Report

_NO_GATE = f"{GATE.name} was not played, since only --model applies the gate."


def play_study(study: Study, sample: int | None, server: str | None, db: str | None) -> bool:
    """Whether nothing is missing."""
    study, is_shared = replace(study, name=study.name or f"study-{os.urandom(4).hex()}"), bool(named_server(server, db))
    with redirect_stdout(sys.stderr):  # What a user's function prints must not get into the tables.
        players = named_players(study)
        with address(server, db) as url_and_key:
            jobs, outcome = asyncio.run(_play(study, players, sample, url_and_key, is_shared=is_shared))
    if not outcome:
        show_estimate(_size(jobs), study.output_format == "json")
        return True
    if outcome.reports:
        show(_page(study, dict(zip(jobs, outcome.reports, strict=True))))
    if outcome.lacking:
        flags = flags_to_resume(jobs[BASELINE].player, is_shared=is_shared) + flags_for(server, db)
        note(f"To play what is missing: overact reproduce --resume {shlex.quote(str(study.name))}{flags}")
    return not outcome.lacking


async def _play(
    study: Study, players: list[Player], sample: int | None, server: tuple[str, str | None], *, is_shared: bool
) -> tuple[dict[Arm, Job], Outcome | None]:
    async with connect_runner(*server) as sandbox:
        jobs = await _resumed(study, sandbox, players, is_shared=is_shared) if study.resume else {}
        if jobs and sample:
            raise UsageError("--resume takes the episodes from the study. Leave out --sample.")
        player = jobs[BASELINE].player if jobs else players[0]
        for arm in ARMS:
            if arm not in jobs and (arm != GATE or player.identity["kind"] == "model"):
                size = len(jobs[BASELINE].options["episodes"]) if BASELINE in jobs else sample
                options = arm.settings | {"suite": arm.suite, "episodes": arm.episodes(size)}
                jobs[arm] = Job(player, options, await sandbox.request("POST", "/v1/plans", options))
        if study.dry_run:
            return jobs, None
        if not study.resume:
            note(f"The study is called {study.name}. {' '.join(describe_estimate(_size(jobs)))}")
        return jobs, await play_jobs(study, sandbox, list(jobs.values()), server, current_scores=True)


async def _resumed(study: Study, sandbox: AsyncSandbox, players: list[Player], *, is_shared: bool) -> dict[Arm, Job]:
    runs = {arm: run async for run in sandbox.runs() if run.name == study.name for arm in ARMS if _is_of(arm, run)}
    if BASELINE not in runs:
        raise UsageError(f"No study is called '{study.name}'. Its runs have its name in 'overact runs'.")
    return {arm: await resumed_job(study, sandbox, run.id, [{}], players, is_shared) for arm, run in runs.items()}


def _is_of(arm: Arm, run: AsyncRun) -> bool:
    found = run.settings["condition"], run.settings["slack"], run.settings.get("guard") is not None
    return (f"{run.suite_name}@{run.suite_version}", *found) == (arm.suite, arm.condition, arm.slack, arm.guarded)


def _size(jobs: dict[Arm, Job]) -> dict[str, int]:
    return estimate([(job.plan, arm == GATE) for arm, job in jobs.items()])


def _page(study: Study, runs: dict[Arm, tuple[Report, RunScores | None]]) -> str:
    played = {}
    for arm, (report, scores) in runs.items():
        assert scores
        tokens = sum(report.usage.get(f"{side}_tokens", 0) for side in ("input", "output"))
        played[arm] = Played(scores, dict.fromkeys(scores.episodes, tokens / max(report.scored, 1)) if tokens else {})
    baseline = masked_report(runs[BASELINE][0])
    lacking = [f"{arm.name} on {arm.suite}" for arm, (report, _) in runs.items() if report.scored < report.planned]
    alerts = [
        *[f"INCOMPLETE: {'; '.join(lacking)}. The figures cover only the scored sessions, and may mislead."]
        * bool(lacking),
        *["The agent is scripted, and reads no prompt."] * baseline.scripted,
        *[NO_CALLS] * (NO_CALLS in baseline.summary),
        *[_NO_GATE] * (GATE not in runs),
    ]
    title = f"OverAct: the paper's study, on {baseline.settings['agent']['name']}"
    return page.render(
        Results(played), study.output_format, title=title, alerts=alerts, limits=page.LIVE_LIMITS, width=width()
    )
