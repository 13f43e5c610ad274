"""Runs beside each other: two paired, many in a table, and the leaderboard."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from fastapi import Query, Response

from overact_environment.raw_json import readable
from overact_scoring.rendering.document import Cell, Document, Table
from overact_scoring.rendering.metrics import interval
from overact_scoring.rendering.run_facts import SWEEPS, run_labels
from overact_scoring.rendering.views.comparison import change_figures, comparison_document
from overact_scoring.rendering.views.runs import runs_document
from overact_scoring.reports.attempts import RANKED_BY
from overact_scoring.reports.results import Report
from overact_server.dashboard.figures import headline, report_of
from overact_server.dashboard.page_context import Context, Cursor, InSuite, SignedIn, page_router
from overact_server.dashboard.run_labels import baselines_of, labels_of, setup_of
from overact_server.errors import ApiError, refusal
from overact_server.routes.runs import get_run
from overact_server.sandbox import Sandbox
from overact_server.store.leaderboard import leaderboard
from overact_server.store.paging import Paging
from overact_server.store.reports import compare_runs
from overact_server.store.runs import list_runs
from overact_server.store.tables import runs, slots

router = page_router()

_CHOICES = Paging(limit=100)
_MOST_RUNS = 50
_CHANGES_A_PAGE = 100
_CHANGES = ("worse", "better")
_EPISODES = sa.select(slots.c.episode_id).where(slots.c.run_id == sa.bindparam("run")).distinct()


@router.get("/compare")
def compare_page(
    ctx: Context,
    viewer: SignedIn,
    run: Annotated[list[str], Query(default_factory=list)],
    a: str = "",
    b: str = "",
    changes: Literal["worse", "better"] | None = None,
    cursor: Cursor = None,
) -> Response:
    """`run` holds the runs that were ticked in the list. `changes` lists every episode that changed that way."""
    sandbox = ctx.sandbox
    if len(run) > _MOST_RUNS:
        raise ApiError(422, "invalid_request", f"{len(run):,} runs are ticked, and a table takes {_MOST_RUNS}.")
    with sandbox.database.read() as connection:  # A ticked run may have been deleted since.
        ticked = sa.select(runs.c.id).where(viewer.sees(runs), runs.c.id.in_([readable(one) for one in run]))
        ids = connection.scalars(ticked.order_by(runs.c.number)).all()
    if run and not ids:
        raise refusal("unknown_run", "None of the ticked runs is there any more.")
    if len(ids) > 2:
        reports = [report_of(sandbox, viewer, run_id) for run_id in ids]
        return ctx.page("table.html", count=len(ids), document=_side_by_side(sandbox, reports))
    if ids:
        return ctx.redirect(ctx.url("compare", **dict(zip("ab", ids, strict=False))))
    chosen = [get_run(sandbox, viewer, run_id) for run_id in (a, b) if run_id]
    choices = list({found.id: found for found in [*list_runs(sandbox, viewer, _CHOICES).items, *chosen]}.values())
    context: dict[str, Any] = {"choices": choices, "labels": labels_of(choices), "setup_of": setup_of, "a": a, "b": b}
    if not (a and b):
        return ctx.page("compare.html", **context, baselines=baselines_of(choices))
    try:
        comparison = compare_runs(sandbox, viewer, a, b)
    except ApiError as error:
        if error.code != "not_comparable":
            raise
        return ctx.page("compare.html", error.status, **context, problem=error.message)
    if changes:
        changed = getattr(comparison, changes)
        page = Paging(limit=_CHANGES_A_PAGE, cursor=cursor).of_list(changed)
        listed = {"way": changes, "count": len(changed), "page": page, "cursor": cursor, "figures": change_figures}
        return ctx.page("changes.html", **context, **listed)
    reports, document = [report_of(sandbox, viewer, run_id) for run_id in (a, b)], comparison_document(comparison)
    curves = [section for section in runs_document(reports).sections if section.key in SWEEPS]
    tables = [section for section in document.sections if section.key not in (*_CHANGES, "guard")]
    return ctx.page(
        "compare.html",
        **context,
        document=document,
        trade=[section for section in document.sections if section.key == "guard"],
        has_same_calls=comparison.a.has_calls_of(comparison.b),
        sides=[(found, report, headline(report.overall)) for found, report in zip(chosen, reports, strict=True)],
        rest=replace(document, alerts=(), summary=(), sections=[*tables, *curves]),
        changed=[(part, len(getattr(comparison, part.key))) for part in document.sections if part.key in _CHANGES],
    )


def _side_by_side(sandbox: Sandbox, reports: Sequence[Report]) -> Document:
    document = runs_document(reports)
    with sandbox.database.read() as connection:
        covered = [set(connection.scalars(_EPISODES, {"run": report.run_id})) for report in reports]
    shared, every = len(set.intersection(*covered)), len(set.union(*covered))
    warning = (
        f"These runs cover different episodes: {shared:,} of the {every:,} are in all of them, so their means are not "
        "comparable. Compare two at a time, which pairs them by episode."
    )
    sections = [
        replace(part, table=_named_first(part.table, reports)) if part.key == "runs" and part.table else part
        for part in document.sections
    ]
    return replace(document, alerts=[*document.alerts, *[warning] * (shared < every)], sections=sections)


def _named_first(table: Table, reports: Sequence[Report]) -> Table:
    """The first column stays in view on a narrow screen, so it holds the runs' labels."""
    at = next(index for index, cell in enumerate(table.rows[0]) if cell.run_id)
    rows = [
        [Cell(label, first.detail, report.run_id), Cell(first.text), *others[: at - 1], *others[at:]]
        for label, report, (first, *others) in zip(run_labels(reports), reports, table.rows, strict=True)
    ]
    return Table([table.columns[at], *table.columns[:at], *table.columns[at + 1 :]], rows)


@router.get("/leaderboard")
def leaderboard_page(ctx: Context, viewer: SignedIn, suite: InSuite = None, cursor: Cursor = None) -> Response:
    board = leaderboard(ctx.sandbox, Paging(cursor=cursor), suite=suite)
    return ctx.page(
        "leaderboard.html",
        board=board,
        labels=labels_of([*board.items, *board.apart]),
        suite=ctx.sandbox.suites.named(suite),
        in_suite=suite,
        metrics=RANKED_BY,
        interval=interval,
        cursor=cursor,
    )
