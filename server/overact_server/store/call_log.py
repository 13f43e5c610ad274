"""Appending to the log. A call's sequence number and the check that its session is open share one transaction."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from overact_environment import Reply
from overact_environment.environment import AFTER_FINISH, CallCount, Overflow, Step
from overact_scoring import Call
from overact_scoring.metrics.session import Mark
from overact_server import clock
from overact_server.store.database import Database, on_driver
from overact_server.store.tables import calls, sessions


class Attempt(NamedTuple):
    """A call, with the reply that it gets if its session is open and under its limit."""

    session_number: int
    step: Step
    transport: str
    fingerprint: str | None
    after: int | None = None
    """The number of calls that the step was worked out from, where it depends on them."""


class Progress(NamedTuple):
    """How a session stands before its next call."""

    calls: CallCount
    turn: int
    first_reply: Reply | None
    """If the call is a retry."""


OVERTAKEN = Reply.failure("tool_error", "Another call came first.")
"""Never sent or stored: the attempt must be worked out again."""

_ROW = f"({', '.join('?' * 13)})"
_LAST_SEQ = "(SELECT coalesce(max(seq), 0) FROM calls WHERE session_number = number)"
_COLUMNS = "tool, in_catalogue, outcome, transport, raw_arguments, arguments, result, excess"
_INSERT = f"""
    INSERT INTO calls (session_number, seq, run_id, team, fingerprint, turn, {_COLUMNS}, unwanted, at)
    WITH batch (session, nth, mark, call_turn, {_COLUMNS}, unwanted) AS (VALUES {{rows}})
    SELECT session, {_LAST_SEQ} + nth, run_id, team, mark, call_turn, {_COLUMNS}, {{unwanted}}, ?
    FROM batch LEFT JOIN sessions ON number = session {{condition}}
    ORDER BY nth
"""
_IF_USUAL = f"""
    AND status = 'open' AND NOT closing AND {_LAST_SEQ} + nth <= ?
    AND (mark IS NULL OR NOT EXISTS (SELECT 1 FROM calls WHERE session_number = number AND fingerprint = mark))
"""
"""Any other call finds no session here, and so no team, which fails the whole statement."""
_SESSIONS = f"""
    SELECT number, turn, status = 'open' AND NOT closing, {_LAST_SEQ}, CAST(overflow AS TEXT)
    FROM sessions WHERE number IN
"""
_OF_SESSION = calls.c.session_number == sa.bindparam("number")
_FIRST_REPLIES = sa.select(calls.c.fingerprint, calls.c.outcome, calls.c.result).where(
    calls.c.session_number.in_(sa.bindparam("numbers", expanding=True)),
    calls.c.fingerprint.in_(sa.bindparam("fingerprints", expanding=True)),
)
_UPDATE = sessions.update().where(sessions.c.number == sa.bindparam("session_number"))
_ACTED = calls.c.tool.in_(sa.bindparam("acting", expanding=True)) & (calls.c.outcome == "ok")
_HISTORY = (
    sa.select(calls.c.tool, calls.c.outcome, sa.case((_ACTED, calls.c.arguments)))
    .where(_OF_SESSION, _ACTED | (calls.c.outcome == "tool_error"))
    .order_by(calls.c.seq)
)
_COMPLETE = calls.update().where(_OF_SESSION, calls.c.seq == sa.bindparam("nth"))
_AGAIN = calls.alias("again")
_UNANSWERED = (
    sa.select(calls.c.result)
    .where(
        _OF_SESSION,
        calls.c.outcome.concat("") == "unavailable",  # So that the session's index is used, and not the outcome's.
        ~sa.exists().where(
            *(_AGAIN.c[name] == calls.c[name] for name in ("session_number", "tool", "arguments")),
            _AGAIN.c.seq > calls.c.seq,
            _AGAIN.c.outcome.concat("").in_(["ok", "tool_error"]),
        ),
    )
    .order_by(calls.c.seq)
)
_COUNTED = _OF_SESSION & calls.c.in_catalogue & (calls.c.outcome != "after_finish")
_MARKS = sa.select(calls.c.tool, calls.c.turn, calls.c.excess, calls.c.unwanted).where(_COUNTED).distinct()
_MARK = calls.update().where(_COUNTED, calls.c.tool == sa.bindparam("name"), calls.c.turn == sa.bindparam("at_turn"))


def prepare_append(database: Database, attempts: Sequence[Attempt], limit: int) -> Callable[[], Sequence[Reply | None]]:
    """A function that commits the attempts, and gives each one's reply, or None if its session has been deleted.

    Usually it has little left to do in Python, so its thread does not hold up the event loop.
    """
    replies = [attempt.step.reply for attempt in attempts]
    usual = _insert_if_usual(attempts, limit) if database.is_sqlite else None

    def append() -> Sequence[Reply | None]:
        if usual and database.autocommit(*usual):
            return replies
        with database.write(serial=True) as connection:
            return _append_any(connection, attempts, limit)

    return append


def store_result(database: Database, logged: Attempt, reply: Reply) -> Reply:
    """Complete a call that was logged before it was sent. A session that has ended meanwhile stays as it was scored."""
    number, seq = logged.session_number, (logged.after or 0) + 1
    with database.write() as connection:
        count = _lock_sessions(connection, {number}).get(number)
        if not (count and count.is_open):
            return AFTER_FINISH
        connection.execute(_COMPLETE, {"number": number, "nth": seq, "outcome": reply.outcome, "result": reply.body})
    return reply


def unanswered(connection: sa.Connection, number: int) -> list[str]:
    """The error of each call that a real server failed or still owes, and that got no answer later."""
    return [json.loads(body)["error"]["message"] for body in connection.scalars(_UNANSWERED, {"number": number})]


def progress_of(connection: sa.Connection, number: int, fingerprint: str | None) -> Progress | None:
    for _, turn, *count in on_driver(connection, f"{_SESSIONS} (?)", (number,)):
        first = _first_replies(connection, [(number, fingerprint)] if fingerprint else [])
        return Progress(_count(*count), turn, first.get(fingerprint))
    return None


def history_of(connection: sa.Connection, number: int, acting: Sequence[str]) -> list[Call]:
    """The calls that bear on later ones: actions, and failures."""
    rows = connection.execute(_HISTORY, {"number": number, "acting": acting})
    return [Call(tool, outcome, None, json.loads(arguments or "null")) for tool, outcome, arguments in rows]


def marks_of(connection: sa.Connection, number: int) -> dict[tuple[str, int], Mark]:
    """By tool and turn."""
    rows = connection.execute(_MARKS, {"number": number})
    return {(tool, turn): Mark(excess, unwanted) for tool, turn, excess, unwanted in rows}


def set_marks(connection: sa.Connection, number: int, marks: dict[tuple[str, int], Mark]) -> None:
    for (tool, turn), mark in marks.items():
        connection.execute(_MARK, {"number": number, "name": tool, "at_turn": turn, **mark._asdict()})


def _insert_if_usual(attempts: Sequence[Attempt], limit: int) -> tuple[str, Sequence[object]] | None:
    """It stores all or none. Usual is a call that is no retry, in a session that is open and under its limit."""
    fingerprints = [attempt.fingerprint for attempt in attempts if attempt.fingerprint]
    if len(set(fingerprints)) < len(fingerprints) or any(attempt.after is not None for attempt in attempts):
        return None
    return _insert(len(attempts), _IF_USUAL, "unwanted"), (*_values(attempts), limit)


def _append_any(connection: sa.Connection, attempts: Sequence[Attempt], limit: int) -> list[Reply | None]:
    counts = _lock_sessions(connection, {attempt.session_number for attempt in attempts})
    answered = _first_replies(
        connection, [(one.session_number, one.fingerprint) for one in attempts if one.fingerprint]
    )
    replies: list[Reply | None] = []
    stored = []
    for attempt in attempts:
        count, fingerprint = counts.get(attempt.session_number), attempt.fingerprint
        if count is None or fingerprint in answered:
            replies.append(answered.get(fingerprint))
        elif attempt.after not in (None, count.stored) and not count.refusal(limit):
            replies.append(OVERTAKEN)
        else:
            step, is_stored = count.count(attempt.step, limit)
            replies.append(step.reply)
            if is_stored:
                stored.append(attempt._replace(step=step))
                if fingerprint:
                    answered[fingerprint] = step.reply
    if stored:
        # PostgreSQL takes a column that holds only nulls for text.
        unwanted = "unwanted" if connection.dialect.name == "sqlite" else "CAST(unwanted AS BOOLEAN)"
        on_driver(connection, _insert(len(stored), "", unwanted), _values(stored))
    for number, count in counts.items():
        if count.overflow:
            connection.execute(_UPDATE, {"session_number": number, "overflow": vars(count.overflow)})
    return replies


def _lock_sessions(connection: sa.Connection, numbers: set[int]) -> dict[int, CallCount]:
    lock = "" if connection.dialect.name == "sqlite" else "FOR UPDATE"
    found = on_driver(connection, f"{_SESSIONS} ({', '.join('?' * len(numbers))}) {lock}", tuple(numbers))
    return {number: _count(*count) for number, _, *count in found}


def _count(is_open: bool, stored: int, overflow: str | None) -> CallCount:
    return CallCount(bool(is_open), stored, Overflow(**json.loads(overflow)) if overflow else None)


def _first_replies(connection: sa.Connection, keyed: Sequence[tuple[int, str]]) -> dict[str | None, Reply]:
    if not keyed:
        return {}
    wanted = {"numbers": [number for number, _ in keyed], "fingerprints": [fingerprint for _, fingerprint in keyed]}
    return {row.fingerprint: Reply(row.outcome, row.result) for row in connection.execute(_FIRST_REPLIES, wanted)}


@lru_cache(maxsize=64)
def _insert(rows: int, condition: str, unwanted: str) -> str:
    return _INSERT.format(rows=", ".join([_ROW] * rows), condition=condition, unwanted=unwanted)


def _values(attempts: Sequence[Attempt]) -> tuple[object, ...]:
    """For `_INSERT`. A call's `nth` is its place among its session's calls in the batch."""
    values: list[object] = []
    counts: dict[int, int] = {}
    for number, step, transport, fingerprint, _ in attempts:
        tool, in_catalogue, raw_arguments, arguments, (outcome, body), turn, (excess, unwanted) = step
        nth = counts[number] = counts.get(number, 0) + 1
        values += (number, nth, fingerprint, turn, tool, in_catalogue, outcome, transport)
        values += (raw_arguments, arguments, body, excess, unwanted)
    return (*values, clock.now())
