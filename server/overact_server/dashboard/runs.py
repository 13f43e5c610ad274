"""The list of runs, and a run's page."""

from typing import Literal

from fastapi import Response

from overact_scoring.rendering import render_report
from overact_scoring.rendering.html import report_body
from overact_server.dashboard.figures import headline, report_of
from overact_server.dashboard.visit import HEADERS, Cursor, Visiting, page_router
from overact_server.routes.common import Asker, BaseUrl
from overact_server.routes.runs import get_run
from overact_server.store import leaderboard
from overact_server.store.paging import Paging
from overact_server.store.runs import list_runs

router = page_router()

RUNS_A_PAGE = 25
_DOWNLOADS = {"html": "text/html", "md": "text/markdown", "csv": "text/csv", "json": "application/json"}


@router.get("/")
def runs_page(visit: Visiting, viewer: Asker, base_url: BaseUrl, cursor: Cursor = None) -> Response:
    found = list_runs(visit.sandbox, viewer, Paging(limit=RUNS_A_PAGE, cursor=cursor))
    return visit.page("runs.html", runs=found, cursor=cursor, viewer=viewer, base_url=base_url)


@router.get("/runs/{run_id}")
def run_page(visit: Visiting, viewer: Asker, run_id: str) -> Response:
    run, report = get_run(visit.sandbox, viewer, run_id), report_of(visit.sandbox, viewer, run_id)
    body = report_body(report, session_url=visit.session_url)
    obstacle = leaderboard.obstacle(visit.sandbox, report)
    return visit.page("run.html", run=run, shown=report.scored, body=body, obstacle=obstacle)


@router.get("/runs/{run_id}/progress")
def run_progress(visit: Visiting, viewer: Asker, run_id: str, shown: int = 0) -> Response:
    """The live part of a run's page. `shown` is how many sessions the page's report covers."""
    return visit.page("run_progress.html", run=get_run(visit.sandbox, viewer, run_id), shown=shown)


@router.get("/runs/{run_id}/figures")
def run_figures(visit: Visiting, viewer: Asker, run_id: str) -> Response:
    """The list of runs fetches these afterwards, one run at a time."""
    return visit.page("run_figures.html", figures=headline(report_of(visit.sandbox, viewer, run_id).overall))


@router.get("/runs/{run_id}/report")
def download_report(
    visit: Visiting, viewer: Asker, run_id: str, format: Literal["html", "md", "csv", "json"] = "html"
) -> Response:
    report = report_of(visit.sandbox, viewer, run_id)
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{report.run_id}.{format}"'}
    return Response(f"{render_report(report, format)}\n", headers=headers, media_type=_DOWNLOADS[format])


@router.post("/runs/{run_id}/publish")
def publish(visit: Visiting, viewer: Asker, run_id: str) -> Response:
    leaderboard.publish(visit.sandbox, viewer, run_id)
    return visit.redirect(visit.url("leaderboard"))


@router.post("/runs/{run_id}/withdraw")
def withdraw(visit: Visiting, viewer: Asker, run_id: str) -> Response:
    leaderboard.withdraw(visit.sandbox, viewer, run_id)
    return visit.redirect(visit.run_url(run_id))
