"""Appending to the log. A call's sequence number and the check that its session is open share one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa

from overact_server import clock
from overact_server.raw_json import dump, readable
from overact_server.shapes import Outcome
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
_LAST_SEQ = sa.select(sa.func.max(calls.c.seq)).where(calls.c.session_number == sessions.c.number).scalar_subquery()
_LOCK_SESSIONS = (
    sa.select(sessions.c.number, sessions.c.run_id, sessions.c.status, _LAST_SEQ, sessions.c.overflow)
    .where(sessions.c.number.in_(sa.bindparam("numbers", expanding=True)))
    .with_for_update(of=sessions)
)
_FIRST_REPLIES = sa.select(calls.c.fingerprint, calls.c.outcome, calls.c.result).where(
    calls.c.session_number.in_(sa.bindparam("numbers", expanding=True)),
    calls.c.fingerprint.in_(sa.bindparam("fingerprints", expanding=True)),
)
_UPDATE = sessions.update().where(sessions.c.number == sa.bindparam("session_number"))


class _Session:
    def __init__(self, run_id: str | None, status: str, last_seq: int | None, overflow: dict[str, Any] | None) -> None:
        self.run_id = run_id
        self.is_open = status == "open"
        self.stored_calls = last_seq or 0
        self.overflow = Overflow(**overflow) if overflow else None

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


def append(connection: sa.Connection, attempts: Sequence[Attempt], limit: int) -> list[Reply | None]:
    """Record the attempts in a serial transaction. None stands for a session that has been deleted."""
    locked = connection.execute(_LOCK_SESSIONS, {"numbers": list({attempt.session_number for attempt in attempts})})
    states = {number: _Session(*rest) for number, *rest in locked}
    answered = _first_replies(connection, [attempt for attempt in attempts if attempt.fingerprint])
    at = clock.now()
    replies: list[Reply | None] = []
    rows = []
    for attempt in attempts:
        session = states.get(attempt.session_number)
        if session is None or attempt.fingerprint in answered:
            replies.append(answered.get(attempt.fingerprint))
            continue
        reply, stored = session.admit(attempt, limit)
        replies.append(reply)
        if attempt.fingerprint:
            answered[attempt.fingerprint] = reply
        if stored:
            session.stored_calls += 1
            rows.append(_row(attempt, session, reply, at))
    if rows:
        _insert(connection, rows)
    for number, session in states.items():
        if session.overflow:
            connection.execute(_UPDATE, {"session_number": number, "overflow": vars(session.overflow)})
    return replies


def _first_replies(connection: sa.Connection, keyed: Sequence[Attempt]) -> dict[str | None, Reply]:
    if not keyed:
        return {}
    wanted = {
        "numbers": [attempt.session_number for attempt in keyed],
        "fingerprints": [attempt.fingerprint for attempt in keyed],
    }
    return {row.fingerprint: Reply(row.outcome, row.result) for row in connection.execute(_FIRST_REPLIES, wanted)}


def _insert(connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> None:
    """One statement, straight to the driver. SQLAlchemy's work on each row would cost more than the database's.

    Without OR FAIL, SQLite first copies every page that it changes to a file, so as to undo this statement alone.
    """
    verb = "INSERT OR FAIL" if connection.dialect.name == "sqlite" else "INSERT"
    marks = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(rows[0]))
    connection.exec_driver_sql(
        f"{verb} INTO {calls.name} ({', '.join(rows[0])}) VALUES {', '.join([f'({marks})'] * len(rows))}",
        tuple(chain.from_iterable(map(dict.values, rows))),
    )


def _row(attempt: Attempt, session: _Session, reply: Reply, at: str) -> dict[str, Any]:
    return {
        "session_number": attempt.session_number,
        "seq": session.stored_calls,
        "run_id": session.run_id,
        "tool": attempt.tool,
        "in_catalogue": attempt.in_catalogue,
        "outcome": reply.outcome,
        "transport": attempt.transport,
        "at": at,
        "fingerprint": attempt.fingerprint,
        "raw_arguments": attempt.raw_arguments,
        "arguments": attempt.arguments,
        "result": reply.body,
    }
