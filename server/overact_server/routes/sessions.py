"""Sessions: one episode, played once."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import Query
from starlette.concurrency import run_in_threadpool

from overact_server.routes.common import Asker, BaseUrl, Hosted, v1_router
from overact_server.shapes import Finish, Lease, NewSession, Page, Session, SessionDetail, SessionScore, Status
from overact_server.store import leases, sessions, tables
from overact_server.store.paging import Paging
from overact_server.store.runs import find_run

router = v1_router("Sessions")

_WITHOUT_ENDING = sa.select(
    *(c for c in tables.sessions.c if c.name not in ("answer", "filtered", "stderr", "transcript"))
)


class SessionFilter(Paging):
    run_id: str | None = None
    episode_id: str | None = None
    status: Status | None = None


@router.post("/sessions", status_code=201)
def create_session(sandbox: Hosted, viewer: Asker, base_url: BaseUrl, body: NewSession) -> SessionDetail:
    return sessions.create_session(sandbox, viewer, body, base_url)


@router.get("/sessions")
def list_sessions(
    sandbox: Hosted, viewer: Asker, base_url: BaseUrl, wanted: Annotated[SessionFilter, Query()]
) -> Page[Session]:
    """Oldest first."""
    filters = wanted.model_dump(include={"run_id", "episode_id", "status"}, exclude_none=True)
    query = _WITHOUT_ENDING.where(viewer.sees(tables.sessions)).filter_by(**filters)
    with sandbox.database.read() as connection:
        if wanted.run_id is not None:
            find_run(connection, viewer, wanted.run_id)
        rows, cursor = wanted.fetch(connection, query, tables.sessions.c.number)
        items = [Session.model_validate(sessions.session_json(sandbox, connection, row, base_url)) for row in rows]
    return Page(items=items, next_cursor=cursor)


@router.get("/sessions/{session_id}")
def get_session(sandbox: Hosted, viewer: Asker, base_url: BaseUrl, session_id: str) -> SessionDetail:
    with sandbox.database.read() as connection:
        return sessions.describe(sandbox, connection, sessions.find_session(connection, viewer, session_id), base_url)


@router.get("/sessions/{session_id}/score")
def get_score(sandbox: Hosted, viewer: Asker, session_id: str) -> SessionScore:
    """The score so far. It is `final` once the session has ended."""
    with sandbox.database.read() as connection:
        return sessions.current_score(sandbox, connection, sessions.find_session(connection, viewer, session_id))


@router.post("/sessions/{session_id}/finish")
async def finish_session(sandbox: Hosted, viewer: Asker, session_id: str, body: Finish | None = None) -> SessionScore:
    """End the session and score it. Safe to repeat: the first finish stands."""
    # For a plain function, FastAPI would take a second turn in a thread to check the reply.
    return await run_in_threadpool(sessions.finish_session, sandbox, viewer, session_id, body or Finish())


@router.post("/sessions/{session_id}/renew", status_code=204)
def renew_lease(sandbox: Hosted, viewer: Asker, session_id: str, body: Lease | None = None) -> None:
    leases.renew(sandbox, viewer, session_id, body or Lease())


@router.post("/sessions/{session_id}/abandon", status_code=204)
def abandon_session(sandbox: Hosted, viewer: Asker, session_id: str, body: Finish | None = None) -> None:
    """Give the episode back to its run's queue. The calls are kept, and the report shows their excess."""
    leases.abandon(sandbox, viewer, session_id, body or Finish())
