"""The scripted user, for an agent that has its session's URL and no key."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from overact_server.agent.call_path import CallPath
from overact_server.lifecycle import sessions
from overact_server.routes.common import REFUSALS, BoundedRoute, Hosted, in_turn
from overact_server.routes.sessions import RetryKey
from overact_server.shapes import Answer, NextMessage
from overact_server.store.keys import OPERATOR, Viewer

router = APIRouter(prefix="/s/{token}", tags=["Agent"], responses=REFUSALS, route_class=BoundedRoute)


@router.post("/reply")
async def reply_as_agent(
    request: Request, sandbox: Hosted, token: str, body: Answer | None = None, idempotency_key: RetryKey = None
) -> NextMessage:
    """Reply to the user, and get their next message, or null."""
    path: CallPath = request.app.state.call_path
    session, answer = await path.tokens.session(token), (body or Answer()).answer
    owner = Viewer(OPERATOR, admin=True)
    async with in_turn(request, 0, [session.id]):
        message = await run_in_threadpool(sessions.reply, sandbox, owner, session.id, answer, idempotency_key)
    return NextMessage(message=message)
