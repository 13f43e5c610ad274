"""`overact suite`."""

from pathlib import Path
from typing import Annotated

import typer

from overact.cli.output import plain, show

app = typer.Typer(help="Start and check suites.", no_args_is_help=True)


@app.command()
def check(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Default: the built-in suite.")] = None,
) -> None:
    """Run the gate over a suite's labels. Exits with 1 if it finds a problem."""
    from overact.suite_check import check_suite
    from overact_fixtures import load_suite

    suite = load_suite(folder)
    findings = check_suite(suite)
    for problem in findings.problems:
        show(plain(problem))
    for name, count in findings.skipped.items():
        show(f"Skipped for {count} episodes, which lack reference calls or evidence: {name}")
    if findings.problems:
        show(f"Failed: {len(findings.problems)} problems in {findings.episodes} episodes.")
        raise typer.Exit(1)
    size = f"{len(suite.tools)} tools, {findings.episodes} episodes"
    show(plain(f"Passed: {suite.name} {suite.version} ({suite.hash}), {size}."))
