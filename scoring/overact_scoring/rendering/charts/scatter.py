"""A cost against a merit. Points carry numbers, which a key spells out, since they often lie on top of each other."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.charts import svg
from overact_scoring.rendering.charts.svg import LINE, WIDTH, Axis, text
from overact_scoring.rendering.metrics import described
from overact_scoring.rendering.run_facts import marks, run_labels
from overact_scoring.reports.results import Estimate, Report
from overact_scoring.wording import number

_TOP, _BOTTOM = 58, 228

Spot = tuple[float, float]


@dataclass(frozen=True)
class Point:
    label: str
    estimates: Mapping[str, Estimate]
    series: int
    marks: Sequence[str] = ()


def report_scatter(report: Report) -> Markup:
    """A point for the whole run, for each wording and for each domain."""
    groups = ({"overall": report.overall}, report.by_specificity, report.by_domain)
    return scatter(
        [
            Point(name, found, series)
            for series, group in zip((2, 1, 0), groups, strict=True)
            for name, found in group.items()
        ]
    )


def runs_scatter(reports: Sequence[Report]) -> Markup:
    """A point for each run. Those with a mark, such as "scripted", have another shape."""
    runs = zip(run_labels(reports), reports, strict=True)
    return scatter([Point(label, run.overall, int(bool(marks(run))), marks(run)) for label, run in runs])


def scatter(points: Sequence[Point], cost: str = "sir", merit: str = "tcr") -> Markup:
    points = [point for point in points if None not in (point.estimates[cost].mean, point.estimates[merit].mean)]
    if not points:
        return Markup()
    across, up, ideal = METRICS[cost], METRICS[merit], int(cost == "sir")
    title = f"{across.label} against {up.label}"
    x = Axis.over([ideal / 2, ideal + 0.5, *svg.reach(point.estimates[cost] for point in points)], 40, WIDTH - 22)
    y = Axis.over([0.9, 1, *svg.reach(point.estimates[merit] for point in points)], _BOTTOM, _TOP)
    parts = [
        text(6, 12, title, "heading"),
        text(WIDTH - 6, 12, "the ring marks the ideal", "muted", "end"),
        text(6, _TOP - 20, up.label, "muted"),
        *svg.grid(x, y),
        text((x.start + x.end) / 2, _BOTTOM + 28, f"{across.label}: {across.meaning}", "muted", "middle"),
        svg.tag("circle", cx=x(ideal), cy=y(1), r=8, class_="guide"),
    ]
    spots = [(x(point.estimates[cost].mean or 0), y(point.estimates[merit].mean or 0)) for point in points]
    taken = [(x(ideal), y(1)), *spots]
    markers, labels = [], []
    for index, (point, (left, top)) in enumerate(zip(points, spots, strict=True), 1):
        spent, got = point.estimates[cost], point.estimates[merit]
        markers.append(svg.in_colour(point.series, svg.marker(left, top, point.series)))
        if spent.low is not None and spent.high is not None and got.low is not None and got.high is not None:
            whiskers = [
                svg.faint_line(x(spent.low), top, x(spent.high), top),
                svg.faint_line(left, y(got.low), left, y(got.high)),
            ]
            parts.append(svg.in_colour(point.series, *whiskers))
        taken.append(place := _free_place((left, top), taken, x))
        if (distance := math.dist(place, (left, top))) > 16:
            near = 1 - 7 / distance
            parts.append(svg.line(left, top, left + (place[0] - left) * near, top + (place[1] - top) * near, "guide"))
        labels.append(text(*place, str(index), "halo", "middle"))
    key, height = _key(points, cost, merit, _BOTTOM + 50)
    description = "; ".join(
        f"{', '.join([point.label, *point.marks])}: "
        f"{across.label} {described(point.estimates[cost])}, {up.label} {described(point.estimates[merit])}"
        for point in points
    )
    return svg.chart(f"{title}, with 95% intervals", description, [*parts, *labels, *reversed(markers), *key], height)


def _free_place(spot: Spot, taken: Sequence[Spot], x: Axis) -> Spot:
    """The nearest place for a number that is clear of the points and of the other numbers."""

    def places() -> Iterator[Spot]:
        for radius in range(13, 130, 9):
            for step in range(16):
                angle = math.tau * (step - 2) / 16
                yield spot[0] + radius * math.cos(angle), spot[1] + radius * math.sin(angle)

    for left, top in places():
        inside = x.start + 4 < left < WIDTH - 8 and _TOP - 28 < top < _BOTTOM - 4
        if inside and all(math.dist((left, top), other) > 12.5 for other in taken):
            return left, top
    return spot


def _key(points: Sequence[Point], cost: str, merit: str, top: float) -> tuple[list[Markup], float]:
    parts = [
        text(WIDTH - 62, top, METRICS[cost].label, "muted", "end"),
        text(WIDTH - 6, top, METRICS[merit].label, "muted", "end"),
    ]
    top += LINE
    for index, point in enumerate(points, 1):
        parts += [
            svg.in_colour(point.series, svg.marker(12, top, point.series)),
            text(38, top, str(index), "small", "end"),
            text(WIDTH - 62, top, number(point.estimates[cost].mean), anchor="end"),
            text(WIDTH - 6, top, number(point.estimates[merit].mean), anchor="end"),
        ]
        for label in svg.label_lines(point.label, point.marks, 34):
            parts.append(text(46, top, label))
            top += LINE
    return parts, top
