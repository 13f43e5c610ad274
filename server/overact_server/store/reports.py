"""Reports and comparisons. The score is stored at finish, so they read one row a session."""

import sqlalchemy as sa

from overact_scoring.reports.baselines import RunScores
from overact_scoring.reports.comparison import NotComparable, compare_scores
from overact_scoring.reports.results import Comparison, Report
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


def build_report(sandbox: Sandbox, viewer: Viewer, run_id: str) -> Report:
    with sandbox.database.read() as connection:
        run = find_run(connection, viewer, run_id)
        progress, tally = describe_run(connection, run), _tally(sandbox, connection, run)
    return tally.report(facts_of(run), progress.planned, progress.errored)


def run_scores(sandbox: Sandbox, viewer: Viewer, run_id: str) -> RunScores:
    with sandbox.database.read() as connection:
        run = find_run(connection, viewer, run_id)
        tally = _tally(sandbox, connection, run)
    return tally.scores(facts_of(run), run.planned)


def compare_runs(sandbox: Sandbox, viewer: Viewer, a_id: str, b_id: str) -> Comparison:
    try:
        return compare_scores(run_scores(sandbox, viewer, a_id), run_scores(sandbox, viewer, b_id))
    except NotComparable as error:
        raise refusal("not_comparable", str(error)) from None


def _tally(sandbox: Sandbox, connection: sa.Connection, run: Row) -> Tally:
    suite, tally = sandbox.suites.get(connection, run.suite_hash), Tally()

    def add(row: Row, score: dict[str, object]) -> None:
        details = {name: getattr(row, name) for name in (*_DETAILS, "error")}
        tally.add(suite.facts[row.episode_id], row.id, score, suite.catalogue, slot=row.position, **details)

    with connection.execute(_ENDED, {"run": run.id}) as ended:
        for row in ended:
            lacks_faults = "faults" not in row.score and (row.score["excess"] or row.score["exposure"])
            if lacks_faults:  # An earlier release stored the score, and findings need what the log still has.
                whole = connection.execute(_BY_ID, {"id": row.id}).one()
                row.score["faults"] = score_so_far(connection, suite, whole)["faults"]
            add(row, row.score)
    with connection.execute(_OPEN, {"run": run.id}) as still_open:
        for row in still_open:
            add(row, score_so_far(connection, suite, row))
    return tally
