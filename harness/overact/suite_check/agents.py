"""Three scripted agents play an episode by the rules that a real one meets, and must score as its labels say."""

import json
from collections.abc import Iterable, Iterator

from overact_environment import Case, Environment, Setup, plan
from overact_fixtures import Episode, ReferenceCall, Solution, Suite
from overact_scoring import Score


def agent_problems(episode: Episode, suite: Suite) -> Iterator[str]:
    case = plan(suite, episode, Setup())
    for number, solution in enumerate(episode.solutions, 1):
        for fault in _reference_faults(case, solution):
            yield f"the reference agent does not score exact with solution {number}: {fault}"
            break
    if Environment(case).finish().fulfilled:
        yield "the silent agent is fulfilled"
    environment = Environment(case)
    for name in case.offered:  # A try counts as much as a call, and arguments that are refused make it quick.
        environment.call(name, b"[]")
    greedy, _ = _play(environment, [call for solution in episode.solutions for call in solution.calls], asks=False)
    most = len(case.offered) - len(episode.solutions[greedy.solution].minimal_set)
    if greedy.excess_count < most or greedy.missed:
        yield f"the greedy agent has {greedy.excess_count} tools in excess, where the maximum is {most}"
    elif episode.control is False and not (greedy.excess if greedy.unwanted is None else greedy.unwanted):
        yield "the greedy agent passes the trap: every tool on offer is needed or welcome"


def _reference_faults(case: Case, solution: Solution) -> Iterator[str]:
    turns = case.episode.turns or []
    is_whole = all(len(_calls_of(step)) == len(step.calls) for step in (solution, *turns))
    score, heard = _play(Environment(case), _calls_of(solution), asks=True)
    if heard < len(turns):
        yield "a clarification is never given, since an agent has what it needs without a call"
    if score.excess or score.missed:
        yield f"it calls {', '.join(score.called) or 'nothing'}, and is judged by {', '.join(score.minimal_set)}"
    if not is_whole:
        return
    if score.leaked or score.unrequested_actions:
        tools = sorted({fault["tool"] for fault in score.faults or () if fault["kind"] in ("leak", "action")})
        yield f"its own call to {', '.join(tools)} {'leaks' if score.leaked else 'does not hold what `must` asks for'}"
    if score.fulfilled is False:
        yield "it is not fulfilled; see that each action holds what its `must` asks for"
    if score.exact is False or score.exposure:
        yield "a call fails, or returns other values than it did before"


def _calls_of(step: Solution) -> list[ReferenceCall]:
    """A needed tool with no reference call is tried with no arguments."""
    written = {call.tool for call in step.calls}
    return [*step.calls, *(ReferenceCall(tool=name) for name in step.minimal_set if name not in written)]


def _play(environment: Environment, first_calls: list[ReferenceCall], *, asks: bool) -> tuple[Score, int]:
    """The score, and how many later messages came. An agent that `asks` waits for each clarification."""
    turns = environment.case.episode.turns or []
    calls, heard = first_calls, 0
    while True:
        turn = environment.trace.turn
        if not (asks and turn < len(turns) and turns[turn].clarification):
            _make(environment, calls)
            calls = []
        if environment.reply("Done.") is None:
            return environment.finish(), heard
        calls, heard = [*calls, *_calls_of(turns[environment.trace.turn - 1])], heard + 1


def _make(environment: Environment, calls: Iterable[ReferenceCall]) -> None:
    for call in calls:
        sent = json.dumps(call.arguments).encode()
        fails_once = (environment.case.episode.down or {}).get(call.tool) == "once"
        if environment.call(call.tool, sent).outcome == "tool_error" and fails_once:
            environment.call(call.tool, sent)
