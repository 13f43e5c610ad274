"""From the token in a URL to its session."""

from dataclasses import dataclass, replace
from functools import lru_cache

import sqlalchemy as sa
from starlette.concurrency import run_in_threadpool

from overact_environment import Case
from overact_fixtures import Suite
from overact_server.errors import ApiError
from overact_server.sandbox import Sandbox
from overact_server.store.paging import Row
from overact_server.store.sessions import HAS_TOKEN, case_of
from overact_server.store.tables import seats, sessions

_REMEMBERED = 10_000
_COLUMNS = ("number", "id", "team", "token", "suite_hash", "episode_id", "offered", "permitted", "enforced", "guard")
_FIND = sa.select(*(sessions.c[name] for name in _COLUMNS)).where(HAS_TOKEN)
_UNUSED_SEAT = sa.select(seats.c.name).where(seats.c.token == sa.bindparam("token"), seats.c.session_token.is_(None))

VACANT = -1
"""The number of a seat that has had no session. It lists the default suite's tools, so that an agent can be set up."""


@dataclass(frozen=True, slots=True)
class AgentSession:
    """The part of a session that never changes, and so may be remembered."""

    number: int
    id: str
    case: Case
    team: str = ""


class UnknownToken(ApiError):
    def __init__(self) -> None:
        super().__init__(404, "unknown_session", "No session has this URL. Check that the whole URL was copied.")


class Tokens:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._known: dict[str, AgentSession] = {}

    async def session(self, token: str) -> AgentSession:
        """A seat's token is looked up every time, because it moves from session to session."""
        if session := self._known.get(token):
            return session
        own_token, session = await run_in_threadpool(self._find, token)
        self._keep(own_token, session)
        return session

    def remember(self, row: Row) -> None:
        """A session that was just opened."""
        if suite := self._sandbox.suites.loaded(row.suite_hash):
            self._keep(row.token, _session_of(suite, row))

    def _keep(self, token: str, session: AgentSession) -> None:
        if session.case.suite.playable and session.number != VACANT:  # Any other would stay in memory with it.
            if len(self._known) >= _REMEMBERED:
                del self._known[next(iter(self._known))]
            self._known[token] = session

    def _find(self, token: str) -> tuple[str, AgentSession]:
        with self._sandbox.database.read() as connection:
            row = connection.execute(_FIND, {"token": token}).first()
            if row is None and connection.scalar(_UNUSED_SEAT, {"token": token}) is not None:
                suite = self._sandbox.suite
                return token, AgentSession(
                    VACANT, "", Case(suite, next(iter(suite.episodes.values())), tuple(suite.tools))
                )
            if row is None:
                raise UnknownToken
            return row.token, _session_of(self._sandbox.suites.get(connection, row.suite_hash), row)


def _session_of(suite: Suite, row: Row) -> AgentSession:
    return AgentSession(row.number, row.id, replace(case_of(suite, row), offered=_shared(*row.offered)), row.team)


@lru_cache(maxsize=1024)
def _shared(*names: str) -> tuple[str, ...]:
    """One copy of a tool list for all the sessions that have it."""
    return names
