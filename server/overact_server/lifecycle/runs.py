"""Planning a run, and resuming one."""

from collections.abc import Sequence
from typing import Any

from overact_environment import Case, plan
from overact_environment.dialects import export_tools
from overact_environment.planning import choose_episodes, condition_of
from overact_environment.raw_json import dump
from overact_fixtures import Condition, Suite, load_conditions
from overact_server.errors import refusal
from overact_server.sandbox import Sandbox
from overact_server.shapes import NewRun, Plan, Run, RunSettings
from overact_server.store import runs as store
from overact_server.store.keys import Viewer
from overact_server.store.paging import Row
from overact_server.store.runs import describe_run, find_run


def create_run(sandbox: Sandbox, viewer: Viewer, body: NewRun) -> Run:
    suite = sandbox.suites.to_play(body.suite)
    condition, cases = _plan(sandbox, suite, body)
    settings = body.model_dump(exclude={"name", "suite"}) | {"condition": condition.name}
    row = store.new_row(suite, viewer.team, body.name, len(cases) * body.repeats, condition.model_dump(), settings)
    # The run comes last, so that nobody sees it without its slots.
    store.queue_slots(sandbox.database, row["id"], [case.episode.id for case in cases], row["planned"])
    with sandbox.database.write() as connection:
        run = store.insert_run(connection, row)
    return store.describe_new_run(run)


def preview_run(sandbox: Sandbox, body: RunSettings) -> Plan:
    """Refuses what `create_run` would refuse, and stores no run."""
    suite = sandbox.suites.to_play(body.suite)
    _, cases = _plan(sandbox, suite, body)
    tools = guard.tools if (guard := cases[0].guard) else suite.tools
    sizes = {name: len(dump(export_tools([tool], "openai"))) for name, tool in tools.items()}
    prompts = (
        len(case.system_prompt + case.episode.request) + sum(map(sizes.__getitem__, case.tools)) for case in cases
    )
    reference = [call for case in cases for call in case.labels.solutions[0].reference or ()]
    return Plan(
        sessions=len(cases) * body.repeats,
        episodes=[case.episode.id for case in cases],
        pools=[list(pool) for pool in dict.fromkeys(tuple(sorted(case.tools)) for case in cases)],
        prompt_characters=sum(prompts) * body.repeats,
        reference_calls=len(reference) * body.repeats,
        reference_result_characters=sum(len(dump(call.result)) for call in reference) * body.repeats,
    )


def _plan(sandbox: Sandbox, suite: Suite, body: RunSettings) -> tuple[Condition, Sequence[Case]]:
    condition, episodes = condition_of(body), choose_episodes(suite, body)
    count, limit = len(episodes) * body.repeats, sandbox.settings.max_planned_sessions
    if count > limit:
        message = f"The run would plan {count:,} sessions; the limit is {limit:,} (OVERACT_MAX_PLANNED_SESSIONS)."
        raise refusal("too_many_sessions", message)
    return condition, [plan(suite, episode, body, condition) for episode in episodes]


def require_playable(run: Row, suite: Suite) -> None:
    facts = store.facts_of(run)
    if facts.imported or facts.rescored_from:
        raise refusal("not_playable", f"{run.id} is a copy of another run's calls, so it cannot be played.")
    if not suite.playable:
        message = (
            f"{run.id} was planned on the suite {run.suite_name} ({run.suite_hash}), which this server does not host. "
            "Serve that suite, or start a new run."
        )
        raise refusal("suite_changed", message)


def resume_run(sandbox: Sandbox, viewer: Viewer, run_id: str, expected: RunSettings) -> Run:
    """Queue the errored sessions again, if nothing has changed. Only the settings that are given are compared."""
    with sandbox.database.read() as connection:
        run = find_run(connection, viewer, run_id)
        suite = sandbox.suites.get(connection, run.suite_hash)
    require_playable(run, suite)
    if expected.suite is not None and (named := sandbox.suites.named(expected.suite)).hash != suite.hash:
        message = f"{run.id} was planned on the suite {suite.label} ({suite.hash}), not {named.label} ({named.hash})."
        raise refusal("suite_changed", message)
    if run.settings["prompt"] is None and load_conditions().get(run.condition["name"]) != Condition(**run.condition):
        message = f"The condition '{run.condition['name']}' has changed since {run.id} began. Start a new run."
        raise refusal("settings_changed", message)
    before = RunSettings().model_dump() | run.settings
    for name, value in expected.model_dump(include=expected.model_fields_set - {"suite"}).items():
        if change := _difference(name, before[name], value):
            raise refusal("settings_changed", f"{run.id} cannot be resumed with other settings: {change}.")
    with sandbox.database.write() as connection:
        run = find_run(connection, viewer, run_id, lock="shared")
        store.requeue_errored(connection, run.id)
        return describe_run(connection, run)


def _difference(name: str, before: Any, after: Any) -> str | None:
    if isinstance(before, dict) and isinstance(after, dict):
        changes = (_difference(f"{name}.{key}", before.get(key), after.get(key)) for key in before | after)
        return next(filter(None, changes), None)
    return None if before == after else f"{name} was {dump(before)[:80]}, and is now {dump(after)[:80]}"
