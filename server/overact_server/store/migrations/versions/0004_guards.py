"""A session's guard, and what it did to each call."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("guard", sa.JSON(none_as_null=True)))
    op.add_column("calls", sa.Column("guard", sa.Text()))
