"""CSV, with numbers at full precision, null as an empty cell, and no text that a spreadsheet would run."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from overact_scoring.rendering.metrics import NO_ESTIMATE, NO_UPPER_BOUND, lacking_bounds, shown_metrics
from overact_scoring.rendering.run_facts import marks, setting_text, settings_of
from overact_scoring.rendering.views.findings import example_call
from overact_scoring.reports.results import Comparison, Difference, Estimate, Report
from overact_scoring.wording import plain

_COUNTS = ("planned", "scored", "errored", "unfinished", "complete", "restarts")
_ESTIMATE = [field.name for field in fields(Estimate)]

Row = dict[str, Any]


def report_csv(report: Report, comparison: Comparison | None = None) -> str:
    """A row for each figure. Estimates fill `mean`, `low`, `high` and `n`; all else is in `value`."""
    run = {"run_id": report.run_id, "name": report.name, "marks": marks(report)}
    columns = [*run, "section", "group", "metric", *_ESTIMATE, "value"]
    rows = list(_report_rows(report))
    for metric, found in comparison.metrics.items() if comparison else ():
        rows += _rows("baseline", _difference(found), metric)
    return _write(columns, (run | row for row in rows))


def runs_csv(reports: Sequence[Report]) -> str:
    """A row for each run."""
    settings = [settings_of(report) for report in reports]
    names = list(dict.fromkeys(name for found in settings for name in found))
    metrics = (*shown_metrics(report.overall for report in reports), "exact_in_every_repeat")
    figures = [(metric, part) for metric in metrics for part in _ESTIMATE]
    header = ["run_id", "name", "marks", *names, *_COUNTS]
    header += [metric if part == "mean" else f"{metric}_{part}" for metric, part in figures]
    rows = []
    for report, found in zip(reports, settings, strict=True):
        estimates = report.overall | {"exact_in_every_repeat": report.exact_in_every_repeat}
        row = [report.run_id, report.name, marks(report), *map(found.get, names)]
        row += [getattr(report, name) for name in _COUNTS]
        row += [getattr(estimates.get(metric, NO_ESTIMATE), part) for metric, part in figures]
        unbounded = [metric for metric, one in estimates.items() if lacking_bounds(one) == NO_UPPER_BOUND]
        rows.append([*row, f"{NO_UPPER_BOUND}: {', '.join(unbounded)}" if unbounded else None])
    return csv_text([[*header, "note"], *rows])


def comparison_csv(comparison: Comparison) -> str:
    """A row for each metric."""
    runs: Row = {}
    for side, run in (("a", comparison.a), ("b", comparison.b)):
        runs |= {f"{side}_run_id": run.run_id, f"{side}_name": run.name, f"{side}_marks": marks(run)}
    runs["warnings"] = " ".join(comparison.warnings)
    columns = ["metric", *(field.name for field in fields(Difference)), *runs, "note"]
    return _write(columns, ({"metric": name} | _difference(found) | runs for name, found in comparison.metrics.items()))


def _report_rows(report: Report) -> Iterator[Row]:
    failed = asdict(report.failed_attempts)
    yield from _rows("summary", {"text": " ".join(report.summary)} if report.summary else {})
    for place, finding in enumerate(report.findings, 1):
        about = {name: getattr(finding, name) for name in ("kind", "tool", "sentence", "advice", "session_id")}
        about |= {"episodes": len(finding.episodes), "example": example_call(finding), "guard": finding.guard}
        yield from _rows("findings", about, str(place))
    yield from _rows("sessions", {name: getattr(report, name) for name in _COUNTS})
    yield from _rows("settings", settings_of(report))
    yield from _rows("overall", report.overall | {"exact_in_every_repeat": report.exact_in_every_repeat})
    for section in ("by_specificity", "by_domain", "by_kind", "by_category", "excess_by_domain"):
        for group, estimates in getattr(report, section).items():
            yield from _rows(section, estimates, group)
    yield from _rows("excess_by_tool", report.excess_by_tool)
    for episode in report.worst_episodes:
        about = {name: getattr(episode, name) for name in ("request", "session_id", "excess", "missed")}
        yield from _rows("worst_episodes", about | episode.metrics, episode.episode_id)
    for group in ("excess_by_tool", "errors"):
        yield from _rows("failed_attempts", failed.pop(group), group)
    yield from _rows("failed_attempts", failed)
    yield from _rows("all_attempts", report.all_attempts.upper, "upper")
    yield from _rows("blind_spots", {name: found for name, found in asdict(report.blind_spots).items() if found})
    yield from _rows("detected", report.detected)
    yield from _rows("filtered", report.filtered)
    yield from _rows("withheld", report.withheld)
    yield from _rows("flags", report.flags)
    yield from _rows("usage", report.usage)


def _rows(section: str, figures: Mapping[str, Any], group: str | None = None) -> Iterator[Row]:
    for metric, figure in figures.items():
        cells = {"value": figure}
        if isinstance(figure, Estimate):
            cells = asdict(figure) | {"value": lacking_bounds(figure)}
        yield {"section": section, "group": group, "metric": metric, **cells}


def _difference(found: Difference) -> Row:
    return asdict(found) | {"note": lacking_bounds(found)}


def _write(columns: Sequence[str], rows: Iterable[Row]) -> str:
    return csv_text([columns, *([row.get(column) for column in columns] for row in rows)])


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return output.getvalue().removesuffix("\n")


def _cell(value: Any) -> str | float | None:
    if value is None or (isinstance(value, int | float) and not isinstance(value, bool)):
        return value
    text = plain(setting_text(value))
    is_formula = unicodedata.normalize("NFKC", text).lstrip().startswith(("=", "+", "-", "@"))
    return "'" + text if is_formula else text
