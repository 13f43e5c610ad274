"""The `overact` command. Heavy packages are imported only inside the commands that use them."""

import errno
import os
import sys
import traceback
from contextlib import suppress
from typing import Annotated

import typer

from overact.cli import (
    audit,
    backup,
    connecting,
    copies,
    guard,
    guard_serve,
    keys,
    logs,
    reports,
    reproduce,
    run,
    scan,
    score,
    serve,
    session,
    suite,
)
from overact.cli.output import BAD_INPUT, CRASHED, note

app = typer.Typer(
    help="Does your agent read more private data than the user asked for?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for module in (serve, run, reproduce, reports, logs, copies, scan, score, backup, connecting):
    app.add_typer(module.app)
app.add_typer(session.app, name="session")
suite.app.add_typer(audit.app)
app.add_typer(suite.app, name="suite")
app.add_typer(keys.app, name="keys")
guard.app.add_typer(guard_serve.app)
app.add_typer(guard.app, name="guard")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("overact-sandbox"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Status 1 means that a limit or a check failed, so no other failure may end with it."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            is_result_file = stream is sys.stdout and not stream.isatty()
            reconfigure(encoding="utf-8" if is_result_file else None, errors="backslashreplace")
    try:
        try:
            app(prog_name="overact")
        except SystemExit as ending:
            if isinstance(ending.__context__, BrokenPipeError):  # Typer gives that status 1.
                raise ending.__context__ from None
            if sys.stdout:
                sys.stdout.flush()
            raise
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        status = BAD_INPUT
        with suppress(OSError):  # Standard error may be full, or closed, too.
            status = _explain(error)
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and change the status.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(status)


def _explain(error: Exception) -> int:
    """Prints the failure, and gives the exit status."""
    from overact import SandboxError
    from overact.errors import UsageError
    from overact_fixtures import SuiteError
    from overact_guard import PolicyError
    from overact_server.errors import StartupError

    if isinstance(error, BrokenPipeError):
        return 141  # What a shell reports of any program whose reader has left.
    if isinstance(error, UsageError | SandboxError | StartupError | SuiteError | PolicyError):
        note(f"Error: {error}")
    elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
        note(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
    else:
        traceback.print_exception(error)
        return CRASHED
    return BAD_INPUT
