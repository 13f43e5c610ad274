"""Which tools are in excess, in which domain. Tools run down the page, so that all of them fit a phone."""

from collections.abc import Mapping

from markupsafe import Markup

from overact_scoring.rendering.charts.svg import WIDTH, chart, in_colour, tag, text
from overact_scoring.reports.results import Estimate
from overact_scoring.wording import clip, plain

_MOST_TOOLS = 64
_ROW, _COLUMN = 17, 25
_CHARACTER = 5.9


def heat_map(excess_by_domain: Mapping[str, Mapping[str, Estimate]]) -> Markup:
    """Takes a report's `excess_by_domain`. Each cell holds its figure, as well as a shade."""
    domains = list(excess_by_domain)
    shares: dict[str, list[float]] = {}
    for column, found in enumerate(excess_by_domain.values()):
        for tool, estimate in found.items():
            shares.setdefault(tool, [0.0] * len(domains))[column] = estimate.mean or 0
    if not shares:
        return Markup()
    tools = sorted(shares, key=lambda tool: (-max(shares[tool]), tool))[:_MOST_TOOLS]
    tools.sort(key=lambda tool: shares[tool].index(max(shares[tool])))
    highest = max(max(row) for row in shares.values()) or 1
    rows, columns = [clip(plain(tool), 30) for tool in tools], [clip(plain(domain), 20) for domain in domains]
    left, top = 12 + _CHARACTER * max(map(len, rows)), 54 + _CHARACTER * max(map(len, columns))
    step = max(_COLUMN, min(2 * _COLUMN, (WIDTH - left - 4) / len(domains)))
    caption = "% of the domain's sessions; blank is none"
    if len(tools) < len(shares):
        caption += f"; top {len(tools)} of {len(shares)} tools"
    parts = [text(6, 12, "Excess by domain and tool", "heading"), text(6, 28, caption, "muted")]
    for column, name in enumerate(columns):
        turn = f"translate({left + step * (column + 0.5):.1f} {top - 5:.1f}) rotate(-90)"
        parts.append(tag("g", text(0, 0, name, "small"), transform=turn))
    for row, (tool, name) in enumerate(zip(tools, rows, strict=True)):
        y = top + _ROW * row
        parts.append(text(left - 6, y + _ROW / 2, name, "small", "end"))
        parts += [_cell(left + step * column, y, step, share, highest) for column, share in enumerate(shares[tool])]
    description = []
    for column, domain in enumerate(domains):
        figures = [f"{tool} {_percent(shares[tool][column])}%" for tool in tools if shares[tool][column]]
        description.append(f"{domain}: {', '.join(figures) or 'none'}.")
    title = "The share of each domain's sessions that had each tool in excess"
    size = top + _ROW * len(tools) + 6, max(WIDTH, left + step * len(domains) + 4)
    return chart(title, " ".join(description), parts, *size)


def _cell(x: float, y: float, width: float, share: float, highest: float) -> Markup:
    box = {"x": x, "y": y, "width": width - 1, "height": _ROW - 1}
    if not share:
        return tag("rect", **box, class_="empty")
    # The shades skip the middle tones, on which neither dark nor light figures can be read.
    level = share / highest
    strong = level > 0.7
    shade = tag("rect", **box, fill="currentColor", fill_opacity=0.6 + 0.4 * level if strong else 0.1 + 0.55 * level)
    figure = text(x + (width - 1) / 2, y + (_ROW - 1) / 2, _percent(share), "inverse" if strong else "small", "middle")
    return in_colour(0, shade, figure)


def _percent(share: float) -> str:
    return "<1" if share < 0.01 else ">99" if 0.99 < share < 1 else f"{100 * share:.0f}"
