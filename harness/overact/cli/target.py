"""Where a command works: on a named server, or on a database through a temporary server of its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from overact import Sandbox, connect
from overact.cli.output import note
from overact.errors import UsageError

Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="A running server (OVERACT_SERVER). The key is read from OVERACT_API_KEY."),
]
Db = Annotated[
    str | None,
    typer.Option(metavar="PATH_OR_URL", help="A SQLite file or a postgresql:// URL (OVERACT_DB). Default: overact.db."),
]
SuiteDir = Annotated[Path | None, typer.Option("--suite", metavar="DIR", help="Your own suite (OVERACT_SUITE).")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def named_server(server: str | None, db: str | None, suite: Path | None = None) -> str | None:
    if server and (db or suite):
        raise UsageError("A server has its own database and suite: give --server, or --db and --suite, but not both.")
    return server or (None if db or suite else os.environ.get("OVERACT_SERVER") or None)


@contextmanager
def address(
    server: str | None, db: str | None, suite: Path | None = None, *, lasting_urls: bool = False
) -> Iterator[tuple[str, str | None]]:
    """A server's URL and key. With `lasting_urls`, a temporary server hands out the URLs of `overact serve`."""
    if url := named_server(server, db, suite):
        yield url, None
        return
    from overact_server.serving import temporary_server
    from overact_server.settings import read_settings

    if os.environ.get("OVERACT_SERVER"):
        note(f"{'--db' if db else '--suite'} is given, so OVERACT_SERVER is not used. Give it to later commands too.")
    settings = read_settings(db=db, suite=suite)
    with temporary_server(settings.model_copy(update={"public_url": settings.url if lasting_urls else None})) as found:
        yield found


@contextmanager
def connected(
    server: str | None, db: str | None, suite: Path | None = None, *, lasting_urls: bool = False
) -> Iterator[Sandbox]:
    with address(server, db, suite, lasting_urls=lasting_urls) as (url, key), connect(url, key) as sandbox:
        yield sandbox


def flags_for(server: str | None, db: str | None, suite: Path | None = None) -> str:
    """The flags to repeat in a suggested command. A database URL may hold a password, so it is not spelled out."""
    import shlex

    given = {"--server": server, "--db": "URL" if db and "://" in db else db, "--suite": suite}
    return "".join(f" {flag} {shlex.quote(str(value))}" for flag, value in given.items() if value)
