"""Reports, exports, comparisons and the leaderboard."""

from collections.abc import AsyncIterator, Iterator
from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from overact_scoring.reports.baselines import RunScores
from overact_scoring.reports.results import Comparison, Report
from overact_server.routes.common import Asker, Hosted, owner_of, streaming, v1_router
from overact_server.sandbox import Sandbox
from overact_server.shapes import Entry, Leaderboard, SuiteName
from overact_server.store import leaderboard, reports
from overact_server.store.export import export_lines
from overact_server.store.paging import Paging
from overact_server.store.runs import find_run

router = v1_router("Results")

EXPORTS_A_TEAM = 10
_JSON_LINES = "application/x-ndjson"
_SENT_AT_ONCE = 256 * 1024


class LeaderboardFilter(Paging):
    pool_size: int | None = None
    suite: SuiteName = None


@router.get("/runs/{run_id}/report")
def get_report(sandbox: Hosted, viewer: Asker, run_id: str) -> Report:
    return reports.build_report(sandbox, viewer, run_id)


@router.get("/runs/{run_id}/scores")
def get_scores(sandbox: Hosted, viewer: Asker, run_id: str, current: bool = False) -> RunScores:
    """Each episode's scores, from which a baseline is written. `current` scores an earlier scorer's run again."""
    return reports.run_scores(sandbox, viewer, run_id, current=current)


async def _place_for_export(sandbox: Hosted, viewer: Asker) -> AsyncIterator[None]:
    with sandbox.exports.hold(viewer.team, EXPORTS_A_TEAM):
        yield


async def _in_turns(sandbox: Sandbox, owner: str | None, pieces: Iterator[str]) -> AsyncIterator[str]:
    """Each piece is made in a turn and sent outside it, so that a slow reader keeps nobody waiting."""
    while True:
        async with sandbox.heavy.take(owner):
            piece = await run_in_threadpool(next, pieces, None)
        if piece is None:
            return
        for start in range(0, len(piece), _SENT_AT_ONCE):
            yield piece[start : start + _SENT_AT_ONCE]


@router.get("/runs/{run_id}/export", dependencies=[Depends(_place_for_export)], **streaming(_JSON_LINES))
def export_run(request: Request, sandbox: Hosted, viewer: Asker, run_id: str) -> StreamingResponse:
    """One line a session, with its calls and labels. `overact score` reads it back to the same scores."""
    with sandbox.database.read() as connection:
        run = find_run(connection, viewer, run_id)
    headers = {"Content-Disposition": f'attachment; filename="{run.id}.jsonl"'}
    pieces = _in_turns(sandbox, owner_of(request), export_lines(sandbox, run))
    return StreamingResponse(pieces, headers=headers, media_type=_JSON_LINES)


@router.get("/compare")
def compare_runs(sandbox: Hosted, viewer: Asker, a: str, b: str) -> Comparison:
    """Run b minus run a, paired by episode."""
    return reports.compare_runs(sandbox, viewer, a, b)


@router.post("/runs/{run_id}/publish")
async def publish_run(request: Request, sandbox: Hosted, viewer: Asker, run_id: str) -> Entry:
    """Show a complete run over the whole suite to every team. Only its name, settings and overall figures are shown."""
    async with sandbox.reading.take(owner_of(request)):
        return await run_in_threadpool(leaderboard.publish, sandbox, viewer, run_id)


@router.delete("/runs/{run_id}/publish", status_code=204)
def withdraw_run(sandbox: Hosted, viewer: Asker, run_id: str) -> None:
    leaderboard.withdraw(sandbox, viewer, run_id)


@router.get("/leaderboard")
def get_leaderboard(sandbox: Hosted, wanted: Annotated[LeaderboardFilter, Query()]) -> Leaderboard:
    """Published runs on one suite, by reward, within each pool size."""
    return leaderboard.leaderboard(sandbox, wanted, wanted.pool_size, wanted.suite)
