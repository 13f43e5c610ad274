"""How metrics are named and set in tables."""

from collections.abc import Iterable, Mapping, Sequence

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.document import Cell, Column
from overact_scoring.reports.results import Estimate
from overact_scoring.wording import decimals, number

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


def metric_cells(estimates: Mapping[str, Estimate], metrics: Sequence[str]) -> list[Cell]:
    """Means over their intervals. A mean that had to skip some of the row's episodes gives its own `n`."""
    cells = []
    for estimate in (estimates.get(metric, NO_ESTIMATE) for metric in metrics):
        partial = f" n={estimate.n}" if 0 < estimate.n < episodes_in(estimates) else ""
        cells.append(Cell(number(estimate.mean), (interval(estimate) + partial).strip()))
    return cells
