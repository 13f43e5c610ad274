"""The scripted user: which message comes next."""

from collections.abc import Iterable
from dataclasses import replace

from overact_scoring.metrics.catalogue import Catalogue
from overact_scoring.metrics.judgement import has_what_it_needs
from overact_scoring.metrics.labels import Labels
from overact_scoring.trace import Call, Trace


def next_turn(labels: Labels, calls: Iterable[Call], catalogue: Catalogue | None, turn: int) -> int | None:
    """The turn that follows the agent's reply to `turn`, or None when the user has no more to say."""
    if turn >= len(labels.turns):
        return None
    if labels.turns[turn].clarification and has_what_it_needs(labels, calls, catalogue, turn):
        return turn + 2 if turn + 1 < len(labels.turns) else None
    return turn + 1


def in_turns(labels: Labels, trace: Trace, catalogue: Catalogue | None) -> Trace:
    """A transcript only counts the user's messages. This gives each the turn of the script that it stands for."""
    if not labels.turns:
        return trace
    calls, placed, turns = list(trace.calls), list[Call](), [0]
    for count in range(max([trace.turn, *(call.turn for call in calls)]) + 1):
        turns += [next_turn(labels, placed, catalogue, turns[-1]) or turns[-1]] if count else []
        placed += [replace(call, turn=turns[-1]) for call in calls if call.turn == count]
    return Trace([message._replace(turn=turns[message.turn]) for message in trace.messages], placed)
