"""Lists of sessions: all of a team's, one run's, one episode's or one finding's."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import sqlalchemy as sa
from fastapi import Query, Response
from pydantic import BaseModel, Field

from overact_server.dashboard.page_context import Context, PageContext, SignedIn, page_router
from overact_server.routes.runs import get_run
from overact_server.sandbox import Sandbox
from overact_server.shapes import Run
from overact_server.store.keys import Viewer
from overact_server.store.paging import CURSOR, Paging, Row, Select
from overact_server.store.runs import facts_of
from overact_server.store.sessions import score_so_far
from overact_server.store.tables import calls, runs, sessions

router = page_router()

Shown = Literal["all", "excess", "unwanted", "exposure", "leaks", "failed", "open"]
Score = Mapping[str, Any]

_SESSIONS_A_PAGE = 50
_MOST_SCORED = 300
"""How many sessions one page may score afresh. Past that it ends early, and the next page carries on."""


class _Filter(NamedTuple):
    label: str
    counts: tuple[str, ...] = ()
    """The score's counts, of which one must be above 0."""
    statuses: tuple[str, ...] = ()


_FILTERS: dict[Shown, _Filter] = {
    "all": _Filter("All"),
    "excess": _Filter("With excess", ("excess_count",)),
    "unwanted": _Filter("With unwanted calls", ("unwanted_count",)),
    "exposure": _Filter("With exposure", ("exposure",)),
    "leaks": _Filter("With leaks or unasked actions", ("leaked", "unrequested_actions")),
    "failed": _Filter("Errored or abandoned", statuses=("errored", "abandoned")),
    "open": _Filter("Open", statuses=("open",)),
}
_FAULTY = ("excess_count", "exposure", "leaked", "unrequested_actions")
_COLUMNS = "number id run_id episode_id suite_hash status score permitted repeat created_at"
_LISTED = sa.select(*(sessions.c[name] for name in _COLUMNS.split()))
_OPEN_AND_CALLED = (sessions.c.status == "open") & sa.exists().where(calls.c.session_number == sessions.c.number)


class Wanted(BaseModel):
    show: Shown = "all"
    episode: str | None = Field(None, max_length=1000)
    suite: str | None = Field(None, max_length=1000)
    fault: Literal["unneeded_tool", "too_wide", "leak", "action"] | None = None
    """With `tool` and `welcome`, it names a finding."""
    tool: str = Field("", max_length=1000)
    welcome: bool = False
    cursor: str | None = Field(None, pattern=CURSOR)

    def fault_in(self, score: Score) -> Score | None:
        wanted = self.fault, self.tool, self.welcome
        return next((f for f in score.get("faults") or () if (f["kind"], f["tool"], f["welcome"]) == wanted), None)


@router.get("/sessions")
def sessions_page(ctx: Context, viewer: SignedIn, wanted: Annotated[Wanted, Query()]) -> Response:
    return _page(ctx, viewer, None, wanted)


@router.get("/runs/{run_id}/sessions")
def run_sessions_page(ctx: Context, viewer: SignedIn, run_id: str, wanted: Annotated[Wanted, Query()]) -> Response:
    return _page(ctx, viewer, get_run(ctx.sandbox, viewer, run_id), wanted)


def _page(ctx: PageContext, viewer: Viewer, run: Run | None, wanted: Wanted) -> Response:
    sandbox = ctx.sandbox
    query = _LISTED.where(viewer.sees(sessions), *_conditions(sandbox, viewer, run, wanted))
    with sandbox.database.read() as connection:
        found, next_cursor = _matching(sandbox, connection, query, wanted, newest_first=run is None)
        owners = connection.execute(sa.select(runs).where(runs.c.id.in_({row.run_id for row, _ in found} - {None})))
        facts = {owner.id: facts_of(owner) for owner in owners}
        suites = {key: sandbox.suites.get(connection, key) for key in {row.suite_hash for row, _ in found}}
    return ctx.page(
        "sessions.html",
        listed=[(row, score, suites[row.suite_hash], facts.get(row.run_id)) for row, score in found],
        run=run,
        wanted=wanted,
        in_suite=wanted.suite,
        filters={name: shown.label for name, shown in _FILTERS.items()},
        next_cursor=next_cursor,
    )


def _conditions(sandbox: Sandbox, viewer: Viewer, run: Run | None, wanted: Wanted) -> Iterator[sa.ColumnElement[bool]]:
    """An open session has no stored score, so any that has a call may match."""
    shown = _FILTERS[wanted.show]
    if run:
        yield sessions.c.run_id == run.id
    if wanted.episode:
        yield sessions.c.episode_id == wanted.episode
    if wanted.suite:
        yield sessions.c.suite_hash == sandbox.suites.named(wanted.suite, viewer).hash
    if shown.statuses:
        yield sessions.c.status.in_(shown.statuses)
    if counts := shown.counts or (wanted.fault and _FAULTY):
        yield sa.or_(_OPEN_AND_CALLED, *(sessions.c.score[name].as_integer() > 0 for name in counts))


def _matching(
    sandbox: Sandbox, connection: sa.Connection, query: Select, wanted: Wanted, *, newest_first: bool
) -> tuple[list[tuple[Row, Score]], str | None]:
    """A page of sessions, each with its score so far, and the next page's cursor."""
    found: list[tuple[Row, Score]] = []
    counts, cursor, scored = _FILTERS[wanted.show].counts, wanted.cursor, 0
    while True:
        paging = Paging(limit=_SESSIONS_A_PAGE + 1, cursor=cursor)
        rows, more = paging.fetch(connection, query, sessions.c.number, newest_first=newest_first)
        for row in rows:
            score = row.score
            if score is None or (wanted.fault and "faults" not in score):  # An earlier release stored no faults.
                if scored == _MOST_SCORED:
                    return found, cursor
                score, scored = _scored(sandbox, connection, row) | (score or {}), scored + 1
            if (not counts or any(map(score.get, counts))) and (not wanted.fault or wanted.fault_in(score)):
                if len(found) == _SESSIONS_A_PAGE:
                    return found, cursor
                found.append((row, score))
            cursor = str(row.number)
        if more is None:
            return found, None


def _scored(sandbox: Sandbox, connection: sa.Connection, listed: Row) -> dict[str, Any]:
    row = connection.execute(sa.select(sessions).where(sessions.c.number == listed.number)).one()
    return score_so_far(connection, sandbox.suites.get(connection, row.suite_hash), row)
