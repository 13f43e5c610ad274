"""A run's queue. A runner holds a session under a lease, and an episode whose lease runs out is played afresh."""

from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from overact_environment import plan
from overact_fixtures import Condition, Suite
from overact_server import clock
from overact_server.credentials import new_token
from overact_server.errors import ApiError, refusal
from overact_server.lifecycle.runs import require_playable
from overact_server.lifecycle.sessions import end_sessions, end_unchanged, score_open
from overact_server.sandbox import Sandbox
from overact_server.shapes import Advance, Claim, Finish, Lease, RunSettings, SessionScore
from overact_server.store.database import on_driver
from overact_server.store.keys import Viewer
from overact_server.store.paging import Row
from overact_server.store.runs import find_run
from overact_server.store.sessions import UPDATE_SESSION, UPDATE_SLOT, find_session, insert_sessions, new_row
from overact_server.store.tables import calls, seats, sessions, slots

_EXPIRED = "SELECT id FROM sessions WHERE run_id = ? AND status = 'open' AND lease_until < ?"
_NEXT_SLOTS = (
    sa.select(slots)
    .where(slots.c.run_id == sa.bindparam("run"), slots.c.state == "queued")
    .order_by(slots.c.position)
    .limit(sa.bindparam("count"))
    .with_for_update(skip_locked=True)
)
_LEASE_RAN_OUT = Finish(error="The lease ran out.")


@dataclass(frozen=True)
class NotQuiet:
    """The seat's last session ended, or was called, too recently."""

    seconds_left: float


@dataclass(frozen=True)
class _Blocked:
    """The run's suite must be loaded first, or these sessions scored. Both are too slow for the write lock."""

    run: Row
    expired: set[str]


def advance(sandbox: Sandbox, viewer: Viewer, run_id: str, body: Advance) -> tuple[dict[str, SessionScore], list[Row]]:
    """Finish sessions and claim others, as a rule in one commit. The finishes stand even if the claim is refused."""
    terms = Claim(lease_seconds=body.lease_seconds)
    scored, scores = score_open(sandbox, viewer, body.finish)
    claimed: list[Row] | NotQuiet | _Blocked | None = None
    if scored:
        with sandbox.database.write(serial=len(scored) > 1) as connection:
            with suppress(ApiError):  # The claim comes first, since a run is locked before its sessions.
                claimed = _claim_at_once(sandbox, connection, viewer, run_id, terms, body.claim)
            scores |= end_unchanged(connection, scored)
    scores |= end_sessions(sandbox, viewer, {key: one for key, one in body.finish.items() if key not in scores})
    if not isinstance(claimed, list):
        claimed = claim(sandbox, viewer, run_id, terms, body.claim)
    assert not isinstance(claimed, NotQuiet)
    return scores, claimed


def claim(sandbox: Sandbox, viewer: Viewer, run_id: str, body: Claim, count: int = 1) -> list[Row] | NotQuiet:
    """Open the run's next planned sessions, as far as any are queued. A seat takes one."""
    while True:
        with sandbox.database.write() as connection:
            claimed = _claim_at_once(sandbox, connection, viewer, run_id, body, count)
        if not isinstance(claimed, _Blocked):
            return claimed
        require_playable(claimed.run, sandbox.suites.of(claimed.run.suite_hash))
        for session_id in claimed.expired:
            end_sessions(sandbox, viewer, {session_id: _LEASE_RAN_OUT}, abandon=True, if_expired=True)


def _claim_at_once(
    sandbox: Sandbox, connection: sa.Connection, viewer: Viewer, run_id: str, body: Claim, count: int
) -> list[Row] | NotQuiet | _Blocked:
    run = find_run(connection, viewer, run_id, lock="shared")
    suite = sandbox.suites.loaded(run.suite_hash)
    seat, previous = _lock_seat(sandbox, connection, run.team, body.seat) if body.seat else (None, None)
    now = clock.now()
    expired = {session_id for (session_id,) in on_driver(connection, _EXPIRED, (run.id, now))}
    if previous is not None and previous.status == "open" and previous.lease_until < now:
        expired.add(previous.id)
    if expired or not suite:
        return _Blocked(run, expired)
    require_playable(run, suite)
    return _open_next(sandbox, connection, viewer, run, suite, body, count, seat, previous)


def _open_next(
    sandbox: Sandbox,
    connection: sa.Connection,
    viewer: Viewer,
    run: Row,
    suite: Suite,
    body: Claim,
    count: int,
    seat: Row | None,
    previous: Row | None,
) -> list[Row] | NotQuiet:
    queued = connection.execute(_NEXT_SLOTS, {"run": run.id, "count": count}).all()
    if not queued:
        return []
    if previous is not None and (seconds_left := _until_quiet(sandbox, connection, previous)) > 0:
        return NotQuiet(seconds_left)
    condition, settings = Condition(**run.condition), RunSettings(**run.settings)
    shared = {
        "team": run.team,
        "key_id": viewer.key_id,
        "run_id": run.id,
        "lease_until": _lease_end(sandbox, body),
        "seat": body.seat,
        "seat_token": seat.token if seat else None,
    }
    rows = []
    for slot in queued:
        case = plan(suite, suite.episodes[slot.episode_id], settings, condition, repeat=slot.repeat, seated=bool(seat))
        place = {"position": slot.position, "repeat": slot.repeat, "attempt": slot.attempts + 1}
        rows.append(new_row(case, condition.name) | shared | place)
    opened = insert_sessions(connection, rows)
    leased = [{"run": run.id, "which": row.position, "state": "leased", "attempts": row.attempt} for row in opened]
    connection.execute(UPDATE_SLOT, leased)
    if seat:
        connection.execute(seats.update().where(seats.c.token == seat.token).values(session_token=opened[0].token))
    return opened


def renew(sandbox: Sandbox, viewer: Viewer, session_id: str, body: Lease) -> None:
    with sandbox.database.write() as connection:
        row = find_session(connection, viewer, session_id, lock=True)
        if row.status != "open":
            raise refusal("session_ended", f"The session is {row.status}, so it has no lease to renew.")
        connection.execute(UPDATE_SESSION, {"which": row.number, "lease_until": _lease_end(sandbox, body)})


def _lease_end(sandbox: Sandbox, body: Lease) -> str:
    return clock.now(body.lease_seconds or sandbox.settings.lease_seconds)


def seat_token(sandbox: Sandbox, viewer: Viewer, name: str) -> str:
    with sandbox.database.write() as connection:
        return str(_lock_seat(sandbox, connection, viewer.team, name)[0].token)


def _lock_seat(sandbox: Sandbox, connection: sa.Connection, team: str, name: str) -> tuple[Row, Row | None]:
    """The seat, made on first use, and its latest session."""
    connection.execute(sandbox.database.insert_if_absent(seats), {"team": team, "name": name, "token": new_token()})
    seat = connection.execute(
        sa.select(seats).where(seats.c.team == team, seats.c.name == name).with_for_update()
    ).one()
    return seat, connection.execute(sa.select(sessions).where(sessions.c.token == seat.session_token)).first()


def _until_quiet(sandbox: Sandbox, connection: sa.Connection, previous: Row) -> float:
    if previous.status == "open":
        raise refusal(
            "seat_busy", f"The seat '{previous.seat}' still holds the session {previous.id}. Finish it first."
        )
    last_call = connection.scalar(sa.select(sa.func.max(calls.c.at)).where(calls.c.session_number == previous.number))
    return sandbox.settings.seat_quiet_seconds - clock.seconds_since(max(previous.finished_at, last_call or ""))
