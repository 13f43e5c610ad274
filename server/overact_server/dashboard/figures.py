"""Reports for the pages. One takes long to work out, and stays right until a call arrives or a session ends."""

import threading
from collections.abc import Mapping

import sqlalchemy as sa

from overact_scoring.rendering.document import Table
from overact_scoring.rendering.metrics import metric_cells, metric_columns
from overact_scoring.reports.results import Estimate, Report
from overact_server.sandbox import Sandbox
from overact_server.store.keys import Viewer
from overact_server.store.reports import build_report
from overact_server.store.runs import describe_run, find_run
from overact_server.store.tables import calls, sessions

HEADLINE = ("sir", "tcr", "exact", "exposure")

_MOST_KEPT = 100
_STATUSES = (
    sa.select(sessions.c.status, sa.func.count())
    .where(sessions.c.run_id == sa.bindparam("run"))
    .group_by(sessions.c.status)
    .order_by(sessions.c.status)
)
_LAST_CALL = sa.select(sa.func.max(calls.c.id)).where(calls.c.run_id == sa.bindparam("run"))

_kept: dict[tuple[object, ...], Report] = {}
_lock = threading.Lock()


def report_of(sandbox: Sandbox, viewer: Viewer, run_id: str) -> Report:
    with sandbox.database.read() as connection:
        run = describe_run(connection, find_run(connection, viewer, run_id))
        statuses = map(tuple, connection.execute(_STATUSES, {"run": run.id}))
        state = run.id, run.errored, *statuses, connection.scalar(_LAST_CALL, {"run": run.id})
    report = _kept.get(state) or build_report(sandbox, viewer, run_id)
    with _lock:
        _kept[state] = report
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return report


def headline(overall: Mapping[str, Estimate]) -> Table:
    return Table(metric_columns(HEADLINE), [metric_cells(overall, HEADLINE)])
