"""What the charts are drawn with. Text and attributes are escaped here, and nowhere else."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from markupsafe import Markup

from overact_scoring.reports.results import Estimate
from overact_scoring.wording import clip, plain

WIDTH = 360
LINE = 16
"""The height of a line of text."""

_SHAPES = (
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z",
    "m-3.8-3.8h7.6v7.6h-7.6z",
    "m0-5.5l5 9h-10z",
    "m0 5.5l5-9h-10z",
    "m-1.6-5h3.2v3.4h3.4v3.2h-3.4v3.4h-3.2v-3.4h-3.4v-3.2h3.4z",
)


def tag(name: str, /, *children: str, **attributes: str | float) -> Markup:
    """In an attribute's name an underscore stands for a hyphen, and one at the end is dropped."""
    pairs = Markup().join(
        Markup(' {}="{}"').format(
            key.rstrip("_").replace("_", "-"), plain(value) if isinstance(value, str) else f"{value:.5g}"
        )
        for key, value in attributes.items()
    )
    inside = Markup().join(child if isinstance(child, Markup) else plain(child) for child in children)
    return Markup("<{0}{1}>{2}</{0}>").format(name, pairs, inside)


def chart(title: str, description: str, parts: Iterable[Markup], height: float, width: float = WIDTH) -> Markup:
    """A chart much wider than a phone keeps its size, and scrolls."""
    return tag(
        "svg",
        tag("title", title),
        tag("desc", description),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:g} {height:g}",
        width=width,
        height=height,
        role="img",
        class_="chart wide" if width > 1.25 * WIDTH else "chart",
    )


def text(x: float, y: float, content: str, style: str = "", anchor: str = "start") -> Markup:
    """Centred on `y`."""
    return tag("text", content, x=x, y=y + 4, class_=style, text_anchor=anchor)


def line(x1: float, y1: float, x2: float, y2: float, style: str = "grid") -> Markup:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, class_=style)


def faint_line(x1: float, y1: float, x2: float, y2: float) -> Markup:
    """In the colour of its series."""
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke="currentColor", stroke_opacity=0.45)


def marker(x: float, y: float, series: int) -> Markup:
    return tag("path", d=f"M{x:.1f} {y:.1f}{_SHAPES[series % len(_SHAPES)]}", fill="currentColor")


def in_colour(series: int, *parts: Markup) -> Markup:
    return tag("g", *parts, class_=f"series-{series % len(_SHAPES)}")


def label_lines(label: str, marks: Sequence[str], most: int) -> list[str]:
    """A legend's entry, in lines of `most` characters. A long label is cut; its marks never are."""
    lines = textwrap.wrap(clip(plain(label), 3 * most), most) or [""]
    for mark in marks:
        lines += [f"{lines.pop()} ({mark})"] if len(lines[-1]) + len(mark) + 3 <= most else [f"({mark})"]
    return lines


def reach(estimates: Iterable[Estimate]) -> list[float]:
    """All the values that an axis must hold."""
    return [value for found in estimates for value in (found.mean, found.low, found.high) if value is not None]


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]
    start: float
    end: float

    @classmethod
    def over(cls, values: Sequence[float], start: float, end: float) -> Self:
        """With round ticks that take in all the values."""
        low, high = min(values), max(values)
        high = high if high - low > 1e-9 else low + 1
        unit = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 5 + 1e-9)
        first = math.floor(low / step + 1e-9)
        last = max(first + 1, math.ceil(high / step - 1e-9))
        return cls([index * step for index in range(first, last + 1)], start, end)

    def __call__(self, value: float) -> float:
        return self.start + (self.end - self.start) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def grid(x: Axis, y: Axis) -> Iterator[Markup]:
    for tick in x.ticks:
        yield line(x(tick), y.start, x(tick), y.end)
        yield text(x(tick), y.start + 12, f"{tick:g}", "muted", "middle")
    for tick in y.ticks:
        yield line(x.start, y(tick), x.end, y(tick))
        yield text(x.start - 8, y(tick), f"{tick:g}", "muted", "end")
