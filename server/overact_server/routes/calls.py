"""The call log, in pages and as a stream."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Query
from sse_starlette import EventSourceResponse
from starlette.concurrency import run_in_threadpool

from overact_server.errors import ApiError
from overact_server.routes.common import Asker, GivenKey, Hosted, streaming, v1_router
from overact_server.shapes import Call, Page
from overact_server.store import calls
from overact_server.store.keys import identify
from overact_server.store.paging import CURSOR

router = v1_router("Calls")

Wanted = Annotated[calls.CallFilter, Query()]

_POLL_SECONDS = 0.25


@router.get("/calls")
def list_calls(sandbox: Hosted, viewer: Asker, wanted: Wanted) -> Page[Call]:
    """In the order in which they were recorded."""
    return calls.list_calls(sandbox, viewer, wanted)[0]


@router.get("/sessions/{id}/calls")
def list_session_calls(sandbox: Hosted, viewer: Asker, id: str, wanted: Wanted) -> Page[Call]:
    return calls.list_calls(sandbox, viewer, wanted.model_copy(update={"session_id": id}))[0]


@router.get("/calls/stream", **streaming("text/event-stream"))
async def stream_calls(
    sandbox: Hosted, key: GivenKey, wanted: Wanted, last_event_id: Annotated[str, Header(pattern=f"^$|{CURSOR}")] = ""
) -> EventSourceResponse:
    """The matching calls as server-sent events: those in the log, then each new one. An event's id is its call's.

    A call is sent once, as it stands then. Where a request has several solutions, ending the session can put
    earlier calls in excess: `/v1/calls` has the final word on `excess`.
    """
    wanted.cursor = last_event_id or wanted.cursor

    def advance() -> Page[Call]:
        """Reading the database, and not this process's memory, is what makes every worker's calls appear."""
        page, last = calls.list_calls(sandbox, identify(sandbox, key), wanted)
        wanted.cursor = page.next_cursor or str(max(last, int(wanted.cursor or 0)))
        return page

    async def events(page: Page[Call]) -> AsyncIterator[dict[str, str]]:
        while True:
            for call in page.items:
                yield {"id": str(call.id), "data": call.model_dump_json()}
            if page.next_cursor is None:
                await asyncio.sleep(_POLL_SECONDS)
            try:
                page = await run_in_threadpool(advance)
            except ApiError:  # The key was revoked, the run deleted or the database lost. A reconnect learns which.
                return

    return EventSourceResponse(events(await run_in_threadpool(advance)), sep="\n")
