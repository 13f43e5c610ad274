"""Starting a session from the dashboard, replying in it, and finishing it."""

import random
from collections.abc import Sequence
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
    """`episode_id` is what was typed, and `picked` is the choice among several episodes that match it."""
    suite = ctx.sandbox.suites.named(form.get("suite"))
    typed = form.pop("picked", None) or form.get("episode_id", "").strip()
    matches = _meant(suite, typed)
    if not matches:
        hint = suggestion(typed, suite.episodes) or " Try fewer words."
        return _start_form(ctx, form, 404, f"No episode's id or request has the words '{typed[:200]}'.{hint}")
    if len(matches) > 1:
        return _start_form(ctx, form, matches=matches)
    try:
        body = NewSession.model_validate(form | {"episode_id": matches[0].id})
        session = sessions.create_session(ctx.sandbox, viewer, body)
    except ValidationError as error:
        problem = error.errors()[0]
        return _start_form(ctx, form, 422, f"{str(problem['loc'][0])[:200]}: {problem['msg']}.")
    except PlanError as error:
        return _start_form(ctx, form, refusal(error.code, "").status, str(error))
    except ApiError as error:
        return _start_form(ctx, form, error.status, error.message)
    return ctx.redirect(ctx.session_url(session.id))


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
    suite = ctx.sandbox.suites.named(form.get("suite"))
    most_needed = max(len(episode.needs(episode.solutions[0])) for episode in suite.episodes.values())
    return ctx.page(
        "try.html",
        status,
        suite=suite,
        in_suite=form.get("suite") or None,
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
    key = f"dashboard-{form.get('turn', '')[:20]}"
    await run_in_threadpool(sessions.reply, ctx.sandbox, viewer, session_id, form.get("answer", ""), key)
    return ctx.redirect(f"{ctx.session_url(session_id)}#finish")


@router.post("/sessions/{session_id}/finish")
async def finish(ctx: Context, viewer: SignedIn, session_id: str) -> Response:
    answer = (await ctx.form(ctx.sandbox.settings.max_finish_bytes)).get("answer")
    async with in_turn(ctx.request, len(answer or "")):
        await run_in_threadpool(sessions.finish_session, ctx.sandbox, viewer, session_id, Finish(answer=answer))
    return ctx.redirect(ctx.session_url(session_id))
