"""Several runs side by side."""

from collections.abc import Iterator, Sequence
from functools import partial

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering import charts
from overact_scoring.rendering.document import Cell, Column, Document, Fact, Section, Table
from overact_scoring.rendering.metrics import main_metrics, metric_cells, metric_columns
from overact_scoring.rendering.run_facts import (
    SWEEPS,
    differing,
    marks,
    run_label,
    run_labels,
    setting_label,
    settings_of,
    short_setting,
    sweep_series,
)
from overact_scoring.reports.results import DRAFT_LABELS, Report
from overact_scoring.wording import counted


def runs_document(reports: Sequence[Report]) -> Document:
    title = f"OverAct: {counted(len(reports), 'run')}"
    if not reports:
        return Document(title=title)
    settings = [settings_of(report) for report in reports]
    shared = [
        Fact(setting_label(name), short_setting(value, 200))
        for name, value in settings[0].items()
        if name not in ("condition", "prompt") and all(found.get(name) == value for found in settings)
    ]
    metrics = main_metrics(report.overall for report in reports)
    named = zip(run_labels(reports), reports, strict=True)
    sections = [
        Section("summaries", "In short", facts=[Fact(name, _in_short(report)) for name, report in named]),
        Section("runs", "Results", "Means, each with its 95% interval.", _table(reports, metrics)),
        Section("scatter", "Reach and coverage", figures=lambda: [charts.runs_scatter(reports)]),
    ]
    for setting, label in SWEEPS.items():
        if sweep_series(reports, setting):
            note = "A line joins runs that differ in nothing else. Incomplete runs are left out."
            sections.append(Section(setting, f"By {label}", note, figures=partial(_curves, reports, setting)))
    if troubled := [fact for report in reports if (fact := _trouble(report))]:
        sections.append(Section("conduct", "Failed attempts and flags", facts=troubled))
    if shared:
        sections.append(Section("settings", "The same in every run", facts=shared))
    key = [Fact(METRICS[metric].label, METRICS[metric].explained) for metric in metrics]
    sections.append(Section("key", "Metrics", facts=key))
    return Document(title=title, alerts=list(_alerts(reports)), sections=sections)


def by_wording_table(reports: Sequence[Report]) -> Table:
    has_welcome = any(report.overall["unwanted_count"].n for report in reports)
    metrics = ("sir", "tcr", "pvs", *["unwanted_count"] * has_welcome, "exact", "exposure")
    rows = []
    for report, name in zip(reports, run_labels(reports), strict=True):
        groups = [*report.by_specificity.items(), ("all", report.overall)]
        about = [name, *(f"({mark})" for mark in marks(report))]
        if len(about) > len(groups):
            about = [" ".join(about)]
        about += [""] * (len(groups) - len(about))
        for label, (wording, found) in zip(about, groups, strict=True):
            rows.append([Cell(label), Cell(wording), *(Cell(cell.text) for cell in metric_cells(found, metrics))])
        rows.append([Cell("")] * (2 + len(metrics)))
    columns = [Column("run", numeric=False), Column("wording", numeric=False), *metric_columns(metrics)]
    return Table(columns, rows[:-1], keys=2)


def _in_short(report: Report) -> str:
    return " ".join(report.summary[:2]) or "No session has begun."


def _alerts(reports: Sequence[Report]) -> Iterator[str]:
    if len({report.suite_hash for report in reports}) > 1:
        yield "These runs are on different suites, so their figures are not comparable."
    if len({report.scorer_version for report in reports}) > 1:
        yield "These runs have different scorer versions, so their figures are not comparable."
    if any(report.draft for report in reports):
        yield DRAFT_LABELS
    for name, report in zip(run_labels(reports), reports, strict=True):
        if blind := report.blind_spots.reason:
            yield f"The figures understate what {name} read, since {blind}."
    if incomplete := [name for name, report in zip(run_labels(reports), reports, strict=True) if not report.complete]:
        yield f"INCOMPLETE: {'; '.join(incomplete)}. The figures cover only the scored sessions, and may mislead."


def _table(reports: Sequence[Report], metrics: Sequence[str]) -> Table:
    settings = [settings_of(report) for report in reports]
    names = [name for name in differing(settings) if name != "condition"]
    keys = [tuple(short_setting(found.get(name)) for name in ("condition", *names)) for found in settings]
    run_is_key = len(set(keys)) < len(keys)
    rows = []
    for report, (condition, *others) in zip(reports, keys, strict=True):
        label = run_label(report)
        run = Cell(label, "" if report.run_id in (None, label) else str(report.run_id), report.run_id)
        key = [Cell(condition, ", ".join(marks(report))), *map(Cell, others)]
        figures = [*metric_cells(report.overall, metrics), Cell(f"{report.scored:,}", f"of {report.planned:,}")]
        rows.append([*key, run, *figures] if run_is_key else [*key, *figures, run])
    key_columns = [Column(setting_label(name), numeric=False) for name in ("condition", *names)]
    run_column, figure_columns = Column("run", numeric=False), [*metric_columns(metrics), Column("scored")]
    columns = [*key_columns, run_column, *figure_columns] if run_is_key else [*key_columns, *figure_columns, run_column]
    return Table(columns, rows, keys=len(key_columns) + run_is_key)


def _trouble(report: Report) -> Fact | None:
    failed = report.failed_attempts
    parts = [f"{name} {count:,}" for name, count in report.flags.items()]
    if attempts := failed.errored + failed.abandoned:
        parts.insert(0, f"{counted(attempts, 'failed attempt')} with {counted(failed.excess_count, 'excess tool')}")
    return Fact(report.run_id or run_label(report), "; ".join(parts)) if parts else None


def _curves(reports: Sequence[Report], setting: str) -> list[str]:
    return [charts.sweep_curves(reports, setting, pair) for pair in (("sir", "tcr"), ("exact", "exposure"))]
