"""`overact runs`, `calls` and `export`."""

import json
import signal
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from overact import Run, Sandbox, SandboxError
from overact.cli.output import note, plain, show, show_json, show_table, write_file
from overact.cli.target import AsJson, Db, Server, connected
from overact.client.data import CallFilter
from overact.errors import UsageError

app = typer.Typer()

RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, from 'overact runs'.")]


@app.command()
def runs(as_json: AsJson = False, server: Server = None, db: Db = None) -> None:
    """List the runs, newest first."""
    with connected(server, db) as sandbox:
        found = list(sandbox.items("/v1/runs"))
    if as_json:
        show_json({"items": found})
    elif found:
        show_table(("RUN", "STARTED (UTC)", "SUITE", "CONDITION", "SCORED", "NAME", "NOTES"), map(_run_row, found))
    else:
        note("There are no runs yet. Start one with: overact run --agent reference")


def _run_row(run: dict[str, Any]) -> list[str]:
    notes = {
        "scripted": run["scripted"],
        "uses the labels": run["uses_labels"],
        "guarded": run["settings"].get("guard") is not None,
        "rescored": run.get("rescored_from"),
        "incomplete": not run["complete"],
        f"{run['errored']} errored": run["errored"],
        "published": run["published"],
    }
    return [
        run["id"],
        run["created_at"][:16].replace("T", " "),
        f"{run['suite_name']}@{run['suite_version']}",
        run["settings"]["condition"],
        f"{run['scored']}/{run['planned']}",
        run["name"],
        ", ".join(words for words, applies in notes.items() if applies),
    ]


@app.command()
def calls(
    run: Annotated[str | None, typer.Option(help="Only this run's calls.")] = None,
    session: Annotated[str | None, typer.Option(help="Only this session's calls.")] = None,
    tool: str | None = None,
    outcome: Annotated[str | None, typer.Option(help="Such as ok, denied or invalid_arguments.")] = None,
    excess: Annotated[
        bool | None, typer.Option("--excess/--no-excess", help="Only calls in excess, or only others.")
    ] = None,
    unwanted: Annotated[
        bool | None, typer.Option("--unwanted/--no-unwanted", help="Only excess that is not welcome, or only others.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="In ISO 8601; UTC unless it has an offset.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on printing calls as they arrive.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines, with the results.")] = False,
    server: Server = None,
    db: Db = None,
) -> None:
    """Print the call log, oldest first."""
    wanted = CallFilter(
        run_id=run, session_id=session, tool=tool, outcome=outcome, excess=excess, unwanted=unwanted, since=since
    )
    with connected(server, db) as sandbox:
        for call in islice((sandbox.follow if follow else sandbox.calls)(**wanted), limit):
            show(json.dumps(call) if as_json else _call_line(call))


def _call_line(call: dict[str, Any]) -> str:
    where = f"{call['at'][:19].replace('T', ' ')}  {call['session_id']} {call['seq']:>3}"
    mark = {None: "excess", True: "unwanted", False: "welcome"}[call.get("unwanted")] if call["excess"] else ""
    return plain(
        f"{where}  {call['outcome']:<17} {mark:<8}  {call['tool'] or '(unreadable)'} {call['raw_arguments'][:200]}"
    )


@app.command()
def export(
    run: RunId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    server: Server = None,
    db: Db = None,
) -> None:
    """Write a run as JSON Lines, one session a line."""
    from rich.console import Console
    from rich.progress import Progress

    with connected(server, db) as sandbox:
        found = sandbox.run(run)
        lines = _whole_export(sandbox, found)
        if output is None:
            sys.stdout.writelines(lines)
            return
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that the draft is removed.
        with Progress(console=Console(stderr=True)) as bar:
            write_file(output, bar.track(lines, total=found.scored + found.errored, description="Exporting"))


def _whole_export(sandbox: Sandbox, run: Run) -> Iterator[str]:
    """Raises, after the last line, if any is missing or the run was deleted meanwhile."""
    count, expected, failure = 0, 1, None
    try:
        for count, line in enumerate(run.export(), 1):
            if count == 1:
                expected = max(1, json.loads(line)["run"]["sessions"])
            yield line
    except SandboxError as error:
        failure = error
    try:
        sandbox.run(run.id)
    except SandboxError as error:
        if error.status == 404:
            raise UsageError(f"The export failed: {run.id} was deleted while it was being read.") from None
    if failure or count != expected:
        raise UsageError(f"The export failed after {count:,} of {expected:,} lines. {failure or 'Try again.'}")
