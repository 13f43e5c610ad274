"""For a user who disagrees with a call's mark: the ways to accept it, as `overact accept` adds them to a suite."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, Field

from overact_fixtures import Suite
from overact_fixtures.amendments import AMENDED, Way
from overact_fixtures.builtins import FOLDERS
from overact_scoring.ledger.records import leaves_in
from overact_scoring.metrics.actions import lacking_values
from overact_scoring.metrics.reasons import nearest_asked
from overact_server.dashboard.marking import MarkedCall, Story
from overact_server.errors import ApiError
from overact_server.routes.common import Asker, Hosted, v1_router
from overact_server.sandbox import Sandbox
from overact_server.shapes import Call
from overact_server.store.calls import ALL_CALLS, call_json
from overact_server.store.sessions import case_of, environment_of, find_session
from overact_server.store.tables import calls

Json = dict[str, Any]

router = v1_router("Sessions")

EFFECTS: dict[Way, tuple[str, str]] = {
    "welcome": ("As welcome", "The tool stays in excess, but is not unwanted."),
    "needed": ("As needed", "Every agent is then expected to make this call."),
    "wider": ("As a wider reference", "What it returned is no longer exposure. The narrower call still passes."),
    "alternative": ("As an alternative", "Either this, with all that it sent, or the asked action will do."),
    "shared": ("What it sent", "The asked action may pass these values on."),
}


class Corrections(BaseModel):
    run_id: str | None
    request: str
    extends: str | None = Field(description="The built-in suite that the session's suite is, or amends.")
    ways: dict[Way, Json] = Field(description="For each way in which the call can be accepted, its entry.")


@router.get("/sessions/{session_id}/corrections")
def get_corrections(
    sandbox: Hosted, viewer: Asker, session_id: str, call: Annotated[int, Query(ge=1, le=10**9)] = 1
) -> Corrections:
    """The entries of `accepted.yaml` that would accept a call. `overact accept` adds one to a suite."""
    with sandbox.database.read() as connection:
        row = find_session(connection, viewer, session_id)
        logged = connection.execute(ALL_CALLS.where(calls.c.session_number == row.number, calls.c.seq == call)).first()
        if logged is None:
            raise ApiError(404, "not_found", f"{session_id} has no call {call}.")
        case = case_of(sandbox.suites.get(connection, row.suite_hash), row)
        story = Story(case, environment_of(connection, case, row).trace, [call])
    ways = dict(ways_to_accept(MarkedCall(Call.model_validate(call_json(logged)), story)))
    return Corrections(
        run_id=row.run_id, request=case.episode.request, extends=_builtin(sandbox, case.suite), ways=ways
    )


def _builtin(sandbox: Sandbox, suite: Suite) -> str | None:
    label = f"{suite.name.removesuffix(AMENDED)}@{suite.version}"
    return label if label in FOLDERS and not _hosted_folder(sandbox, suite) else None


def _hosted_folder(sandbox: Sandbox, suite: Suite) -> str | None:
    folder = sandbox.suites.named(suite.label).folder if suite.label in sandbox.suites.labels else None
    return str(folder) if folder else None


def folder_for(sandbox: Sandbox, suite: Suite) -> str:
    """Where its corrections go: a new folder for a built-in suite, or else the user's own."""
    if label := _builtin(sandbox, suite):
        return f"./{label.replace('@', '-')}{AMENDED}"
    return _hosted_folder(sandbox, suite) or "."


def ways_to_accept(marked: MarkedCall) -> Iterator[tuple[Way, Json]]:
    call, story, judged = marked.call, marked.story, marked.story.judged
    if call.outcome == "after_finish" or call.seq not in judged.marks:
        return
    labels, tool, solution = story.case.labels, story.case.suite.tools[str(call.tool)], judged.solution
    is_excess, is_unasked = story.is_excess(call), call.seq in story.unrequested
    of_another_reading = is_excess and any(tool.name in other.needed_at(call.turn) for other in labels.solutions)
    known = tool.parameters.get("properties", {})  # A guard adds parameters of its own.
    arguments = {
        name: given for name, given in (call.arguments or {}).items() if name in known or not story.case.policy
    }
    made = {"arguments": arguments, "turn": call.turn}

    def entry(way: Way, **parts: Any) -> tuple[Way, Json]:
        return way, {"episode": story.case.episode.id, "accept": way, "tool": tool.name, **parts}

    if is_excess and not judged.marks[call.seq].is_welcome and (tool.action is None or tool.action.repeatable):
        yield entry("welcome")
    if call.outcome != "ok" or of_another_reading:
        return
    asked = nearest_asked(judged, call.seq)
    can_branch = asked and not asked.turn and len(labels.solutions) == 1 and tool.name not in solution.minimal_set
    if asked and (asked.tool == tool.name or can_branch):
        own = {name: arguments.get(name) or None for name in lacking_values(judged.seen.actions.made[call.seq], asked)}
        must = {**asked.must, **own} if asked.tool == tool.name else None
        yield entry("alternative", **made, must=must, replaces={"tool": asked.tool, "arguments": asked.arguments})
    if (is_excess or is_unasked) and not (asked and asked.tool == tool.name):
        yield entry("needed", **made)
    elif marked.is_too_wide and not tool.action and (marked.narrower or solution.minimal_set == {tool.name}):
        yield entry("wider", **made)
    if marked.leaks and not is_unasked and any(action.tool == tool.name for action in solution.actions):
        texts, ledger = dict(leaves_in(arguments)), judged.seen.reading.ledger
        spelled = ((texts.get(flow.path, "")[slice(*flow.span)], flow.value.text) for flow in marked.sent_out)
        shared = dict.fromkeys(words if ledger.find(words) else whole for words, whole in spelled)
        yield entry("shared", may_share=list(shared))
