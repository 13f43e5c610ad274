"""A session's guard and what it did to each call; the key that opened a session; suites that a team uploaded."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("guard", sa.JSON(none_as_null=True)))
    op.add_column("calls", sa.Column("guard", sa.Text()))
    op.add_column("sessions", sa.Column("key_id", sa.Text()))
    op.add_column("suites", sa.Column("uploaded", sa.Boolean(), nullable=False, server_default=sa.false()))
    _mark_uploads(op.get_bind())


def _mark_uploads(connection: sa.Connection) -> None:
    """A suite that was never played here came with an import or a rescoring. A server unmarks those that it hosts."""
    suites = sa.table("suites", sa.column("hash"), sa.column("uploaded", sa.Boolean))
    runs = sa.table("runs", sa.column("suite_hash"), sa.column("provenance", sa.JSON))
    sessions = sa.table("sessions", sa.column("suite_hash"), sa.column("run_id"))
    played = set(connection.scalars(sa.select(sessions.c.suite_hash).where(sessions.c.run_id.is_(None)).distinct()))
    for suite_hash, provenance in connection.execute(sa.select(runs)):
        if not any((provenance or {}).get(key) for key in ("imported", "rescored_from")):
            played.add(suite_hash)
    connection.execute(suites.update().where(suites.c.hash.not_in(played)).values(uploaded=True))
