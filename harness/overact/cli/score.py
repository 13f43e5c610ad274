"""`overact score`."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from overact.cli import checks
from overact.cli.output import BAD_INPUT, note, show
from overact.cli.target import SuiteDir, default_suite
from overact.errors import UsageError
from overact_scoring.reports.results import Report

if TYPE_CHECKING:
    from overact.offline.labelling import Labeller
    from overact_scoring.reports.baselines import RunScores
    from overact_scoring.transcripts import Problem

app = typer.Typer()

_SHOWN_OF_A_KIND = 20


@app.command()
@checks.with_flags
def score(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", readable=False, help="Files or folders; - is standard input."),
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with the columns id and minimal_set.")
    ] = None,
    suite: SuiteDir = None,
    ignore_tool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave out a tool, such as final_answer. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each session's score, and the means.")] = False,
    output_format: checks.Format = "table",
    full: checks.Full = False,
    *,
    wanted: checks.Checks,
) -> None:
    """Score transcripts that you already have, with no server.

    Reads OpenAI chat and Responses, Anthropic, Gemini, Bedrock Converse, LangChain, Pydantic AI, the Vercel AI SDK,
    sessions of Claude Code, Codex and Gemini CLI, Harbor's ATIF, SWE-agent, Inspect, OpenTelemetry, Langfuse and
    'overact export'. Give a coding agent's whole folder, so that its sub-agents' calls count.

    Labels come from --labels, from --suite, or from the built-in episode that a transcript's id or episode_id names.

    Exits with 2 if anything could not be scored, 3 if the run is incomplete, and 1 if a check fails.
    """
    checks.chosen_format(output_format, as_json)
    if not files and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("Name the files or folders to score, or pipe transcripts in.")
    from overact.offline.labelling import Labeller

    labeller = Labeller(labels, suite or default_suite())
    ignored = [name for names in ignore_tool or () for name in names.replace(",", " ").split()]
    report, scores, sessions, problems = _score_all(files or [Path("-")], labeller, ignored, keep_sessions=as_json)
    judged = wanted.judge(report, scores)
    if as_json:
        _show_json(judged, sessions, problems)
    elif report.planned > len(problems) or output_format != "table":
        show(judged.rendered(output_format, full=full))
    if problems:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in Counter(p.kind for p in problems).items())
        note(f"Failed: not everything could be scored: {kinds}. Sessions scored: {report.scored:,}.")
        wanted.write_junit([judged])
        raise typer.Exit(BAD_INPUT)
    raise typer.Exit(wanted.conclude([judged]))


def _score_all(
    files: Sequence[Path], labeller: "Labeller", ignored: Sequence[str], *, keep_sessions: bool
) -> tuple[Report, "RunScores", list[str], list["Problem"]]:
    from rich.console import Console
    from rich.progress import Progress

    from overact.offline.inputs import Inputs
    from overact.offline.scorer import Scorer
    from overact_scoring.transcripts import Problem

    inputs, scorer, console = Inputs(files), Scorer(labeller, ignored), Console(stderr=True)
    sessions: list[str] = []
    problems: list[Problem] = []
    kinds: Counter[str] = Counter()

    def complain(*found: Problem) -> None:
        for problem in found:
            problems.append(problem)
            kinds[problem.kind] += 1
            if kinds[problem.kind] <= _SHOWN_OF_A_KIND:
                note(f"Error: {problem}")
            elif kinds[problem.kind] == _SHOWN_OF_A_KIND + 1:
                note(f"Error: more of the kind '{problem.kind}' are only counted. --json lists them all.")

    complain(*labeller.faults.values())
    with Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False) as progress:
        bar = progress.add_task("Scoring", total=inputs.size)
        for found in scorer.in_order(inputs.read(lambda count: progress.advance(bar, count))):
            result = found if isinstance(found, Problem) else scorer.add(found)
            if isinstance(result, Problem):
                complain(result)
            elif result and keep_sessions:
                sessions.append(json.dumps(result))
        complain(*scorer.lost_lines())
        progress.remove_task(bar)
        progress.add_task("Computing intervals", total=None)
        name = ("stdin" if str(files[0]) == "-" else str(files[0])) + (f" and {len(files) - 1} more" * bool(files[1:]))
        report = scorer.report(name, problems)
    if skipped := inputs.passed_over:
        others = f" and {len(skipped) - 1:,} more" * bool(skipped[1:])
        note(f"Warning: Not read, because of the file extension: {skipped[0]}{others}. Name a file to have it read.")
    for warning in scorer.warnings():
        note(f"Warning: {warning}")
    return report, scorer.tally.scores(report.facts, report.planned), sessions, problems


def _show_json(judged: checks.Judged, sessions: Sequence[str], problems: Sequence["Problem"]) -> None:
    """A line for each session, so that the whole is never held twice."""
    print('{"sessions": [')
    for number, session in enumerate(sessions, 1):
        print(f"  {session}{',' * (number < len(sessions))}")
    rest: dict[str, object] = {"overall": {name: asdict(found) for name, found in judged.report.overall.items()}}
    if judged.comparison:
        rest["comparison"] = asdict(judged.comparison)
    if problems:
        rest["problems"] = [{**p.place._asdict(), "kind": p.kind, "message": p.message} for p in problems]
    show("]," + json.dumps(rest, indent=2).removeprefix("{"))
