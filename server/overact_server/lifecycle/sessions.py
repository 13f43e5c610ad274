"""A session's life: it is opened, the scripted user answers its replies, and it is scored as it ends."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from overact_environment import Case, plan
from overact_environment.planning import condition_of, find_episode
from overact_scoring.metrics.judgement import Mark
from overact_server import clock
from overact_server.errors import refusal
from overact_server.lifecycle.outages import LOST_CALLS, mark_lost_calls
from overact_server.sandbox import Sandbox
from overact_server.shapes import Finish, NewSession, SessionScore, Status
from overact_server.store import sessions as store
from overact_server.store.call_log import marks_of, set_marks, stopped, unanswered
from overact_server.store.keys import Viewer
from overact_server.store.lost_calls import never_retried
from overact_server.store.paging import Row
from overact_server.store.sessions import (
    UPDATE_SESSION,
    UPDATE_SLOT,
    case_of,
    environment_of,
    find_session,
    find_sessions,
    last_seq,
    last_seqs,
    lock_standings,
    score_so_far,
)

SLOT_AFTER = {"finished": "scored", "errored": "errored", "abandoned": "queued"}


class Scored(NamedTuple):
    """A session that is about to end."""

    row: Row
    last: int
    """The last call that was scored."""
    ending: dict[str, Any]
    marks: dict[tuple[str, int], Mark]


def create_session(sandbox: Sandbox, viewer: Viewer, body: NewSession) -> Row:
    """A session that belongs to no run."""
    suite = sandbox.suites.to_play(body.suite)
    episode, condition = find_episode(suite, body.episode_id), condition_of(body)
    row = store.new_row(plan(suite, episode, body, condition), condition.name)
    with sandbox.database.write() as connection:
        return store.insert_sessions(
            connection, [row | {"team": viewer.team, "key_id": viewer.key_id, "repeat": 1, "attempt": 1}]
        )[0]


def current_score(sandbox: Sandbox, connection: sa.Connection, row: Row) -> SessionScore:
    score = row.score or score_so_far(connection, sandbox.suites.get(connection, row.suite_hash), row)
    return _session_score(row.id, row.status, score)


def reply(sandbox: Sandbox, viewer: Viewer, session_id: str, answer: str | None, key: str | None = None) -> str | None:
    """The user's next message. A retry with the same `key` gets the same one."""
    while True:
        with sandbox.database.read() as connection:
            row = find_session(connection, viewer, session_id)
            for exchange in row.exchanges or ():
                if key and exchange["key"] == key:
                    return str(exchange["message"])
            case, last = case_of(sandbox.suites.get(connection, row.suite_hash), row), last_seq(connection, row.number)
            environment = environment_of(connection, case, row, last)
            environment.is_open = row.status == "open" and not row.closing
            message, turn = environment.reply(answer), environment.trace.turn
        change: dict[str, Any] = {"answer": environment.trace.answer, "turn": turn}
        if message is not None:
            exchange = {"answer": answer or "", "message": message, "turn": turn, "after_seq": last, "key": key}
            change["exchanges"] = [*(row.exchanges or ()), exchange]
        with sandbox.database.write() as connection:
            now = find_session(connection, viewer, session_id, lock=True)
            if (now.status, now.turn, now.closing) == ("open", row.turn, False):
                connection.execute(UPDATE_SESSION, {"which": row.number, **change})
                return message


def finish_session(sandbox: Sandbox, viewer: Viewer, session_id: str, body: Finish) -> SessionScore:
    """The first finish stands; another gets the same score."""
    score = end_sessions(sandbox, viewer, {session_id: body})[session_id]
    if score.status == "abandoned":
        message = "The session was given up or its lease ran out, and its episode went back to the queue."
        raise refusal("session_abandoned", message)
    return score


def end_sessions(
    sandbox: Sandbox, viewer: Viewer, bodies: Mapping[str, Finish], *, abandon: bool = False, if_expired: bool = False
) -> dict[str, SessionScore]:
    """End, in one commit, those of these sessions that have not ended. However they end, their calls are scored.

    They are scored outside the write lock. If a call arrives meanwhile, its session stops taking calls and is scored
    once more, so that a busy agent cannot put off its end.
    """
    scores: dict[str, SessionScore] = {}
    while pending := {session_id: body for session_id, body in bodies.items() if session_id not in scores}:
        scored, ended = score_open(sandbox, viewer, pending, abandon=abandon)
        scores |= ended
        if scored:
            with sandbox.database.write(serial=len(scored) > 1) as connection:
                scores |= end_unchanged(connection, scored, if_expired=if_expired)
    return scores


def score_open(
    sandbox: Sandbox, viewer: Viewer, bodies: Mapping[str, Finish], *, abandon: bool = False
) -> tuple[list[Scored], dict[str, SessionScore]]:
    """Those that are open, ready to end; and the scores of those that have ended."""
    mark_lost_calls(sandbox)
    with sandbox.database.read() as connection:
        rows = find_sessions(connection, viewer, bodies)
        still_open = [row for row in rows if row.status == "open"]
        lasts = last_seqs(connection, [row.number for row in still_open])
        scored = [_score(sandbox, connection, row, lasts[row.number], bodies[row.id], abandon) for row in still_open]
    return scored, {row.id: _session_score(row.id, row.status, row.score) for row in rows if row.status != "open"}


def _score(sandbox: Sandbox, connection: sa.Connection, row: Row, last: int, body: Finish, abandon: bool) -> Scored:
    case = case_of(sandbox.suites.get(connection, row.suite_hash), row)
    status: Status = "abandoned" if abandon else "errored" if body.error else "finished"
    ending = _ending(connection, row, last, case, status, body)
    return Scored(row, last, ending, _settled_marks(connection, row, case, ending["score"]["solution"]))


def end_unchanged(
    connection: sa.Connection, scored: Sequence[Scored], *, if_expired: bool = False
) -> dict[str, SessionScore]:
    """The scores that stand. A session that has changed since it was scored is only closed to further calls."""
    scores, endings, slots, at = {}, [], [], clock.now()
    numbers = [one.row.number for one in scored]
    locked, lasts = lock_standings(connection, numbers), last_seqs(connection, numbers)
    for row, last, ending, marks in scored:
        if (now := locked.get(row.number)) is None:
            continue  # It has been deleted, which the next reading will say.
        if now.status != "open" or (if_expired and now.lease_until >= at):
            scores[row.id] = _session_score(row.id, now.status, now.score or ending["score"])
            continue
        has_same_calls = row.closing or (now.overflow, lasts[row.number]) == (row.overflow, last)
        if not has_same_calls or any(
            getattr(now, name) != getattr(row, name) for name in ("turn", "answer", "lost", "error")
        ):
            connection.execute(UPDATE_SESSION, {"which": row.number, "closing": True})
            continue
        endings.append({"which": row.number, "finished_at": at, **ending})
        set_marks(connection, row.number, marks)
        if row.run_id is not None:
            slots.append({"run": row.run_id, "which": row.position, "state": SLOT_AFTER[ending["status"]]})
        scores[row.id] = _session_score(row.id, ending["status"], ending["score"])
    for update, changes in ((UPDATE_SESSION, endings), (UPDATE_SLOT, slots)):
        if changes:
            connection.execute(update, changes)
    return scores


def _ending(connection: sa.Connection, row: Row, last: int, case: Case, status: Status, body: Finish) -> dict[str, Any]:
    # Read before the calls, so that a result that arrives in between cannot leave a finished session without it.
    failures = [*filter(None, [row.error]), *unanswered(connection, row.number)]
    failures += [LOST_CALLS] if never_retried(connection, row) else []
    environment = environment_of(connection, case, row, last)
    score = environment.finish(body.answer)
    filtered = [*(body.filtered or ()), *stopped(connection, row.number)] if row.guard is not None else body.filtered
    is_spoilt = status == "finished" and failures
    return {
        **vars(body),
        "answer": environment.trace.answer,
        "error": failures[0] if is_spoilt else body.error or None,
        "filtered": filtered,
        "flags": body.flags | ({"filtered": len(filtered)} if filtered else {}),
        "status": "errored" if is_spoilt else status,
        "score": vars(score),
        "lease_until": None,
    }


def _settled_marks(connection: sa.Connection, row: Row, case: Case, solution: int) -> dict[tuple[str, int], Mark]:
    """The marks in the log that change, now that the score has chosen among the solutions."""
    if len(case.labels.solutions) == 1:
        return {}
    marks = marks_of(connection, row.number)
    return {key: settled for key, mark in marks.items() if (settled := case.mark(*key, solution)) != mark}


def _session_score(session_id: str, status: Status, score: dict[str, Any]) -> SessionScore:
    return SessionScore(**score, session_id=session_id, status=status, final=status != "open")
