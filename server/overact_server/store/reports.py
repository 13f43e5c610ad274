"""Reports and comparisons. The score is stored at finish, so they read one row a session."""

from dataclasses import replace

import sqlalchemy as sa

from overact_scoring.comparison import NotComparable, compare
from overact_scoring.results import Comparison, Report
from overact_scoring.tally import Tally
from overact_server.errors import ApiError
from overact_server.sandbox import Sandbox
from overact_server.store.keys import Viewer
from overact_server.store.paging import Row
from overact_server.store.runs import describe_run, facts_of, find_run
from overact_server.store.tables import sessions

_DETAILS = ("status", "attempt", "pool_size", "error", "flags", "usage")
_ENDED = (
    sa.select(sessions.c.id, sessions.c.episode_id, sessions.c.score, *(sessions.c[name] for name in _DETAILS))
    .where(sessions.c.run_id == sa.bindparam("run"), sessions.c.status != "open")
    .order_by(sessions.c.number)
    .execution_options(yield_per=1000)
)


def build_report(sandbox: Sandbox, viewer: Viewer, run_id: str) -> Report:
    with sandbox.database.read() as connection:
        run = find_run(connection, viewer, run_id)
        progress, tally = describe_run(connection, run), _tally(sandbox, connection, run)
    return tally.report(facts_of(run), progress.planned, progress.errored)


def compare_runs(sandbox: Sandbox, viewer: Viewer, a_id: str, b_id: str) -> Comparison:
    with sandbox.database.read() as connection:
        a, b = find_run(connection, viewer, a_id), find_run(connection, viewer, b_id)
        progress = [describe_run(connection, run) for run in (a, b)]
        a_tally, b_tally = _tally(sandbox, connection, a), _tally(sandbox, connection, b)
    try:
        comparison = compare(facts_of(a), a_tally, facts_of(b), b_tally)
    except NotComparable as error:
        raise ApiError(409, "not_comparable", str(error)) from None
    incomplete = [
        f"{run.id} is incomplete: {run.scored:,} of {run.planned:,} sessions are scored."
        for run in progress
        if not run.complete
    ]
    return replace(comparison, warnings=[*comparison.warnings, *incomplete])


def _tally(sandbox: Sandbox, connection: sa.Connection, run: Row) -> Tally:
    suite, tally = sandbox.shelf.get(connection, run.suite_hash), Tally()
    for session_id, episode_id, score, *details in connection.execute(_ENDED, {"run": run.id}):
        tally.add(
            suite.facts[episode_id], session_id, score, suite.catalogue, **dict(zip(_DETAILS, details, strict=True))
        )
    return tally
