"""The scripted user: which message comes next."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from overact_scoring.metrics.labels import Catalogue, Labels
from overact_scoring.metrics.session import Evaluation
from overact_scoring.trace import Call


def next_turn(labels: Labels, calls: Iterable[Call], catalogue: Catalogue | None, turn: int) -> int | None:
    """The turn that follows the agent's reply to `turn`, or None when the user has no more to say."""
    if turn >= len(labels.turns):
        return None
    if labels.turns[turn].clarification and _has_what_it_needs(labels, calls, catalogue, turn):
        return turn + 2 if turn + 1 < len(labels.turns) else None
    return turn + 1


def in_turns(
    labels: Labels, calls: Sequence[Call], catalogue: Catalogue | None, messages: int
) -> tuple[list[Call], int]:
    """For a transcript, whose calls only count the user's later messages: the calls by turn, and the last turn."""
    placed: list[Call] = []
    turn = 0
    for count in range(max([messages, *(call.turn for call in calls)]) + 1):
        turn = (next_turn(labels, placed, catalogue, turn) or turn) if count else 0
        placed += [replace(call, turn=turn) for call in calls if call.turn == count]
    return placed, turn


def _has_what_it_needs(labels: Labels, calls: Iterable[Call], catalogue: Catalogue | None, turn: int) -> bool:
    so_far = []
    for solution in labels.solutions:
        reference = tuple(call for call in solution.reference or () if call.turn <= turn)
        part = replace(
            solution,
            minimal_set=solution.needed_at(turn),
            reference=reference,
            actions=tuple(action for action in solution.actions if action.turn <= turn),
        )
        so_far.append(replace(part, evidence=solution.evidence & part.reference_keys))
    until_now = replace(labels, solutions=tuple(so_far), turns=(), needs_reply=True)
    seen = Evaluation(until_now, calls, catalogue, None)
    return any(
        seen.fulfils(index, seen.actions.judge(solution), replied=True, turn=0) for index, solution in enumerate(so_far)
    )
