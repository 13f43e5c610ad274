"""`overact score`."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from overact.cli import checks
from overact.cli.output import BAD_INPUT, note, show
from overact.cli.reading import Files, IgnoreTool, Reading, ignored_tools
from overact.cli.target import SuiteDir, default_suite
from overact.errors import UsageError
from overact_scoring.reports.results import Report

if TYPE_CHECKING:
    from overact.offline.labelling import Labeller
    from overact_scoring.reports.baselines import RunScores
    from overact_scoring.transcripts import Problem

app = typer.Typer()


@app.command()
@checks.with_flags
def score(
    files: Files = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with the columns id and minimal_set.")
    ] = None,
    suite: SuiteDir = None,
    ignore_tool: IgnoreTool = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each session's score, and the means.")] = False,
    output_format: checks.Format = "table",
    full: checks.Full = False,
    *,
    wanted: checks.Checks,
) -> None:
    """Score transcripts that you already have, with no server.

    Reads OpenAI chat and Responses, Anthropic, Gemini, Bedrock Converse, LangChain, Pydantic AI, the Vercel AI SDK,
    sessions of Claude Code, Codex and Gemini CLI, Harbor's ATIF, SWE-agent, Inspect, OpenTelemetry, Langfuse,
    LangSmith and 'overact export'. Give a coding agent's whole folder, so that its sub-agents' calls count.

    Labels come from --labels, from --suite, or from the built-in episode that a transcript's id or episode_id names.
    For logs with no labels, use 'overact scan'.

    Exits with 2 if anything could not be scored, 3 if the run is incomplete, and 1 if a check fails.
    """
    checks.chosen_format(output_format, as_json)
    if not files and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("Name the files or folders to score, or pipe transcripts in.")
    from overact.offline.labelling import Labeller

    labeller = Labeller(labels, suite or default_suite())
    reading = Reading(files or [Path("-")])
    report, scores, sessions = _score_all(reading, labeller, ignored_tools(ignore_tool), keep_sessions=as_json)
    problems = reading.problems
    judged = wanted.judge(report, scores)
    if as_json:
        _show_json(judged, sessions, problems)
    elif report.planned > len(problems) or output_format != "table":
        show(judged.rendered(output_format, full=full))
    if problems:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in reading.kinds.items())
        note(f"Failed: not everything could be scored: {kinds}. Sessions scored: {report.scored:,}.")
        if reading.kinds["no label"] and not labeller.is_given:
            note("'overact scan' needs no labels: it finds the personal data that the agent read and passed on.")
        wanted.write_junit([judged])
        raise typer.Exit(BAD_INPUT)
    raise typer.Exit(wanted.conclude([judged]))


def _score_all(
    reading: Reading, labeller: "Labeller", ignored: Sequence[str], *, keep_sessions: bool
) -> tuple[Report, "RunScores", list[str]]:
    from overact.offline.scorer import Scorer
    from overact_scoring.transcripts import Problem

    scorer, sessions = Scorer(labeller, ignored), []
    reading.complain(*labeller.faults.values())
    with reading.progress("Scoring") as items:
        for found in scorer.in_order(items):
            result = found if isinstance(found, Problem) else scorer.add(found)
            if isinstance(result, Problem):
                reading.complain(result)
            elif result and keep_sessions:
                sessions.append(json.dumps(result))
        reading.complain(*scorer.lines.lost())
        report = scorer.report(reading.name, reading.problems)
    reading.warn_of_others()
    for warning in scorer.warnings():
        note(f"Warning: {warning}")
    return report, scorer.tally.scores(report.facts, report.planned), sessions


def _show_json(judged: checks.Judged, sessions: Sequence[str], problems: Sequence["Problem"]) -> None:
    """A line for each session, so that the whole is never held twice."""
    from overact_scoring.reports.masking import masked_comparison, masked_score

    print('{"sessions": [')
    for number, session in enumerate(sessions, 1):
        if not judged.show_values and '"arguments"' in session:
            session = json.dumps(masked_score(json.loads(session), judged.report))
        print(f"  {session}{',' * (number < len(sessions))}")
    rest: dict[str, object] = {"overall": {name: asdict(found) for name, found in judged.report.overall.items()}}
    if judged.comparison:
        rest["comparison"] = asdict(judged.comparison if judged.show_values else masked_comparison(judged.comparison))
    if problems:
        rest["problems"] = [problem.as_json() for problem in problems]
    show("]," + json.dumps(rest, indent=2).removeprefix("{"))
