"""Sessions' rows, and their calls as scoring takes them."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from itertools import starmap
from typing import Any

import sqlalchemy as sa

from overact_environment import Case, Environment
from overact_environment.raw_json import loads, readable
from overact_fixtures import Suite
from overact_scoring.trace import Call, Outcome, Trace
from overact_server import clock
from overact_server.credentials import new_token
from overact_server.errors import refusal
from overact_server.store.database import Database, on_driver
from overact_server.store.keys import Viewer
from overact_server.store.lost_calls import never_retried
from overact_server.store.paging import Row
from overact_server.store.tables import seats, sessions, slots

_INSERT = sessions.insert().returning(sessions)
_BY_IDS = sa.select(sessions).where(sessions.c.id.in_(sa.bindparam("ids", expanding=True)))
_LOCKED_BY_IDS = _BY_IDS.with_for_update()
_CHANGING = ("status", "lease_until", "overflow", "turn", "answer", "lost", "error", "score")
_STANDINGS = (
    sa.select(sessions.c.number, *(sessions.c[name] for name in _CHANGING))
    .where(sessions.c.number.in_(sa.bindparam("numbers", expanding=True)))
    .with_for_update()
)
CALL_COLUMNS = ("tool", "outcome", "result", "arguments", "turn", "guard")
_CALLS = f"SELECT {', '.join(CALL_COLUMNS)} FROM calls WHERE session_number = ? AND seq > ? AND seq <= ? ORDER BY seq"
_LAST_SEQS = """
    SELECT number, (SELECT coalesce(max(seq), 0) FROM calls WHERE session_number = number)
    FROM sessions WHERE number IN
"""
_ENDING = ("answer", "error", "stderr", "transcript", "filtered", "usage", "exchanges")
_WEIGHTS = f"""
    SELECT {" + ".join(f"coalesce(length(CAST({name} AS TEXT)), 0)" for name in _ENDING)} + (
        SELECT coalesce(sum(1000 + length(result) + length(raw_arguments)), 0) FROM calls
        WHERE session_number = number AND seq <= 300
    ) FROM sessions WHERE id IN
"""
"""So many calls are heavy whatever they hold, so the rest need no reading."""
_COST_OF_A_SCORE = 10_000
"""Scoring even an empty session takes as long as reading this many characters."""
_SEATED = sa.select(seats.c.session_token).where(seats.c.token == sa.bindparam("token")).scalar_subquery()
_EXCHANGES = sa.select(sessions.c.exchanges).where(sessions.c.number == sa.bindparam("number"))
_CALLS_AT_ONCE = 20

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
        "guard": case.policy,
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
    return [found[session_id] for session_id in ids]


def lock_standings(connection: sa.Connection, numbers: Sequence[int]) -> dict[int, Row]:
    """What can change of each, by number. Lock several only in a `serial` transaction, or two may deadlock."""
    return {row.number: row for row in connection.execute(_STANDINGS, {"numbers": numbers}).all()}


def weight_of(database: Database, ids: Collection[str]) -> int:
    """About how many characters it takes to score or show these sessions."""
    with database.read() as connection:
        found = on_driver(connection, f"{_WEIGHTS} ({', '.join('?' * len(ids))})", [*map(readable, ids)])
    return sum(_COST_OF_A_SCORE + size for (size,) in found)


def case_of(suite: Suite, row: Row) -> Case:
    permitted = None if row.permitted is None else tuple(row.permitted)
    return Case(suite, suite.episodes[row.episode_id], tuple(row.offered), permitted, row.enforced, policy=row.guard)


def last_seq(connection: sa.Connection, session_number: int) -> int:
    return last_seqs(connection, [session_number])[session_number]


def last_seqs(connection: sa.Connection, numbers: Sequence[int]) -> dict[int, int]:
    """By the session's number. It is 0 before the first call."""
    return dict(on_driver(connection, f"{_LAST_SEQS} ({', '.join('?' * len(numbers))})", numbers)) if numbers else {}


def environment_of(connection: sa.Connection, case: Case, row: Row, last: int | None = None) -> Environment:
    """To reply in, finish or score. It reads the calls as it goes, so use it once, and within this transaction."""
    last, overflow = last_seq(connection, row.number) if last is None else last, row.overflow or {}
    trace = Trace.of_session(
        case.episode.request,
        calls_of(connection, row.number, 0, last),
        row.exchanges or (),
        row.answer,
        never_retried(connection, row),
        (overflow.get("unstored_calls", 0), overflow.get("unstored_unknown_calls", 0)),
    )
    return Environment(case, trace=trace)


def score_so_far(connection: sa.Connection, suite: Suite, row: Row) -> dict[str, Any]:
    """From the session's calls, whether or not a score is stored."""
    return vars(environment_of(connection, case_of(suite, row), row).finish())


def conversation_of(connection: sa.Connection, number: int, case: Case) -> Trace:
    """The messages alone."""
    return Trace.of_session(case.episode.request, (), connection.scalar(_EXCHANGES, {"number": number}) or ())


def calls_of(connection: sa.Connection, number: int, start: int, stop: int) -> Iterator[Call]:
    """That slice of a session's log, read a few calls at a time."""
    for after in range(start, stop, _CALLS_AT_ONCE):
        yield from starmap(call_of, on_driver(connection, _CALLS, (number, after, min(stop, after + _CALLS_AT_ONCE))))


def call_of(
    tool: str | None, outcome: Outcome, result: str, arguments: str | None, turn: int, guard: str | None
) -> Call:
    """From its `CALL_COLUMNS`."""
    note = loads(guard) if guard else None
    return Call(tool, outcome, loads(result), loads(arguments or "null"), turn, note, raw_result=result)


def stored_calls(database: Database, number: int, start: int, stop: int) -> Iterator[Call]:
    with database.read() as connection:
        yield from calls_of(connection, number, start, stop)
