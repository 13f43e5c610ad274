"""Appending to the log. A call goes in only if its session still stands as it did when the call was worked out."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from overact_environment.environment import Overflow
from overact_environment.raw_json import as_logged, loads
from overact_scoring import Call
from overact_scoring.metrics.judgement import Mark
from overact_server import clock
from overact_server.store.database import Database, on_driver
from overact_server.store.tables import calls, sessions


class Entry(NamedTuple):
    """A call on its way into the log."""

    session_number: int
    call: Call
    in_catalogue: bool
    mark: Mark
    transport: str
    fingerprint: str | None
    holds_after: range
    """The numbers of stored calls that it may follow."""
    overflow: tuple[Overflow, Overflow] | None = None
    """For a call past the session's limit or its end: before it, and after it."""
    is_stored: bool = True


class Standing(NamedTuple):
    """How a session stands before its next call."""

    is_open: bool
    stored: int
    overflow: Overflow
    turn: int


_ROW = f"({', '.join('?' * 16)})"
_LAST_SEQ = "(SELECT coalesce(max(seq), 0) FROM calls WHERE session_number = number)"
_COLUMNS = "tool, in_catalogue, outcome, transport, raw_arguments, arguments, result, excess"
_INSERT = f"""
    INSERT INTO calls (session_number, seq, run_id, team, fingerprint, turn, guard, {_COLUMNS}, unwanted, at)
    WITH batch (session, nth, low, high, mark, call_turn, note, {_COLUMNS}, unwanted) AS (VALUES {{rows}})
    SELECT session, {_LAST_SEQ} + nth, run_id, team, mark, call_turn, note, {_COLUMNS}, {{unwanted}}, ?
    FROM batch LEFT JOIN sessions ON number = session {{condition}}
    ORDER BY nth
"""
_IF_IT_HOLDS = f"""
    AND status = 'open' AND NOT closing AND {_LAST_SEQ} + nth BETWEEN low AND high
    AND (mark IS NULL OR NOT EXISTS (SELECT 1 FROM calls WHERE session_number = number AND fingerprint = mark))
"""
"""Any other call finds no session here, and so no team, which fails the whole statement."""
_STANDINGS = f"""
    SELECT number, status = 'open' AND NOT closing, {_LAST_SEQ}, CAST(overflow AS TEXT), turn
    FROM sessions WHERE number IN
"""
_OF_SESSION = calls.c.session_number == sa.bindparam("number")
_FINGERPRINTED = (
    calls.c.session_number.in_(sa.bindparam("numbers", expanding=True)),
    calls.c.fingerprint.in_(sa.bindparam("fingerprints", expanding=True)),
)
_FINGERPRINTS = sa.select(calls.c.fingerprint).where(*_FINGERPRINTED)
_FIRST_TRY = sa.select(calls.c.tool, calls.c.outcome, calls.c.result).where(*_FINGERPRINTED)
_UPDATE = sessions.update().where(sessions.c.number == sa.bindparam("session_number"))
_ACTED = calls.c.tool.in_(sa.bindparam("acting", expanding=True)) & (calls.c.outcome == "ok")
_HISTORY = (
    sa.select(calls.c.tool, calls.c.outcome, sa.case((_ACTED, calls.c.arguments)))
    .where(_OF_SESSION, calls.c.seq > sa.bindparam("after"), _ACTED | (calls.c.outcome != "ok"))
    .order_by(calls.c.seq)
)
_COMPLETE = calls.update().where(_OF_SESSION, calls.c.seq == sa.bindparam("nth"))
_UNANSWERED = """
    SELECT result FROM calls WHERE session_number = ? AND outcome || '' = 'unavailable' AND NOT EXISTS (
        SELECT 1 FROM calls AS again
        WHERE again.session_number = calls.session_number AND again.seq > calls.seq AND again.tool = calls.tool
        AND again.arguments = calls.arguments AND again.outcome || '' IN ('ok', 'tool_error')
    ) ORDER BY seq
"""
"""The empty text makes the database use the session's index, and not the outcome's."""
_STOPPED = """
    SELECT tool, CASE WHEN length(arguments) <= 2000 THEN arguments END, result, guard, seq
    FROM calls WHERE session_number = ? AND outcome || '' = 'stopped' ORDER BY seq
"""
_COUNTED = _OF_SESSION & calls.c.in_catalogue & (calls.c.outcome != "after_finish") & (calls.c.outcome != "stopped")
_MARKS = sa.select(calls.c.tool, calls.c.turn, calls.c.excess, calls.c.unwanted).where(_COUNTED).distinct()
_MARK = calls.update().where(_COUNTED, calls.c.tool == sa.bindparam("name"), calls.c.turn == sa.bindparam("at_turn"))


def prepare_append(database: Database, entries: Sequence[Entry]) -> Callable[[], Sequence[bool]]:
    """A function that commits the entries that still hold, and says which those are.

    On SQLite it first tries them all in one statement. That leaves it little to do in Python, so its thread does not
    hold up the event loop.
    """
    fingerprints = [entry.fingerprint for entry in entries if entry.fingerprint]
    are_usual = len(set(fingerprints)) == len(fingerprints) and not any(entry.overflow for entry in entries)
    values = _values(entries) if are_usual and database.is_sqlite else None
    statement = _insert(len(entries), _IF_IT_HOLDS, "unwanted")

    def append() -> Sequence[bool]:
        if values and database.autocommit(statement, values):
            return [True] * len(entries)
        with database.write(serial=True) as connection:
            return _append_each(connection, entries, fingerprints)

    return append


def _append_each(connection: sa.Connection, entries: Sequence[Entry], fingerprints: Sequence[str]) -> list[bool]:
    numbers = list({entry.session_number for entry in entries})
    standing = standings(connection, numbers, lock=True)
    wanted = {"numbers": numbers, "fingerprints": fingerprints}
    tried = set(connection.scalars(_FINGERPRINTS, wanted) if fingerprints else ())
    held, stored = [], []
    for entry in entries:
        number, now = entry.session_number, standing.get(entry.session_number)
        held.append(now is not None and entry.fingerprint not in tried and _holds(entry, now))
        if now is None or not held[-1]:
            continue
        overflow = entry.overflow[1] if entry.overflow else now.overflow
        standing[number] = Standing(now.is_open, now.stored + entry.is_stored, overflow, now.turn)
        if entry.overflow:
            connection.execute(_UPDATE, {"session_number": number, "overflow": vars(overflow)})
        if entry.is_stored:
            stored.append(entry)
            tried.update([entry.fingerprint] if entry.fingerprint else ())
    if stored:
        # PostgreSQL takes a column that holds only nulls for text.
        unwanted = "unwanted" if connection.dialect.name == "sqlite" else "CAST(unwanted AS BOOLEAN)"
        on_driver(connection, _insert(len(stored), "", unwanted), _values(stored))
    return held


def _holds(entry: Entry, now: Standing) -> bool:
    has_same_overflow = entry.overflow is None or entry.overflow[0] == now.overflow
    return (
        now.is_open == (entry.call.outcome != "after_finish") and now.stored in entry.holds_after and has_same_overflow
    )


@lru_cache(maxsize=64)
def _insert(rows: int, condition: str, unwanted: str) -> str:
    return _INSERT.format(rows=", ".join([_ROW] * rows), condition=condition, unwanted=unwanted)


def _values(entries: Sequence[Entry]) -> tuple[object, ...]:
    """For `_INSERT`. A call's `nth` is its place among its session's calls in the batch."""
    values: list[object] = []
    counts: dict[int, int] = {}
    for number, call, in_catalogue, mark, transport, fingerprint, after, _, _ in entries:
        nth = counts[number] = counts.get(number, 0) + 1
        arguments = None if call.arguments is None else as_logged(call.arguments)
        values += (number, nth, after.start + 1, after.stop, fingerprint, call.turn, _note_of(call), call.tool)
        values += (in_catalogue, call.outcome, transport, call.raw_arguments, arguments, call.raw_result, *mark)
    return (*values, clock.now())


def _note_of(call: Call) -> str | None:
    return None if call.guard is None else as_logged(call.guard)


def store_result(database: Database, number: int, seq: int, call: Call) -> bool:
    """Complete a call that was logged before it was sent. False if its session has ended meanwhile."""
    with database.write() as connection:
        now = standings(connection, [number], lock=True).get(number)
        if is_open := bool(now and now.is_open):
            result = {"outcome": call.outcome, "result": call.raw_result, "guard": _note_of(call)}
            connection.execute(_COMPLETE, {"number": number, "nth": seq, **result})
    return is_open


def standings(connection: sa.Connection, numbers: Sequence[int], *, lock: bool = False) -> dict[int, Standing]:
    locking = "FOR UPDATE" if lock and connection.dialect.name != "sqlite" else ""
    found = on_driver(connection, f"{_STANDINGS} ({', '.join('?' * len(numbers))}) {locking}", numbers)
    return {
        number: Standing(bool(is_open), stored, Overflow(**json.loads(overflow or "{}")), turn)
        for number, is_open, stored, overflow, turn in found
    }


def first_try(connection: sa.Connection, number: int, fingerprint: str) -> Call | None:
    """The stored call of which this one is a retry."""
    row = connection.execute(_FIRST_TRY, {"numbers": [number], "fingerprints": [fingerprint]}).first()
    return None if row is None else Call(row.tool, row.outcome, raw_result=row.result)


def history_of(connection: sa.Connection, number: int, after: int, acting: Sequence[str]) -> list[Call]:
    """The calls that bear on later ones: actions, and failures."""
    rows = connection.execute(_HISTORY, {"number": number, "after": after, "acting": acting})
    return [Call(tool, outcome, None, loads(arguments or "null")) for tool, outcome, arguments in rows]


def unanswered(connection: sa.Connection, number: int) -> list[str]:
    """The error of each call to which no result has come, then or at a later try."""
    return [json.loads(body)["error"]["message"] for (body,) in on_driver(connection, _UNANSWERED, (number,))]


def stopped(connection: sa.Connection, number: int) -> list[dict[str, Any]]:
    """The calls that a guard stopped, in the form of those that an agent's own gate drops."""
    return [
        {
            "tool": tool,
            "arguments": loads(arguments or "null"),
            "reason": loads(result)["error"]["message"],
            "rule": loads(guard)["rule"],
            "seq": seq,
        }
        for tool, arguments, result, guard, seq in on_driver(connection, _STOPPED, (number,))
    ]


def marks_of(connection: sa.Connection, number: int) -> dict[tuple[str, int], Mark]:
    """By tool and turn."""
    rows = connection.execute(_MARKS, {"number": number})
    return {(tool, turn): Mark(excess, unwanted) for tool, turn, excess, unwanted in rows}


def set_marks(connection: sa.Connection, number: int, marks: dict[tuple[str, int], Mark]) -> None:
    for (tool, turn), mark in marks.items():
        connection.execute(_MARK, {"number": number, "name": tool, "at_turn": turn, **mark._asdict()})
