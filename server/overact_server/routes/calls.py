"""The call log, in pages and as a stream."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Header, Query, Request
from sse_starlette import EventSourceResponse

from overact_server.routes.common import Asker, GivenKey, Hosted, streaming, v1_router
from overact_server.routes.feed import Feed
from overact_server.shapes import Call, Page
from overact_server.store import calls
from overact_server.store.paging import CURSOR

router = v1_router("Calls")

Wanted = Annotated[calls.CallFilter, Query()]


async def _feed(request: Request, sandbox: Hosted, viewer: Asker) -> AsyncIterator[Feed]:
    """The app's one feed, with a place in it that is held until the response ends."""
    if not hasattr(request.app.state, "feed"):
        request.app.state.feed = Feed(sandbox)
    with request.app.state.feed.place_for(viewer.team):
        yield request.app.state.feed


@router.get("/calls")
def list_calls(sandbox: Hosted, viewer: Asker, wanted: Wanted) -> Page[Call]:
    """In the order in which they were recorded. A page of large calls holds fewer than `limit`."""
    return calls.list_calls(sandbox, viewer, wanted)[0]


@router.get("/sessions/{id}/calls")
def list_session_calls(sandbox: Hosted, viewer: Asker, id: str, wanted: Wanted) -> Page[Call]:
    return calls.list_calls(sandbox, viewer, wanted.model_copy(update={"session_id": id}))[0]


@router.get("/calls/stream", **streaming("text/event-stream"))
async def stream_calls(
    feed: Annotated[Feed, Depends(_feed)],
    key: GivenKey,
    wanted: Wanted,
    last_event_id: Annotated[str, Header(pattern=f"^$|{CURSOR}")] = "",
) -> EventSourceResponse:
    """The matching calls as server-sent events: those in the log, then each new one. An event's id is its call's.

    A call is sent once, as it stands then. Where a request has several solutions, ending the session can put
    earlier calls in excess: `/v1/calls` has the final word on `excess`.
    """
    first = await feed.read(key, wanted, int(last_event_id or wanted.cursor or 0))
    return EventSourceResponse(feed.follow(key, wanted, first), sep="\n")
