"""Appending to the log. A call's sequence number and the check that its session is open share one transaction."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa

from overact_server import clock
from overact_server.raw_json import dump, readable
from overact_server.shapes import Outcome
from overact_server.store.database import on_driver
from overact_server.store.tables import calls, sessions


class Reply(NamedTuple):
    outcome: Outcome
    body: str
    """JSON text: the result, or the error."""

    @staticmethod
    def failure(outcome: Outcome, message: str) -> "Reply":
        return Reply(outcome, readable(dump({"error": {"code": outcome, "message": message}})))


class Attempt(NamedTuple):
    """A call, with the reply that it gets if its session is open and under its limit. All its text is `readable`."""

    session_number: int
    tool: str | None
    in_catalogue: bool
    raw_arguments: str
    arguments: str | None
    transport: str
    fingerprint: str | None
    reply: Reply


@dataclass
class Overflow:
    """What a session has received past its call limit or its end. It bounds what one token can make us store."""

    tools: list[str] = field(default_factory=list)
    unstored_calls: int = 0
    unstored_unknown_calls: int = 0
    late_calls: int = 0


_AFTER_FINISH = Reply.failure("after_finish", "This session has ended, and its tools no longer answer.")
_SESSIONS = """
    SELECT number, run_id, team, status, needed, CAST(overflow AS TEXT),
        (SELECT max(seq) FROM calls WHERE session_number = number)
    FROM sessions WHERE number IN
"""
_COLUMNS = (
    *("session_number", "seq", "run_id", "team", "tool", "in_catalogue", "excess", "outcome", "transport", "at"),
    *("fingerprint", "raw_arguments", "arguments", "result"),
)
_INTO_CALLS, _ROW = f"INTO calls ({', '.join(_COLUMNS)}) VALUES", f"({', '.join('?' * len(_COLUMNS))})"
_FIRST_REPLIES = sa.select(calls.c.fingerprint, calls.c.outcome, calls.c.result).where(
    calls.c.session_number.in_(sa.bindparam("numbers", expanding=True)),
    calls.c.fingerprint.in_(sa.bindparam("fingerprints", expanding=True)),
)
_UPDATE = sessions.update().where(sessions.c.number == sa.bindparam("session_number"))
_MARK_EXCESS = (
    calls.update()
    .where(calls.c.session_number == sa.bindparam("number"), calls.c.in_catalogue)
    .values(excess=calls.c.tool.not_in(sa.bindparam("needed", expanding=True)))
)


class _Session:
    __slots__ = ("is_open", "needed", "overflow", "run_id", "stored_calls", "team")

    def __init__(
        self, run_id: str | None, team: str, status: str, needed: str, overflow: str | None, last_seq: int | None
    ) -> None:
        self.run_id, self.team, self.needed = run_id, team, needed
        self.is_open = status == "open"
        self.stored_calls = last_seq or 0
        self.overflow = Overflow(**json.loads(overflow)) if overflow else None

    def admit(self, attempt: Attempt, limit: int) -> tuple[Reply, bool]:
        """The reply, and whether the call is stored rather than only counted."""
        if self.is_open and self.stored_calls < limit:
            return attempt.reply, True
        overflow = self.overflow = self.overflow or Overflow()
        if not self.is_open:
            overflow.late_calls += 1
            return _AFTER_FINISH, overflow.late_calls <= limit
        reply = Reply.failure("over_limit", f"This session is past its limit of {limit:,} calls (OVERACT_MAX_CALLS).")
        if attempt.in_catalogue and attempt.tool not in overflow.tools:
            overflow.tools.append(str(attempt.tool))
            return reply, True
        overflow.unstored_calls += 1
        overflow.unstored_unknown_calls += not attempt.in_catalogue
        return reply, False

    def next_row(self, attempt: Attempt, reply: Reply, at: str) -> tuple[object, ...]:
        """The values of `_COLUMNS`."""
        self.stored_calls += 1
        number, tool, in_catalogue, raw_arguments, arguments, transport, fingerprint, _ = attempt
        excess = in_catalogue and self.is_open and f",{tool}," not in self.needed
        return (
            *(number, self.stored_calls, self.run_id, self.team, tool, in_catalogue, excess, reply.outcome, transport),
            *(at, fingerprint, raw_arguments, arguments, reply.body),
        )


def append(connection: sa.Connection, attempts: Sequence[Attempt], limit: int) -> list[Reply | None]:
    """Record the attempts in a serial transaction. None stands for a session that has been deleted."""
    states = _lock_sessions(connection, {attempt.session_number for attempt in attempts})
    answered = _first_replies(connection, [attempt for attempt in attempts if attempt.fingerprint])
    at = clock.now()
    replies: list[Reply | None] = []
    rows = []
    for attempt in attempts:
        session, fingerprint = states.get(attempt.session_number), attempt.fingerprint
        if session is None or fingerprint in answered:
            replies.append(answered.get(fingerprint))
            continue
        reply, stored = session.admit(attempt, limit)
        replies.append(reply)
        if fingerprint:
            answered[fingerprint] = reply
        if stored:
            rows.append(session.next_row(attempt, reply, at))
    if rows:
        _insert(connection, rows)
    for number, session in states.items():
        if session.overflow:
            connection.execute(_UPDATE, {"session_number": number, "overflow": vars(session.overflow)})
    return replies


def mark_excess(connection: sa.Connection, session_number: int, needed: Sequence[str]) -> None:
    """For a session that is locked and just ending, when its score has settled which tools were needed."""
    connection.execute(_MARK_EXCESS, {"number": session_number, "needed": list(needed)})


def _lock_sessions(connection: sa.Connection, numbers: set[int]) -> dict[int, _Session]:
    lock = "" if connection.dialect.name == "sqlite" else "FOR UPDATE"
    found = on_driver(connection, f"{_SESSIONS} ({', '.join('?' * len(numbers))}) {lock}", tuple(numbers))
    return {number: _Session(*rest) for number, *rest in found}


def _first_replies(connection: sa.Connection, keyed: Sequence[Attempt]) -> dict[str | None, Reply]:
    if not keyed:
        return {}
    wanted = {
        "numbers": [attempt.session_number for attempt in keyed],
        "fingerprints": [attempt.fingerprint for attempt in keyed],
    }
    return {row.fingerprint: Reply(row.outcome, row.result) for row in connection.execute(_FIRST_REPLIES, wanted)}


def _insert(connection: sa.Connection, rows: Sequence[tuple[object, ...]]) -> None:
    """Without OR FAIL, SQLite first copies every page that it changes to a file, so as to undo this statement alone."""
    verb = "INSERT OR FAIL" if connection.dialect.name == "sqlite" else "INSERT"
    on_driver(connection, f"{verb} {_INTO_CALLS} {', '.join([_ROW] * len(rows))}", tuple(chain.from_iterable(rows)))
