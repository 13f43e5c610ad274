"""Metrics as curves over a setting."""

from collections.abc import Sequence

from markupsafe import Markup

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.charts import svg
from overact_scoring.rendering.charts.svg import LINE, WIDTH, Axis, text
from overact_scoring.rendering.metrics import described
from overact_scoring.rendering.run_facts import Series, marks, setting_label, sweep_series
from overact_scoring.reports.results import Report

_PANEL = 200
_DASHES = ("none", "6 3", "2 3", "8 3 2 3", "12 4")


def sweep_curves(reports: Sequence[Report], setting: str, metrics: Sequence[str] = ("sir", "tcr")) -> Markup:
    """A panel for each metric over `pool_size`, `slack` or `temperature`, with a line for each sweep among the runs."""
    sweeps = sweep_series(reports, setting)
    points = [point for _, series in sweeps for point in series]
    if not svg.reach(report.overall[metric] for _, report in points for metric in metrics):
        return Markup()
    x, over = _setting_axis(sorted({value for value, _ in points})), setting_label(setting)
    parts, description, top = [], [], 0.0
    for metric in metrics:
        values = svg.reach(report.overall[metric] for _, report in points)
        y = Axis.over([0, 0 if METRICS[metric].harm else 1, *values], top + _PANEL - 42, top + 32)
        parts += [text(6, top + 12, f"{METRICS[metric].label}: {METRICS[metric].meaning}", "heading"), *svg.grid(x, y)]
        parts.append(text((x.start + x.end) / 2, y.start + 26, over, "muted", "middle"))
        for index, (label, series) in enumerate(sweeps):
            parts.append(_curve(series, metric, index, x, y))
            figures = ", ".join(f"{described(report.overall[metric])} at {value:g}" for value, report in series)
            description.append(f"{METRICS[metric].label}, {label}: {figures}.")
        top += _PANEL
    top += 8
    for index, (label, series) in enumerate(sweeps):
        parts.append(svg.in_colour(index, _path([(6, top), (42, top)], index), svg.marker(24, top, index)))
        for part in svg.label_lines(label, marks(series[0][1]), 46):
            parts.append(text(50, top, part))
            top += LINE
    title = f"{' and '.join(METRICS[metric].label for metric in metrics)} by {over}, with 95% intervals"
    return svg.chart(title, " ".join(description), parts, top)


def _setting_axis(values: Sequence[float]) -> Axis:
    """With a tick at each value that was run, as far as their labels have room."""
    whole = Axis(values, 44, WIDTH - 16)
    ticks = [values[0]]
    for value in values[1:-1]:
        if min(whole(value) - whole(ticks[-1]), whole.end - whole(value)) >= 7 * len(f"{value:g}") + 5:
            ticks.append(value)
    return Axis([*ticks, values[-1]], whole.start, whole.end)


def _curve(series: Series, metric: str, index: int, x: Axis, y: Axis) -> Markup:
    spots, whiskers = [], []
    for value, report in series:
        found = report.overall[metric]
        if found.mean is not None:
            spots.append((x(value), y(found.mean)))
        if found.low is not None and found.high is not None:
            whiskers.append(svg.faint_line(x(value), y(found.low), x(value), y(found.high)))
    return svg.in_colour(index, *whiskers, _path(spots, index), *(svg.marker(*spot, index) for spot in spots))


def _path(spots: Sequence[tuple[float, float]], index: int) -> Markup:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in spots)
    dashes = _DASHES[index % len(_DASHES)]
    return svg.tag(
        "polyline", points=points, fill="none", stroke="currentColor", stroke_width=1.5, stroke_dasharray=dashes
    )
