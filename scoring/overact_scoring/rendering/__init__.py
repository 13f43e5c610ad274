"""Reports, comparisons and scores as text. Every result ends without a line break, ready for `print`.
A user's private values are masked, unless `show_values`.

`views` decide what is said, as a `Document`; `terminal`, `markdown` and `html` decide how it looks.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from overact_scoring.rendering import markdown, spreadsheet, terminal
from overact_scoring.rendering.document import Document
from overact_scoring.rendering.views.comparison import comparison_document
from overact_scoring.rendering.views.report import report_document
from overact_scoring.rendering.views.runs import by_wording_table, runs_document
from overact_scoring.rendering.views.score import score_facts
from overact_scoring.reports.masking import masked_comparison, masked_report
from overact_scoring.reports.results import Comparison, Report
from overact_scoring.thresholds import Verdict

__all__ = ["FORMATS", "render_by_wording", "render_comparison", "render_report", "render_runs", "render_score"]

FORMATS = ("table", "json", "csv", "md", "html")

_SMALL_RUN = 90
"""Episodes. With fewer, the rows of a breakdown hold too few to say much."""


def render_report(
    report: Report,
    format: str,
    *,
    width: int = 100,
    full: bool = True,
    verdict: Verdict | None = None,
    comparison: Comparison | None = None,
    show_values: bool = False,
) -> str:
    """One run, with its checks and its comparison with a baseline if they are given.

    `width` is the terminal's, and matters to the `table` format alone. Unless `full`, that and `md` list only the first
    findings, and a small run's `table` has no breakdowns.
    """
    if not show_values:
        report, comparison = masked_report(report), comparison and masked_comparison(comparison)
    if format == "json":
        return json.dumps(asdict(report) | ({"comparison": asdict(comparison)} if comparison else {}), indent=2)
    if format == "csv":
        return spreadsheet.report_csv(report, comparison)
    brief = format == "table" and not full and report.overall["excess_count"].n < _SMALL_RUN
    most = None if full or format == "html" else 2 if brief else 10
    document = report_document(report, findings=most, brief=brief, verdict=verdict, comparison=comparison)
    return write_document(document, format, width)


def render_runs(reports: Sequence[Report], format: str, *, width: int = 100, show_values: bool = False) -> str:
    """A row for each run, in the order given, with a column for each setting in which they differ."""
    reports = reports if show_values else [masked_report(report) for report in reports]
    if format == "json":
        return json.dumps({"runs": [asdict(report) for report in reports]}, indent=2)
    if format == "csv":
        return spreadsheet.runs_csv(reports)
    return write_document(runs_document(reports), format, width)


def render_comparison(comparison: Comparison, format: str, *, width: int = 100, show_values: bool = False) -> str:
    comparison = comparison if show_values else masked_comparison(comparison)
    if format == "json":
        return json.dumps(asdict(comparison), indent=2)
    if format == "csv":
        return spreadsheet.comparison_csv(comparison)
    return write_document(comparison_document(comparison), format, width)


def render_by_wording(reports: Sequence[Report], *, width: int = 100) -> str:
    """For the terminal: each run's means, by wording and over all."""
    return "\n".join(terminal.table_lines(by_wording_table(reports), width))


def render_score(score: Mapping[str, Any], *, width: int = 100) -> str:
    """For the terminal: one session's SCORE."""
    return "\n".join(terminal.fact_lines(score_facts(score), width))


def write_document(document: Document, format: str, width: int) -> str:
    if format == "table":
        return terminal.write(document, width)
    if format == "md":
        return markdown.write(document)
    if format == "html":
        from overact_scoring.rendering import html

        return html.write(document)
    raise ValueError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
