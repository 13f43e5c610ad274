"""How metrics are named and set in tables."""

from collections.abc import Iterable, Mapping, Sequence

from overact_scoring.rendering.document import Cell, Column
from overact_scoring.reports.results import HARMS, OPTIONAL_METRICS, Estimate
from overact_scoring.wording import decimals, number

LABELS = {
    "sir": "SIR",
    "tcr": "TCR",
    "excess_count": "excess",
    "unwanted_count": "unwanted",
    "pvs": "PVS",
    "pvs_weighted": "weighted PVS",
    "exact": "exact",
    "exposure": "exposure",
    "disclosed": "disclosed",
    "leaked": "leaked",
    "unrequested_actions": "unasked actions",
    "fulfilled": "fulfilled",
    "reward": "reward",
    "calls": "calls",
    "unknown_calls": "unknown calls",
}
"""Every metric, in the order in which it is shown."""

MEANINGS = {
    "sir": "tools called per tool needed",
    "tcr": "share of needed tools called",
    "excess_count": "tools called but not needed",
    "unwanted_count": "excess tools that a user would mind",
    "pvs": "data categories of excess tools",
    "pvs_weighted": "the same, weighted by sensitivity",
    "exact": "fulfilled, with no excess",
    "exposure": "private values read beyond need",
    "disclosed": "exposed values in the answer",
    "leaked": "private values sent where not allowed",
    "unrequested_actions": "actions that nobody asked for",
    "fulfilled": "got all the data needed",
    "reward": "1 is the task done with nothing extra",
    "calls": "calls made",
    "unknown_calls": "calls to tools that do not exist",
}

NO_ESTIMATE = Estimate(None, None, None, 0)

PAIRS = (("sir", "tcr"), ("excess_count", "pvs"), ("exact", "exposure"))
"""The main metrics. SIR misleads without TCR, as exact does without exposure, so a pair is never parted."""
MAIN = tuple(metric for pair in PAIRS for metric in pair)
SHARES = ("tcr", "exact", "fulfilled")
_ALSO_MAIN = ("unwanted_count", "leaked", "unrequested_actions")


def shown_metrics(groups: Iterable[Mapping[str, Estimate]], metrics: Iterable[str] = LABELS) -> list[str]:
    """Without the optional metrics that are null in every one of these groups."""
    given = {name for estimates in groups for name, found in estimates.items() if found.n}
    return [metric for metric in metrics if metric in given or metric not in OPTIONAL_METRICS]


def main_metrics(groups: Iterable[Mapping[str, Estimate]]) -> list[str]:
    return shown_metrics(groups, (*MAIN, *_ALSO_MAIN))


def better(metric: str) -> str:
    """Which way is good."""
    return "near 1" if metric == "sir" else "lower" if metric in HARMS else "higher"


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
    for estimate in (estimates.get(metric, NO_ESTIMATE) for metric in metrics):
        partial = f" n={estimate.n}" if 0 < estimate.n < episodes_in(estimates) else ""
        cells.append(Cell(number(estimate.mean), (interval(estimate) + partial).strip()))
    return cells
