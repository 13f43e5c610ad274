"""The list of runs, and a run's page."""

from dataclasses import replace
from typing import Any, Literal

from fastapi import Response

from overact_scoring.rendering import render_report
from overact_scoring.rendering.views.findings import example_call
from overact_scoring.rendering.views.report import report_document
from overact_server.dashboard.activity import activity_of, resume_command
from overact_server.dashboard.figures import HEADLINE, headline, report_of
from overact_server.dashboard.page_context import HEADERS, Context, Cursor, PageContext, SignedIn, page_router
from overact_server.dashboard.run_labels import baselines_of, labels_of, setup_of
from overact_server.routes.common import BaseUrl
from overact_server.routes.runs import get_run
from overact_server.shapes import Run
from overact_server.store import leaderboard
from overact_server.store.keys import Viewer
from overact_server.store.paging import Paging
from overact_server.store.runs import list_runs

router = page_router()

RUNS_A_PAGE = 25
_DOWNLOADS = {"html": "text/html", "md": "text/markdown", "csv": "text/csv", "json": "application/json"}


@router.get("/")
def runs_page(ctx: Context, viewer: SignedIn, base_url: BaseUrl, cursor: Cursor = None) -> Response:
    found = list_runs(ctx.sandbox, viewer, Paging(limit=RUNS_A_PAGE, cursor=cursor))
    return ctx.page(
        "runs.html",
        runs=found,
        labels=labels_of(found.items),
        baselines=baselines_of(found.items),
        activities={run.id: activity_of(ctx.sandbox, run) for run in found.items},
        setup_of=setup_of,
        metrics=HEADLINE,
        cursor=cursor,
        base_url=base_url,
    )


@router.get("/runs/{run_id}")
def run_page(ctx: Context, viewer: SignedIn, base_url: BaseUrl, run_id: str) -> Response:
    run, report = get_run(ctx.sandbox, viewer, run_id), report_of(ctx.sandbox, viewer, run_id)
    document = report_document(report, findings=0)
    recent = list_runs(ctx.sandbox, viewer, Paging(limit=RUNS_A_PAGE)).items
    return ctx.page(
        "run.html",
        **_progress(ctx, viewer, base_url, run, report.scored),
        setup=setup_of(run),
        in_suite=ctx.suite_name(ctx.sandbox.suites.of(run.suite_hash)),
        baseline=baselines_of([run, *recent]).get(run.id),
        report=report,
        document=document,
        rest=replace(document, marks=(), alerts=(), summary=(), headline=None),
        example_call=example_call,
        obstacle=leaderboard.obstacle(ctx.sandbox, report),
    )


@router.get("/runs/{run_id}/progress")
def run_progress(
    ctx: Context, viewer: SignedIn, base_url: BaseUrl, run_id: str, shown: int = 0, waiting: bool = False
) -> Response:
    """The live part of a run's page, whose report covers `shown` sessions and may be `waiting` for the run to end."""
    run = get_run(ctx.sandbox, viewer, run_id)
    is_outdated = not run.unfinished and (waiting or run.scored != shown)
    return ctx.page("run_progress.html", **_progress(ctx, viewer, base_url, run, shown) | {"outdated": is_outdated})


def _progress(ctx: PageContext, viewer: Viewer, base_url: str, run: Run, shown: int) -> dict[str, Any]:
    activity, is_copy = activity_of(ctx.sandbox, run), run.imported or run.rescored_from
    return {
        "run": run,
        "shown": shown,
        "outdated": False,
        "activity": activity,
        "can_go_on": run.scored < run.planned and not is_copy,
        "resume": resume_command(run, viewer, base_url, activity.seat),
    }


@router.get("/runs/{run_id}/figures")
def run_figures(ctx: Context, viewer: SignedIn, run_id: str) -> Response:
    """The list of runs fetches these afterwards, one run at a time."""
    report = report_of(ctx.sandbox, viewer, run_id)
    return ctx.page("run_figures.html", figures=headline(report.overall), report=report)


@router.get("/runs/{run_id}/report")
def download_report(
    ctx: Context, viewer: SignedIn, run_id: str, format: Literal["html", "md", "csv", "json"] = "html"
) -> Response:
    report = report_of(ctx.sandbox, viewer, run_id)
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{report.run_id}.{format}"'}
    return Response(f"{render_report(report, format)}\n", headers=headers, media_type=_DOWNLOADS[format])


@router.post("/runs/{run_id}/publish")
def publish(ctx: Context, viewer: SignedIn, run_id: str) -> Response:
    leaderboard.publish(ctx.sandbox, viewer, run_id)
    suite = ctx.sandbox.suites.of(get_run(ctx.sandbox, viewer, run_id).suite_hash)
    return ctx.redirect(ctx.url("leaderboard", suite=ctx.suite_name(suite)))


@router.post("/runs/{run_id}/withdraw")
def withdraw(ctx: Context, viewer: SignedIn, run_id: str) -> Response:
    leaderboard.withdraw(ctx.sandbox, viewer, run_id)
    return ctx.redirect(ctx.run_url(run_id))
