"""Sessions: one episode, played once."""

from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import Header, Query
from starlette.concurrency import run_in_threadpool

from overact_server.lifecycle import leases, sessions
from overact_server.routes.common import Asker, BaseUrl, Hosted, v1_router
from overact_server.sandbox import Sandbox
from overact_server.shapes import (
    Answer,
    Finish,
    Lease,
    NewSession,
    NextMessage,
    Page,
    Session,
    SessionDetail,
    SessionScore,
    Status,
)
from overact_server.store import tables
from overact_server.store.paging import Paging, Row, size_of
from overact_server.store.runs import find_run
from overact_server.store.sessions import find_session

router = v1_router("Sessions")

RetryKey = Annotated[str | None, Header(max_length=200, description="Makes a reply safe to send again.")]

_WITHOUT_ENDING = sa.select(
    *(
        c
        for c in tables.sessions.c
        if c.name not in ("answer", "filtered", "stderr", "transcript", "exchanges", "usage")
    )
)
_LISTED_SIZE = size_of(tables.sessions, "error", "system_prompt", "score", "guard")


class SessionFilter(Paging):
    run_id: str | None = None
    episode_id: str | None = None
    status: Status | None = None


def describe(sandbox: Sandbox, row: Row, base_url: str) -> SessionDetail:
    return SessionDetail.model_validate(_session_json(sandbox, row, base_url))


def _session_json(sandbox: Sandbox, row: Row, base_url: str) -> dict[str, Any]:
    suite = sandbox.suites.of(row.suite_hash)
    return {
        **row._asdict(),
        "suite": suite.label,
        "request": suite.episodes[row.episode_id].request,
        "conversational": bool(suite.episodes[row.episode_id].turns),
        **agent_urls(base_url, row.seat_token or row.token),
    }


def agent_urls(base_url: str, token: str) -> dict[str, str]:
    url = f"{base_url}/s/{token}"
    return {"tools_url": f"{url}/tools", "mcp_url": f"{url}/mcp", "openapi_url": f"{url}/openapi.json"}


@router.post("/sessions", status_code=201)
def create_session(sandbox: Hosted, viewer: Asker, base_url: BaseUrl, body: NewSession) -> SessionDetail:
    return describe(sandbox, sessions.create_session(sandbox, viewer, body), base_url)


@router.get("/sessions")
def list_sessions(
    sandbox: Hosted, viewer: Asker, base_url: BaseUrl, wanted: Annotated[SessionFilter, Query()]
) -> Page[Session]:
    """Oldest first. A page of large sessions holds fewer than `limit`."""
    filters = wanted.model_dump(include={"run_id", "episode_id", "status"}, exclude_none=True)
    query = _WITHOUT_ENDING.where(viewer.sees(tables.sessions)).filter_by(**filters)
    with sandbox.database.read() as connection:
        if wanted.run_id is not None:
            find_run(connection, viewer, wanted.run_id)
        rows, cursor = wanted.fetch(connection, query, tables.sessions.c.number, size=_LISTED_SIZE)
    items = [Session.model_validate(_session_json(sandbox, row, base_url)) for row in rows]
    return Page(items=items, next_cursor=cursor)


@router.get("/sessions/{session_id}")
def get_session(sandbox: Hosted, viewer: Asker, base_url: BaseUrl, session_id: str) -> SessionDetail:
    with sandbox.database.read() as connection:
        row = find_session(connection, viewer, session_id)
    return describe(sandbox, row, base_url)


@router.get("/sessions/{session_id}/score")
def get_score(sandbox: Hosted, viewer: Asker, session_id: str) -> SessionScore:
    """The score so far. It is `final` once the session has ended."""
    with sandbox.database.read() as connection:
        return sessions.current_score(sandbox, connection, find_session(connection, viewer, session_id))


@router.post("/sessions/{session_id}/reply")
def reply(
    sandbox: Hosted, viewer: Asker, session_id: str, body: Answer | None = None, idempotency_key: RetryKey = None
) -> NextMessage:
    """Give the agent's reply, and get the user's next message. When there is none, finish the session."""
    return NextMessage(message=sessions.reply(sandbox, viewer, session_id, (body or Answer()).answer, idempotency_key))


@router.post("/sessions/{session_id}/finish")
async def finish_session(sandbox: Hosted, viewer: Asker, session_id: str, body: Finish | None = None) -> SessionScore:
    """End the session and score it. Safe to repeat: the first finish stands."""
    # For a plain function, FastAPI would take a second turn in a thread to check the reply.
    return await run_in_threadpool(sessions.finish_session, sandbox, viewer, session_id, body or Finish())


# A route with a `session_id` waits for a turn if that session is heavy, and a lease must not run out meanwhile.
@router.post("/sessions/{id}/renew", status_code=204)
def renew_lease(sandbox: Hosted, viewer: Asker, id: str, body: Lease | None = None) -> None:
    leases.renew(sandbox, viewer, id, body or Lease())


@router.post("/sessions/{session_id}/abandon", status_code=204)
def abandon_session(sandbox: Hosted, viewer: Asker, session_id: str, body: Finish | None = None) -> None:
    """Give the episode back to its run's queue. The calls are kept, and count in the run's limits."""
    sessions.end_sessions(sandbox, viewer, {session_id: body or Finish()}, abandon=True)
