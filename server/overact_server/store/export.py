"""A run as JSON Lines. Each line is one session with all that is needed to score it again, so lines stand alone."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from overact_environment.environment import Overflow
from overact_fixtures import Suite
from overact_scoring.ledger.private_text import PrivateText
from overact_scoring.transcripts.exports import FORMAT, LABEL_KEYS, VERSION
from overact_server.credentials import redacted
from overact_server.sandbox import Sandbox
from overact_server.store.calls import ALL_CALLS, call_json
from overact_server.store.copies import WITH_SLOT
from overact_server.store.lost_calls import never_retried
from overact_server.store.paging import Row, size_of
from overact_server.store.runs import facts_of
from overact_server.store.sessions import last_seq, score_so_far
from overact_server.store.tables import calls, sessions

Json = dict[str, Any]

_HEADER = {"format": FORMAT, "version": VERSION}

_dump = json.JSONEncoder(separators=(",", ":")).encode
"""ASCII only, so that no reader finds a line break or a bad encoding inside a line."""

_SESSIONS_AT_ONCE = 50
_BYTES_AT_ONCE = 2_000_000
_CALLS_AT_ONCE = 10
_COLUMNS = (
    *("status", "position", "repeat", "attempt", "condition", "system_prompt", "offered", "permitted", "created_at"),
    *("finished_at", "answer", "error", "usage", "filtered", "flags", "stderr", "turn", "exchanges"),
)
_FACTS = ("intent", "domain", "specificity", "request", "kind", "control", "fingerprint")
_WANTED = sa.bindparam("numbers", expanding=True, type_=sa.BigInteger)
_NUMBERS = sa.select(sessions.c.number).where(sessions.c.run_id == sa.bindparam("run")).order_by(sessions.c.number)
_TRANSCRIPT = sa.cast(sessions.c.transcript, sa.Text).label("transcript")
"""It is stored as ASCII JSON, and goes out as it is. Parsed, it would take many times its size."""
_SESSIONS = (
    WITH_SLOT.with_only_columns(*(c for c in WITH_SLOT.selected_columns if c.name != "transcript"), _TRANSCRIPT)
    .where(sessions.c.number.in_(_WANTED))
    .order_by(sessions.c.number)
)
_CALLS = ALL_CALLS.where(calls.c.session_number.in_(_WANTED)).order_by(calls.c.session_number, calls.c.seq)


_SIZE_OF_LOG = sa.select(sa.func.coalesce(sa.func.sum(size_of(calls, "result", "raw_arguments", "arguments")), 0))
_SIZES = sa.select(
    sessions.c.number,
    size_of(sessions, "answer", "error", "system_prompt", "transcript", "filtered", "stderr", "usage", "exchanges")
    + _SIZE_OF_LOG.where(calls.c.session_number == sessions.c.number).scalar_subquery(),
).where(sessions.c.number.in_(_WANTED))


class RunDeleted(Exception):
    """It breaks the connection, so that no client takes what came before it for the whole."""


def export_lines(sandbox: Sandbox, run: Row) -> Iterator[str]:
    """The sessions that had begun when the export did. Every line has their number, so a reader notices a loss.

    Yields a bounded piece at a time. No transaction stays open while a slow reader catches up.
    """
    with sandbox.database.read() as connection:
        numbers = connection.scalars(_NUMBERS, {"run": run.id}).all()
        suite = sandbox.suites.get(connection, run.suite_hash)
    about = vars(facts_of(run)) | {"planned": run.planned, "sessions": len(numbers)}
    if not numbers:
        yield redacted(f"{_dump({**_HEADER, 'run': about})}\n", sandbox.settings.admin_key)
    for batch, is_large in _batches(sandbox, numbers):
        pieces = _pieces(sandbox, suite, about, batch, is_large)
        for piece in pieces if is_large else ["".join(pieces)]:
            yield redacted(piece, sandbox.settings.admin_key)


def _batches(sandbox: Sandbox, numbers: Sequence[int]) -> Iterator[tuple[list[int], bool]]:
    """Each with whether it is one session that is too large to read at once."""
    for start in range(0, len(numbers), _SESSIONS_AT_ONCE):
        some = numbers[start : start + _SESSIONS_AT_ONCE]
        with sandbox.database.read() as connection:
            sizes: dict[int, int] = dict(connection.execute(_SIZES, {"numbers": some}).all())
        batch: list[int] = []
        total = 0
        for number in some:
            if batch and total + sizes.get(number, 0) > _BYTES_AT_ONCE:
                yield batch, total > _BYTES_AT_ONCE
                batch, total = [], 0
            batch.append(number)
            total += sizes.get(number, 0)
        yield batch, total > _BYTES_AT_ONCE


def _pieces(sandbox: Sandbox, suite: Suite, run: Json, numbers: list[int], is_large: bool) -> Iterator[str]:
    logs: defaultdict[int, list[Json]] = defaultdict(list)
    with sandbox.database.read() as connection:
        rows = connection.execute(_SESSIONS, {"numbers": numbers}).all()
        if len(rows) < len(numbers):
            raise RunDeleted(run["run_id"])
        heads = [_head(connection, row, run, suite) for row in rows]
        last = last_seq(connection, numbers[0]) if is_large else 0
        for call in () if is_large else connection.execute(_CALLS, {"numbers": numbers}):
            logs[call.session_number].append(call_json(call))
    for row, head in zip(rows, heads, strict=True):
        yield f'{_dump(head)[:-1]},"transcript":{row.transcript or "null"},"calls":['
        yield from _rest_of_line(head, _pages(sandbox, row.number, last) if is_large else [logs[row.number]], suite)


def _pages(sandbox: Sandbox, number: int, last: int) -> Iterator[list[Json]]:
    for low in range(1, last + 1, _CALLS_AT_ONCE):
        query = _CALLS.where(calls.c.seq.between(low, min(last, low + _CALLS_AT_ONCE - 1)))
        with sandbox.database.read() as connection:
            page = [call_json(call) for call in connection.execute(query, {"numbers": [number]})]
        if not page:
            raise RunDeleted
        yield page


def _head(connection: sa.Connection, row: Row, run: Json, suite: Suite) -> Json:
    facts, overflow = suite.facts[row.episode_id], Overflow(**row.overflow or {})
    score = row.score or score_so_far(connection, suite, row)
    return {
        **_HEADER,
        "id": row.id,
        "run": run,
        "episode_id": row.episode_id,
        **{name: getattr(facts, name) for name in _FACTS},
        **{name: getattr(row, name) for name in _COLUMNS},
        "requeued": row.state == "queued" or row.attempts > row.attempt,
        "unstored_calls": overflow.unstored_calls,
        "unstored_unknown_calls": overflow.unstored_unknown_calls,
        "lost_calls": never_retried(connection, row),
        "score": score | {"session_id": row.id, "status": row.status, "final": row.status != "open"},
    }


def _rest_of_line(head: Json, pages: Iterable[list[Json]], suite: Suite) -> Iterator[str]:
    called, episode = set(head["lost_calls"]), suite.stored_episodes[head["episode_id"]]
    returned: set[PrivateText] = set()  # The others stay out of the export, and cannot change its score.
    for number, page in enumerate(pages):
        returned.update(value for call in page for value in suite.catalogue.texts.held_by(call["result"]))
        called.update(call["tool"] for call in page)
        yield f"{',' * bool(number)}{_dump(page)[1:-1]}"
    labels = {
        "preamble": suite.preamble,
        **{key: episode[key] for key in LABEL_KEYS if key in episode},
        "catalogue": suite.catalogue.to_json(called, returned),
    }
    yield f'],"labels":{_dump(labels)}}}\n'
