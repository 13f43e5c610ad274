"""A session's page."""

import json
from collections import defaultdict

import sqlalchemy as sa
from fastapi import Response

from overact_environment.environment import Overflow
from overact_scoring.metrics import reasons
from overact_scoring.metrics.session import score_of
from overact_server.dashboard.amending import EFFECTS, folder_for, ways_to_accept
from overact_server.dashboard.episodes import other_wordings
from overact_server.dashboard.example_calls import needed_call
from overact_server.dashboard.marking import MarkedCall, Story
from overact_server.dashboard.page_context import HEADERS, Context, Cursor, SignedIn, page_router
from overact_server.dashboard.verdict import figures, whole_score
from overact_server.lifecycle.sessions import current_score
from overact_server.routes.common import BaseUrl
from overact_server.routes.sessions import describe
from overact_server.shapes import Call, Exchange
from overact_server.store.calls import ALL_CALLS, CALL_SIZE, call_json
from overact_server.store.paging import Paging
from overact_server.store.runs import facts_of, find_run
from overact_server.store.sessions import case_of, environment_of, find_session, last_seq
from overact_server.store.tables import calls

router = page_router()

_CALLS_A_PAGE = 50
_OUTLINE = sa.select(calls.c.seq, calls.c.tool, calls.c.outcome, calls.c.turn).order_by(calls.c.seq)


@router.get("/sessions/{session_id}")
def session_page(
    ctx: Context, viewer: SignedIn, base_url: BaseUrl, session_id: str, cursor: Cursor = None, seen: str = ""
) -> Response:
    """While the session is open its page asks again, and gets a 204 as long as it has `seen` all there is.

    A page of calls is shown whole. Each of the others has a line, so that a link to any call finds it.
    """
    sandbox = ctx.sandbox
    with sandbox.database.read() as connection:
        row = find_session(connection, viewer, session_id)
        unstored, last = Overflow(**row.overflow or {}).unstored_calls, last_seq(connection, row.number)
        so_far = calls.c.session_number == row.number, calls.c.seq <= last
        outline = connection.execute(_OUTLINE.where(*so_far)).all()
        answered = sum(call.outcome != "unavailable" for call in outline)  # A real server's answer is filled in later.
        state = f"{row.status}-{last}-{answered}-{unstored}-{row.turn}-{row.answer is not None}"
        if seen == state:
            return Response(status_code=204, headers=HEADERS)
        suite = sandbox.suites.get(connection, row.suite_hash)
        case, score = case_of(suite, row), current_score(sandbox, connection, row)
        run = facts_of(find_run(connection, viewer, row.run_id)) if row.run_id else None
        logged, next_cursor = Paging(limit=_CALLS_A_PAGE, cursor=cursor).fetch(
            connection, ALL_CALLS.where(*so_far), calls.c.seq, size=CALL_SIZE
        )
        story = Story(case, environment_of(connection, case, row, last).trace, {call.seq for call in logged})
    session, in_suite = describe(sandbox, row, base_url), ctx.suite_name(suite)
    after: defaultdict[int, list[tuple[int, Exchange]]] = defaultdict(list)
    for number, exchange in enumerate(session.exchanges or ()):
        after[min(exchange.after_seq, last)].append((2 * number + 1, exchange))  # Its answer's place in the trace.
    shown, stopped = figures(score), {call.seq for call in outline if call.outcome == "stopped"}
    example = needed_call(case, score.solution, row.turn, score.called)
    command = example and ["curl", f"{session.tools_url}/{example.tool}", "-d", json.dumps(example.arguments)]
    return ctx.page(
        "session.html",
        session=session,
        run=run,
        suite=suite,
        in_suite=in_suite,
        episode=case.episode,
        wordings=[other for other in other_wordings(suite, case.episode) if other.rationale == case.episode.rationale],
        score=score,
        figures=shown,
        is_stale=row.status != "open" and shown != figures(score_of(story.judged)),
        reasons=list(reasons.of_session(story.judged)),
        whole_score=whole_score(score),
        story=story,
        outline=outline,
        calls={call.seq: MarkedCall(Call.model_validate(call_json(call)), story) for call in logged},
        exchanges_after=after,
        dropped=(session.filtered or [])[: -len(stopped) or None],  # The guard's come last, and are among the calls.
        ways_to_accept=ways_to_accept,
        effects=EFFECTS,
        folder=folder_for(sandbox, suite),
        base_url=base_url,
        team=row.team,
        example=example,
        example_command=command,
        unstored=unstored,
        state=state,
        cursor=cursor,
        next_cursor=next_cursor,
    )
