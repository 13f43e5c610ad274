"""A call that met an outage and was never made again spoils its session, which must not pass for a clean one."""

import threading
import time
from contextlib import suppress

import sqlalchemy as sa

from overact_server.errors import Unavailable
from overact_server.sandbox import Sandbox
from overact_server.store.lost_calls import MOST_A_SESSION, LostCall, never_retried
from overact_server.store.sessions import HAS_TOKEN, UPDATE_SESSION, UPDATE_SLOT, score_so_far
from overact_server.store.tables import sessions

LOST_CALLS = "A call was refused because the database was unavailable, and the agent did not make it again."

_RETRY_SECONDS = 0.5
_BY_TOKEN = sa.select(sessions).where(HAS_TOKEN)


def remember_lost_call(sandbox: Sandbox, token: str, call: LostCall) -> None:
    is_first = not sandbox.lost
    sandbox.lost.add(token, call)
    if is_first:
        threading.Thread(target=_mark_when_back, args=(sandbox,), name="overact-outage", daemon=True).start()


def _mark_when_back(sandbox: Sandbox) -> None:
    while sandbox.lost:
        time.sleep(_RETRY_SECONDS)
        with suppress(Unavailable):
            mark_lost_calls(sandbox)


def mark_lost_calls(sandbox: Sandbox) -> None:
    """Raises Unavailable while the outage lasts."""
    if not sandbox.lost:
        return
    if not sandbox.lost.marking.acquire(timeout=sandbox.settings.db_timeout_seconds):
        raise Unavailable
    try:
        for token, lost in sandbox.lost.waiting().items():
            if _note(sandbox, token, lost):
                _score_again(sandbox, token)
            sandbox.lost.remove(token, lost)
    finally:
        sandbox.lost.marking.release()


def _note(sandbox: Sandbox, token: str, lost: dict[LostCall, str]) -> bool:
    """Whether the session had ended by now, in another worker."""
    with sandbox.database.write() as connection:
        row = connection.execute(_BY_TOKEN.with_for_update(), {"token": token}).first()
        in_time = [call for call, at in lost.items() if row and at <= (row.finished_at or at)]
        if row is None or not in_time:
            return False
        merged = list(dict.fromkeys([*map(tuple, row.lost or ()), *in_time]))[:MOST_A_SESSION]
        connection.execute(UPDATE_SESSION, {"which": row.number, "lost": merged})
        return bool(row.status != "open")


def _score_again(sandbox: Sandbox, token: str) -> None:
    with sandbox.database.read() as connection:
        row = connection.execute(_BY_TOKEN, {"token": token}).first()
        if row is None or row.status == "open" or not never_retried(connection, row):
            return
        score = score_so_far(connection, sandbox.suites.get(connection, row.suite_hash), row)
    spoilt = {"status": "errored", "error": LOST_CALLS} if row.status == "finished" else {}
    with sandbox.database.write() as connection:
        connection.execute(UPDATE_SESSION, {"which": row.number, "score": score, **spoilt})
        if spoilt and row.run_id is not None:
            connection.execute(UPDATE_SLOT, {"run": row.run_id, "which": row.position, "state": "errored"})
