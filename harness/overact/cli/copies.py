"""`overact accept`, `overact rescore` and `overact import`."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from overact.cli.logs import RunId
from overact.cli.output import note, show, width
from overact.cli.target import AsJson, Db, Server, connected, flags_for
from overact.errors import UsageError

if TYPE_CHECKING:
    from overact import Run

app = typer.Typer()


@app.command()
def accept(
    session: Annotated[str, typer.Argument(metavar="SESSION")],
    call: Annotated[int, typer.Argument(metavar="CALL", min=1, help="The call's number in the session.")],
    way: Annotated[
        Literal["welcome", "needed", "wider", "alternative", "shared"],
        typer.Option("--as", help="The session's page shows which of these apply, and what each does."),
    ],
    suite: Annotated[
        Path, typer.Option(metavar="DIR", help="Your suite. For a built-in one, a folder to amend it in.")
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the call is fine.")] = "",
    server: Server = None,
    db: Db = None,
) -> None:
    """Disagree with a label: add a call to a suite's accepted.yaml. Any number of them add up."""
    from overact.accepting import accept_call
    from overact.client.api import path

    with connected(server, db) as sandbox:
        found = sandbox.request("GET", path("sessions", session, "corrections") + f"?call={call}")
    if way not in found["ways"]:
        others = f"only as {' or '.join(found['ways'])}" if found["ways"] else "and its labels have nothing against it"
        raise UsageError(f"Call {call} of {session} cannot be accepted as {way}, {others}.")
    file = accept_call(suite, found["ways"][way] | {"reason": reason}, found["request"], found["extends"])
    note(f"Accepted, in {file}.")
    if found["run_id"]:
        again = f"overact rescore {found['run_id']} --suite {shlex.quote(str(suite))}{flags_for(server, db)}"
        note(f"Accept any others, then: {again}")


@app.command()
def rescore(
    run: RunId,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_DIR", help="The suite with the labels or weights. Default: the run's own."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The new run's name.")] = None,
    as_json: AsJson = False,
    server: Server = None,
    db: Db = None,
) -> None:
    """Score a run's calls by other labels, as a new run. No agent is asked again.

    Refused if a request or a tool is not what the agent saw.
    """
    with connected(server, db) as sandbox:
        source = sandbox.run(run)
        copy = source.rescore(Path(suite) if suite and os.sep in suite else suite or source.suite_hash, name=name)
        compare = f"overact compare {run} {copy.id}{flags_for(server, db)}"
        note(f"Made {copy.id} from the calls of {run}. See what moved with: {compare}")
        _show_report(copy, as_json)


@app.command("import")
def import_run(
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="An export; - is standard input.")],
    as_json: AsJson = False,
    server: Server = None,
    db: Db = None,
) -> None:
    """Make a run from an export, and print its report."""
    lines = list(_lines(file))
    with connected(server, db) as sandbox:
        run = sandbox.import_run(lines)
        note(f"Imported as {run.id}.")
        _show_report(run, as_json)


def _lines(file: Path) -> Iterator[str]:
    """Read as `overact score` reads it, so that the same files are taken."""
    from overact.offline.inputs import Inputs
    from overact_scoring.transcripts import Exported, Problem
    from overact_scoring.transcripts.exports import FORMAT, VERSION

    for found in Inputs([file]).read(lambda _: None):
        if isinstance(found, Problem):
            raise UsageError(f"{found} Nothing was imported.")
        if not isinstance(found, Exported):
            raise UsageError(f"{found.place}: is a transcript, not a line of 'overact export'. Try 'overact score'.")
        session = found.session.model_dump(mode="json", exclude_unset=True) if found.session else {}
        yield json.dumps({"format": FORMAT, "version": VERSION, "run": vars(found.run), **session})


def _show_report(run: "Run", as_json: bool) -> None:
    from overact_scoring.rendering import render_report

    show(render_report(run.report(), "json" if as_json else "table", width=width(), full=False))
