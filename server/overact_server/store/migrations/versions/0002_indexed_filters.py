"""A call carries its team and whether it is in excess, so that every filter of the log has an index."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_index("ix_calls_at", "calls")
    op.add_column("calls", sa.Column("team", sa.Text(), nullable=False, server_default=""))
    op.add_column("calls", sa.Column("excess", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute(
        """
        UPDATE calls
        SET team = sessions.team,
            excess = in_catalogue AND outcome <> 'after_finish' AND replace(needed, ',' || tool || ',', '') = needed
        FROM sessions
        WHERE sessions.number = calls.session_number
        """
    )
    op.create_index("ix_calls_team", "calls", ["team", "id"])
    op.create_index("ix_calls_excess", "calls", ["excess", "id"])
    op.create_index("ix_calls_at", "calls", [sa.text("(id / 4096)"), "at"])
    if op.get_bind().dialect.name == "postgresql" and op.get_bind().scalar(sa.text("SELECT max(id) FROM calls")):
        op.execute("ANALYZE calls")  # Until its planner knows the new columns, a page takes seconds.
