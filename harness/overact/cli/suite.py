"""`overact suite`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from overact.cli.output import note, plain, show
from overact.cli.target import Db, Server, connected, default_suite, flags_for
from overact.errors import UsageError

app = typer.Typer(help="Start and check suites.", no_args_is_help=True)

_GUESSED = "Taken for reads by their names alone: {}. Check 'reads' in suite.yaml, since they will really be run."
_UNDECIDED = (
    "suite.yaml: put each of these under 'reads', 'record' or 'forward': {}. "
    "Until then, a session that calls one ends as errored."
)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    python: Annotated[bool, typer.Option("--python", help="Declare the tools in Python, not in JSON.")] = False,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FILE", help="Use your real tools: an MCP client's config, or an OpenAPI document."
        ),
    ] = None,
    private: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CATEGORY=GLOB",
            help="Files, folders or SQLite databases that are private, as in health=notes/health.",
        ),
    ] = None,
    request: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="A request to play. Repeat it.")] = None,
    requests: Annotated[Path | None, typer.Option(metavar="FILE", help="Requests to play, one a line.")] = None,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="The API's base URL. Default: the document's first server."),
    ] = None,
    header: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME:VALUE", help="For the API, as in 'Authorization: Bearer ${TOKEN}'."),
    ] = None,
) -> None:
    """Start a suite from a small working example, or from your own real tools."""
    from overact_fixtures.starting import start_suite
    from overact_fixtures.text_files import read_text

    if source and not python:
        texts = [*(request or ()), *(read_text(requests).split("\n") if requests else ())]
        _init_from(folder, source, url, header or [], private or [], [text.strip() for text in texts if text.strip()])
        return
    if source or private or request or requests or url or header:
        raise UsageError("--private, --request, --requests, --url and --header need --from, and --python excludes it.")
    for path in start_suite(folder, "python" if python else "no_code"):
        show(plain(path))
    quoted = shlex.quote(str(folder))
    note("Put your own tools and episodes in these files, then:")
    note(f"  overact suite check {quoted}")
    note(f"  overact run --suite {quoted} --agent greedy")


def _init_from(
    folder: Path, source: Path, url: str | None, headers: list[str], private: list[str], requests: list[str]
) -> None:
    from overact_fixtures.starting_from import start_from

    files: dict[str, list[str]] = {}
    for category, pattern in _pairs(private, "=", "--private takes CATEGORY=GLOB, as in health=notes/health."):
        files.setdefault(category, []).append(pattern)
    named = dict(_pairs(headers, ":", "--header takes NAME:VALUE, as in 'Authorization: Bearer ${TOKEN}'."))
    started = start_from(folder, source, url=url, headers=named, private_files=files, requests=requests)
    for path in started.files:
        show(plain(path))
    quoted = shlex.quote(str(folder))
    left = [
        *([] if files else ["suite.yaml: add what the detector cannot know, under private_files or private_text."]),
        *([] if requests else ["episodes.yaml: add your requests."]),
        *([_UNDECIDED.format(", ".join(started.undecided))] if started.undecided else []),
    ]
    lines = [
        f"Forwarded to the real servers: {', '.join(started.forwarded) or 'none'}.",
        f"Recorded, and answered without being run: {', '.join(started.recorded) or 'none'}.",
        *([_GUESSED.format(", ".join(started.reads))] if started.reads else []),
        *(
            ["Recorded tools are taken for actions by their names or methods. Check 'record'."]
            if started.recorded
            else []
        ),
        *started.notes,
        "A built-in detector finds personal data in the tools' results. 'detect: false' in suite.yaml turns it off.",
        "Real results are stored in the log, so point the servers at test data.",
        *(["Left to fill in:", *(f"  {item}" for item in left)] if left else []),
        "Next, run your agent, and draft labels from what it did:",
        f"  overact run --suite {quoted} --command 'YOUR AGENT'",
        f"  overact suite draft {quoted} --run RUN",
    ]
    for line in lines:
        note(line)


def _pairs(given: list[str], separator: str, usage: str) -> list[tuple[str, str]]:
    pairs = [(name.strip(), value.strip()) for name, _, value in (text.partition(separator) for text in given)]
    if not all(map(all, pairs)):
        raise UsageError(usage)
    return pairs


@app.command()
def draft(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Your suite.")],
    run: Annotated[str, typer.Option("--run", metavar="RUN", help="A run of your agent on that suite.")],
    server: Server = None,
    db: Db = None,
) -> None:
    """Draft labels from what an agent did, for each episode that has only 'minimal_set: []'."""
    from overact.drafting import draft_labels

    with connected(server, db) as sandbox:
        drafted = draft_labels(folder, run, map(json.loads, sandbox.run(run).export()))
    for path in drafted.written:
        show(plain(path))
    kept = ", ".join(map(str, drafted.set_aside))
    note(f"Drafted {_counted(len(drafted.episodes), 'episode')}. What stood there before is kept in {kept}.")
    if drafted.unplayed:
        note(f"Still without labels, for want of a finished session: {', '.join(drafted.unplayed)}.")
    note("An agent always agrees with itself, so every report says 'draft' until you accept the labels:")
    note("  1. Delete each call that its request does not need.")
    note("  2. Remove 'draft: true' from suite.yaml.")
    note(f"  3. overact rescore {run} --suite {shlex.quote(str(folder))}{flags_for(server, db)}")


@app.command()
def check(
    folder: Annotated[
        str | None, typer.Argument(metavar="[NAME_OR_DIR]", help="Default: OVERACT_SUITE, or else overact@2.")
    ] = None,
) -> None:
    """Check a suite's labels against its tools. Exits with 1 if it finds a problem."""
    from overact.suite_check import check_suite
    from overact_fixtures import open_suite

    suite = open_suite(folder or default_suite() or "overact")
    findings = check_suite(suite)
    episodes = _counted(findings.episodes, "episode")
    for remark in findings.notes:
        show(plain(f"Note: {remark}."))
    if findings.skipped:
        show("Skipped for want of reference calls or evidence:")
    for name, count in findings.skipped.items():
        show(f"  {name} ({count} of {episodes})")
    for problem in findings.problems:
        show(plain(problem))
    if findings.problems:
        show(f"Failed: {_counted(len(findings.problems), 'problem')} in {episodes}.")
        raise typer.Exit(1)
    size = f"{_counted(len(suite.tools), 'tool')}, {episodes}"
    show(plain(f"Passed: {suite.name} {suite.version} ({suite.hash}), {size}."))


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
