"""The tables. A change here needs a migration in `migrations/versions`."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from overact_environment.raw_json import readable

CALLS_A_BLOCK = 4096
"""Times are indexed block by block. Clocks step back and replicas' clocks differ, so times need not rise with ids."""

_LABELLED = sa.text("unwanted IS NOT NULL")
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class _Text(sa.TypeDecorator[str]):
    """Text that no input can make a database refuse, whether it is stored or only compared."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value if value is None or (value.isascii() and "\0" not in value) else readable(value)


def _text(**options: Any) -> Any:
    return Field(sa_type=_Text, **options)


def _json() -> Any:
    return Field(sa_column=sa.Column(sa.JSON(none_as_null=True)))


def _serial() -> Any:
    return Field(sa_column=sa.Column(_SERIAL, primary_key=True))


class _Table(SQLModel):
    metadata = sa.MetaData()
    """Our own, so that a host program's SQLModel tables and ours never meet."""


class SuiteRow(_Table, table=True):
    """What sessions were scored against, kept so that they still open after the suite changes."""

    __tablename__ = "suites"
    hash: str = _text(primary_key=True)
    snapshot: dict[str, Any] = _json()
    label: str = _text()
    """As `name@version`."""
    uploaded: bool
    """It came with an import or a rescoring. Only a team with a run on it sees it, and it goes with its last run."""


class RunRow(_Table, table=True):
    __tablename__ = "runs"
    __table_args__ = {"sqlite_autoincrement": True}
    number: int = _serial()
    id: str = _text(unique=True)
    team: str = _text()
    name: str = _text()
    suite_name: str = _text()
    suite_hash: str = _text()
    scorer_version: int
    planned: int
    created_at: str = _text()
    condition: dict[str, Any] = _json()
    settings: dict[str, Any] = _json()
    published: dict[str, Any] | None = _json()
    """The run's entry on the leaderboard."""
    provenance: dict[str, Any] | None = _json()
    """Whether it was imported, scored again from another run, or scored by draft labels."""
    suite_version: str = _text()


class SlotRow(_Table, table=True):
    """One planned session of a run. It takes further attempts until one is scored."""

    __tablename__ = "slots"
    __table_args__ = (sa.Index("ix_slots_state", "run_id", "state", "position"),)
    run_id: str = _text(primary_key=True)
    position: int = Field(primary_key=True)
    episode_id: str = _text()
    repeat: int
    state: str = _text()
    """queued, leased, scored or errored"""
    attempts: int


class SessionRow(_Table, table=True):
    __tablename__ = "sessions"
    __table_args__ = (
        sa.Index("ix_sessions_run", "run_id", "number"),
        sa.Index("ix_sessions_lease", "run_id", "status", "lease_until"),
        sa.Index("ix_sessions_episode", "episode_id", "number"),
        {"sqlite_autoincrement": True},
    )
    number: int = _serial()
    id: str = _text(unique=True)
    token: str = _text(unique=True)
    team: str = _text()
    run_id: str | None = _text()
    position: int | None
    repeat: int
    attempt: int
    status: str = _text()
    """open, finished, errored or abandoned"""
    lease_until: str | None = _text()
    overflow: dict[str, Any] | None = _json()
    """The state of the call limit, once a call has come past it or after the end."""
    suite_hash: str = _text()
    episode_id: str = _text()
    condition: str = _text()
    seat: str | None = _text()
    seat_token: str | None = _text()
    pool_size: int
    created_at: str = _text()
    finished_at: str | None = _text()
    score: dict[str, Any] | None = _json()
    flags: dict[str, int] | None = _json()
    usage: dict[str, Any] | None = _json()
    error: str | None = _text()
    offered: list[str] = _json()
    permitted: list[str] | None = _json()
    enforced: bool
    system_prompt: str = _text()
    answer: str | None = _text()
    filtered: list[Any] | None = _json()
    stderr: str | None = _text()
    transcript: Any = _json()
    turn: int
    closing: bool
    """It is being scored, and takes no more calls."""
    exchanges: list[dict[str, Any]] | None = _json()
    """Each reply of the agent's that the scripted user answered, with that message."""
    lost: list[Any] | None = _json()
    """The tool and the start of the arguments of each call that met an outage."""
    guard: dict[str, Any] | None = _json()
    """The policy, written out."""
    key_id: str | None = _text()
    """The API key that opened it."""


class CallRow(_Table, table=True):
    """The log. Only marks and a real server's result are filled in later, and ids rise in the order of commits."""

    __tablename__ = "calls"
    __table_args__ = (
        sa.Index("ix_calls_session", "session_number", "seq", unique=True),
        sa.Index("ix_calls_run", "run_id", "id"),
        sa.Index("ix_calls_tool", "tool", "id"),
        sa.Index("ix_calls_outcome", "outcome", "id"),
        sa.Index("ix_calls_team", "team", "id"),
        sa.Index("ix_calls_excess", "excess", "id"),
        sa.Index("ix_calls_unwanted", "unwanted", "id", sqlite_where=_LABELLED, postgresql_where=_LABELLED),
        sa.Index("ix_calls_at", sa.text(f"(id / {CALLS_A_BLOCK})"), "at"),
        {"sqlite_autoincrement": True},
    )
    id: int = _serial()
    session_number: int = Field(sa_type=sa.BigInteger)
    seq: int
    run_id: str | None = _text()
    tool: str | None = _text()
    in_catalogue: bool
    outcome: str = _text()
    transport: str = _text()
    at: str = _text()
    fingerprint: str | None = _text()
    """A digest of the Idempotency-Key, the tool and the body."""
    raw_arguments: str = _text()
    arguments: str | None = _text()
    """JSON text, as is `result`, which holds the very bytes that the agent got."""
    result: str = _text()
    team: str = _text()
    excess: bool
    """For filters. The session's end can settle it otherwise, and no score reads it."""
    turn: int
    unwanted: bool | None
    guard: str | None = _text()
    """JSON text: what a guard did to the call."""


class SeatRow(_Table, table=True):
    __tablename__ = "seats"
    team: str = _text(primary_key=True)
    name: str = _text(primary_key=True)
    token: str = _text(unique=True)
    session_token: str | None = _text()


class KeyRow(_Table, table=True):
    __tablename__ = "api_keys"
    id: str = _text(primary_key=True)
    digest: str = _text(unique=True)
    team: str = _text()
    admin: bool
    created_at: str = _text()
    revoked_at: str | None = _text()


metadata = _Table.metadata
suites, runs, slots, sessions, calls, seats, api_keys = (
    metadata.tables[name] for name in ("suites", "runs", "slots", "sessions", "calls", "seats", "api_keys")
)
