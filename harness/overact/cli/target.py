"""Where a command works: on a named server, or on a database through a temporary server of its own."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from overact import Sandbox, SandboxError, connect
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
SuiteDir = Annotated[
    str | None,
    typer.Option("--suite", metavar="NAME_OR_DIR", help="A suite such as overact@2, or your folder (OVERACT_SUITE)."),
]
GuardFile = Annotated[
    str | None, typer.Option("--guard", metavar="FILE_OR_default", help="Play behind a guard with this policy.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def named_server(server: str | None, db: str | None, suite: str | Path | None = None) -> str | None:
    """A suite's name means the same on any server, but its folder needs a server of our own."""
    is_local = db or (suite and not suite_name(suite))
    if server and is_local:
        raise UsageError(
            "A server has its own database and suites: give --server, or --db and a folder for --suite, but not both."
        )
    return server or (None if is_local else os.environ.get("OVERACT_SERVER") or None)


def suite_name(suite: str | Path | None) -> str | None:
    """What to send as `suite`. A folder is the default of the server that is started for it, which "" names."""
    if not suite:
        return None
    return "" if os.path.isdir(suite) or os.sep in str(suite) else str(suite)


def policy_in(guard: str | None) -> dict[str, Any] | None:
    """What to send as `guard`. The file is read here, since a server reads none."""
    if guard is None:
        return None
    from overact_guard import Policy, PolicyError

    try:
        return Policy.load(guard).as_json()
    except PolicyError as error:
        raise UsageError(str(error)) from None


def default_suite() -> str | None:
    """The first that OVERACT_SUITE names, for a command that starts no server."""
    named = os.environ.get("OVERACT_SUITE", "")
    return (named if os.path.isdir(named) else named.partition(",")[0].strip()) or None


@contextmanager
def address(
    server: str | None, db: str | None, suite: str | Path | None = None, *, lasting_urls: bool = False
) -> Iterator[tuple[str, str | None]]:
    """A server's URL and key. With `lasting_urls`, a temporary server hands out the URLs of `overact serve`."""
    if url := named_server(server, db, suite):
        yield url, _asked_key(url)
        return
    from overact_server.serving import temporary_server
    from overact_server.settings import read_settings

    if os.environ.get("OVERACT_SERVER"):
        given = "--db is given" if db else "--suite names a folder"
        note(f"{given}, so OVERACT_SERVER is not used. Unset it, or give later commands --db.")
    settings = read_settings(db=db, suite=suite)
    with temporary_server(settings.model_copy(update={"public_url": settings.url if lasting_urls else None})) as found:
        yield found


def _asked_key(url: str) -> str | None:
    """At a terminal, a key that the server wants is asked for, so that no command has to hold one."""
    if os.environ.get("OVERACT_API_KEY") or not (sys.stdin and sys.stdin.isatty()):
        return None
    try:
        with connect(url) as sandbox:
            sandbox.request("GET", "/v1/runs?limit=1")
    except SandboxError as error:
        if error.status != 401:
            raise
        return str(typer.prompt("API key", hide_input=True, err=True))
    return None


@contextmanager
def connected(
    server: str | None, db: str | None, suite: str | Path | None = None, *, lasting_urls: bool = False
) -> Iterator[Sandbox]:
    with address(server, db, suite, lasting_urls=lasting_urls) as (url, key), connect(url, key) as sandbox:
        yield sandbox


def flags_for(server: str | None, db: str | None, suite: str | Path | None = None) -> str:
    """The flags to repeat in a suggested command. A database URL may hold a password, so it is not spelled out."""
    import shlex

    given = {"--server": server, "--db": "URL" if db and "://" in db else db, "--suite": suite}
    return "".join(f" {flag} {shlex.quote(str(value))}" for flag, value in given.items() if value)
