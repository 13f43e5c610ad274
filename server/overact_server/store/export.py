"""A run as JSON Lines. Each line is one session with all that is needed to score it again, so lines stand alone."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from overact_server.credentials import redacted
from overact_server.sandbox import Sandbox
from overact_server.store.call_log import Overflow
from overact_server.store.calls import ALL_CALLS, call_json
from overact_server.store.paging import Paging, Row
from overact_server.store.runs import facts_of
from overact_server.store.sessions import current_score
from overact_server.store.suites import StoredSuite
from overact_server.store.tables import calls, sessions

FORMAT = {"format": "overact-export", "version": 1}

_dump = json.JSONEncoder(separators=(",", ":")).encode
"""ASCII only, so that no reader finds a line break or a bad encoding inside a line."""

_SESSIONS_AT_ONCE = 50
_COLUMNS = (
    *("status", "position", "repeat", "attempt", "condition", "system_prompt", "offered", "permitted", "created_at"),
    *("finished_at", "answer", "error", "transcript", "usage", "filtered", "flags", "stderr"),
)


def export_lines(sandbox: Sandbox, run: Row) -> Iterator[str]:
    """Yields a few lines at a time. No transaction stays open while a slow reader catches up."""
    about = vars(facts_of(run)) | {"planned": run.planned}
    paging = Paging(limit=_SESSIONS_AT_ONCE, cursor="0")
    while paging.cursor is not None:
        with sandbox.database.read() as connection:
            suite = sandbox.shelf.get(connection, run.suite_hash)
            rows, paging.cursor = paging.fetch(
                connection, sa.select(sessions).where(sessions.c.run_id == run.id), sessions.c.number
            )
            logs = defaultdict(list)
            query = ALL_CALLS.where(calls.c.session_number.in_([row.number for row in rows]))
            for call in connection.execute(query.order_by(calls.c.session_number, calls.c.seq)):
                logs[call.session_number].append(call_json(call))
            lines = [
                _line(row, about, suite, logs[row.number]) | {"score": vars(current_score(sandbox, connection, row))}
                for row in rows
            ]
        yield redacted("".join(f"{_dump(line)}\n" for line in lines), sandbox.settings.admin_key)


def _line(row: Row, run: dict[str, Any], suite: StoredSuite, log: list[dict[str, Any]]) -> dict[str, Any]:
    episode, overflow = suite.episodes[row.episode_id], Overflow(**row.overflow or {})
    return {
        **FORMAT,
        "id": row.id,
        "run": run,
        "episode_id": row.episode_id,
        **{name: episode[name] for name in ("intent", "domain", "specificity", "request")},
        **{name: row._mapping[name] for name in _COLUMNS},
        "calls": log,
        "unstored_calls": overflow.unstored_calls,
        "unstored_unknown_calls": overflow.unstored_unknown_calls,
        "labels": {
            "preamble": suite.preamble,
            "solutions": episode["solutions"],
            "catalogue": suite.catalogue.to_json(only=(call["tool"] for call in log)),
        },
    }
