"""Two runs, paired by episode."""

from collections.abc import Sequence
from dataclasses import replace

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.document import Cell, Column, Document, Entry, Fact, Section, Table
from overact_scoring.rendering.metrics import difference_interval, figures, tool_list
from overact_scoring.rendering.run_facts import differing, marks, run_label, setting_label, settings_of, short_setting
from overact_scoring.reports.results import Comparison, Difference, EpisodeChange, EpisodeResult, RunFacts
from overact_scoring.wording import DASH, amount, clip, counted, listed, number, p_value_text

_MOST_CHANGES = 10
_SETUP = ("condition", "pool_size", "guard")
_TRADE = {"privacy": ("read", "exposure", "unwanted_count", "leaked"), "task": ("fulfilled", "answered", "calls")}
_TOLD = {
    "leaked": "private values leaked",
    "unrequested_actions": "unasked actions",
    "read": "private values read",
    "exposure": "private values read beyond need",
    "excess_count": "unneeded tools",
    "tcr": "the share of needed tools used",
    "fulfilled": "the share that got all its data",
    "answered": "the share that was answered",
}


def comparison_document(comparison: Comparison) -> Document:
    return Document(
        title=f"OverAct comparison: {run_label(comparison.a)} (a) and {run_label(comparison.b)} (b)",
        alerts=comparison.warnings,
        summary=_summary(comparison),
        facts=_facts(comparison),
        sections=[
            *_trade(comparison),
            _differences(comparison),
            _changes("worse", comparison.worse),
            _changes("better", comparison.better),
        ],
    )


def baseline_sections(comparison: Comparison, *, brief: bool) -> list[Section]:
    """For a report whose run is b."""
    told = [*_summary(comparison, run_label(comparison.a), "this run"), *comparison.warnings]
    a, b = settings_of(comparison.a), settings_of(comparison.b)
    if unlike := [setting_label(name) for name in _SETUP if a.get(name) != b.get(name)]:
        told.append(f"They differ in {listed(unlike)}.")
    opening = Section("baseline", "Against the baseline", " ".join(told))
    if brief:
        return [opening]
    worse = [_changes("worse", comparison.worse)] if comparison.worse else []
    title = "Differences between the baseline (a) and this run (b)"
    return [
        opening,
        *_trade(comparison),
        replace(_differences(comparison), title=title, facts=_facts(comparison)),
        *worse,
    ]


def _summary(comparison: Comparison, a: str = "a", b: str = "b") -> list[str]:
    better, worse = len(comparison.better), len(comparison.worse)
    requests = counted(comparison.pairs, "request")
    if not better and not worse:
        return [f"Compared with {a}, {b} did neither better nor worse in {requests}."]
    if comparison.a.has_calls_of(comparison.b):
        return [f"The calls are the same. In {b}, {better:,} of {requests} scored better, and {worse:,} worse."]
    moved = [
        f"{words} went from {number(found.a)} to {number(found.b)}"
        for metric, words in _TOLD.items()
        if (found := comparison.metrics.get(metric)) and found.p_value is not None and found.p_value <= 0.05
    ]
    return [
        f"Compared with {a}, {b} did worse in {worse:,} of {requests}, and better in {better:,}.",
        f"Per request, {listed(moved)}, which is more than chance." if moved else "The differences may be chance.",
    ]


def _facts(comparison: Comparison) -> list[Fact]:
    a, b = settings_of(comparison.a), settings_of(comparison.b)
    facts = [Fact("a", _run(comparison.a)), Fact("b", _run(comparison.b))]
    facts += [
        Fact(setting_label(name), f"{short_setting(a.get(name))} in a; {short_setting(b.get(name))} in b")
        for name in differing([a, b])
        if all(run.run_id for run in (comparison.a, comparison.b)) or (name in a and name in b)
    ]
    better, worse = len(comparison.better), len(comparison.worse)
    same = comparison.pairs - better - worse
    facts.append(
        Fact("episodes", f"{comparison.pairs:,} paired: in b, {better:,} better, {worse:,} worse, {same:,} the same")
    )
    return facts


def _trade(comparison: Comparison) -> list[Section]:
    """What a guard gains in privacy, beside what it costs the task."""
    runs = {"a": comparison.a, "b": comparison.b}
    if comparison.a.settings.get("guard") == comparison.b.settings.get("guard"):
        return []
    titles = [f"{side} ({'guarded' if run.guarded else 'plain'})" for side, run in runs.items()]
    columns = [Column("about", numeric=False), Column("metric", numeric=False)]
    columns += map(Column, (*titles, "b - a", "95% interval"))
    rows = [
        [Cell(about), *_row(METRICS[name].label, comparison.metrics[name])[:5]]
        for about, names in _TRADE.items()
        for name in names
        if name in comparison.metrics
    ]
    return [Section("guard", "Privacy and task success", table=Table(columns, rows, keys=2))]


def _differences(comparison: Comparison) -> Section:
    titles = ("a", "b", "b - a", "95% interval", "change", "p", "n")
    columns = [
        Column("metric", numeric=False),
        *(Column(title, joined=title in ("b", "95% interval")) for title in titles),
    ]
    rows = [_row(METRICS[name].label, comparison.metrics[name]) for name in METRICS if name in comparison.metrics]
    note = (
        "Means over the n episodes that both runs have. "
        "p is the chance of so large a difference if the runs were alike; it is not adjusted for the number of metrics."
    )
    return Section("differences", "Differences", note, Table(columns, rows))


def _run(run: RunFacts) -> str:
    label = run_label(run)
    return (
        label
        + ("" if run.run_id in (None, label) else f" ({run.run_id})")
        + "".join(f" [{mark}]" for mark in marks(run))
    )


def _row(label: str, found: Difference) -> list[Cell]:
    span = difference_interval(found)
    change = DASH if found.relative_change is None else number(100 * found.relative_change, 1, signed=True) + "%"
    p_value = p_value_text(found.p_value)
    difference = number(found.difference, signed=True)
    texts = label, number(found.a), number(found.b), difference, span, change, p_value, amount(found.n)
    return [Cell(text) for text in texts]


def _changes(key: str, changes: Sequence[EpisodeChange]) -> Section:
    entries = [
        Entry(change.episode_id, clip(change.request, 300), [_side("a", change.a), _side("b", change.b)])
        for change in changes[:_MOST_CHANGES]
    ]
    note = f"The {len(entries)} largest changes." if len(entries) < len(changes) else ""
    return Section(key, f"{key.capitalize()} in b: {counted(len(changes), 'episode')}", note, entries=entries)


def change_figures(result: EpisodeResult) -> str:
    unwanted = ["unwanted_count"] * (result.metrics.get("unwanted_count") is not None)
    return figures(result, ("exact", "exposure", "fulfilled", "tcr", "excess_count", *unwanted))


def _side(label: str, result: EpisodeResult) -> Fact:
    parts = [change_figures(result)]
    parts += [
        f"{name}: {tool_list(tools)}"
        for name, tools in (("in excess", result.excess), ("missed", result.missed))
        if tools
    ]
    return Fact(label, "; ".join(parts), result.session_id or None)
