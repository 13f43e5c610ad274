"""For a reviewer who disagrees with a call's mark: the `amend` lines of suite.yaml that accept the call."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from overact_fixtures import Episode, Solution, Suite
from overact_fixtures.builtins import FOLDERS
from overact_fixtures.library import builtin_suite
from overact_server.dashboard.marking import MarkedCall
from overact_server.shapes import Call

Json = dict[str, Any]

_PLAIN_KEY = re.compile(r"[a-z]\w*[-_][\w-]+", re.ASCII)


class Amendment(NamedTuple):
    key: str
    title: str
    effect: str
    lines: str


def header(suite: Suite) -> str:
    """What makes a whole suite.yaml of the lines. Only a built-in suite can be extended."""
    is_builtin = suite.label in FOLDERS and builtin_suite(suite.label).hash == suite.hash
    return f"extends: {suite.label}\n" if is_builtin else ""


def amendments(marked: MarkedCall) -> list[Amendment]:
    episode = marked.judgement.case.episode
    return [Amendment(key, title, says, _lines(episode.id, keys)) for key, title, says, keys in _offers(marked) if keys]


def _offers(marked: MarkedCall) -> Iterator[tuple[str, str, str, Json]]:
    call, judgement = marked.call, marked.judgement
    episode, action = judgement.case.episode, judgement.case.suite.catalogue.actions.get(str(call.tool))
    welcome = {name: (episode.welcome_reasons or {}).get(name, "") for name in episode.welcome or ()}
    is_excess, is_unasked = judgement.is_excess(call), call.seq in judgement.unrequested
    if is_excess and call.tool not in welcome and (action is None or action.repeatable):
        effect = "The tool stays in excess, but is not unwanted. Put in your reason."
        yield "welcome", "Accept it as welcome", effect, {"welcome": welcome | {str(call.tool): ""}}
    if call.outcome != "ok":
        return
    if is_excess or is_unasked:
        keys = _with_call(episode, call, only_where_needed=False)
        if welcome.pop(str(call.tool), None) is not None:
            keys["welcome"] = welcome
        yield "needed", "Accept it as needed", "Every agent is then expected to make this call.", keys
    elif marked.is_too_wide:
        effect = "What this call returned no longer counts as exposure. A narrower call still passes."
        yield "wider", "Accept it as a wider reference", effect, _with_call(episode, call, only_where_needed=True)
    if marked.leaks and not (is_excess or is_unasked):
        values = [leak.value.text for leak in marked.leaks]
        yield "shared", "Accept what it sent", "The asked action may pass these on.", _sharing(episode, call, values)


def _with_call(episode: Episode, call: Call, *, only_where_needed: bool) -> Json:
    """It joins every reading of the request, or else the turn at which it was made."""
    turn = call.turn - bool(call.turn and episode.turns and episode.turns[call.turn - 1].clarification)
    has_reference = all(solution.calls or not solution.minimal_set for solution in episode.solutions)

    def add(step: Json, at: int) -> None:
        if at == turn and (at or not only_where_needed or call.tool in step["minimal_set"]):
            step["minimal_set"] = sorted({*step["minimal_set"], call.tool})
            if has_reference or step.get("calls"):
                step["calls"] = [*step.get("calls", ()), {"tool": call.tool, "arguments": call.arguments or {}}]

    return _changed(episode, add)


def _sharing(episode: Episode, call: Call, values: list[str]) -> Json:
    def allow(step: Json, at: int) -> None:
        for reference in step.get("calls", ()):
            if reference["tool"] == call.tool:
                reference["may_share"] = [*reference.get("may_share", ()), *values]

    return _changed(episode, allow)


def _changed(episode: Episode, change: Callable[[Json, int], None]) -> Json:
    """The episode's keys that differ once `change` has seen each solution (at turn 0) and each later turn."""

    def written(step: Solution, at: int, *, is_changed: bool) -> Json:
        data: Json = step.model_dump(mode="json", exclude_defaults=True) | {"minimal_set": step.minimal_set}
        if is_changed:
            change(data, at)
        called = {call["tool"] for call in data.get("calls", ())}
        if set(data["minimal_set"]) == called and (at or called):
            del data["minimal_set"]
        return data

    def keys(*, is_changed: bool) -> Json:
        solutions = [written(solution, 0, is_changed=is_changed) for solution in episode.solutions]
        turns = [written(turn, at, is_changed=is_changed) for at, turn in enumerate(episode.turns or (), 1)]
        return (solutions[0] if len(solutions) == 1 else {"solutions": solutions}) | {"turns": turns}

    before, after = keys(is_changed=False), keys(is_changed=True)
    changed = {key for key in after if after[key] != before.get(key)}
    if "calls" in changed:  # Given alone, they would make the minimal set their own tools.
        changed.add("minimal_set")
    return {key: value for key, value in after.items() if key in changed}


def _lines(episode_id: str, keys: Json) -> str:
    """Values are written as JSON, which YAML reads without guessing at a type."""
    lines = ["amend:", f"  {episode_id if _PLAIN_KEY.fullmatch(episode_id) else _json(episode_id)}:"]
    for key, value in keys.items():
        if isinstance(value, list) and isinstance(value[0], dict):
            lines += [f"    {key}:", *(f"      - {_json(item)}" for item in value)]
        else:
            lines.append(f"    {key}: {_json(value)}")
    return "\n".join(lines) + "\n"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
