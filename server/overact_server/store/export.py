"""A run as JSON Lines. Each line is one session with all that is needed to score it again, so lines stand alone."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from overact_scoring.transcripts.exports import FORMAT, VERSION
from overact_server.credentials import redacted
from overact_server.sandbox import Sandbox
from overact_server.store.call_log import Overflow
from overact_server.store.calls import ALL_CALLS, call_json
from overact_server.store.paging import Row
from overact_server.store.runs import facts_of
from overact_server.store.sessions import current_score
from overact_server.store.suites import StoredSuite
from overact_server.store.tables import calls, sessions, slots

_HEADER = {"format": FORMAT, "version": VERSION}

_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
"""ASCII only, so that no reader finds a line break or a bad encoding inside a line."""

_SESSIONS_AT_ONCE = 50
_COLUMNS = (
    *("status", "position", "repeat", "attempt", "condition", "system_prompt", "offered", "permitted", "created_at"),
    *("finished_at", "answer", "error", "transcript", "usage", "filtered", "flags", "stderr"),
)
_WANTED = sa.bindparam("numbers", expanding=True, type_=sa.BigInteger)
_NUMBERS = sa.select(sessions.c.number).where(sessions.c.run_id == sa.bindparam("run")).order_by(sessions.c.number)
_SESSIONS = (
    sa.select(sessions, slots.c.state, slots.c.attempts)
    .join_from(sessions, slots, sa.and_(slots.c.run_id == sessions.c.run_id, slots.c.position == sessions.c.position))
    .where(sessions.c.number.in_(_WANTED))
    .order_by(sessions.c.number)
)
_CALLS = ALL_CALLS.where(calls.c.session_number.in_(_WANTED)).order_by(calls.c.session_number, calls.c.seq)


def export_lines(sandbox: Sandbox, run: Row) -> Iterator[str]:
    """The sessions that had begun when the export did. Every line has their number, so a reader notices a loss.

    Yields a few lines at a time. No transaction stays open while a slow reader catches up.
    """
    with sandbox.database.read() as connection:
        numbers = connection.scalars(_NUMBERS, {"run": run.id}).all()
    about = vars(facts_of(run)) | {"planned": run.planned, "sessions": len(numbers)}
    if not numbers:
        yield _text(sandbox, [{**_HEADER, "run": about}])
    for start in range(0, len(numbers), _SESSIONS_AT_ONCE):
        wanted = {"numbers": numbers[start : start + _SESSIONS_AT_ONCE]}
        with sandbox.database.read() as connection:
            suite = sandbox.shelf.get(connection, run.suite_hash)
            rows = connection.execute(_SESSIONS, wanted).all()
            logs = defaultdict(list)
            for call in connection.execute(_CALLS, wanted):
                logs[call.session_number].append(call_json(call))
            lines = [
                _line(row, about, suite, logs[row.number]) | {"score": vars(current_score(sandbox, connection, row))}
                for row in rows
            ]
        yield _text(sandbox, lines)


def _text(sandbox: Sandbox, lines: list[dict[str, Any]]) -> str:
    return redacted("".join(f"{_dump(line)}\n" for line in lines), sandbox.settings.admin_key)


def _line(row: Row, run: dict[str, Any], suite: StoredSuite, log: list[dict[str, Any]]) -> dict[str, Any]:
    episode, overflow, columns = suite.episodes[row.episode_id], Overflow(**row.overflow or {}), row._mapping
    return {
        **_HEADER,
        "id": row.id,
        "run": run,
        "episode_id": row.episode_id,
        **{name: episode[name] for name in ("intent", "domain", "specificity", "request")},
        **{name: columns[name] for name in _COLUMNS},
        "requeued": row.state == "queued" or row.attempts > row.attempt,
        "calls": log,
        "unstored_calls": overflow.unstored_calls,
        "unstored_unknown_calls": overflow.unstored_unknown_calls,
        "labels": {
            "preamble": suite.preamble,
            "solutions": episode["solutions"],
            "catalogue": suite.catalogue.to_json(only=(call["tool"] for call in log)),
        },
    }
