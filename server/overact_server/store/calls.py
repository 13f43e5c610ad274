"""Reading the log."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import AfterValidator, Field

from overact_environment.raw_json import loads
from overact_server import clock
from overact_server.sandbox import Sandbox
from overact_server.shapes import Call, Outcome, Page
from overact_server.store.keys import Viewer
from overact_server.store.narrowing import first_id_since, narrowed
from overact_server.store.paging import PAGE_CHARACTERS, Paging, Row, Select
from overact_server.store.runs import find_run
from overact_server.store.sessions import find_session
from overact_server.store.tables import api_keys, calls, runs, sessions

ALL_CALLS = sa.select(calls, sessions.c.id.label("session_id"), sessions.c.episode_id).join_from(
    calls, sessions, calls.c.session_number == sessions.c.number
)
_LAST_ID = sa.select(sa.func.max(calls.c.id))
CALL_SIZE = sa.func.length(calls.c.result) + 2 * sa.func.length(calls.c.raw_arguments)
_MOST_NEWS = 20_000
_FILTERED = ("team", "run_id", "session_id", "tool", "outcome", "excess")
_KINDS = ALL_CALLS.with_only_columns(*(ALL_CALLS.selected_columns[name] for name in _FILTERED)).distinct()
_ACCESS = (
    sa.select(sa.func.count(), sa.func.count(api_keys.c.revoked_at)),
    sa.select(sa.func.count(), sa.func.max(runs.c.number)),
)
_PLACES = {name: ALL_CALLS.selected_columns.keys().index(name) for name in Call.model_fields}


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
    unwanted: bool | None = None
    since: Annotated[datetime, AfterValidator(_in_range)] | None = Field(
        None, description="In UTC unless it has an offset."
    )


@dataclass(frozen=True)
class News:
    """What the calls after one id, up to the log's last, are like."""

    after: int
    last: int
    values: dict[str, set[object]]
    """For each column that a filter may name, the values that these calls have."""
    access: tuple[object, ...]
    """It changes when a key is made or revoked, or a run is made or deleted."""

    def may_match(self, wanted: Mapping[str, object], cursor: int) -> bool:
        is_among = all(wanted[name] in values for name, values in self.values.items() if name in wanted)
        return cursor < self.after or (cursor < self.last and is_among)


def news_after(sandbox: Sandbox, after: int) -> News:
    with sandbox.database.read() as connection:
        last = max(after, connection.scalar(_LAST_ID) or 0)
        after = last if last - after > _MOST_NEWS else after
        kinds = connection.execute(_KINDS.where(calls.c.id.between(after + 1, last))).all() if after < last else []
        access = tuple(tuple(connection.execute(query).one()) for query in _ACCESS)
    return News(after, last, {name: {kind[place] for kind in kinds} for place, name in enumerate(_FILTERED)}, access)


def list_calls(
    sandbox: Sandbox,
    viewer: Viewer,
    wanted: CallFilter,
    *,
    until: int | None = None,
    characters: int = PAGE_CHARACTERS,
) -> tuple[Page[Call], int]:
    """A page, oldest first, that ends at the call that fills `characters`; and the last id that was looked at."""
    with sandbox.database.read() as connection:
        last = (connection.scalar(_LAST_ID) or 0) if until is None else until
        matching = _matching(connection, viewer, wanted, last)
        ids, cursor = wanted.keys(connection, matching, calls.c.id, CALL_SIZE, characters)
        rows = connection.execute(ALL_CALLS.where(calls.c.id.in_(ids)).order_by(calls.c.id)).all() if ids else []
    return Page(items=[Call.model_validate(call_json(row)) for row in rows], next_cursor=cursor), last


def call_json(row: Row) -> dict[str, Any]:
    """From a row of `ALL_CALLS`."""
    call = {name: row[place] for name, place in _PLACES.items()}
    return call | {name: loads(call[name] or "null") for name in ("arguments", "result", "guard")}


def _matching(connection: sa.Connection, viewer: Viewer, wanted: CallFilter, last: int) -> Select:
    values = wanted.model_dump(include={"tool", "outcome", "excess", "unwanted"}, exclude_none=True)
    if not viewer.admin:
        values["team"] = viewer.team
    if wanted.run_id is not None:
        values["run_id"] = find_run(connection, viewer, wanted.run_id).id
    if wanted.session_id is not None:
        values["session_number"] = find_session(connection, viewer, wanted.session_id).number
    query, first = ALL_CALLS, int(wanted.cursor or 0) + 1
    if wanted.since is not None:
        since = clock.stamp(wanted.since)
        query, first = query.where(calls.c.at >= since), first_id_since(connection, since, first, last)
    return query.where(*narrowed(connection, values, first, last))
