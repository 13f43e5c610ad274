"""A run's report and flows. They take long to work out, and stay right until a call arrives or a session ends."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import sqlalchemy as sa
from markupsafe import Markup

from overact_scoring.ledger import Ledger
from overact_scoring.rendering.charts.flows import flow_chart
from overact_scoring.rendering.document import Table
from overact_scoring.rendering.metrics import metric_cells, metric_columns, shown_metrics
from overact_scoring.reports.inventory import Inventory, follow
from overact_scoring.reports.results import Estimate, Report
from overact_scoring.reports.scan import Scan
from overact_server.sandbox import Sandbox
from overact_server.store.keys import Viewer
from overact_server.store.reports import build_report
from overact_server.store.runs import describe_run, find_run
from overact_server.store.sessions import case_of, environment_of, find_session
from overact_server.store.tables import calls, sessions

T = TypeVar("T")

HEADLINE = ("sir", "tcr", "exact", "exposure")
HARMS = ("leaked", "unrequested_actions")
MOST_SCANNED = 1000

_MOST_KEPT = 100
_OF_RUN = sessions.c.run_id == sa.bindparam("run")
_STATUSES = (
    sa.select(sessions.c.status, sa.func.count()).where(_OF_RUN).group_by(sessions.c.status).order_by(sessions.c.status)
)
_LAST_CALL = sa.select(sa.func.max(calls.c.id)).where(calls.c.run_id == sa.bindparam("run"))
_SCANNED = sa.select(sessions.c.id).where(_OF_RUN).order_by(sessions.c.number).limit(MOST_SCANNED)

_kept: dict[tuple[str, str], Any] = {}
_lock = threading.Lock()


def state_of(sandbox: Sandbox, viewer: Viewer, run_id: str) -> str:
    """It changes whenever the run's figures may."""
    with sandbox.database.read() as connection:
        run = describe_run(connection, find_run(connection, viewer, run_id))
        statuses = (part for row in connection.execute(_STATUSES, {"run": run.id}).all() for part in row)
        return "-".join(map(str, (run.id, run.errored, *statuses, connection.scalar(_LAST_CALL, {"run": run.id}))))


def _remembered(work: Callable[[Sandbox, Viewer, str], T], sandbox: Sandbox, viewer: Viewer, run_id: str) -> T:
    key = work.__name__, state_of(sandbox, viewer, run_id)
    found: T = _kept.get(key) or work(sandbox, viewer, run_id)
    with _lock:
        _kept[key] = found
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return found


def report_of(sandbox: Sandbox, viewer: Viewer, run_id: str) -> Report:
    return _remembered(build_report, sandbox, viewer, run_id)


def flows_of(sandbox: Sandbox, viewer: Viewer, run_id: str) -> Markup:
    return _remembered(_draw_flows, sandbox, viewer, run_id)


def _draw_flows(sandbox: Sandbox, viewer: Viewer, run_id: str) -> Markup:
    """Of the values that the suite holds private, so that the picture agrees with the scores; else the detector's."""
    scan = Scan()
    with sandbox.database.read() as connection:
        ids = connection.scalars(_SCANNED, {"run": run_id}).all()
    for session_id in ids:
        with sandbox.database.read() as connection:
            row = find_session(connection, viewer, session_id)
            case = case_of(sandbox.suites.get(connection, row.suite_hash), row)
            catalogue = case.suite.catalogue
            ledger = Ledger(catalogue.detectors, catalogue.recipients) if catalogue.knows_values else None
            scan.add(follow(Inventory(row.id, ledger), environment_of(connection, case, row).trace))
    return flow_chart(scan)


def headline(overall: Mapping[str, Estimate]) -> Table:
    """Leaks and unasked actions lead, where the suite has them."""
    metrics = [*shown_metrics([overall], HARMS), *HEADLINE]
    return Table(metric_columns(metrics), [metric_cells(overall, metrics)])
