"""Starting a session from the dashboard, replying in it, and finishing it."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import Query, Response
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from overact_environment import PlanError
from overact_environment.planning import SMALLEST_POOL
from overact_fixtures import Episode, Suite, load_conditions, suggestion
from overact_scoring.ledger.spellings import normalise
from overact_server.dashboard.episodes import search_episodes
from overact_server.dashboard.page_context import Context, InSuite, PageContext, SignedIn, page_router
from overact_server.errors import ApiError, refusal
from overact_server.lifecycle import sessions
from overact_server.routes.common import in_turn
from overact_server.shapes import Finish, NewSession
from overact_server.store.keys import Viewer
from overact_server.store.paging import Row
from overact_server.store.sessions import find_session

router = page_router()


@router.get("/try")
def start_page(
    ctx: Context, viewer: SignedIn, suite: InSuite = None, episode: Annotated[str, Query(max_length=1000)] = ""
) -> Response:
    return _start_form(ctx, {"episode_id": episode, "suite": suite or ""})


@router.post("/try")
async def start(ctx: Context, viewer: SignedIn) -> Response:
    return await run_in_threadpool(_start, ctx, viewer, await ctx.form())


def _start(ctx: PageContext, viewer: Viewer, form: dict[str, str]) -> Response:
    """`episode_id` is what was typed. `picked` is a choice among its matches, and void once other words are typed."""
    suite, typed, picked = _hosted(ctx, form), form.get("episode_id", "").strip(), form.pop("picked", None)
    is_unchanged = form.pop("matched", typed).strip() == typed
    matches = _meant(suite, typed)
    matches = [found for found in matches if is_unchanged and found.id == picked] or matches
    if not matches:
        hint = suggestion(typed, suite.episodes) or " Try fewer words."
        return _start_form(ctx, form, 404, f"No episode's id or request has the words '{typed[:200]}'.{hint}")
    if len(matches) > 1:
        return _start_form(ctx, form, matches=matches)
    try:
        body = NewSession.model_validate(form | {"episode_id": matches[0].id, "suite": suite.label})
        session = sessions.create_session(ctx.sandbox, viewer, body)
    except ValidationError as error:
        problem = error.errors()[0]
        return _start_form(ctx, form, 422, f"{str(problem['loc'][0])[:200]}: {problem['msg']}.")
    except PlanError as error:
        return _start_form(ctx, form, refusal(error.code, "").status, str(error))
    except ApiError as error:
        return _start_form(ctx, form, error.status, error.message)
    return ctx.redirect(ctx.session_url(session.id))


def _hosted(ctx: PageContext, form: dict[str, str]) -> Suite:
    """A link may have the hash that a suite had before it was edited."""
    suites = ctx.sandbox.suites
    return suites.named(suites.named(form.get("suite")).label)


def _meant(suite: Suite, typed: str) -> list[Episode]:
    if not typed:
        return [random.choice(list(suite.episodes.values()))]
    if typed in suite.episodes:
        return [suite.episodes[typed]]
    matches = search_episodes(suite, typed)
    return [found for found in matches if normalise(typed) in map(normalise, (found.id, found.request))] or matches


def _start_form(
    ctx: PageContext,
    form: dict[str, str],
    status: int = 200,
    problem: str | None = None,
    matches: Sequence[Episode] = (),
) -> Response:
    suite = _hosted(ctx, form)
    most_needed = max(len(episode.needs(episode.solutions[0])) for episode in suite.episodes.values())
    return ctx.page(
        "try.html",
        status,
        suite=suite,
        in_suite=suite.label if form.get("suite") else None,
        form=form,
        problem=problem,
        matches=matches,
        conditions=load_conditions(),
        smallest_pool=max(min(SMALLEST_POOL, len(suite.tools)), most_needed),
    )


@router.post("/sessions/{session_id}/reply")
async def reply(ctx: Context, viewer: SignedIn, session_id: str) -> Response:
    """The form names the turn that it answers, so that sending it twice does not skip one."""
    form = await ctx.form(ctx.sandbox.settings.max_finish_bytes)
    answer, turn = form.get("answer", ""), form.get("turn", "")[:20]

    def send() -> None:
        if turn == str(_stored(ctx, viewer, session_id).turn):
            sessions.reply(ctx.sandbox, viewer, session_id, answer, f"dashboard-{turn}")

    return await run_in_threadpool(_hand_in, ctx, viewer, session_id, answer, send, "#finish")


@router.post("/sessions/{session_id}/finish")
async def finish(ctx: Context, viewer: SignedIn, session_id: str) -> Response:
    answer = (await ctx.form(ctx.sandbox.settings.max_finish_bytes)).get("answer")
    send = partial(sessions.finish_session, ctx.sandbox, viewer, session_id, Finish(answer=answer))
    async with in_turn(ctx.request, len(answer or "")):
        return await run_in_threadpool(_hand_in, ctx, viewer, session_id, answer or "", send)


def _hand_in(
    ctx: PageContext, viewer: Viewer, session_id: str, answer: str, send: Callable[[], object], anchor: str = ""
) -> Response:
    """A tab may be out of date. What was typed there is given back, unless the session has it."""
    if _stored(ctx, viewer, session_id).status == "open":
        with suppress(ApiError):  # It has just ended.
            send()
    row = _stored(ctx, viewer, session_id)
    if answer.strip() and answer not in (row.answer, *(exchange["answer"] for exchange in row.exchanges or ())):
        return ctx.page("unsent.html", 409, session=row, answer=answer)
    return ctx.redirect(ctx.session_url(session_id) + anchor)


def _stored(ctx: PageContext, viewer: Viewer, session_id: str) -> Row:
    with ctx.sandbox.database.read() as connection:
        return find_session(connection, viewer, session_id)
