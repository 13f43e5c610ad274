"""One episode's result, in words."""

from collections.abc import Sequence

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.metrics import too_wide
from overact_scoring.reports.results import EpisodeResult
from overact_scoring.wording import number, some_of

_MOST_TOOLS = 12


def figures(result: EpisodeResult, metrics: Sequence[str]) -> str:
    """With any leak or unasked action, which few episodes have."""
    rare = [metric for metric in ("leaked", "unrequested_actions") if result.metrics.get(metric)]
    told = ", ".join(f"{METRICS[metric].label} {number(result.metrics.get(metric))}" for metric in (*rare, *metrics))
    return told + " (the read was too wide)" * bool(too_wide(result.metrics))


def tool_list(tools: Sequence[str]) -> str:
    return some_of(tools, _MOST_TOOLS)
