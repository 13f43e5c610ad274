"""The list of runs, and a run's page."""

from dataclasses import replace
from typing import Literal

from fastapi import Response

from overact_scoring.rendering import render_report
from overact_scoring.rendering.views.findings import example_call
from overact_scoring.rendering.views.report import report_document
from overact_scoring.reports.results import NO_CALLS
from overact_server.dashboard.activity import activity_of, resume_command
from overact_server.dashboard.figures import HEADLINE, MOST_SCANNED, flows_of, headline, report_of, state_of
from overact_server.dashboard.page_context import HEADERS, Context, Cursor, SignedIn, page_router
from overact_server.dashboard.run_labels import baselines_of, labels_of, setup_of
from overact_server.routes.common import BaseUrl
from overact_server.routes.runs import get_run
from overact_server.store import leaderboard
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
def run_page(ctx: Context, viewer: SignedIn, base_url: BaseUrl, run_id: str, seen: str = "") -> Response:
    """While the run can go on its page asks again, and gets a 204 as long as it has `seen` all there is."""
    sandbox = ctx.sandbox
    figures, run = state_of(sandbox, viewer, run_id), get_run(sandbox, viewer, run_id)
    activity = activity_of(sandbox, run)
    if seen == (state := f"{figures}-{activity.state}-{activity.held}"):
        return Response(status_code=204, headers=HEADERS)
    can_go_on = run.scored < run.planned and not (run.imported or run.rescored_from)
    report, suite = report_of(sandbox, viewer, run_id), sandbox.suites.of(run.suite_hash)
    counts = {name: getattr(report, name) for name in ("scored", "errored", "unfinished", "complete")}
    run = run.model_copy(update=counts)  # A session may have ended meanwhile.
    document = report_document(report, findings=0)
    if is_playing := activity.state in ("playing", "not started"):
        document = replace(document, alerts=(), summary=[text for text in document.summary if text != NO_CALLS])
    recent = list_runs(sandbox, viewer, Paging(limit=RUNS_A_PAGE)).items
    guard = [section for section in document.sections if section.key == "guard"]
    others = [section for section in document.sections if section.key != "guard"]
    return ctx.page(
        "run.html",
        run=run,
        label=labels_of([run, *(other for other in recent if other.id != run.id)])[run.id],
        setup=setup_of(run),
        suite=suite,
        in_suite=suite.label,
        activity=activity,
        is_playing=is_playing,
        poll=can_go_on and ctx.here(seen=state),
        resume=resume_command(run, viewer, base_url, activity.seat),
        baseline=baselines_of([run, *recent]).get(run.id),
        report=report,
        document=document,
        figures=headline(report.overall),
        guard=guard,
        rest=replace(document, marks=(), alerts=(), summary=(), headline=None, sections=others),
        flows=ctx.url("runs", run.id, "flows", seen=figures),
        most_scanned=MOST_SCANNED,
        example_call=example_call,
        obstacle=leaderboard.obstacle(sandbox, report),
    )


@router.get("/runs/{run_id}/flows")
def run_flows(ctx: Context, viewer: SignedIn, run_id: str) -> Response:
    """A run's page fetches it afterwards, since it takes every call."""
    return ctx.page("run_flows.html", chart=flows_of(ctx.sandbox, viewer, run_id))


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
