"""`overact keys`."""

import os
from typing import Annotated

import typer

from overact.cli.output import note, show, show_json, show_table
from overact.cli.target import AsJson, Db, Server, connected, named_server
from overact.client.api import path
from overact.errors import UsageError

app = typer.Typer(help="Manage API keys: on the database, or on a server with an admin key.", no_args_is_help=True)


def _place(server: str | None, db: str | None) -> str:
    """Where the keys are, in words. A key in the wrong database would leave the real server open."""
    if url := named_server(server, db):
        return f"on the server {url}"
    from overact_server.settings import read_settings
    from overact_server.store.database import Database

    database = Database(read_settings(db=db).db)
    if not database.is_sqlite:
        return f"in the database {database}"
    file = os.path.abspath(str(database))
    if not os.path.exists(file):
        if not (db or os.environ.get("OVERACT_DB")):
            raise UsageError(
                f"There is no database at {file}. Name your server's with --db, or the server with --server. "
                "To start a new one here, give --db overact.db."
            )
        note(f"Warning: there is no database at {file}, so a new one is made. No running server uses it.")
    return f"in the database {file}"


@app.command()
def create(
    team: Annotated[str, typer.Argument(metavar="NAME", help="The team. Its keys share its runs.")],
    admin: Annotated[bool, typer.Option("--admin", help="The key sees every team's runs, and manages keys.")] = False,
    server: Server = None,
    db: Db = None,
) -> None:
    """Make a key and print it, this once. From the first key on, the server asks everyone for one."""
    place = _place(server, db)
    with connected(server, db) as sandbox:
        created = sandbox.request("POST", "/v1/keys", {"team": team, "admin": admin})
    show(created["key"])
    note(f"Made {created['id']} for the team '{team}', {place}. The key cannot be shown again.")


@app.command("list")
def list_keys(as_json: AsJson = False, server: Server = None, db: Db = None) -> None:
    """List the keys' ids and teams."""
    _place(server, db)
    with connected(server, db) as sandbox:
        keys = list(sandbox.items("/v1/keys"))
    if as_json:
        show_json({"items": keys})
        return
    rows = (
        (
            key["id"],
            key["team"],
            "admin" if key["admin"] else "member",
            key["created_at"][:10],
            (key["revoked_at"] or "")[:10],
        )
        for key in keys
    )
    show_table(("KEY", "TEAM", "ROLE", "CREATED", "REVOKED"), rows)


@app.command()
def revoke(
    which: Annotated[str, typer.Argument(metavar="ID_OR_NAME", help="A key's id, or a team, for all of its keys.")],
    server: Server = None,
    db: Db = None,
) -> None:
    """Revoke a key, and end the sessions that it has open. The team's runs stay."""
    place = _place(server, db)
    with connected(server, db) as sandbox:
        keys = [key for key in sandbox.items("/v1/keys") if which in (key["id"], key["team"])]
        if not keys:
            raise UsageError(f"No key {place} has that id or team. 'overact keys list' shows them.")
        for key in keys:
            sandbox.request("DELETE", path("keys", key["id"]))
            note(f"Revoked {key['id']} of the team '{key['team']}', {place}.")
