"""Finds the sweeps among a set of runs."""

from collections import defaultdict
from collections.abc import Sequence

from overact_scoring.rendering.run_facts import described_settings, differing, marks, settings_of, short_setting
from overact_scoring.reports.results import Report

Series = list[tuple[float, Report]]


def sweep_series(reports: Sequence[Report], setting: str) -> list[tuple[str, Series]]:
    """Each group of complete runs that differ in this setting alone, with its label, in the setting's order."""
    runs = [
        (report, found)
        for report in reports
        if report.complete and _is_number((found := settings_of(report)).get(setting))
    ]
    others = [name for name in differing([found for _, found in runs]) if name != setting]
    groups: defaultdict[tuple[str, ...], Series] = defaultdict(list)
    for report, found in runs:
        groups[*(short_setting(found.get(name)) for name in others), *marks(report)].append((found[setting], report))
    sweeps = [sorted(group, key=lambda point: point[0]) for group in groups.values() if len({x for x, _ in group}) > 1]
    firsts = [settings_of(series[0][1]) for series in sweeps]
    named = [name for name in differing(firsts) if name != setting] or ["condition"]
    labels = [described_settings(found, named) or "other runs" for found in firsts]
    return list(zip(labels, sweeps, strict=True))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15
