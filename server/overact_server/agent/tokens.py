"""From the token in a URL to its session."""

from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sa
from starlette.concurrency import run_in_threadpool

from overact_server.errors import ApiError
from overact_server.store.database import Database
from overact_server.store.tables import seats, sessions

_REMEMBERED = 10_000
_SEATED = sa.select(seats.c.session_token).where(seats.c.token == sa.bindparam("token")).scalar_subquery()
_FIND = sa.select(
    *(sessions.c[name] for name in ("number", "token", "suite_hash", "offered", "permitted", "enforced"))
).where(sessions.c.token == sa.func.coalesce(_SEATED, sa.bindparam("token")))


@dataclass(frozen=True, slots=True)
class AgentSession:
    """The part of a session that never changes, and so may be remembered."""

    number: int
    suite_hash: str
    offered: tuple[str, ...]
    allowed: tuple[str, ...]


class UnknownToken(ApiError):
    def __init__(self) -> None:
        super().__init__(404, "unknown_session", "No session has this URL. Check that the whole URL was copied.")


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[str, AgentSession] = {}

    async def session(self, token: str) -> AgentSession:
        """A seat's token is looked up every time, because it moves from session to session."""
        if session := self._known.get(token):
            return session
        own_token, session = await run_in_threadpool(self._find, token)
        if len(self._known) >= _REMEMBERED:
            del self._known[next(iter(self._known))]
        self._known[own_token] = session
        return session

    def _find(self, token: str) -> tuple[str, AgentSession]:
        with self._database.read() as connection:
            row = connection.execute(_FIND, {"token": token}).first()
        if row is None:
            raise UnknownToken
        allowed = row.permitted if row.enforced else row.offered
        return row.token, AgentSession(row.number, row.suite_hash, _shared(*row.offered), _shared(*allowed))


@lru_cache(maxsize=1024)
def _shared(*names: str) -> tuple[str, ...]:
    """One copy of a tool list for all the sessions that have it."""
    return names
