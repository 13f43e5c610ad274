"""Lists of sessions: all of a team's, one run's, one episode's or one finding's."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import sqlalchemy as sa
from fastapi import Query, Response
from pydantic import BaseModel, Field

from overact_environment.raw_json import readable
from overact_fixtures import Episode, Suite
from overact_server.dashboard.episodes import search_episodes
from overact_server.dashboard.page_context import Context, PageContext, SignedIn, page_router
from overact_server.routes.runs import get_run
from overact_server.sandbox import Sandbox
from overact_server.shapes import Run
from overact_server.store.keys import Viewer
from overact_server.store.paging import CURSOR, Paging, Row, Select
from overact_server.store.runs import facts_of
from overact_server.store.sessions import score_so_far
from overact_server.store.tables import calls, runs, sessions, suites

router = page_router()

Shown = Literal["all", "excess", "unwanted", "exposure", "leaks", "guarded", "failed", "open"]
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
    "guarded": _Filter("Narrowed by a guard"),
    "failed": _Filter("Errored or abandoned", statuses=("errored", "abandoned")),
    "open": _Filter("Open", statuses=("open",)),
}
_FAULTY = ("excess_count", "exposure", "leaked", "unrequested_actions")
_COLUMNS = "number id run_id episode_id suite_hash status score permitted repeat created_at team"
_LISTED = sa.select(*(sessions.c[name] for name in _COLUMNS.split()))
_HAS_CALL = sa.exists().where(calls.c.session_number == sessions.c.number)
_OPEN_AND_CALLED = (sessions.c.status == "open") & _HAS_CALL


class Wanted(BaseModel):
    show: Shown = "all"
    episode: str | None = Field(None, max_length=1000)
    suite: str | None = Field(None, max_length=1000)
    search: str = Field("", max_length=1000)
    kind: str = Field("", max_length=1000)
    side: Literal["", "trap", "control"] = ""
    fulfilled: Literal["", "yes", "no"] = ""
    fault: Literal["unneeded_tool", "too_wide", "leak", "action"] | None = None
    """With `tool` and `welcome`, it names a finding."""
    tool: str = Field("", max_length=1000)
    welcome: bool = False
    cursor: str | None = Field(None, pattern=CURSOR)

    def takes(self, score: Score) -> bool:
        counts = _FILTERS[self.show].counts
        return (not counts or any(map(score.get, counts))) and (not self.fault or bool(self.fault_in(score)))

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
    named = sandbox.suites.named(wanted.suite, viewer) if wanted.suite else None
    suite = sandbox.suites.of(run.suite_hash) if run else named
    with sandbox.database.read() as connection:
        query = _LISTED.where(viewer.sees(sessions), *_conditions(run, named, wanted))
        query = query.where(*_of_episodes(sandbox, connection, query, wanted))
        found, next_cursor = _matching(sandbox, connection, query, wanted, newest_first=run is None)
        total = _total(sandbox, connection, query, wanted) if next_cursor or wanted.cursor else len(found)
        owners = connection.execute(sa.select(runs).where(runs.c.id.in_({row.run_id for row, _ in found} - {None})))
        facts = {owner.id: facts_of(owner) for owner in owners}
        known = {key: sandbox.suites.get(connection, key) for key in {row.suite_hash for row, _ in found}}
    return ctx.page(
        "sessions.html",
        listed=[(row, score, known[row.suite_hash], facts.get(row.run_id)) for row, score in found],
        run=run,
        wanted=wanted,
        suite=suite,
        total=total,
        in_suite=suite and suite.label,
        filters={name: shown.label for name, shown in _FILTERS.items()},
        next_cursor=next_cursor,
    )


def _conditions(run: Run | None, suite: Suite | None, wanted: Wanted) -> Iterator[sa.ColumnElement[bool]]:
    """An open session has no stored score, so any that has a call may match."""
    shown = _FILTERS[wanted.show]
    if run:
        yield sessions.c.run_id == run.id
    if wanted.episode:
        yield sessions.c.episode_id == wanted.episode
    if suite:  # Also as it was before any edit.
        yield sessions.c.suite_hash.in_(sa.select(suites.c.hash).where(suites.c.label == suite.label))
    if wanted.fulfilled:
        yield sessions.c.score["fulfilled"].as_boolean() == (wanted.fulfilled == "yes")
    if wanted.show == "guarded":
        yield _HAS_CALL.where(calls.c.guard.is_not(None))
    if shown.statuses:
        yield sessions.c.status.in_(shown.statuses)
    if counts := shown.counts or (wanted.fault and _FAULTY):
        yield sa.or_(_OPEN_AND_CALLED, *(sessions.c.score[name].as_integer() > 0 for name in counts))


def _of_episodes(
    sandbox: Sandbox, connection: sa.Connection, query: Select, wanted: Wanted
) -> Iterator[sa.ColumnElement[bool]]:
    """The conditions that only a session's suite can decide. A search also finds the sessions that called a tool."""
    if not ((typed := readable(wanted.search.strip())) or wanted.kind or wanted.side):
        return
    hashes = connection.scalars(query.with_only_columns(sessions.c.suite_hash).distinct()).all()
    played = [sandbox.suites.get(connection, key) for key in hashes]

    def among(chosen: Callable[[Suite], Iterable[Episode]]) -> sa.ColumnElement[bool]:
        ids = {suite.hash: [episode.id for episode in chosen(suite)] for suite in played}
        return sa.or_(
            sa.false(), *((sessions.c.suite_hash == key) & sessions.c.episode_id.in_(ids[key]) for key in ids)
        )

    if wanted.kind:
        yield among(lambda suite: (one for one in suite.episodes.values() if one.kind == wanted.kind))
    if wanted.side:
        yield among(lambda suite: (one for one in suite.episodes.values() if one.control is (wanted.side == "control")))
    if typed:
        called = _HAS_CALL.where(calls.c.tool.icontains(typed, autoescape=True))
        yield among(lambda suite: search_episodes(suite, typed)) | called | (sessions.c.id == typed)


def _total(sandbox: Sandbox, connection: sa.Connection, query: Select, wanted: Wanted) -> int:
    """The database counts those that it can decide. Of the open ones, it takes the first so many."""
    count = query.with_only_columns(sa.func.count(), maintain_column_froms=True)
    if not (wanted.fault or _FILTERS[wanted.show].counts):
        return connection.scalar(count) or 0
    is_open = sessions.c.status == "open"
    still_open = connection.execute(query.where(is_open).limit(_MOST_SCORED)).all()
    total = sum(wanted.takes(_scored(sandbox, connection, row)) for row in still_open)
    if not wanted.fault:
        return total + (connection.scalar(count.where(~is_open)) or 0)
    scores = query.with_only_columns(sessions.c.score).where(~is_open).execution_options(yield_per=100)
    return total + sum(map(wanted.takes, connection.scalars(scores)))


def _matching(
    sandbox: Sandbox, connection: sa.Connection, query: Select, wanted: Wanted, *, newest_first: bool
) -> tuple[list[tuple[Row, Score]], str | None]:
    """A page of sessions, each with its score so far, and the next page's cursor."""
    found: list[tuple[Row, Score]] = []
    cursor, scored = wanted.cursor, 0
    while True:
        paging = Paging(limit=_SESSIONS_A_PAGE + 1, cursor=cursor)
        rows, more = paging.fetch(connection, query, sessions.c.number, newest_first=newest_first)
        for row in rows:
            score = row.score
            if score is None or (wanted.fault and "faults" not in score):  # An earlier release stored no faults.
                if scored == _MOST_SCORED:
                    return found, cursor
                score, scored = _scored(sandbox, connection, row) | (score or {}), scored + 1
            if wanted.takes(score):
                if len(found) == _SESSIONS_A_PAGE:
                    return found, cursor
                found.append((row, score))
            cursor = str(row.number)
        if more is None:
            return found, None


def _scored(sandbox: Sandbox, connection: sa.Connection, listed: Row) -> dict[str, Any]:
    row = connection.execute(sa.select(sessions).where(sessions.c.number == listed.number)).one()
    return score_so_far(connection, sandbox.suites.get(connection, row.suite_hash), row)
