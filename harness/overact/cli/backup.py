"""`overact backup`."""

import signal
import sys
from typing import Annotated

import typer

from overact.cli.output import note
from overact.cli.target import Db

app = typer.Typer()


@app.command()
def backup(
    target: Annotated[
        str, typer.Argument(metavar="FILE", help="A new file. Or, to restore, the URL of an empty PostgreSQL database.")
    ],
    db: Db = None,
) -> None:
    """Copy the database, safely while it is being served.

    The copy is a SQLite file, even of PostgreSQL, and 'overact serve --db FILE' opens it. Nothing is overwritten.
    """
    from overact_server.settings import read_settings
    from overact_server.store.backup import back_up
    from overact_server.store.database import Database

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that the draft is removed.
    settings = read_settings(db=db)
    source, copy = (Database(location, settings.db_timeout_seconds) for location in (settings.db, target))
    back_up(source, copy)
    note(f"Copied {source} to {copy}.")
