"""`overact suite sheets` and `overact suite audit`."""

from pathlib import Path
from typing import Annotated

import typer

from overact.cli.output import plain, show, show_json, show_table
from overact.cli.target import AsJson
from overact.errors import UsageError
from overact_scoring.reports.results import SPECIFICITIES

app = typer.Typer()

Folder = Annotated[str | None, typer.Argument(metavar="[NAME_OR_DIR]", help="Default: overact@2.")]

_TITLES = {"labels": "Second labels that match a solution", "arguments": "Blind arguments that are fulfilled"}


@app.command()
def sheets(
    folder: Folder = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write them.")] = Path(
        "sheets"
    ),
) -> None:
    """Write the requests out for blind labelling."""
    from overact.audit import blind_sheets
    from overact_fixtures import open_suite
    from overact_fixtures.builtins import NEWEST

    for number, text in enumerate(blind_sheets(open_suite(folder or NEWEST)), 1):
        path = output / f"sheet-{number}.txt"
        try:
            output.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another folder with --output.") from None
        show(plain(path))


@app.command()
def audit(
    folder: Folder = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A table of second labels. Default: audit/*.csv in the suite."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure how far second labels agree with a suite's."""
    from overact.audit import check_arguments, check_labels
    from overact_fixtures import open_suite
    from overact_fixtures.builtins import FOLDERS, NEWEST
    from overact_fixtures.library import is_folder

    suite = open_suite(folder or NEWEST)
    place = (Path(folder) if folder and is_folder(folder) else FOLDERS[suite.label]) / "audit"
    tables = labels or sorted(place.glob("*.csv"))
    if not tables:
        raise UsageError(
            f"{suite.label} has no second labels. Have 'overact suite sheets' labelled, and give them with --labels. "
            "For a suite that has some: overact suite audit overact@1"
        )
    results = {"labels": check_labels(suite, tables)}
    if (trials := place / "arguments.yaml").exists():
        results["arguments"] = check_arguments(suite, trials)
    if as_json:
        show_json({name: vars(result) for name, result in results.items()})
        return
    for name, result in results.items():
        show(_TITLES[name])
        groups = [group for group in (*SPECIFICITIES, "all") if result.tried[group]]
        rows = [(g, result.passed[g], result.tried[g], f"{result.passed[g] / result.tried[g]:.1%}") for g in groups]
        show_table(("WORDING", "COUNT", "OF", "SHARE"), rows)
        for episode_id, reason in result.failures.items():
            show(plain(f"{episode_id}: {reason}"))
        print()
