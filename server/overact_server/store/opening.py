"""Opening a database: refuse one that is not ours or is too new, and bring ours up to date."""

import os
import sqlite3
import time
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from overact_server.errors import StartupError, Unavailable
from overact_server.store.database import Database, cause_of

VERSION_TABLE = "overact_version"
_ANOTHER = "Choose another with --db."


def open_database(location: str, timeout: float = 10) -> Database:
    """Raises StartupError, and then leaves the database as it was. Safe when several processes start together."""
    database = Database(location, timeout)
    try:
        if database.is_sqlite:
            _check_file(Path(str(database)))
        with database.read() as connection:
            _is_current(connection, database)
        if database.is_sqlite:
            _use_wal(database)
        with database.write(serial=True) as connection:
            if not _is_current(connection, database):
                command.upgrade(_config(connection), "head")
    except (Unavailable, sa.exc.DBAPIError, sqlite3.Error) as error:
        database.close()
        cause = cause_of(error.__cause__ or error)
        advice = _ANOTHER if database.is_sqlite else "Check the URL, and that the server is up."
        raise StartupError(f"Cannot use the database {database}: {cause}. {advice}") from None
    except StartupError:
        database.close()
        raise
    return database


def _config(connection: sa.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _check_file(path: Path) -> None:
    if os.path.isdir(path):
        raise StartupError(f"The database {path} is a folder. Name a file, such as {path / 'overact.db'}.")
    if not os.path.isdir(path.parent):
        raise StartupError(f"Cannot create the database {path}: there is no folder {path.parent}. {_ANOTHER}")
    for place in (path, path.parent):
        if os.path.exists(place) and not os.access(place, os.W_OK):
            raise StartupError(f"Cannot write the database {path}: no permission to write to {place}. {_ANOTHER}")


def _is_current(connection: sa.Connection, database: Database) -> bool:
    tables = sa.inspect(connection).get_table_names()
    if not tables:
        return False
    if VERSION_TABLE not in tables:
        raise StartupError(f"The database {database} belongs to another program, and was left untouched. {_ANOTHER}")
    version = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    scripts = ScriptDirectory.from_config(_config())
    if version not in {script.revision for script in scripts.walk_revisions()}:
        raise StartupError(
            f"The database {database} comes from a newer release (schema {version}), and was left untouched. "
            "Upgrade overact-sandbox to open it."
        )
    return bool(version == scripts.get_current_head())


def _use_wal(database: Database) -> None:
    """SQLite does not wait for its turn to change the journal mode, so processes that start together retry."""
    deadline = time.monotonic() + database.timeout
    while True:
        try:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            return
        except sa.exc.OperationalError as error:
            if "locked" not in cause_of(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
