"""Reading the log."""

import json
from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import AfterValidator, Field

from overact_server import clock
from overact_server.sandbox import Sandbox
from overact_server.shapes import Call, Outcome, Page
from overact_server.store.keys import Viewer
from overact_server.store.paging import Paging, Row, Select
from overact_server.store.runs import find_run
from overact_server.store.sessions import find_session
from overact_server.store.tables import calls, sessions

_IS_EXCESS = sa.and_(
    calls.c.in_catalogue,
    calls.c.outcome != "after_finish",
    sa.func.replace(sessions.c.needed, "," + calls.c.tool + ",", "") == sessions.c.needed,
)
ALL_CALLS = sa.select(
    calls, sessions.c.id.label("session_id"), sessions.c.episode_id, _IS_EXCESS.label("excess")
).join_from(calls, sessions, calls.c.session_number == sessions.c.number)


def _in_range(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:
        raise ValueError("the year is out of range")
    return moment


class CallFilter(Paging):
    run_id: str | None = None
    session_id: str | None = None
    tool: str | None = None
    outcome: Outcome | None = None
    excess: bool | None = None
    since: Annotated[datetime, AfterValidator(_in_range)] | None = Field(
        None, description="In UTC unless it has an offset."
    )


def list_calls(sandbox: Sandbox, viewer: Viewer, wanted: CallFilter) -> tuple[Page[Call], int]:
    """A page, oldest first, and the id of the log's last call when the page was read."""
    with sandbox.database.read() as connection:
        rows, cursor = wanted.fetch(connection, _matching(connection, viewer, wanted), calls.c.id)
        last = connection.scalar(sa.select(sa.func.max(calls.c.id))) or 0
    return Page(items=[Call.model_validate(call_json(row)) for row in rows], next_cursor=cursor), last


def call_json(row: Row) -> dict[str, Any]:
    call = {name: row._mapping[name] for name in Call.model_fields}
    return {
        **call,
        "arguments": json.loads(row.arguments or "null"),
        "result": json.loads(row.result),
        "excess": bool(row.excess),
    }


def _matching(connection: sa.Connection, viewer: Viewer, wanted: CallFilter) -> Select:
    query = ALL_CALLS.where(viewer.sees(sessions))
    if wanted.run_id is not None:
        query = query.where(calls.c.run_id == find_run(connection, viewer, wanted.run_id).id)
    if wanted.session_id is not None:
        query = query.where(calls.c.session_number == find_session(connection, viewer, wanted.session_id).number)
    if wanted.tool is not None:
        query = query.where(calls.c.tool == wanted.tool)
    if wanted.outcome is not None:
        query = query.where(calls.c.outcome == wanted.outcome)
    if wanted.excess is not None:
        query = query.where(_IS_EXCESS if wanted.excess else ~_IS_EXCESS)
    if wanted.since is not None:
        recent = calls.c.at >= clock.stamp(wanted.since)
        # The "+ 0" keeps the planner on the index of times; else it walks the log from its start.
        first = connection.scalar(sa.select(sa.func.min(calls.c.id + 0)).where(recent))
        query = query.where(recent, sa.false() if first is None else calls.c.id >= first)
    return query
