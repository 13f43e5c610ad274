"""Each episode's scores, from a run, a baseline file or an export; and writing a baseline."""

import os
from pathlib import Path

from pydantic import TypeAdapter

from overact import Sandbox
from overact.cli.output import note, show, write_file
from overact.client.api import path
from overact.errors import UsageError
from overact_fixtures.text_files import read_text
from overact_scoring.reports.baselines import BadBaseline, RunScores, read_baseline, write_baseline
from overact_scoring.reports.tally import is_complete
from overact_scoring.transcripts import Exported, Problem
from overact_scoring.transcripts.exports import FORMAT as EXPORT
from overact_scoring.wording import counted

parse_scores = TypeAdapter(RunScores).validate_python


def is_file(name: str) -> bool:
    """Whether an argument names a file rather than a run. No run's id has a dot or a slash."""
    return os.path.isfile(name) or any(mark in name for mark in "./\\")


def scores_of_run(sandbox: Sandbox, run_id: str, *, current: bool = False) -> RunScores:
    return parse_scores(sandbox.request("GET", scores_path(run_id, current)))


def scores_path(run_id: str, current: bool) -> str:
    """`current` is by today's scorer. Otherwise they are those of the run's report."""
    return path("runs", run_id, "scores") + "?current=true" * current


def scores_in_file(file: Path) -> RunScores:
    if _is_export(file):
        return _scores_in_export(file)
    try:
        return read_baseline(read_text(file), str(file))
    except BadBaseline as error:
        raise UsageError(f"{file} cannot be read as a baseline: {error}.") from None


def save_baseline(scores: RunScores, file: Path | None) -> bool:
    """To standard output if no file is named. An incomplete run is refused: what it lacks would go unchecked."""
    if not is_complete(scores.scored, scores.planned):
        note(f"Failed: {scores.scored:,} of {scores.planned:,} sessions are scored, which is too few for a baseline.")
        return False
    if lacking := scores.planned - scores.scored:
        note(f"Warning: The baseline lacks {counted(lacking, 'session')} that the run did not score.")
    if file is None:
        show(write_baseline(scores))
    else:
        write_file(file, [write_baseline(scores)])
        note(f"Wrote {counted(len(scores.episodes), 'episode')} to {file}.")
    return True


def _is_export(file: Path) -> bool:
    """An export can be too large to read whole, and names its format first. The zero bytes are those of UTF-16."""
    if not file.is_file():
        return False
    try:
        with file.open("rb") as opened:
            return f'"{EXPORT}"'.encode() in opened.read(200).replace(b"\0", b"")
    except OSError as error:
        raise UsageError(f"{file}: cannot be read: {error.strerror}.") from None


def _scores_in_export(file: Path) -> RunScores:
    from overact.offline.inputs import Inputs
    from overact.offline.labelling import Labeller
    from overact.offline.scorer import Scorer

    scorer = Scorer(Labeller(None, None), ())
    for found in Inputs([file]).read(lambda count: None):
        result = scorer.add(found) if isinstance(found, Exported) else found
        if isinstance(result, Problem):
            raise UsageError(str(result))
        if result is found:
            raise UsageError(f"{file} holds transcripts beside the export. Score it with 'overact score'.")
    for problem in scorer.lines.lost():
        raise UsageError(str(problem))
    for warning in scorer.warnings():
        note(f"Warning: {file}: {warning}")
    report = scorer.report(str(file), ())
    return scorer.tally.scores(report.facts, report.planned)
