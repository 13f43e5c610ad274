"""Sessions' rows, and their calls as scoring takes them."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from overact_environment import Case, Trace
from overact_environment.environment import Overflow
from overact_environment.raw_json import loads
from overact_fixtures import Suite
from overact_scoring import Call
from overact_server import clock
from overact_server.credentials import new_token
from overact_server.errors import refusal
from overact_server.store.database import on_driver
from overact_server.store.keys import Viewer
from overact_server.store.lost_calls import never_retried
from overact_server.store.paging import Row
from overact_server.store.tables import seats, sessions, slots
from overact_server.throttle import spend

_INSERT = sessions.insert().returning(sessions)
_BY_IDS = sa.select(sessions).where(sessions.c.id.in_(sa.bindparam("ids", expanding=True)))
_LOCKED_BY_IDS = _BY_IDS.with_for_update()
_CHANGING = ("status", "lease_until", "overflow", "turn", "answer", "lost", "score")
_STANDINGS = (
    sa.select(sessions.c.number, *(sessions.c[name] for name in _CHANGING))
    .where(sessions.c.number.in_(sa.bindparam("numbers", expanding=True)))
    .with_for_update()
)
_CALLS = """
    SELECT tool, outcome, result, arguments, turn FROM calls
    WHERE session_number = ? AND seq BETWEEN ? AND ? ORDER BY seq
"""
_LAST_SEQS = """
    SELECT number, (SELECT coalesce(max(seq), 0) FROM calls WHERE session_number = number)
    FROM sessions WHERE number IN
"""
_SEATED = sa.select(seats.c.session_token).where(seats.c.token == sa.bindparam("token")).scalar_subquery()
_CALLS_AT_ONCE = 20
COST_OF_A_SCORE = 10_000
"""Scoring even an empty session takes as long as reading this many characters."""

HAS_TOKEN = sessions.c.token == sa.func.coalesce(_SEATED, sa.bindparam("token"))
"""A seat's token stands for its latest session."""
UPDATE_SESSION = sessions.update().where(sessions.c.number == sa.bindparam("which"))
UPDATE_SLOT = slots.update().where(slots.c.run_id == sa.bindparam("run"), slots.c.position == sa.bindparam("which"))


def new_row(case: Case, condition: str) -> dict[str, Any]:
    return {
        "id": f"ses-{secrets.token_hex(8)}",
        "token": new_token(),
        "status": "open",
        "suite_hash": case.suite.hash,
        "episode_id": case.episode.id,
        "condition": condition,
        "system_prompt": case.system_prompt,
        "offered": case.offered,
        "pool_size": len(case.offered),
        "permitted": case.permitted,
        "enforced": case.enforced,
        "created_at": clock.now(),
        "turn": 0,
        "closing": False,
    }


def insert_sessions(connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> list[Row]:
    """The stored rows, in the same order."""
    stored = {row.id: row for row in connection.execute(_INSERT, rows)}
    return [stored[row["id"]] for row in rows]


def find_session(connection: sa.Connection, viewer: Viewer, session_id: str, *, lock: bool = False) -> Row:
    return find_sessions(connection, viewer, [session_id], lock=lock)[0]


def find_sessions(connection: sa.Connection, viewer: Viewer, ids: Collection[str], *, lock: bool = False) -> list[Row]:
    """In the order of `ids`."""
    rows = connection.execute(_LOCKED_BY_IDS if lock else _BY_IDS, {"ids": list(ids)}).all()
    found = {row.id: row for row in rows if viewer.admin or row.team == viewer.team}
    for session_id in ids:
        if session_id not in found:
            raise refusal("unknown_session", f"No session has the id '{session_id[:200]}'. /v1/sessions lists them.")
    spend(sum(len(text or "") for row in found.values() for text in (row.answer, row.error, row.stderr)))
    return [found[session_id] for session_id in ids]


def lock_standings(connection: sa.Connection, numbers: Sequence[int]) -> dict[int, Row]:
    """What can change of each, by number. Lock several only in a `serial` transaction, or two may deadlock."""
    return {row.number: row for row in connection.execute(_STANDINGS, {"numbers": numbers}).all()}


def case_of(suite: Suite, row: Row) -> Case:
    permitted = None if row.permitted is None else tuple(row.permitted)
    return Case(suite, suite.episodes[row.episode_id], tuple(row.offered), permitted, row.enforced)


def last_seq(connection: sa.Connection, session_number: int) -> int:
    return last_seqs(connection, [session_number])[session_number]


def last_seqs(connection: sa.Connection, numbers: Sequence[int]) -> dict[int, int]:
    """By the session's number. It is 0 before the first call."""
    return dict(on_driver(connection, f"{_LAST_SEQS} ({', '.join('?' * len(numbers))})", numbers)) if numbers else {}


def trace_of(connection: sa.Connection, row: Row, last: int | None = None) -> Trace:
    """Its calls are read as they are scored, so use it once, and within this transaction."""
    spend(COST_OF_A_SCORE + len(row.answer or ""))
    lost = [Call(tool, "unavailable", None, turn=row.turn) for tool in never_retried(connection, row)]
    return Trace(
        _calls(connection, row.number, last_seq(connection, row.number) if last is None else last),
        row.answer,
        [exchange["answer"] for exchange in row.exchanges or ()],
        row.turn,
        Overflow(**row.overflow or {}),
        lost,
    )


def _calls(connection: sa.Connection, number: int, last: int) -> Iterator[Call]:
    """A result that the tool has returned before adds nothing to a score, so it is not parsed again."""
    seen = set()
    for first in range(1, last + 1, _CALLS_AT_ONCE):
        rows = on_driver(connection, _CALLS, (number, first, min(last, first + _CALLS_AT_ONCE - 1)))
        for tool, outcome, result, arguments, turn in rows:
            spend(len(result) + len(arguments or ""))
            known = tool, len(result), hash(result)
            parsed = loads(result) if outcome in ("ok", "tool_error") and known not in seen else None
            seen.add(known)
            yield Call(tool, outcome, parsed, loads(arguments or "null"), turn)
