"""API keys, and who a request comes from."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from overact_server import clock
from overact_server.credentials import digest, new_key
from overact_server.errors import Unauthorized, refusal
from overact_server.sandbox import Sandbox
from overact_server.shapes import CreatedKey, Key
from overact_server.store.database import on_driver
from overact_server.store.tables import api_keys, sessions

OPERATOR = "local"
"""The team of whoever works without a key, or with the admin key from the settings."""

KEY_REVOKED = "The API key that opened the session was revoked."

_ANY_KEY = "SELECT id FROM api_keys LIMIT 1"
_LIVE_KEY = "SELECT team, admin, id FROM api_keys WHERE digest = ? AND revoked_at IS NULL"


@dataclass(frozen=True)
class Viewer:
    team: str
    admin: bool
    key_id: str | None = None

    def sees(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.true() if self.admin else table.c.team == self.team


def identify(sandbox: Sandbox, key: str | None) -> Viewer:
    """All is open on loopback until the first key exists. Revoking every key does not open it again."""
    admin_key = sandbox.settings.admin_key
    if key and admin_key and secrets.compare_digest(digest(key), digest(admin_key)):
        return Viewer(OPERATOR, admin=True)
    with sandbox.database.read() as connection:
        for team, admin, key_id in on_driver(connection, _LIVE_KEY, (digest(key),)) if key else ():
            return Viewer(team, bool(admin), key_id)
        if sandbox.settings.on_loopback and not admin_key and not on_driver(connection, _ANY_KEY):
            return Viewer(OPERATOR, admin=True)
    problem = "The API key is unknown or revoked." if key else "This server needs an API key."
    raise Unauthorized(problem)


def any_key_exists(sandbox: Sandbox) -> bool:
    with sandbox.database.read() as connection:
        return bool(on_driver(connection, _ANY_KEY))


def create_key(sandbox: Sandbox, team: str, admin: bool) -> CreatedKey:
    key = new_key()
    row = {
        "id": f"key-{secrets.token_hex(6)}",
        "team": team,
        "admin": admin,
        "created_at": clock.now(),
        "revoked_at": None,
    }
    with sandbox.database.write() as connection:
        connection.execute(api_keys.insert(), {**row, "digest": digest(key)})
    return CreatedKey.model_validate({**row, "key": key})


def list_keys(sandbox: Sandbox) -> list[Key]:
    with sandbox.database.read() as connection:
        rows = connection.execute(sa.select(api_keys).order_by(api_keys.c.created_at, api_keys.c.id))
        return [Key.model_validate(row) for row in rows.mappings()]


def revoke_key(sandbox: Sandbox, key_id: str) -> tuple[Key, Sequence[str]]:
    """With the ids of the open sessions that take no more calls: those that the key opened.

    A session that names no key goes with its team's last.
    """
    revoked_at = sa.func.coalesce(api_keys.c.revoked_at, clock.now())
    update = api_keys.update().where(api_keys.c.id == key_id).values(revoked_at=revoked_at).returning(api_keys)
    with sandbox.database.write(serial=True) as connection:
        if (row := connection.execute(update).mappings().first()) is None:
            raise refusal("unknown_key", "No key has that id. 'overact keys list' shows the ids.")
        has_key = sa.exists().where(api_keys.c.team == row["team"], api_keys.c.revoked_at.is_(None))
        is_orphan = (sessions.c.team == row["team"]) & sessions.c.key_id.is_(None) & ~has_key
        theirs = sessions.update().where(sessions.c.status == "open", (sessions.c.key_id == key_id) | is_orphan)
        closed = connection.scalars(theirs.values(closing=True, error=KEY_REVOKED).returning(sessions.c.id)).all()
    return Key.model_validate(row), closed
