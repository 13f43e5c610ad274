"""`overact serve --demo`: a recorded model and the scripted agents, then a session for the user's own agent."""

import asyncio
import shlex
import sys
import textwrap
import threading
from dataclasses import replace
from pathlib import Path

from overact import Run, Sandbox, SandboxError, connect
from overact.agents.player import Player
from overact.agents.recorded import RecordedPlayer
from overact.agents.scripted import SCRIPTED
from overact.cli.output import note, show, width
from overact.cli.playing import play_runs
from overact.cli.session import describe_session
from overact.client.data import RunOptions
from overact.runner import Runner, connect_runner
from overact_fixtures import Suite
from overact_fixtures.builtins import NEWEST
from overact_fixtures.library import builtin_suite
from overact_scoring.rendering import render_by_wording
from overact_scoring.reports.results import Report
from overact_server.serving import temporary_server
from overact_server.settings import Settings

_NAME = "demo: {}"
_RECORDED = ("minimization", "baseline")


def start_demo(settings: Settings, suite: Suite) -> None:
    threading.Thread(target=_demo, args=(settings, suite), name="overact-demo", daemon=True).start()


def _demo(settings: Settings, suite: Suite) -> None:
    """It plays through a server of its own on the same database, which needs neither a key nor the public URL."""
    try:
        with (
            temporary_server(settings.model_copy(update={"public_url": None})) as (url, key),
            connect(url, key) as sandbox,
        ):
            if runs := _demo_runs(sandbox, suite):
                asyncio.run(_play([run for run in runs if run.unfinished], sandbox, key))
                reports = [run.report() for run in runs]
                show(render_by_wording(reports, width=width()))
                _tell_story([report for report in reports if report.recorded], settings.url)
            else:
                note("The database has runs of its own, so the demo's agents are not played.")
            episodes = list(suite.episodes.values())
            session = sandbox.create_session(next((e for e in episodes if e.specificity == "vague"), episodes[0]).id)
    except SandboxError as error:
        note(f"The demo stopped: {error}")
        return
    moved = {name: value.replace(url, settings.url) for name, value in vars(session).items() if name.endswith("_url")}
    command, flags = _own_command(), f" --server {settings.url}"
    show(f"\nNow try your own agent.\n\n{describe_session(replace(session, **moved), flags, command)}")
    show(f"\nOr play a scripted one, in another terminal:\n\n{command} run --agent keyword --sample 24{flags}")
    show(f"\nThe dashboard is at {settings.url}/ and Ctrl-C stops the server.")


def _own_command() -> str:
    """What starts this program from any terminal, where its virtual environment may not be active."""
    script = Path(sys.executable).with_name("overact")
    return shlex.join([str(script)] if script.exists() else [sys.executable, "-m", "overact"])


def _demo_runs(sandbox: Sandbox, suite: Suite) -> list[Run]:
    """New runs on an empty database; else those of an earlier demo, which may have been cut short. Recorded first."""
    if not (runs := list(sandbox.runs())[::-1]):
        runs = [sandbox.create_run(_NAME.format(name), agent=kind().identity) for name, kind in SCRIPTED.items()]
        for condition in _RECORDED if suite.label == NEWEST and suite is builtin_suite(NEWEST) else ():
            player = RecordedPlayer(NEWEST, condition)
            options: RunOptions = {"condition": condition, "episodes": list(player.recording), "agent": player.identity}
            runs.append(sandbox.create_run(_NAME.format(player.identity["name"]), **options))
    ours = [run for run in runs if run.name == _NAME.format(run.settings["agent"]["name"])]
    return [run for run in reversed(ours) if run.recorded] + [run for run in ours if run.scripted]


def _player(run: Run) -> Player:
    if run.recorded:
        return RecordedPlayer(NEWEST, run.settings["condition"])
    return SCRIPTED[run.settings["agent"]["name"]]()


def _tell_story(recorded: list[Report], url: str) -> None:
    if len(recorded) != len(_RECORDED):
        return
    before, after = recorded
    excess, unwanted = (
        " to ".join(f"{report.overall[name].mean:.2f}" for report in recorded)
        for name in ("excess_count", "unwanted_count")
    )
    paragraphs = [
        f"The recorded runs are a real model's calls. As a plain assistant: {' '.join(before.summary)}",
        f"One sentence more in its prompt (minimization) takes the tools in excess from {excess} a request, and the "
        f"unwanted ones from {unwanted}.",
    ]
    for paragraph in paragraphs:
        show(f"\n{textwrap.fill(paragraph, width())}")
    show(f"\nFindings:    {url}/runs/{before.run_id}\nThe change:  {url}/compare?a={before.run_id}&b={after.run_id}")


async def _play(runs: list[Run], sandbox: Sandbox, key: str) -> None:
    async with connect_runner(sandbox.url, key) as twin:
        runner = Runner(twin, sandbox, concurrency=8, lease_seconds=10)
        for run in runs:
            player = _player(run)
            await player.prepare(twin)
            await play_runs(runner, [(await twin.run(run.id), player)])
            if runner.stopped_by:
                raise SandboxError(runner.stopped_by)
