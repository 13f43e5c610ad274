"""Runs: many sessions, planned together and handed out one at a time."""

import asyncio
import math
import time

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from overact_server.errors import ApiError
from overact_server.lifecycle import leases
from overact_server.lifecycle import runs as lifecycle
from overact_server.routes.common import Asker, BaseUrl, Hosted, Paged, in_turn, v1_router
from overact_server.routes.sessions import agent_urls, describe
from overact_server.shapes import (
    Advance,
    Advanced,
    Claim,
    NewRun,
    NewSeat,
    Page,
    Plan,
    Run,
    RunSettings,
    Seat,
    SessionDetail,
)
from overact_server.store import runs
from overact_server.store.paging import Row

router = v1_router("Runs")

_LONGEST_WAIT_SECONDS = 20


@router.post("/runs", status_code=201)
def create_run(sandbox: Hosted, viewer: Asker, body: NewRun) -> Run:
    return lifecycle.create_run(sandbox, viewer, body)


@router.post("/plans")
def preview_run(sandbox: Hosted, body: RunSettings) -> Plan:
    """Check a run's settings and size it up, without creating it."""
    return lifecycle.preview_run(sandbox, body)


@router.get("/runs")
def list_runs(sandbox: Hosted, viewer: Asker, paging: Paged) -> Page[Run]:
    """Newest first."""
    return runs.list_runs(sandbox, viewer, paging)


@router.get("/runs/{run_id}")
def get_run(sandbox: Hosted, viewer: Asker, run_id: str) -> Run:
    with sandbox.database.read() as connection:
        return runs.describe_run(connection, runs.find_run(connection, viewer, run_id))


@router.delete("/runs/{run_id}", status_code=204)
def delete_run(sandbox: Hosted, viewer: Asker, run_id: str) -> None:
    """Delete the run with its sessions and calls."""
    runs.delete_run(sandbox, viewer, run_id)


@router.post("/runs/{run_id}/resume")
def resume_run(sandbox: Hosted, viewer: Asker, run_id: str, body: RunSettings | None = None) -> Run:
    """Queue the errored sessions again. Refused if the suite, the prompt or any setting in the body has changed."""
    return lifecycle.resume_run(sandbox, viewer, run_id, body or RunSettings())


@router.post("/seats")
def seat(sandbox: Hosted, viewer: Asker, base_url: BaseUrl, body: NewSeat) -> Seat:
    """Your team's seat of this name, made at its first use. Its URLs never change, and lead to its latest session."""
    return Seat(name=body.name, **agent_urls(base_url, leases.seat_token(sandbox, viewer, body.name)))


@router.post(
    "/runs/{run_id}/next", response_model=SessionDetail, responses={204: {"description": "Nothing is queued."}}
)
async def next_session(
    request: Request, sandbox: Hosted, viewer: Asker, base_url: BaseUrl, run_id: str, body: Claim | None = None
) -> SessionDetail | Response:
    """Claim the next planned session under a lease. For a seat, the reply waits until its quiet period has passed."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while True:
        claimed = await run_in_threadpool(leases.claim, sandbox, viewer, run_id, body or Claim())
        if not isinstance(claimed, leases.NotQuiet):
            return _handed_out(request, claimed, base_url)[0] if claimed else Response(status_code=204)
        if time.monotonic() + claimed.seconds_left > deadline:
            message = "The seat's quiet period (OVERACT_SEAT_QUIET_SECONDS) has not passed yet. Ask again."
            raise ApiError(409, "seat_not_quiet", message, {"Retry-After": str(math.ceil(claimed.seconds_left))})
        await asyncio.sleep(claimed.seconds_left)


@router.post("/runs/{run_id}/advance")
async def advance(
    request: Request, sandbox: Hosted, viewer: Asker, base_url: BaseUrl, run_id: str, body: Advance
) -> Advanced:
    """Finish several sessions, then claim several, with fewer requests and commits than one at a time would take.

    The finishes stand even if the claim is refused. A session whose lease ran out has the status `abandoned`.
    """
    async with in_turn(request, 0, body.finish):
        scores, claimed = await run_in_threadpool(leases.advance, sandbox, viewer, run_id, body)
    return Advanced(scores=scores, sessions=_handed_out(request, claimed, base_url))


def _handed_out(request: Request, rows: list[Row], base_url: str) -> list[SessionDetail]:
    """Their first calls then need not look them up."""
    for row in rows:
        request.app.state.call_path.tokens.remember(row)
    return [describe(request.app.state.sandbox, row, base_url) for row in rows]
