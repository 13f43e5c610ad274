"""Limits, baselines and JUnit: the flags that `report`, `score` and `run` share, and what they do."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import typer

from overact.cli.output import note, width, write_file
from overact.errors import UsageError
from overact_scoring.metrics.table import METRICS, Metric, metric_named
from overact_scoring.reports.results import Comparison, Report
from overact_scoring.thresholds import (
    COMPLETE,
    PASSES_BY_SILENCE,
    Check,
    Verdict,
    check_thresholds,
    has_floor,
    unknown_category,
    verdict_of,
)

if TYPE_CHECKING:
    from overact_scoring.reports.baselines import RunScores

Format = Annotated[Literal["table", "json", "csv", "md", "html"], typer.Option("--format")]
Full = Annotated[bool, typer.Option("--full", help="Print every finding, and every table of a small run.")]
ShowValues = Annotated[bool, typer.Option("--show-values", help="Print private values, which are otherwise masked.")]
ForbidCategory = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Fail if data of this category is ever read or tried beyond need. Repeatable."),
]
Baseline = Annotated[Path | None, typer.Option(metavar="FILE", help="Compare with this baseline or export.")]
FailOnRegression = Annotated[
    list[str] | None,
    typer.Option(metavar="METRIC,...", help="Fail if one is significantly worse than in the baseline."),
]
SaveBaseline = Annotated[Path | None, typer.Option(metavar="FILE", help="If all checks pass, write a baseline.")]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the checks as JUnit XML.")]


def split(values: list[str] | None) -> list[str]:
    return list(dict.fromkeys(part.strip() for value in values or () for part in value.split(",") if part.strip()))


def chosen_format(output_format: str, as_json: bool) -> str:
    if as_json and output_format not in ("table", "json"):
        raise UsageError("Give --json or --format, but not both.")
    return "json" if as_json else output_format


@dataclass(frozen=True)
class Judged:
    report: Report
    verdict: Verdict
    scores: "RunScores | None" = None
    comparison: Comparison | None = None
    show_values: bool = False

    def rendered(self, output_format: str, *, full: bool) -> str:
        """In a terminal, failed checks go to standard error, so the report does not repeat them."""
        from overact_scoring.rendering import render_report

        verdict = None if output_format == "table" else self.verdict
        text = render_report(
            self.report,
            output_format,
            width=width(),
            full=full,
            verdict=verdict,
            comparison=self.comparison,
            show_values=self.show_values,
        )
        passed = verdict is None and self.verdict.checks[1:] and not self.verdict.status
        caveat = self.report.exact_caveat * any(c.name.startswith(METRICS["exact"].flag) for c in self.verdict.checks)
        return f"{text}\n\nEvery check passed{caveat}." if passed else text


@dataclass(frozen=True)
class Checks:
    limits: dict[str, Any] = field(default_factory=dict)
    forbidden: Sequence[str] = ()
    baseline: "RunScores | None" = None
    regressions: Sequence[str] = ()
    junit: Path | None = None
    save_to: Path | None = None
    show_values: bool = False

    @classmethod
    def from_flags(
        cls,
        *,
        forbid_category: ForbidCategory = None,
        baseline: Baseline = None,
        fail_on_regression: FailOnRegression = None,
        junit: Junit = None,
        save_baseline: SaveBaseline = None,
        show_values: ShowValues = False,
        **limits: float | None,
    ) -> Self:
        """Whatever is wrong with them is said now, before anything is played."""
        for flag, values in (("--forbid-category", forbid_category), ("--fail-on-regression", fail_on_regression)):
            if values and not split(values):
                raise UsageError(f"{flag} is empty, and would check nothing.")
        if fail_on_regression and not baseline:
            raise UsageError(
                "--fail-on-regression needs --baseline FILE. Make one with 'overact baseline RUN -o FILE'."
            )
        if junit and junit.resolve() in [file.resolve() for file in (baseline, save_baseline) if file]:
            raise UsageError(f"--junit would overwrite the baseline, {junit}.")
        for file in filter(None, (junit, save_baseline)):
            make_room(file)
        checks = cls(limits, split(forbid_category), junit=junit, save_to=save_baseline, show_values=show_values)
        if not baseline:
            return checks
        from overact.cli.baselines import scores_in_file

        try:
            regressions = [metric_named(name).name for name in split(fail_on_regression)]
        except ValueError as error:
            raise UsageError(f"--fail-on-regression: {error}") from None
        return replace(checks, baseline=scores_in_file(baseline), regressions=regressions)

    @property
    def need_scores(self) -> bool:
        return bool(self.baseline or self.junit or self.save_to)

    def need_current_scores(self, report: Report) -> bool:
        """A run's own scores serve only against a baseline of the same scorer."""
        return bool(self.save_to or (self.baseline and self.baseline.facts.scorer_version != report.scorer_version))

    def require_categories(self, known: Collection[str]) -> None:
        for name in self.forbidden:
            if reason := unknown_category(name, known):
                raise UsageError(f"--forbid-category {name}: {reason}.")

    def judge(self, report: Report, scores: "RunScores | None", *, cut_short: bool = False) -> Judged:
        """A report is complete at 95%, which allows for errors. That does not make a run `cut_short` a finished one."""
        verdict, comparison = check_thresholds(report, **self.limits, forbid_categories=self.forbidden), None
        if cut_short and report.complete:
            stopped = Check(COMPLETE, False, "The run was stopped with sessions left to play.")
            verdict = verdict_of([stopped, *verdict.checks[1:]], verdict.warnings)
        if self.baseline and scores:
            verdict, comparison = self._against(self.baseline, scores, report, verdict)
        return Judged(report, verdict, scores, comparison, self.show_values)

    def conclude(self, runs: Sequence[Judged]) -> int:
        """Says how the checks went, writes the files, and gives the exit status."""
        for judged in runs:
            announce(judged.verdict, f"{judged.report.run_id}: " * (len(runs) > 1))
        self.write_junit(runs)
        status = max(judged.verdict.status for judged in runs)
        if self.save_to and status:
            note(f"{self.save_to} is not written, since the run did not pass.")
        elif self.save_to and runs[0].scores:
            from overact.cli.baselines import save_baseline

            save_baseline(runs[0].scores, self.save_to)
        return status

    def write_junit(self, runs: Sequence[Judged]) -> None:
        if self.junit:
            from overact_scoring.rendering.junit import render_junit, suite_of_run
            from overact_scoring.rendering.run_facts import run_labels

            suites = [
                suite_of_run(name, run.report, run.verdict, run.scores.episodes if run.scores else (), self.show_values)
                for name, run in zip(run_labels([run.report for run in runs]), runs, strict=True)
            ]
            write_file(self.junit, [render_junit(suites)])

    def _against(
        self, baseline: "RunScores", scores: "RunScores", report: Report, verdict: Verdict
    ) -> tuple[Verdict, Comparison | None]:
        from overact_scoring.regression import check_regression
        from overact_scoring.reports.comparison import NotComparable, compare_scores

        try:
            comparison = compare_scores(baseline, scores)
        except NotComparable as error:
            detail = f"The run cannot be compared with {baseline.facts.name}. {error}"
            unmade = Check("the baseline is comparable", False, detail, made=False)
            return verdict_of([*verdict.checks, unmade], verdict.warnings), None
        if not self.regressions:
            return verdict, comparison
        found = check_regression(baseline, scores, self.regressions, report.blind_spots.reason)
        warnings = [warning for warning in verdict.warnings if warning != PASSES_BY_SILENCE] + found.warnings
        if not has_floor(self.limits) and all(METRICS[name].harm for name in self.regressions):
            warnings.append("An agent that does nothing shows no such regression. Add exact to the metrics.")
        gating = [check for check in found.checks if check.made or not self.save_to]  # Else it could not be renewed.
        return verdict_of([*verdict.checks, *gating], warnings), comparison


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Puts a limit for each metric, and the flags of `Checks.from_flags`, in the place of the parameter `wanted`."""
    own = inspect.signature(Checks.from_flags).parameters.values()
    flags = [*map(_limit_flag, METRICS.values()), *(flag for flag in own if flag.kind == flag.KEYWORD_ONLY)]
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for declared in inspect.signature(command).parameters.values()
        for parameter in (flags if declared.name == "wanted" else [declared])
    ]

    @functools.wraps(command)
    def flagged(**given: Any) -> None:
        wanted = Checks.from_flags(**{flag.name: given.pop(flag.name) for flag in flags})
        command(wanted=wanted, **given)

    vars(flagged)["__signature__"] = inspect.Signature(parameters)
    flagged.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flagged


def _limit_flag(metric: Metric) -> inspect.Parameter:
    meaning = f"{metric.label}: {metric.meaning}."
    if metric.harm:
        option = typer.Option(metavar="X", help=f"Fail above this mean {meaning}")
    else:
        option = typer.Option(metavar="Y", min=0, max=1, help=f"Fail below this mean {meaning}")
    annotation = Annotated[float | None, option]
    return inspect.Parameter(metric.limit, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def announce(verdict: Verdict, prefix: str = "") -> None:
    """On standard error, a line for each warning and each failed check."""
    for warning in verdict.warnings:
        note(f"Warning: {prefix}{warning}")
    for failure in verdict.failures:
        note(f"Failed: {prefix}{failure}")


def make_room(file: Path) -> None:
    if file.is_dir():
        raise UsageError(f"Cannot write {file}: it is a folder.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
