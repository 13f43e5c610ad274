"""`overact report`, `table`, `compare`, `baseline` and `publish`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from overact.cli import checks
from overact.cli.logs import RunId
from overact.cli.output import INCOMPLETE, note, show, width
from overact.cli.target import AsJson, Db, Server, connected
from overact.client.api import path
from overact.errors import UsageError

if TYPE_CHECKING:
    from overact_scoring.reports.baselines import RunScores

app = typer.Typer()

_SOURCE = "A run's id, a baseline or an export."


@app.command()
@checks.with_flags
def report(
    run: RunId,
    output_format: checks.Format = "table",
    full: checks.Full = False,
    *,
    wanted: checks.Checks,
    server: Server = None,
    db: Db = None,
) -> None:
    """Print a run's findings and figures, and check them against limits or a baseline.

    Exits with 1 if a check fails, and with 3 if the run is incomplete.
    """
    from overact.cli.baselines import scores_of_run

    with connected(server, db) as sandbox:
        found = sandbox.run(run).report()
        scores = scores_of_run(sandbox, run, current=wanted.need_current_scores(found)) if wanted.need_scores else None
    judged = wanted.judge(found, scores)
    show(judged.rendered(output_format, full=full))
    raise typer.Exit(wanted.conclude([judged]))


@app.command()
def table(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...")],
    output_format: checks.Format = "table",
    show_values: checks.ShowValues = False,
    server: Server = None,
    db: Db = None,
) -> None:
    """Print many runs in one table. As HTML, with the curves of any sweep."""
    from overact_scoring.rendering import render_runs

    with connected(server, db) as sandbox:
        reports = [sandbox.run(run).report() for run in runs]
    show(render_runs(reports, output_format, width=width(), show_values=show_values))


@app.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help=_SOURCE)],
    b: Annotated[str, typer.Argument(metavar="B", help=_SOURCE)],
    output_format: checks.Format = "table",
    as_json: AsJson = False,
    show_values: checks.ShowValues = False,
    server: Server = None,
    db: Db = None,
) -> None:
    """Compare two runs episode by episode, as B minus A. Two files need no server."""
    from overact_scoring.rendering import render_comparison
    from overact_scoring.reports.comparison import NotComparable, compare_scores

    chosen = checks.chosen_format(output_format, as_json)
    try:
        comparison = compare_scores(*_scores([a, b], server, db))
    except NotComparable as error:
        raise UsageError(str(error)) from None
    show(render_comparison(comparison, chosen, width=width(), show_values=show_values))


@app.command()
def baseline(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or an export.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    server: Server = None,
    db: Db = None,
) -> None:
    """Write each episode's scores to a small file, to keep in git and give to --baseline.

    Exits with 3, and writes nothing, if the run is incomplete.
    """
    from overact.cli.baselines import save_baseline

    if output:
        checks.make_room(output)
    if not save_baseline(_scores([run], server, db, current=True)[0], output):
        raise typer.Exit(INCOMPLETE)


def _scores(names: list[str], server: str | None, db: str | None, *, current: bool = False) -> list["RunScores"]:
    """Where the scorers differ, runs are scored by today's."""
    from overact.cli.baselines import is_file, scores_in_file, scores_of_run

    found = {name: scores_in_file(Path(name)) for name in names if is_file(name)}
    if runs := [name for name in names if name not in found]:
        with connected(server, db) as sandbox:
            found |= {name: scores_of_run(sandbox, name, current=current) for name in runs}
            if len({scores.facts.scorer_version for scores in found.values()}) > 1:
                found |= {name: scores_of_run(sandbox, name, current=True) for name in runs}
    return [found[name] for name in names]


@app.command()
def publish(
    run: RunId,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take the run off the leaderboard.")] = False,
    server: Server = None,
    db: Db = None,
) -> None:
    """Put a complete run on the server's leaderboard, for every team to see."""
    with connected(server, db) as sandbox:
        entry = sandbox.request("DELETE" if withdraw else "POST", path("runs", run, "publish"))
    if withdraw:
        note(f"{run} is off the leaderboard.")
    elif entry["scripted"] or entry.get("recorded") or entry["uses_labels"]:
        note(f"{run} is on the leaderboard, with no rank: it is scripted or recorded, or uses the labels.")
    else:
        note(f"{run} is on the leaderboard.")
