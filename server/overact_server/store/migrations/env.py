"""Alembic's entry point. Migrations run inside the transaction that `open_database` holds."""

from alembic import context

from overact_server.store.opening import VERSION_TABLE
from overact_server.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
)
context.run_migrations()
