"""Reading a whole run and writing another, in transactions so short that no call waits for one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from overact_server.store.database import Database
from overact_server.store.lost_calls import never_retried
from overact_server.store.paging import Row
from overact_server.store.sessions import CALL_COLUMNS, UPDATE_SLOT, last_seq
from overact_server.store.tables import calls, sessions, slots

Json = dict[str, Any]

WITH_SLOT = sa.select(sessions, slots.c.state, slots.c.attempts).join_from(
    sessions, slots, sa.and_(slots.c.run_id == sessions.c.run_id, slots.c.position == sessions.c.position)
)

_CALLS_AT_ONCE = 20
_BYTES_AT_ONCE = 1_000_000
_BYTES_A_ROW = 5000
_CALLS = (
    sa.select(*(calls.c[name] for name in (*CALL_COLUMNS, "transport", "at", "raw_arguments")))
    .where(
        calls.c.session_number == sa.bindparam("number"), calls.c.seq.between(sa.bindparam("low"), sa.bindparam("high"))
    )
    .order_by(calls.c.seq)
)


def played_episodes(connection: sa.Connection, run_id: str) -> dict[str, set[str]]:
    """Each with all the tools that it was offered."""
    query = sa.select(sessions.c.episode_id, sessions.c.offered).where(sessions.c.run_id == run_id)
    played = defaultdict(set)
    for episode_id, offered in connection.execute(query.order_by(sessions.c.number).execution_options(yield_per=1000)):
        played[episode_id].update(offered)
    return played


def stored_sessions(database: Database, run_id: str) -> Iterator[tuple[Row, int, list[str | None]]]:
    """Each with the number of its calls, and the tools of those that were lost."""
    with database.read() as connection:
        numbers = connection.scalars(sa.select(sessions.c.number).filter_by(run_id=run_id).order_by("number")).all()
    for number in numbers:
        with database.read() as connection:
            row = connection.execute(WITH_SLOT.where(sessions.c.number == number)).first()
            if row is None:
                raise LookupError("the run was deleted meanwhile")
            found = row, last_seq(connection, number), never_retried(connection, row)
        yield found


def stored_calls(database: Database, number: int, last: int) -> Iterator[Json]:
    for low in range(1, last + 1, _CALLS_AT_ONCE):
        with database.read() as connection:
            span = {"number": number, "low": low, "high": min(last, low + _CALLS_AT_ONCE - 1)}
            rows = connection.execute(_CALLS, span).mappings().all()
        yield from map(dict, rows)


class Writer:
    """Stores sessions that have ended, with their calls and their slots."""

    def __init__(self, database: Database, run: Row) -> None:
        self._database, self._owner = database, {"run_id": run.id, "team": run.team}
        self._pending: list[tuple[Json, str | None, list[Json]]] = []
        self._positions: set[int] = set()
        self._size = 0

    def add(self, session: Json, slot_state: str, log: Iterable[Json]) -> None:
        """The slot gets its state with the session's last call, so a copy that is cut short shows as unfinished."""
        session, waiting = session | self._owner, []
        for seq, call in enumerate(log, 1):
            waiting.append(call | self._owner | {"seq": seq})
            self._size += _BYTES_A_ROW + len(call["result"]) + 2 * len(call["raw_arguments"])
            if self._size > _BYTES_AT_ONCE:
                self._pending.append((session, None, waiting))
                self.flush()
                waiting = []
        self._pending.append((session, slot_state, waiting))
        self._size += _BYTES_A_ROW + sum(len(str(session[name])) for name in ("answer", "transcript", "stderr"))
        if self._size > _BYTES_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        with self._database.write(serial=True) as connection:
            for session, state, log in self._pending:
                if "number" not in session:
                    session["number"] = connection.scalar(sessions.insert().returning(sessions.c.number), session)
                if log:
                    connection.execute(calls.insert(), [call | {"session_number": session["number"]} for call in log])
                if state:
                    self._set_slot(connection, session, state)
        self._pending, self._size = [], 0

    def _set_slot(self, connection: sa.Connection, session: Json, state: str) -> None:
        standing = {"state": state, "attempts": session["attempt"]}
        if session["position"] in self._positions:
            connection.execute(UPDATE_SLOT, {"run": session["run_id"], "which": session["position"], **standing})
        else:
            place = {name: session[name] for name in ("run_id", "position", "episode_id", "repeat")}
            connection.execute(slots.insert(), place | standing)
            self._positions.add(session["position"])
