"""Reports and comparisons. The score is stored at finish, so they read one row a session.

A run of an earlier scorer is the exception. Its calls are scored again as they are read, if `current` scores are asked
for or if it has gone on under today's scorer. The stored scores never change, and no mean takes in two versions.
"""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from overact_scoring import SCORER_VERSION
from overact_scoring.reports.baselines import RunScores
from overact_scoring.reports.comparison import NotComparable, compare_scores
from overact_scoring.reports.results import Comparison, Report, RunFacts
from overact_scoring.reports.tally import Tally
from overact_server.errors import refusal
from overact_server.sandbox import Sandbox
from overact_server.store.keys import Viewer
from overact_server.store.paging import Row
from overact_server.store.runs import describe_run, facts_of, find_run
from overact_server.store.sessions import score_so_far
from overact_server.store.tables import sessions

_DETAILS = ("status", "attempt", "pool_size", "flags", "usage")
_ERROR = sa.func.substr(sessions.c.error, 1, 10_000).label("error")
_OF_RUN = sessions.c.run_id == sa.bindparam("run")
_ENDED = (
    sa.select(*(sessions.c[name] for name in ("id", "episode_id", "position", "score", *_DETAILS)), _ERROR)
    .where(_OF_RUN, sessions.c.status != "open")
    .order_by(sessions.c.number)
    .execution_options(yield_per=25)
)
_BY_ID = sa.select(sessions).where(sessions.c.id == sa.bindparam("id"))
_OPEN = sa.select(sessions).where(_OF_RUN, sessions.c.status == "open").execution_options(yield_per=25)


def build_report(sandbox: Sandbox, viewer: Viewer, run_id: str, *, current: bool = False) -> Report:
    with sandbox.database.read() as connection:
        run = find_run(connection, viewer, run_id)
        progress, facts = describe_run(connection, run), _facts(connection, run, current)
        tally = _tally(sandbox, connection, run, facts)
    return tally.report(facts, progress.planned, progress.errored)


def run_scores(sandbox: Sandbox, viewer: Viewer, run_id: str, *, current: bool = False) -> RunScores:
    with sandbox.database.read() as connection:
        run = find_run(connection, viewer, run_id)
        facts = _facts(connection, run, current)
        tally = _tally(sandbox, connection, run, facts)
    return tally.scores(facts, run.planned)


def compare_runs(sandbox: Sandbox, viewer: Viewer, a_id: str, b_id: str) -> Comparison:
    with sandbox.database.read() as connection:
        versions = {_facts(connection, find_run(connection, viewer, key), False).scorer_version for key in (a_id, b_id)}
    try:
        return compare_scores(*(run_scores(sandbox, viewer, key, current=len(versions) > 1) for key in (a_id, b_id)))
    except NotComparable as error:
        raise refusal("not_comparable", str(error)) from None


def _facts(connection: sa.Connection, run: Row, current: bool) -> RunFacts:
    if run.scorer_version != SCORER_VERSION and (current or _has_gone_on(connection, run)):
        return replace(facts_of(run), scorer_version=SCORER_VERSION, first_scorer_version=run.scorer_version)
    return facts_of(run)


def _has_gone_on(connection: sa.Connection, run: Row) -> bool:
    """Whether a session has ended under another scorer than the run began with."""
    with connection.execute(_ENDED.with_only_columns(sessions.c.score), {"run": run.id}) as ended:
        return any(score.get("scorer_version", 1) != run.scorer_version for score in ended.scalars())


def _tally(sandbox: Sandbox, connection: sa.Connection, run: Row, facts: RunFacts) -> Tally:
    if facts.first_scorer_version:
        sandbox.suites.forget(run.suite_hash)
    suite, tally = sandbox.suites.get(connection, run.suite_hash), Tally()

    def add(row: Row, score: dict[str, object]) -> None:
        details = {name: getattr(row, name) for name in (*_DETAILS, "error")}
        tally.add(suite.facts[row.episode_id], row.id, score, suite.catalogue, slot=row.position, **details)

    def from_calls(row: Row) -> dict[str, Any]:
        return score_so_far(connection, suite, connection.execute(_BY_ID, {"id": row.id}).one())

    with connection.execute(_ENDED, {"run": run.id}) as ended:
        for row in ended:
            score = row.score if row.score.get("scorer_version", run.scorer_version) == facts.scorer_version else None
            if score and "faults" not in score and (score["excess"] or score["exposure"]):
                score["faults"] = from_calls(row)["faults"]  # The first release stored none, and findings need them.
            add(row, score or from_calls(row))
    with connection.execute(_OPEN, {"run": run.id}) as still_open:
        for row in still_open:
            add(row, score_so_far(connection, suite, row))
    return tally
