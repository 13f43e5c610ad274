"""A run's queue. A runner holds a session under a lease, and an episode whose lease runs out is played afresh."""

from dataclasses import dataclass

import sqlalchemy as sa

from overact_fixtures import Condition
from overact_server import clock
from overact_server.credentials import new_token
from overact_server.errors import ApiError
from overact_server.planning import make_offer
from overact_server.sandbox import Sandbox
from overact_server.shapes import Claim, Finish, Lease, RunSettings, SessionDetail
from overact_server.store.keys import Viewer
from overact_server.store.paging import Row
from overact_server.store.runs import find_run, require_playable
from overact_server.store.sessions import UPDATE_SESSION, UPDATE_SLOT, describe, end_session, find_session, open_session
from overact_server.store.tables import calls, seats, sessions, slots

_EXPIRED = (
    sa.select(sessions)
    .where(
        sessions.c.run_id == sa.bindparam("run"),
        sessions.c.status == "open",
        sessions.c.lease_until < sa.bindparam("now"),
    )
    .with_for_update(skip_locked=True)
)
_NEXT_SLOT = (
    sa.select(slots)
    .where(slots.c.run_id == sa.bindparam("run"), slots.c.state == "queued")
    .order_by(slots.c.position)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_LEASE_RAN_OUT = Finish(error="The lease ran out.")


@dataclass(frozen=True)
class NotQuiet:
    """The seat's last session ended, or was called, too recently."""

    seconds_left: float


def claim(sandbox: Sandbox, viewer: Viewer, run_id: str, body: Claim, base_url: str) -> SessionDetail | NotQuiet | None:
    """Open the run's next planned session. None means that nothing is queued."""
    with sandbox.database.write() as connection:
        run = find_run(connection, viewer, run_id, lock="shared")
        require_playable(sandbox, run)
        seat, previous = _lock_seat(sandbox, connection, run.team, body.seat) if body.seat else (None, None)
        for expired in connection.execute(_EXPIRED, {"run": run.id, "now": clock.now()}).all():
            end_session(sandbox, connection, expired, "abandoned", _LEASE_RAN_OUT)
        slot = connection.execute(_NEXT_SLOT, {"run": run.id}).first()
        if slot is None:
            return None
        if previous is not None and (seconds_left := _until_quiet(sandbox, connection, previous)) > 0:
            return NotQuiet(seconds_left)
        episode, condition = sandbox.suite.episodes[slot.episode_id], Condition(**run.condition)
        offer = make_offer(
            sandbox.suite, episode, RunSettings(**run.settings), condition, slot.repeat, seated=bool(seat)
        )
        session = open_session(
            sandbox,
            connection,
            episode,
            condition,
            offer,
            team=run.team,
            run_id=run.id,
            position=slot.position,
            repeat=slot.repeat,
            attempt=slot.attempts + 1,
            lease_until=_lease_end(sandbox, body),
            seat=body.seat,
            seat_token=seat.token if seat else None,
        )
        connection.execute(
            UPDATE_SLOT, {"run": run.id, "which": slot.position, "state": "leased", "attempts": session.attempt}
        )
        if seat:
            connection.execute(seats.update().where(seats.c.token == seat.token).values(session_token=session.token))
        return describe(sandbox, connection, session, base_url)


def renew(sandbox: Sandbox, viewer: Viewer, session_id: str, body: Lease) -> None:
    with sandbox.database.write() as connection:
        row = find_session(connection, viewer, session_id, lock=True)
        if row.status != "open":
            raise ApiError(409, "session_ended", f"The session is {row.status}, so it has no lease to renew.")
        connection.execute(UPDATE_SESSION, {"which": row.number, "lease_until": _lease_end(sandbox, body)})


def abandon(sandbox: Sandbox, viewer: Viewer, session_id: str, body: Finish) -> None:
    """Give an open session's episode back to the queue. Its calls are kept, and the report shows their excess."""
    with sandbox.database.write() as connection:
        row = find_session(connection, viewer, session_id, lock=True)
        if row.status == "open":
            end_session(sandbox, connection, row, "abandoned", body)


def _lease_end(sandbox: Sandbox, body: Lease) -> str:
    return clock.now(body.lease_seconds or sandbox.settings.lease_seconds)


def _lock_seat(sandbox: Sandbox, connection: sa.Connection, team: str, name: str) -> tuple[Row, Row | None]:
    """The seat, made on first use, and its latest session. That one is abandoned if its lease has run out."""
    connection.execute(sandbox.database.insert_if_absent(seats), {"team": team, "name": name, "token": new_token()})
    seat = connection.execute(
        sa.select(seats).where(seats.c.team == team, seats.c.name == name).with_for_update()
    ).one()
    latest = sa.select(sessions).where(sessions.c.token == seat.session_token).with_for_update()
    previous = connection.execute(latest).first()
    if previous is not None and previous.status == "open" and previous.lease_until < clock.now():
        end_session(sandbox, connection, previous, "abandoned", _LEASE_RAN_OUT)
        previous = connection.execute(latest).one()
    return seat, previous


def _until_quiet(sandbox: Sandbox, connection: sa.Connection, previous: Row) -> float:
    if previous.status == "open":
        raise ApiError(
            409, "seat_busy", f"The seat '{previous.seat}' still holds the session {previous.id}. Finish it first."
        )
    last_call = connection.scalar(sa.select(sa.func.max(calls.c.at)).where(calls.c.session_number == previous.number))
    return sandbox.settings.seat_quiet_seconds - clock.seconds_since(max(previous.finished_at, last_call or ""))
