"""Means as bars, with their intervals."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.charts.svg import WIDTH, Axis, chart, in_colour, line, reach, tag, text
from overact_scoring.rendering.metrics import described
from overact_scoring.reports.results import Estimate
from overact_scoring.wording import clip, number, plain

_ROW = 22


def bars(groups: Mapping[str, Mapping[str, Estimate]], metrics: Sequence[str], subject: str = "") -> Markup:
    """A panel for each metric, with a bar for each group. Give a pair from `rendering.metrics.PAIRS`."""
    if not reach(found[metric] for found in groups.values() for metric in metrics):
        return Markup()
    names = [clip(plain(name), 18) for name in groups]
    left = 16 + 6.8 * max(map(len, names))
    parts, description, top = [], [], 0.0
    for metric in metrics:
        estimates = [found[metric] for found in groups.values()]
        x = Axis.over([0, 0 if METRICS[metric].harm else 1, *reach(estimates)], left, WIDTH - 56)
        bottom = top + 28 + _ROW * len(groups)
        parts.append(text(6, top + 12, f"{METRICS[metric].label}: {METRICS[metric].meaning}", "heading"))
        for tick in x.ticks:
            parts += [
                line(x(tick), top + 28, x(tick), bottom),
                text(x(tick), bottom + 9, f"{tick:g}", "muted", "middle"),
            ]
        for row, (name, estimate) in enumerate(zip(names, estimates, strict=True)):
            y = top + 28 + _ROW * (row + 0.5)
            parts += [text(6, y, name), text(WIDTH - 6, y, number(estimate.mean), anchor="end"), *_bar(estimate, x, y)]
        figures = ", ".join(f"{name} {described(found[metric])}" for name, found in groups.items())
        description.append(f"{METRICS[metric].label}: {figures}.")
        top = bottom + 28
    title = f"{' and '.join(METRICS[metric].label for metric in metrics)} {subject}".strip() + ", with 95% intervals"
    return chart(title, " ".join(description), parts, top - 6)


def _bar(estimate: Estimate, x: Axis, y: float) -> list[Markup]:
    if estimate.mean is None:
        return []
    bar = tag("rect", x=x(0), y=y - 7, width=x(estimate.mean) - x(0), height=14, fill="currentColor", fill_opacity=0.55)
    parts = [in_colour(0, bar)]
    if estimate.low is not None and estimate.high is not None:
        low, high = x(estimate.low), x(estimate.high)
        parts += [line(low, y, high, y, "whisker"), *(line(end, y - 4, end, y + 4, "whisker") for end in (low, high))]
    return parts
