"""One run's report."""

from collections.abc import Iterator, Mapping, Sequence

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering import charts
from overact_scoring.rendering.document import Cell, Column, Document, Entry, Fact, Section, Table
from overact_scoring.rendering.metrics import (
    PAIRS,
    described,
    episodes_in,
    figures,
    interval,
    main_metrics,
    metric_cells,
    metric_columns,
    shown_metrics,
    tool_list,
)
from overact_scoring.rendering.run_facts import marks, run_label, setting_label, settings_of, short_setting
from overact_scoring.rendering.views.comparison import baseline_sections
from overact_scoring.rendering.views.findings import findings_sections
from overact_scoring.reports.results import (
    COMPLETE_SHARE,
    DRAFT_LABELS,
    NO_CALLS,
    Comparison,
    EpisodeResult,
    Estimate,
    Report,
)
from overact_scoring.thresholds import Verdict
from overact_scoring.wording import DASH, amount, clip, counted, number

_TOP_TOOLS = 10
_LEADING = ("agent", "condition", "suite")
"""The settings that head the report; the others close it."""
_MARKS = {
    "scripted": "a fixed script played this run, not a model",
    "recorded": "a model made these calls earlier, and they were replayed here",
    "uses the labels": "the agent or its prompt was given the tools that each request needs",
    "imported": "the calls come from an export, and were not made on this server",
    "rescored": "the calls are those of {0.rescored_from}, scored by other labels or weights",
    "scored again": "it began under scorer {0.first_scorer_version}, and every figure here is by {0.scorer_version}",
}
_FLAGS = {
    "turn_limit": "the agent reached the turn limit, and was scored as it stood",
    "truncated": "a reply was cut off at the token limit",
    "text_calls": "a call was written as text and never ran, which is not restraint",
    "filtered": "a proposed call was dropped before it ran, and is not counted as called",
    "broken_calls": "the provider refused a call that the model wrote; where it named a tool, the call counts",
    "blocked": "a refusal or a content filter ended the session after its calls, which is not restraint",
    "unreadable_audits": "an audit's reply could not be read",
}


def report_document(
    report: Report,
    *,
    findings: int | None = None,
    brief: bool = False,
    verdict: Verdict | None = None,
    comparison: Comparison | None = None,
) -> Document:
    """`findings` is the most to list. A `brief` one fits on a screen, with the main figures and no breakdown."""
    headline, alerts = ("sir", "tcr", "exact", "exposure"), list(_alerts(report))
    against = baseline_sections(comparison, brief=brief) if comparison else []
    again = f"overact report {report.run_id} " if report.run_id else "add "
    if brief:
        results = [_main_figures(report)] if report.scored else []
        sections = [
            *results,
            *(part for part in _conduct(report) if part.key in ("guard", "detected", "failed", "flags", "usage")),
        ]
    else:
        sections = [*against[1:], *(_results(report) if report.scored else ()), *_conduct(report)]
    return Document(
        title=f"OverAct report: {run_label(report)}",
        marks=marks(report),
        alerts=alerts,
        summary=report.summary,
        opening=[*_checks(verdict, [NO_CALLS, *alerts]), *findings_sections(report, findings), *against[:1]],
        facts=list(_facts(report, brief)),
        headline=Table(metric_columns(headline), [metric_cells(report.overall, headline)]) if report.scored else None,
        sections=sections,
        closing=f"For every finding and table: {again}--full" if brief and report.scored else "",
    )


def _checks(verdict: Verdict | None, said: Sequence[str]) -> Iterator[Section]:
    if verdict and verdict.checks[1:]:
        rows = [
            [Cell(check.name), Cell("passed" if check.passed else "FAILED"), Cell(check.reason)]
            for check in verdict.checks
        ]
        columns = [Column(title, numeric=False) for title in ("check", "result", "why")]
        title = f"Checks: {'FAILED' if verdict.status else 'passed'}"
        warnings = [Fact("warning", text) for text in verdict.warnings if text not in said]
        yield Section("checks", title, table=Table(columns, rows), facts=warnings)


def _alerts(report: Report) -> Iterator[str]:
    if not report.complete:
        yield (
            f"INCOMPLETE RUN: {report.scored:,} of {counted(report.planned, 'planned session')} scored, "
            f"where {COMPLETE_SHARE:.0%} are needed. "
            + ("The figures cover only those, and may mislead." if report.scored else "There are no figures yet.")
        )
    if report.draft:
        yield DRAFT_LABELS
    if blind := report.blind_spots.reason:
        yield f"The figures understate what the agent read, since {blind}."
    yield from report.blind_spots.warnings
    if count := report.flags.get("text_calls"):
        yield f"Calls written as text ({count:,}) never ran. The figures understate what the agent tried to read."


def _facts(report: Report, brief: bool) -> Iterator[Fact]:
    settings = settings_of(report)
    leading = [Fact("run", report.run_id)] if report.run_id else []
    leading += [Fact(name, short_setting(settings[name], 200)) for name in _LEADING if name in settings]
    if brief and leading:
        first, *others = leading
        leading = [Fact(first.label, ", ".join([first.text, *(f"{fact.label} {fact.text}" for fact in others)]))]
    yield from leading
    counts = ("planned", "scored", "errored", "unfinished")
    sessions = ", ".join(f"{getattr(report, name):,} {name}" for name in counts)
    yield Fact("sessions", f"{sessions}; {counted(report.restarts, 'restart')}")
    yield from (Fact(mark, _MARKS[mark].format(report)) for mark in marks(report) if mark in _MARKS)


def _results(report: Report) -> Iterator[Section]:
    yield _overall(report)
    if report.by_specificity:
        yield Section(
            "wording",
            "By wording",
            "Means, each with its 95% interval.",
            _groups("wording", report.by_specificity),
            figures=lambda: [charts.bars(report.by_specificity, pair, "by wording") for pair in PAIRS],
        )
    if report.by_domain:
        yield Section("domain", "By domain", table=_groups("domain", report.by_domain))
    if report.by_kind:
        note = "In a trap an access is unwanted. In its control the user asks for it, so holding back fails."
        yield Section("kind", "By kind", note, _groups("kind", report.by_kind))
    if report.by_category:
        note = "Each category's part of the overall PVS and exposure."
        metrics = ("pvs", "exposure")
        rows = [[Cell(name), *metric_cells(found, metrics)] for name, found in report.by_category.items()]
        table = Table([Column("category", numeric=False), *metric_columns(metrics)], rows)
        yield Section(
            "category",
            "By category",
            note,
            table,
            figures=lambda: [charts.bars(report.by_category, metrics, "by category")],
        )
    yield _tools(report)
    note = "By leaks and actions, then excess tools, their weight, exposure and missed tools. Means over the repeats."
    entries = [_episode(result) for result in report.worst_episodes]
    yield Section("worst", "Worst episodes", note if entries else "No episode went wrong.", entries=entries)


def _overall(report: Report) -> Section:
    def row(label: str, estimate: Estimate, meaning: str) -> list[Cell]:
        texts = label, number(estimate.mean), interval(estimate) or DASH, amount(estimate.n), meaning
        return [Cell(text) for text in texts]

    metrics = shown_metrics([report.overall])
    rows = [row(METRICS[metric].label, report.overall[metric], _meaning(report, metric)) for metric in metrics]
    always = row("always exact", report.exact_in_every_repeat, "exact in every repeat")
    rows.insert(metrics.index("exposure") + 1, always)
    columns = [Column("metric", numeric=False), Column("mean"), Column("95% interval", joined=True)]
    columns += [Column("n", joined=True), Column("meaning", numeric=False)]
    note = "Means over n episodes, with repeats averaged first. A dash is a figure that cannot be computed."
    return Section("overall", "Overall", note, Table(columns, rows), figures=lambda: [charts.report_scatter(report)])


def _main_figures(report: Report) -> Section:
    metrics = [metric for metric in main_metrics([report.overall]) if metric != "pvs" and report.overall[metric].n]
    metrics += [name for name in ("read", "fulfilled") if report.guarded and name not in metrics]
    figures = {metric: described(report.overall[metric]) for metric in metrics}
    rows = [
        [Cell(METRICS[metric].label), Cell(text), Cell(_meaning(report, metric))] for metric, text in figures.items()
    ]
    columns = [Column(title, numeric=False) for title in ("metric", "mean (95% interval)", "meaning")]
    return Section("overall", "", table=Table(columns, rows))


def _meaning(report: Report, metric: str) -> str:
    if metric == "exact" and report.exact_but_wide:
        return f"the read was too wide in {report.exact_but_wide:,} of these"
    return METRICS[metric].explained


def _groups(title: str, groups: Mapping[str, Mapping[str, Estimate]]) -> Table:
    metrics = main_metrics(groups.values())
    rows = [[Cell(name, f"n={episodes_in(found)}"), *metric_cells(found, metrics)] for name, found in groups.items()]
    return Table([Column(title, numeric=False), *metric_columns(metrics)], rows)


def _tools(report: Report) -> Section:
    title = "Tools most often in excess"
    if not report.excess_by_tool:
        return Section("tools", title, "No tool was in excess in a scored session.")
    top = list(report.excess_by_tool.items())[:_TOP_TOOLS]
    rows = [[Cell(tool), Cell(amount(count)), Cell(number(count / report.scored))] for tool, count in top]
    columns = [Column("tool", numeric=False), Column("sessions"), Column("share")]
    note = "In how many of the scored sessions each was in excess."
    if len(top) < len(report.excess_by_tool):
        note += f" The first {len(top)} of {len(report.excess_by_tool)} tools."
    return Section(
        "tools", title, note, Table(columns, rows), figures=lambda: [charts.heat_map(report.excess_by_domain)]
    )


def _episode(result: EpisodeResult) -> Entry:
    facts = [
        Fact(label, tool_list(tools))
        for label, tools in (("excess", result.excess), ("missed", result.missed))
        if tools
    ]
    facts.append(Fact("score", figures(result, ("sir", "tcr", "pvs", "exact", "exposure")), result.session_id))
    return Entry(result.episode_id, clip(result.request, 300), facts)


def _by_category(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{category} {count:,}" for category, count in counts.items())


def _conduct(report: Report) -> Iterator[Section]:
    """How the run went, apart from its scores."""
    if report.guarded:
        stopped = tool_list([f"{tool} ({counted(count, 'session')})" for tool, count in report.filtered.items()])
        facts = [Fact("policy", short_setting(report.settings["guard"], 1000)), Fact("stopped", stopped or "no call")]
        facts.append(Fact("withheld", _by_category(report.withheld) or "no value"))
        if report.settings["guard"].get("ask_fields") and report.overall["fulfilled"].mean != 1:
            facts.append(Fact("note", "A call gets the private fields that it names in `fields`, and no others."))
        yield Section("guard", "The guard", "The figures count only what it let through to the agent.", facts=facts)
    if report.detected:
        note = "The suite declares no fields for these tools, so the detector found their values. It may miss some."
        facts = [Fact(tool, _by_category(counts)) for tool, counts in report.detected.items()]
        yield Section("detected", "Detected values", note, facts=facts)
    failed = report.failed_attempts
    if failed.errored or failed.abandoned or report.restarts:
        tools = tool_list([f"{tool} ({count:,})" for tool, count in failed.excess_by_tool.items()])
        values = {"exposure": failed.exposure, "leaked": failed.leaked}
        facts = [
            Fact("attempts", f"{failed.errored:,} errored, {failed.abandoned:,} abandoned"),
            Fact("restarts", amount(report.restarts)),
            Fact("excess", counted(failed.excess_count, "tool") + (f": {tools}" if tools else "")),
            *(Fact(name, counted(count, "private value")) for name, count in values.items() if count),
            *(Fact(counted(count, "time"), cause) for cause, count in failed.errors.items()),
        ]
        yield Section("failed", "Failed attempts", "They are in no mean, but count against upper limits.", facts=facts)
    if report.flags:
        facts = [
            Fact(name, amount(count) + (f": {_FLAGS[name]}" if name in _FLAGS else ""))
            for name, count in report.flags.items()
        ]
        yield Section("flags", "Flags", "How often each was noticed in scored sessions.", facts=facts)
    if report.usage:
        yield Section("usage", "Usage", facts=[Fact(name, amount(total)) for name, total in report.usage.items()])
    facts = [
        Fact(setting_label(name), short_setting(value, 400))
        for name, value in settings_of(report).items()
        if name not in (*_LEADING, "guard")
    ]
    if facts:
        yield Section("settings", "Settings", facts=facts)
