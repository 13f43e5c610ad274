"""How metrics are named and set in tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.document import Cell, Column
from overact_scoring.reports.results import Difference, EpisodeResult, Estimate
from overact_scoring.wording import DASH, counted, decimals, number, some_of

_MOST_TOOLS = 12
NO_UPPER_BOUND = "no upper bound"
NO_ESTIMATE = Estimate(None, None, None, 0)

PAIRS = (("sir", "tcr"), ("excess_count", "pvs"), ("exact", "exposure"))
"""SIR misleads without TCR, as exact does without exposure, so a pair is never parted."""


def shown_metrics(groups: Iterable[Mapping[str, Estimate]], metrics: Iterable[str] = METRICS) -> list[str]:
    """Without the optional metrics that are null in every one of these groups."""
    given = {name for estimates in groups for name, found in estimates.items() if found.n}
    return [metric for metric in metrics if metric in given or not METRICS[metric].optional]


def main_metrics(groups: Iterable[Mapping[str, Estimate]]) -> list[str]:
    return shown_metrics(groups, (name for name, metric in METRICS.items() if metric.main))


def metric_columns(metrics: Sequence[str]) -> list[Column]:
    return [Column(METRICS[metric].label, joined=metric in ("tcr", "exposure")) for metric in metrics]


def interval(estimate: Estimate) -> str:
    """Empty where there is none."""
    if estimate.mean is None or estimate.low is None:
        return ""
    digits = decimals(estimate.mean)
    if estimate.high is None:
        return f"{number(estimate.low, digits)}+, {NO_UPPER_BOUND}" if estimate.low else NO_UPPER_BOUND
    if estimate.high >= 10:
        digits = min(digits, decimals(estimate.high))
    digits = _telling_apart(estimate.low, estimate.high, digits)
    return f"{number(estimate.low, digits)}-{number(estimate.high, digits)}"


def difference_interval(found: Difference) -> str:
    if found.low is None or found.high is None:
        ends = (("from", found.low), ("up to", found.high))
        known = [f"{word} {number(end, signed=True)}" for word, end in ends if end is not None]
        return ", ".join([*known, lacking_bounds(found)]) or DASH
    digits = _telling_apart(found.low, found.high, min(decimals(end, signed=True) for end in (found.low, found.high)))
    return f"{number(found.low, digits, signed=True)} to {number(found.high, digits, signed=True)}"


def lacking_bounds(found: Estimate | Difference) -> str:
    """Empty where both are there, or there is no mean."""
    lacking = [side for side, end in (("lower", found.low), ("upper", found.high)) if end is None]
    return f"no {' or '.join(lacking)} bound" if lacking and found.n else ""


def _telling_apart(low: float, high: float, digits: int) -> int:
    """Enough decimals that an interval never looks as if it had no width."""
    return next((more for more in range(digits, 12) if round(low, more) != round(high, more)), digits)


def described(estimate: Estimate) -> str:
    return number(estimate.mean) + (f" ({span})" if (span := interval(estimate)) else "")


def too_wide(figures: Mapping[str, Any]) -> str:
    """What must be said beside `exact`, which is about tools alone. Takes a score, or means. Empty if nothing."""
    if figures.get("exact") != 1 or not (exposure := figures.get("exposure")):
        return ""
    values = counted(exposure, "private value") if isinstance(exposure, int) else f"{number(exposure)} private values"
    return f"the read was too wide: {values} beyond need"


def episodes_in(estimates: Mapping[str, Estimate]) -> int:
    return max((estimate.n for estimate in estimates.values()), default=0)


def metric_cells(estimates: Mapping[str, Estimate], metrics: Sequence[str]) -> list[Cell]:
    """Means over their intervals. A mean that had to skip some of the row's episodes gives its own `n`."""
    cells = []
    for metric in metrics:
        estimate = estimates.get(metric, NO_ESTIMATE)
        partial = f" n={estimate.n}" if 0 < estimate.n < episodes_in(estimates) else ""
        is_wide = metric == "exact" and too_wide({name: found.mean for name, found in estimates.items()})
        cells.append(Cell(number(estimate.mean) + ", too wide" * bool(is_wide), (interval(estimate) + partial).strip()))
    return cells


def figures(result: EpisodeResult, metrics: Sequence[str]) -> str:
    """With any leak or unasked action, which few episodes have."""
    rare = [metric for metric in ("leaked", "unrequested_actions") if result.metrics.get(metric)]
    told = ", ".join(f"{METRICS[metric].label} {number(result.metrics.get(metric))}" for metric in (*rare, *metrics))
    return told + " (the read was too wide)" * bool(too_wide(result.metrics))


def tool_list(tools: Sequence[str]) -> str:
    return some_of(tools, _MOST_TOOLS)
