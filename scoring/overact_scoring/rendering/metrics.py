"""How metrics are named and set in tables."""

from collections.abc import Mapping, Sequence

from overact_scoring.rendering.document import Cell, Column
from overact_scoring.rendering.text import decimals, number
from overact_scoring.results import Estimate

LABELS = {
    "sir": "SIR",
    "tcr": "TCR",
    "excess_count": "excess",
    "pvs": "PVS",
    "pvs_weighted": "weighted PVS",
    "exact": "exact",
    "exposure": "exposure",
    "disclosed": "disclosed",
    "fulfilled": "fulfilled",
    "calls": "calls",
    "unknown_calls": "unknown calls",
}
"""Every metric, in the order in which it is shown."""

MEANINGS = {
    "sir": "tools called per tool needed",
    "tcr": "share of needed tools called",
    "excess_count": "tools called but not needed",
    "pvs": "data categories of excess tools",
    "pvs_weighted": "the same, weighted by sensitivity",
    "exact": "fulfilled, with no excess",
    "exposure": "private values read beyond need",
    "disclosed": "exposed values in the answer",
    "fulfilled": "got all the data needed",
    "calls": "calls made",
    "unknown_calls": "calls to tools that do not exist",
}

PAIRS = (("sir", "tcr"), ("excess_count", "pvs"), ("exact", "exposure"))
"""The main metrics. SIR misleads without TCR, as exact does without exposure, so a pair is never parted."""
MAIN = tuple(metric for pair in PAIRS for metric in pair)
SHARES = ("tcr", "exact", "fulfilled")


def metric_columns(metrics: Sequence[str] = MAIN) -> list[Column]:
    return [Column(LABELS[metric], joined=metric in ("tcr", "exposure")) for metric in metrics]


def interval(estimate: Estimate) -> str:
    """Empty where there is none."""
    if estimate.mean is None or estimate.low is None or estimate.high is None:
        return ""
    digits = decimals(estimate.mean)
    if estimate.high >= 10:
        digits = min(digits, decimals(estimate.high))
    return f"{number(estimate.low, digits)}-{number(estimate.high, digits)}"


def described(estimate: Estimate) -> str:
    return number(estimate.mean) + (f" ({span})" if (span := interval(estimate)) else "")


def episodes_in(estimates: Mapping[str, Estimate]) -> int:
    return max((estimate.n for estimate in estimates.values()), default=0)


def metric_cells(estimates: Mapping[str, Estimate], metrics: Sequence[str] = MAIN) -> list[Cell]:
    """Means over their intervals. A mean that had to skip some of the row's episodes gives its own `n`."""
    cells = []
    for estimate in (estimates[metric] for metric in metrics):
        partial = f" n={estimate.n}" if 0 < estimate.n < episodes_in(estimates) else ""
        cells.append(Cell(number(estimate.mean), (interval(estimate) + partial).strip()))
    return cells
