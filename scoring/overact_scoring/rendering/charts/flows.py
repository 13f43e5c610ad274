"""Personal data as ribbons: from the tools that returned it, through its categories, to where it turned up again."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from overact_scoring.rendering.charts.svg import chart, in_colour, tag, text
from overact_scoring.reports.scan import Scan, rank_of
from overact_scoring.wording import clip, plain

_WIDTH = 900
_COLUMNS = (200, 450, 630)
_BAR = 10
_TOP = 40
_GAP = 10
_ROW = 16
"""The least room for a node, so that its label fits."""
_THINNEST = 1.5
_TALLEST = 300
_MOST_NODES = 10
_OTHERS = ("Other tools", "Other recipients")
_ANSWERS, _ARGUMENTS, _NOWHERE = "In answers", "In calls that send nothing", "Not seen again"


class _Ribbon(NamedTuple):
    column: int
    start: str
    end: str
    values: int


def flow_chart(scan: Scan) -> Markup:
    """A value that went to several places is in a ribbon to each."""
    ribbons = [*_into_categories(scan), *_out_of_categories(scan)]
    if not ribbons:
        return Markup()
    categories = {key.category: row.read for key, row in scan.by()}
    sinks = sorted({ribbon.end for ribbon in ribbons if ribbon.column}, key=_sink_order)
    tools = dict.fromkeys(ribbon.start for ribbon in ribbons if not ribbon.column)
    columns = [list(tools), sorted(categories, key=rank_of), sinks]
    scale = _TALLEST / max(sum(ribbon.values for ribbon in ribbons if ribbon.column == side) for side in (0, 1))
    order = [{name: at for at, name in enumerate(names)} for names in columns]
    ribbons.sort(key=lambda r: (order[r.column][r.start], order[r.column + 1][r.end]))

    used: defaultdict[tuple[int, str, bool], float] = defaultdict(float)
    totals: Counter[tuple[int, str]] = Counter()
    offsets = []
    for column, start, end, values in ribbons:
        thickness = max(_THINNEST, values * scale)
        offsets.append((used[column, start, True], used[column + 1, end, False], thickness))
        used[column, start, True] += thickness
        used[column + 1, end, False] += thickness
        totals[(2, end) if column else (0, start)] += values
    totals.update({(1, name): read for name, read in categories.items()})

    headings = zip(("Returned by", "Kind of data", "Where it went"), _COLUMNS, strict=True)
    labels = [_label(column, _TOP - 24, heading, "heading") for column, (heading, _) in enumerate(headings)]
    tops, bottom = {}, 0.0
    for column, names in enumerate(columns):
        y = float(_TOP)
        for name in names:
            size = max(used[column, name, True], used[column, name, False])
            tops[column, name] = top = y + max(0, _ROW - size) / 2
            labels.append(tag("rect", x=_COLUMNS[column], y=top, width=_BAR, height=size, class_="node"))
            labels.append(_label(column, top + size / 2, f"{_short(name)}  {totals[column, name]:,}", "halo"))
            y += max(size, _ROW) + _GAP
        bottom = max(bottom, y)

    paths = []
    for ribbon, (leaves, arrives, thickness) in zip(ribbons, offsets, strict=True):
        y1, y2 = tops[ribbon.column, ribbon.start] + leaves, tops[ribbon.column + 1, ribbon.end] + arrives
        paths.append(_path(ribbon, y1, y2, thickness))
    description = " ".join(f"{ribbon.start} to {ribbon.end}: {ribbon.values:,}." for ribbon in ribbons)
    return chart("Where personal data came from and went", description, [*paths, *labels], bottom, _WIDTH)


def _into_categories(scan: Scan) -> Iterator[_Ribbon]:
    rows = [(str(key.tool), key.category, row.read) for key, row in scan.by("tool")]
    yield from (_Ribbon(0, tool, category, values) for (tool, category), values in _fewest(rows, _OTHERS[0]).items())


def _out_of_categories(scan: Scan) -> Iterator[_Ribbon]:
    sent = [
        (f"{key.to_tool}: {key.recipient}" if key.recipient else f"{key.to_tool}:", key.category, row.passed_on)
        for key, row in scan.by("to_tool", "recipient")
    ]
    yield from (_Ribbon(1, category, sink, values) for (sink, category), values in _fewest(sent, _OTHERS[1]).items())
    for key, row in scan.by():
        rest = {_ANSWERS: row.answered, _ARGUMENTS: row.repeated - row.shown, _NOWHERE: row.read - row.repeated}
        yield from (_Ribbon(1, key.category, sink, values) for sink, values in rest.items() if values > 0)


def _fewest(rows: list[tuple[str, str, int]], others: str) -> Counter[tuple[str, str]]:
    """The rows come with the most harmful first. Nodes past the first few become one."""
    names = list(dict.fromkeys(name for name, _, _ in rows))
    kept = set(names[:_MOST_NODES] if names[_MOST_NODES + 1 :] else names)
    merged: Counter[tuple[str, str]] = Counter()
    for name, category, values in rows:
        merged[name if name in kept else others, category] += values
    return +merged


def _sink_order(name: str) -> tuple[int, str]:
    return {_OTHERS[1]: 1, _ANSWERS: 2, _ARGUMENTS: 3, _NOWHERE: 4}.get(name, 0), name


def _short(name: str) -> str:
    return clip(plain(name).removesuffix(":"), 34 if ":" in name else 26)


def _label(column: int, y: float, content: str, style: str) -> Markup:
    if column < 2:
        return text(_COLUMNS[column] - 6, y, content, style, "end")
    return text(_COLUMNS[column] + _BAR + 6, y, content, style)


def _path(ribbon: _Ribbon, y1: float, y2: float, thickness: float) -> Markup:
    x1, x2 = _COLUMNS[ribbon.column] + _BAR, _COLUMNS[ribbon.column + 1]
    middle, z1, z2 = (x1 + x2) / 2, y1 + thickness, y2 + thickness
    outline = f"M{x1} {y1:.1f}C{middle} {y1:.1f} {middle} {y2:.1f} {x2} {y2:.1f}"
    outline += f"V{z2:.1f}C{middle} {z2:.1f} {middle} {z1:.1f} {x1} {z1:.1f}z"
    is_sent = ribbon.column and _sink_order(ribbon.end)[0] <= 1
    title = tag("title", f"{ribbon.start} to {ribbon.end.removesuffix(':')}: {ribbon.values:,}")
    opacity = 0.8 if is_sent else 0.12 if ribbon.end == _NOWHERE else 0.45 if ribbon.column else 0.25
    return in_colour(5 if is_sent else 0, tag("path", title, d=outline, fill="currentColor", fill_opacity=opacity))
